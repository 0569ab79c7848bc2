"""`oldmaid exploit` where the solver does not reach, and the same from Python."""

import json

import pytest

import oldmaid_agents
from oldmaid import InputError
from oldmaid_training import exploit
from runs import settings

TINY = *settings(tables=64), "--rounds", 200, "--steps", 1


def test_an_agent_with_a_memory_gets_a_local_reply_and_the_real_reason(command):
    flags = "exploit", "reader", *settings(max_draws=400, match_rounds=2), "--rounds", 400
    shown = json.loads(command(*flags, "--json").out)
    assert (shown["method"], shown["match_rounds"], shown["exact"]) == ("local", 2, False)
    assert (shown["rounds"], shown["steps"], [*shown["replies"]]) == (400, 0, ["local"])
    assert shown["beyond_solver"].startswith("agent reader has memory")
    assert shown["exploitability"] == pytest.approx(0.5 - shown["reply_last_rate_ci95"][1])
    assert 0.5 < shown["best_reply_reward"] < shown["reply_mean_reward"]
    found = exploit("reader", max_draws=400, match_rounds=2, eval_rounds=400)
    assert found.best_reply_reward == shown["best_reply_reward"]
    assert "in 2-round matches. This is a lower bound, from a local reply" in command(*flags).out


def test_the_strongest_is_reported_and_the_trained_one_is_kept_with_its_curve(command):
    said = command(
        "exploit", "bruno", *TINY, "--set", "max_draws=400", "--out", "a.safetensors"
    ).out
    for words in ("from a local reply", "The trained reply: mean", "mean reward in training"):
        assert words in said
    assert "Saved the trained reply" in said
    assert oldmaid_agents.load("a.safetensors").layout.seats == 2
    assert "no reply was trained" in command("exploit", "bruno", "--seconds", 9).out


@pytest.mark.parametrize("more", [{}, pytest.param({"algorithm": "sb3"}, marks=pytest.mark.slow)])
def test_it_trains_where_the_local_reply_does_not_reach(more):
    found = exploit("bruno", fan="sorted", tables=64, steps=1, eval_rounds=100, **more)
    assert (found.method, [*found.replies]) == ("trained", ["trained"])
    assert found.learning_curve[-1][0] == found.steps > 0


@pytest.mark.parametrize(
    ("agent", "keywords", "cause"),
    [
        (None, {}, "a player is"),
        ("bruno", {"stak": 0.1}, "did you mean stake"),
        ("bruno", {"players": 1}, "seats must be from 2"),
        ("bruno", {"out": "reply.txt"}, ".safetensors"),
        ("bayes", {"players": 3}, "bayes plays two seats"),
    ],
)
def test_bad_input(agent, keywords, cause):
    with pytest.raises(InputError, match=cause):
        exploit(agent, **keywords)


def test_a_habit_at_three_seats_lies_between_the_planner_and_the_solver(command):
    found = exploit("rusty", players=3, eval_rounds=300)
    assert (found.method, found.exact, found.steps) == ("planner", False, 0)
    assert found.replies.keys() == {"planner"}
    solved = json.loads(command("solve", "--vs", "rusty,rusty", "--json").out)
    assert found.upper_bound == pytest.approx(solved["best_mean_reward"])
    assert found.best_reply_reward == found.replies["planner"].expected_mean_reward_ci95[0]
    mochi = json.loads(command("solve", "--agent", "mochi", "--vs", "rusty,rusty", "--json").out)
    assert mochi["mean_reward"] < found.best_reply_reward < found.upper_bound
    printed = command("exploit", "rusty", "--players", 3, "--rounds", 300).out
    assert f"at least {found.exploitability:.4f}" in printed
    assert f"at most {found.upper_bound * 2 / 3:.4f}" in " ".join(printed.split())


@pytest.mark.slow
def test_where_a_stake_is_paid_too_a_reply_is_trained_beside_the_planner():
    found = exploit("bruno", players=3, stake=0.5, eval_rounds=100, steps=2000, tables=64)
    assert (found.replies.keys(), found.upper_bound) == ({"planner", "trained"}, None)
