"""A figure that a cap on draws decides says so, and passes into no score."""

import json
import math
from dataclasses import replace

import pytest

from oldmaid import Habit
from oldmaid_agents import load
from oldmaid_training import exploit
from oldmaid_training.evaluation import benchmark
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import load_entrants
from oldmaid_training.evaluation.scorecards import aggregate_of, play_suite
from oldmaid_training.evaluation.suites import SUITES
from oldmaid_training.reports import suite_tables, trade_off
from oldmaid_training.sweep.over_seeds import interquartile_mean
from runs import settings

STALLER = "Habit(1,0,1)"


def test_exploit_says_that_truncated_rounds_decide_its_figure(command):
    flags = "--players", 4, "--steps", 1, "--rounds", 300, *settings(tables=64, max_draws=200)
    assert json.loads(command("exploit", STALLER, *flags, "--json").out)["rests_on_cap"]
    headline = command("exploit", STALLER, *flags).out.partition("The trained reply")[0]
    assert "A cap on draws decides it" in " ".join(headline.split())
    assert not json.loads(command("exploit", "bruno", *flags, "--json").out)["rests_on_cap"]


@pytest.mark.parametrize(("stake", "capped"), [(0, False), (0.1, True)])
def test_exploit_says_that_the_local_replys_limit_decides_its_figure(stake, capped):
    found = exploit("bayes", stake=stake, eval_rounds=100)
    assert (found.rests_on_cap, found.replies["local"].truncated) == (capped, 0)


def test_a_benchmark_says_that_truncated_rounds_decide_a_mean_reward(command):
    table = {"opponents": [Habit(1, 0, 1)], "stake": 0.1, "rounds": 200, "max_draws": 200}
    result = benchmark(Habit(1, 0, 1), **table)
    assert result.rests_on_cap
    assert "a cap on draws decides its mean reward" in str(result)
    assert not benchmark("rusty", **table).rests_on_cap
    flags = "--vs", STALLER, "--rounds", 200, *settings(stake=0.1, max_draws=200)
    assert "a cap on draws decides its mean reward" in command("bench", STALLER, *flags).out


def test_a_tournament_counts_no_win_that_a_cap_decides(command):
    def verdict(max_draws):
        flags = "--rounds", 2000, *settings(stake=0.1, max_draws=max_draws), "--json"
        shown = json.loads(command("tournament", *flags).out)
        rusty, bruno = (shown["agents"].index(name) for name in ("rusty", "bruno"))
        return shown["matrix"][rusty][bruno]["verdict"]

    assert (verdict(5000), verdict(8)) == ("wins", "undecided")


@pytest.mark.slow
def test_suite_3_gives_no_score_that_the_local_replys_limit_decides(command):
    (bayes,) = json.loads(command("suite", "bayes", "--version", 3, "--rounds", 200, "--json").out)[
        "scores"
    ]
    assert (bayes["score"], bayes["score_ci95"]) == (None, None)
    assert "a cap on draws" in bayes["void"]
    assert [duel["rests_on_cap"] for duel in bayes["stakes"]] == [[], ["local-reply"]]
    assert [duel["aggregate"] is None for duel in bayes["stakes"]] == [False, True]


@pytest.mark.slow
def test_suite_3_marks_such_a_figure_in_its_table_and_its_plot():
    played = play_suite(SUITES[3], load_entrants(["bayes"]), Sampling(200))
    said = [part for part in suite_tables.summary(SUITES[3], played) if isinstance(part, str)]
    assert sum(part.startswith("* marks a figure that a cap") for part in said) == 1
    (card,) = played.scorecards
    sound = replace(card, stakes=[card.stakes[0]] * 2)
    assert trade_off.draw([card], [sound] * 4, "", ".svg").count(b"decided by a cap") == 1


@pytest.mark.slow
def test_a_sweep_ranks_an_aggregate_that_a_cap_decides_last():
    assert aggregate_of(load("bayes"), Sampling(200)) == -math.inf
    mean, ends = interquartile_mean([-math.inf, 0.1, 0.2, 0.3, 0.4])
    assert (mean, ends[0]) == (pytest.approx(0.2), -math.inf)


@pytest.mark.parametrize("stake", [0, 0.1])
def test_the_gain_has_an_interval_that_holds_the_exact_share(stake):
    best, mochi, rusty = (0.857450, 0, 0.557466) if stake else (0.135327, 0.5, 0.254264)
    result = benchmark("rusty", ["bruno"], stake=stake, rounds=5000)
    for name in "gain_share", "expected_gain_share":
        low, high = getattr(result, f"{name}_ci95")
        assert low < getattr(result, name) < high < low + 0.1
        assert low < (rusty - mochi) / (best - mochi) < high
