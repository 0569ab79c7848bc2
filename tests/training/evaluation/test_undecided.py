"""Truncated rounds: those that seat 0 had left count, and the rest decide nothing."""

import csv
import json
from pathlib import Path

import pytest

from helpers import within_sampling_error
from oldmaid import Habit
from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_training.evaluation import benchmark
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import BOT_ENTRANTS, Entrant
from oldmaid_training.evaluation.scorecards import play_suite
from oldmaid_training.evaluation.suites import SUITES, SuiteTable
from oldmaid_training.evaluation.tournament import round_robin
from runs import settings

STALLER = Habit(1, 0, 1)
STALLERS = [{"raise_old_maid": 1, "take_raised": 1}] * 2


def test_a_round_that_stalls_after_seat_0_is_out_is_not_lost():
    result = benchmark("rusty", [STALLER] * 2, rounds=20_000, max_draws=500)
    assert (result.undecided, result.rounds + result.truncated) == (0, 20_000)
    assert result.truncated > 3000
    assert within_sampling_error(result.last_rate, 0.305, 20_000)
    assert result.best_case == result.last_rate == result.worst_case == result.places[0][-1]
    assert "of 20,000 rounds" in str(result)
    entrants = [Entrant.of(BOTS["rusty"]), Entrant.of(STALLER)]
    tournament = round_robin(entrants, Game(Options(max_draws=500), 3), Sampling(5000))
    assert tournament.matrix[0][1].verdict == "wins"


@pytest.mark.parametrize("max_draws", [12, 20, 30])
def test_what_the_same_deals_come_to_lies_between_the_cases(max_draws):
    opponents = [as_pool(BOTS["bruno"]), as_pool(BOTS["rusty"])]
    cut, whole = (
        evaluate(BOT_ENTRANTS, Game(Options(max_draws=most), 3), opponents, Sampling(3000), False)
        for most in (max_draws, 5000)
    )
    for short, full in zip(cut.results, whole.results, strict=True):
        assert 0 == full.truncated < short.undecided < short.truncated
        assert short.best_case < full.last_rate < short.worst_case
        assert short.worst_case - short.best_case == pytest.approx(short.undecided / 3000)
        assert (
            short.last_rate_ci95[0] < short.best_case < short.worst_case < short.last_rate_ci95[1]
        )
        assert short.mean_opening_pairs == full.mean_opening_pairs
    for short, full in zip(cut.differences, whole.differences, strict=True):
        assert short.difference_ci95[0] < full.difference < short.difference_ci95[1]


def test_no_verdict_is_given_that_undecided_rounds_could_flip(command):
    def matrix(max_draws):
        flags = "--rounds", 3000, "--set", f"max_draws={max_draws}", "--json"
        return json.loads(command("tournament", *flags).out)["matrix"]

    (_, bruno, _), (rusty, _, _), _ = matrix(6)
    assert bruno["verdict"] == rusty["verdict"] == "undecided"
    assert bruno["best_case"] == pytest.approx(1 - rusty["worst_case"])
    (_, bruno, _), (rusty, _, _), _ = matrix(12)
    assert (bruno["verdict"], rusty["verdict"], bruno["undecided"] > 0) == ("loses", "wins", True)
    said = command("tournament", "--rounds", 300, "--set", "max_draws=6").out
    assert "* ?" in said
    assert "worst case" in said
    said = command("tournament", "--rounds", 9, "--players", 4, "--set", "max_draws=1").out
    assert "bruno rusty all 0.0000 1.0000" in " ".join(said.split())


def test_every_output_shows_both_cases(command):
    flags = "bench", "mochi", "--vs", "mochi", "--rounds", 200, "--set", "max_draws=8"
    (result,) = json.loads(command(*flags, "--json").out)["results"]
    said = command(*flags, "--csv", "a.csv", "--report", "a.html").out
    (row,) = csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines())
    assert int(row["undecided"]) == result["undecided"] == result["truncated"] > 0
    for case in ("best_case", "worst_case"):
        assert float(row[case]) == result[case]
        assert f"{result[case]:.4f}" in said
        assert f"{result[case]:.4f}" in Path("a.html").read_text("utf-8")


def test_a_truncated_round_that_is_decided_does_not_void_the_score():
    tables = {"stalling": SuiteTable({"vs": STALLERS, "max_draws": 1000})}
    suite = SUITES[1]._replace(tables=tables, solved=False)
    played = play_suite(suite, [Entrant.of(BOTS["rusty"])], Sampling(2000))
    (score,) = played.scorecards
    assert played.benchmarks["stalling"].results[0].truncated
    assert within_sampling_error(score.score / 3, 0.305, 2000)


@pytest.mark.slow
def test_exploits_bound_is_one_when_most_rounds_are_truncated(command):
    flags = "bruno", *settings(max_draws=3, tables=512, minibatch=1024), "--steps", 100_000
    shown = json.loads(command("exploit", *flags, "--json").out)
    # No reply can gain more than a half in each round that finishes. The truth is near .006.
    assert 0 < shown["exploitability"] < 0.0065 < shown["rounds"] / 200_000 / 2
    assert f"{shown['undecided']:,} more are undecided" in command("exploit", *flags).out
