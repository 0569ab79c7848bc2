"""The planner: its moves, what it carries from draw to draw, and where it can be named."""

import json

import numpy as np
import pytest

import oldmaid
from helpers import generator, random_legal, vector, within_sampling_error
from oldmaid_agents import load
from oldmaid_agents.belief import inference, planner
from oldmaid_training.evaluation import benchmark

BOTS = ["bruno", "rusty", "mochi"]
SMALL = oldmaid.Rules(pictures=[[name] * 2 for name in "ABCDEFGHI"] + [["Peter"]])


def named(opponents):
    return load("-".join(["planner-vs", *opponents]))


def decisions(agent, opponents, seed, seat=0, **options):
    """Play a match. At each of the agent's turns, give the table and the agent's probabilities."""
    env = oldmaid.env(players=len(opponents) + 1, **{"history": agent.history} | options)
    env.reset(seed=seed)
    seated = agent.at_table(env.layout)
    state = seated.initial_state(1)
    while not any(env.last()[2:4]):
        if steps := (int(env.agent_selection[-1]) - seat) % env.layout.seats:
            env.step(env.act(opponents[steps - 1]))
        else:
            seen = env.last()[0]
            (probs,), state = seated.step(
                seen["observation"][None], seen["action_mask"][None], state
            )
            yield env, probs
            env.step(int(generator(seed).choice(len(probs), p=probs)))


def afresh(agent, env):
    """Its probabilities at a table that it has only now joined."""
    seen, seated = env.last()[0], agent.at_table(env.layout)
    inputs = seen["observation"][None], seen["action_mask"][None], seated.initial_state(1)
    return seated.step(*inputs)[0][0]


@pytest.mark.parametrize(
    ("opponent", "options"),
    [
        ("bruno", {}),
        ("rusty", {"rules": "classic", "order": "give-first"}),
        ("mochi", {}),
        ("bruno", {"stake": 0.1}),
        ("rusty", {"raising": False}),
    ],
)
def test_at_two_seats_it_equals_optimal(opponent, options):
    optimal = load(f"optimal-vs-{opponent}").at_table(oldmaid.env(players=2, **options).layout)
    for env, probs in decisions(named([opponent]), [opponent], 0, match_rounds=8, **options):
        seen = env.last()[0]
        plain = seen["observation"][None, : optimal.layout.size]
        assert probs == pytest.approx(optimal.probabilities(plain, seen["action_mask"][None])[0])


def test_among_mochis_it_plays_as_mochi_and_cannot_beat_chance():
    ours, mochis = (benchmark(a, ["mochi"] * 2, rounds=300) for a in ("planner", "mochi"))
    assert ours.last_rate == mochis.last_rate
    assert within_sampling_error(ours.last_rate, 1 / 3, 300)


@pytest.mark.parametrize(("removed", "stake"), [(None, 0), ("random", 0), ("3H", 0.5)])
def test_in_any_seat_of_a_match_it_carries_its_belief_and_sees_no_hidden_card(removed, stake):
    rules = oldmaid.Rules(ranks=["A", *"234567"], joker=not removed, removed=removed)
    agent, choices = named(BOTS), 0
    for env, probs in decisions(agent, BOTS, 1, seat=2, rules=rules, match_rounds=6, stake=stake):
        guess = env.clone()
        guess.redeal("player_2", 0)
        assert np.array_equal(probs, afresh(agent, guess))
        choices += probs[0] == 0 and not np.array_equal(probs > 0, env.last()[0]["action_mask"])
    assert choices > 5


def course_of_play(agent, rules, rounds):
    result = benchmark(agent, BOTS, rules=rules, rounds=rounds)
    return result.places, result.mean_draws


def test_in_a_round_longer_than_its_history_it_plays_as_if_that_held_it_all(monkeypatch):
    as_usual = course_of_play("planner", SMALL, 60)
    monkeypatch.setattr(planner.PlannerAtTable, "history", 4)
    assert course_of_play("planner", SMALL, 60) == as_usual
    assert as_usual[1] > 4 * 4


@pytest.mark.parametrize("limit", ["state", "worlds"])
def test_with_too_many_worlds_it_forgets_a_little_and_plays_on(limit, monkeypatch):
    exact, mochis = (course_of_play(agent, SMALL, 150) for agent in ("planner", "mochi"))
    if limit == "state":
        monkeypatch.setattr(planner, "KEPT_WORLDS", 45)
        monkeypatch.setattr(planner.PlannerAtTable, "history", 4)
    else:
        monkeypatch.setattr(inference, "MAX_WORLDS", 135)
    forgetful = course_of_play("planner", SMALL, 150)
    assert forgetful != exact
    assert forgetful[0][0][-1] < mochis[0][0][-1]


def test_it_comes_last_far_less_often_than_any_bot():
    result = benchmark("planner", BOTS[:2], rounds=400)
    assert result.last_rate_ci95[0] < 0.055 < result.last_rate_ci95[1] < 0.1


def test_it_is_an_opponent_among_habits_and_sits_at_many_tables_in_python(command):
    def last_rate_in_seat_2(name):
        ran = command("bench", "mochi", "--vs", f"bruno,{name}", "--rounds", 300, "--json")
        return json.loads(ran.out)["results"][0]["places"][2][-1]

    assert last_rate_in_seat_2("planner") < last_rate_in_seat_2("mochi") - 0.05

    envs = vector(50, opponents=["mochi", named(["mochi", "mochi"])])

    def play(choose):
        seen, _ = envs.reset(seed=0)
        for _ in range(40):
            seen, *_ = envs.step(choose(seen["action_mask"]))

    play(lambda masks: masks.argmax(axis=1))
    with pytest.raises(oldmaid.AgentError, match="could not have been played by mochi, mochi"):
        play(lambda masks: random_legal(masks, generator()))  # it raises, as Mochi never does


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("takes no pool", ["bench", "planner", "--vs", "bruno/rusty"]),
        ("generalist is no habit", ["bench", "planner", "--vs", "bruno,generalist"]),
        ("generalist is no habit", ["bench", "generalist", "--vs", "planner,bruno"]),
        ("4 seats, not 5", ["bench", "planner", "--vs", "mochi,mochi,mochi,mochi"]),
        ("shuffled fan", ["profile", "planner", "--vs", "bruno", "--set", "fan=sorted"]),
        ("cannot face rusty", ["bench", "planner-vs-bruno", "--vs", "rusty"]),
        ("only among habits", ["play", "--vs", "planner"]),
        ("unknown player", ["exploit", "planner"]),
    ],
)
def test_where_it_cannot_play_it_is_refused_with_the_cause(refused, cause, arguments):
    refused(cause, *arguments)


def test_the_commands_take_it_as_any_other_agent(command):
    table = "--vs", "bruno,rusty"
    assert "takes the raised card" in command("profile", "planner", *table, "--rounds", 30).out
    assert (
        "5 matches" in command("record", "planner", *table, "--rounds", 5, "--out", "a.parquet").out
    )
    assert "planner" in command("replay", "J300000004", "planner", *table).out
    ran = json.loads(command("tournament", "planner", "optimal", "--rounds", 40, "--json").out)
    assert ran["matrix"][0][:2] == [None, None]
    assert ran["matrix"][0][2:] == ran["matrix"][1][2:]
