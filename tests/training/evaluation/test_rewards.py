"""Mean rewards, and the commands that show how an agent bluffs."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from oldmaid_training.evaluation import benchmark

STAKE = "--set", "stake=0.1"


@pytest.mark.parametrize(("opponent", "exact"), [("bruno", 0.557466), ("bruno/mochi", 0.344202)])
def test_intervals_hold_the_exact_mean_reward(opponent, exact):
    options = {"stake": 0.1, "match_rounds": 10, "rounds": 400}
    ends = np.array(
        [benchmark("rusty", [opponent], seed=s, **options).mean_reward_ci95 for s in range(200)]
    )
    assert 0.92 <= np.mean((ends[:, 0] < exact) & (exact < ends[:, 1])) <= 0.995


def test_without_a_stake_the_mean_reward_follows_from_the_last_rate():
    result = benchmark("rusty", ["bruno", "mochi"], rounds=3000, match_rounds=3)
    assert result.mean_reward == pytest.approx((1 - 3 * result.last_rate) / 2)
    assert "reward" not in str(result)
    assert str(benchmark("rusty", ["bruno"], rounds=9, stake=0.1)).startswith("rusty: mean reward")


def test_results_lead_with_the_reward_and_pair_its_differences(command):
    arguments = "bench", "optimal", "rusty", "--vs", "bruno", *STAKE, "--rounds", 20_000
    shown = json.loads(command(*arguments, "--json", "--csv", "a.csv", "--report", "a.html").out)
    low, high = shown["differences"][0]["mean_reward_difference_ci95"]
    assert low < 0.857450 - 0.557466 < high < low + 0.04
    assert shown["results"][1]["gain_share"] == pytest.approx(0.557466 / 0.857450, abs=0.02)
    assert "Expected mean reward with its 95% interval" in Path("a.html").read_text()
    headings = command(*arguments).out.splitlines()[2].split()
    assert headings[:4] == ["agent", "expected", "mean", "reward"]
    assert "mean reward against the column" in command("tournament", *STAKE, "--rounds", 99).out


def test_solve_and_exploit_with_a_stake(command, refused):
    def shown(*arguments):
        return json.loads(command(*arguments, *STAKE, "--json").out)

    assert shown("solve", "--vs", "rusty")["best_mean_reward"] == pytest.approx(1.432501, abs=1e-6)
    exploited = shown("exploit", "poker-face", "--out", "reply.safetensors")
    assert exploited["exploitability"] == exploited["best_reply_reward"] / 2 > 0.1
    for reply in ("reply.safetensors", "optimal"):
        solved = shown("solve", "--agent", reply, "--vs", "poker-face")
        assert solved["mean_reward"] == pytest.approx(exploited["best_reply_reward"], abs=1e-6)
    assert shown("exploit", "equilibrium")["best_reply_reward"] < 1e-6
    assert shown("exploit", "bluffer")["best_reply_reward"] <= 0.02

    milked = shown("exploit", "Habit(1, 0, 0)")
    assert (milked["exploitability"], milked["unbounded"]) == (None, True)
    assert "no limit" in command("exploit", "Habit(1, 0, 0)", *STAKE).out
    refused("no limit", "solve", "--vs", "Habit(1, 0, 0)", *STAKE)


def test_a_profile_gives_a_habits_own_numbers_for_each_opponent(command):
    arguments = "profile", "Habit(0.2, 0.5, 0.3, 0.6)", "--rounds", 2000
    rates = json.loads(command(*arguments, "--json", "--csv", "p.csv", "--plot", "p.svg").out)[
        "rates"
    ]
    due = {("raise-old-maid", True): 0.2, ("raise-plain", True): 0.5, ("raise-plain", False): 0.6}
    due |= {("take-raised", False): 0.3}
    checked = [
        r for r in rates if (r["move"], r["holding_old_maid"]) in due and (r["hand_size"] or 0) > 1
    ]
    assert {one["opponent"] for one in checked} == {None, 1, 2, 3}
    for one in checked:
        assert one["rate"] == pytest.approx(due[one["move"], one["holding_old_maid"]])
        assert one["rate_ci95"][0] < one["rate"] < one["rate_ci95"][1]
    assert len([*csv.DictReader(Path("p.csv").read_text("utf-8-sig").splitlines())]) == len(rates)
    assert Path("p.svg").read_text().count("<svg") == 1
    assert "rusty (2)" in command(*arguments).out


def test_the_equilibriums_profile_is_the_equilibrium(command):
    arguments = "profile", "equilibrium", "--vs", "equilibrium", *STAKE, "--rounds", 500
    rates = json.loads(command(*arguments, "--json").out)["rates"]
    exact = [one for one in rates if one["equilibrium"] is not None]
    assert len(exact) > 30
    assert [one["rate"] for one in exact] == pytest.approx([one["equilibrium"] for one in exact])


@pytest.mark.slow
def test_a_profiles_intervals_allow_for_few_long_matches(command):
    def holds(seed):
        table = "--vs", "mochi", "--set", "match_rounds=50", "--rounds", 1000, "--seed", seed
        style = "Style('loss', Habit(1, 0, 0.5), Habit(0, 0, 0.5), at=25)"
        rates = json.loads(command("profile", style, *table, "--json").out)["rates"]
        return next(one for one in rates if one["move"] == "raise-old-maid")

    found = [holds(seed) for seed in range(12)]
    mean = np.mean([one["rate"] for one in found])
    assert sum(one["rate_ci95"][0] < mean < one["rate_ci95"][1] for one in found) >= 11
