"""Luck-free scores: the same quantities as the counts, from far fewer rounds."""

import csv
import dataclasses
import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console

import oldmaid_agents
from helpers import FIXTURES, Uniform, within_sampling_error
from oldmaid import Habit, Style
from oldmaid.agents import BOTS
from oldmaid.agents.players import seat_agent
from oldmaid.agents.seated import Relay
from oldmaid.agents.seating import opponent_seats
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.costs import MoveCosts
from oldmaid_training.evaluation import benchmark, core
from oldmaid_training.evaluation.core import Sampling, result_of
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.luck_free import LuckFree, Outcomes
from oldmaid_training.reports import terminal

BRUNO, RUSTY, MOCHI = BOTS.values()
SMALL = {"ranks": ["A", "2", "3", "4", "5"], "joker": True}


def table(vs, **options):
    return Game(Options(**options), len(vs) + 1), opponent_seats(vs)


def agrees(estimate, interval, exact):
    """Whether it is within about four standard errors."""
    return abs(estimate - exact) < interval[1] - interval[0]


def width(interval):
    return interval[1] - interval[0]


class Slipping:
    """The best reply, but now and then it moves at random. It may give only the move it made."""

    is_symmetric = True

    def __init__(self, against, slips, tells):
        self.best = seat_agent(oldmaid_agents.load(f"optimal-vs-{against}"), table([against])[0])
        self.slips, self.tells, self.rng = slips, tells, np.random.default_rng(0)

    def probabilities(self, observations, masks):
        probs = (1 - self.slips) * self.best.probabilities(observations, masks)
        probs += self.slips * Uniform().probabilities(observations, masks)
        if self.tells:
            return probs
        moves = (probs / self.rng.exponential(size=probs.shape)).argmax(axis=1)
        return np.eye(masks.shape[1])[moves]


@pytest.mark.parametrize(
    ("vs", "exact"),
    [
        (["mochi"], (0.5, 0.5, 0.5)),
        (["bruno"], (0.5, 0.5, 0.254264)),
        (["rusty"], (0.5, 0.745736, 0.5)),
        (["bruno", "rusty"], (0.266203, 0.188985, 0.295435)),
        (["bruno", "rusty", "mochi"], (0.208801, 0.187760, 0.194399)),
    ],
)
def test_the_estimates_are_the_exact_figures_and_far_sharper_than_the_counts(vs, exact):
    for name, last_rate in zip(("mochi", "bruno", "rusty"), exact, strict=True):
        result, seats = benchmark(name, vs, rounds=8000), len(vs) + 1
        assert agrees(result.expected_last_rate, result.expected_last_rate_ci95, last_rate)
        assert width(result.expected_last_rate_ci95) < width(result.last_rate_ci95) / 1.5
        reward = (1 - seats * result.expected_last_rate) / (seats - 1)
        assert result.expected_mean_reward == pytest.approx(reward)


@pytest.mark.parametrize(("vs", "exact"), [("bruno", 0.135327), ("rusty", 0.000063)])
def test_the_best_reply_is_known_from_a_few_rounds(vs, exact):
    result = benchmark("optimal", [vs], rounds=10)
    assert result.expected_last_rate == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize(
    ("agent", "vs", "exact"),
    [
        ("rusty", "mochi", 0.130938),
        ("rusty", "bruno", 0.557466),
        ("optimal", "bruno", 0.857450),
        ("optimal", "rusty", 1.432501),
        ("optimal", "mochi", 0.279784),
        ("equilibrium", "equilibrium", 0),
    ],
)
def test_with_a_stake_both_the_reward_and_the_last_rate_are_right(agent, vs, exact):
    result = benchmark(agent, [oldmaid_agents.load(vs)], rounds=3000, stake=0.1)
    assert agrees(result.expected_mean_reward, result.expected_mean_reward_ci95, exact)
    assert width(result.expected_mean_reward_ci95) < width(result.mean_reward_ci95) / 2
    game, opponents = table([oldmaid_agents.load(vs)], stake=0.1)
    seated = Entrant(agent, (oldmaid_agents.load(agent),)).seats(game, opponents).agent
    last_rate = solve.solve(game, seated, opponents).last_rate
    assert agrees(result.expected_last_rate, result.expected_last_rate_ci95, last_rate)


@pytest.mark.parametrize(
    ("vs", "options"),
    [
        (["bruno*3/rusty/mochi"], {"match_rounds": 5}),
        (["bruno/rusty", "mochi*2/rusty"], {"first": 1, "match_rounds": 2}),
        (["bruno", "rusty/mochi", "rusty"], {"rules": SMALL, "order": "give-first"}),
        ([Habit(0, 0, 0.9, 0.5), Habit(0, 0, 0.1, 1)], {"rules": "hidden"}),
        (["bruno", "rusty"], {"rules": "classic"}),
        (["bruno", "rusty"], {"rules": "scabby-queen"}),
        (["bruno", "rusty"], {"raising": False}),
    ],
)
def test_pools_and_other_rules_agree_with_the_solver(vs, options):
    agent = Habit(0.2, 0.6, 0.1, 0.4)
    result = benchmark(agent, vs, rounds=20_000, **options)
    game, opponents = table(vs, **options)
    exact = solve.solve(game, agent, opponents).last_rate
    assert agrees(result.expected_last_rate, result.expected_last_rate_ci95, exact)
    assert width(result.expected_last_rate_ci95) < width(result.last_rate_ci95) / 1.5


@pytest.mark.parametrize(
    ("vs", "options"),
    [
        (["bruno", "rusty"], {"reward": "places"}),
        (["bruno", "rusty"], {"stake": 0.1}),
        (["bruno", "rusty"], {"rules": "merry-matches"}),
        (["bruno"], {"rules": "merry-matches", "stake": 0.2}),
        (["bruno"], {"max_draws": 8, "stake": 0.1}),
        (["bruno", "rusty"], {"max_draws": 18}),
        (["bruno/rusty", "rusty"], {"max_draws": 22, "match_rounds": 6}),
        ([Habit(1, 0, 1)], {"max_draws": 60}),
    ],
)
def test_other_rewards_and_truncated_rounds_bring_no_bias(vs, options):
    game, opponents = table(vs, **options)
    agent = vs[0] if isinstance(vs[0], Habit) else RUSTY  # that habit stalls against itself
    counted = result_of(agent, game, opponents, Sampling(200_000, seed=1))
    result = benchmark(agent, vs, rounds=20_000, **options)
    assert bool(result.truncated) == ("max_draws" in options)
    assert agrees(result.expected_mean_reward, result.mean_reward_ci95, counted.mean_reward)
    assert width(result.expected_mean_reward_ci95) < 1.01 * width(result.mean_reward_ci95)
    rate = counted.last_rate
    assert within_sampling_error(result.expected_last_rate, rate, result.decided)
    assert result.expected_last_rate_ci95[0] - 0.005 < counted.best_case
    assert result.expected_last_rate_ci95[1] + 0.005 > counted.worst_case


@pytest.mark.parametrize(
    "agent", [Habit(0.3, 0.4, 0.8, 0.2), Style("small-hand", BRUNO, RUSTY, 3), "champion"]
)
def test_the_engine_scores_an_agent_as_python_does_and_no_count_changes(agent, monkeypatch):
    game, opponents = table(["bruno", "rusty"], match_rounds=3)
    seated = seat_agent(oldmaid_agents.load(agent) if agent == "champion" else agent, game)
    costs, sampling = MoveCosts(game, opponents), Sampling(600)
    scored = dataclasses.asdict(result_of(seated, game, opponents, sampling, costs))
    plain = dataclasses.asdict(result_of(seated, game, opponents, sampling))
    assert {key for key in plain if plain[key] != scored[key]} == {
        f"expected_{figure}{end}"
        for figure in ("last_rate", "mean_reward")
        for end in ("", "_ci95")
    }
    asked = result_of(Relay(seated), game, opponents, sampling, costs)
    assert asked.expected_last_rate == pytest.approx(scored["expected_last_rate"], abs=1e-6)
    monkeypatch.setattr(core, "ROUNDS_AT_ONCE", 1)
    in_parts = result_of(seated, game, opponents, Sampling(600, threads=2), costs)
    assert dataclasses.asdict(in_parts) == scored


def test_first_seats_that_take_turns_bring_no_bias():
    """The mean is over every way that six rounds can end, where it matters much who starts."""
    chances, mean = np.tile([0.9, 0.2], 3), 0
    for lost in map(np.array, itertools.product([0, 1], repeat=6)):
        scores = chances.mean() + np.outer(lost - chances, [2, 0.5])
        outcomes = Outcomes(np.ones(6), np.zeros(6), lost, 1 - 2 * lost, scores)
        _, _, lasts, _ = LuckFree(table(["bruno"])[0], None, 0, 0).columns(outcomes)
        mean += lasts.mean() * np.where(lost, chances, 1 - chances).prod()
    assert mean == pytest.approx(chances.mean())


def test_an_agent_is_asked_about_no_further_position():
    def asked(scored):
        views, (game, opponents) = [], table(["bruno", "rusty"])

        def first_legal(view):
            views.append(view.text())
            return view.legal_actions[0]

        costs = MoveCosts(game, opponents) if scored else None
        result = result_of(first_legal, game, opponents, Sampling(8), costs)
        assert (result.expected_last_rate is not None) == scored
        return views

    assert asked(True) == asked(False)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--vs", "bruno,rusty,mochi,bruno"], "it reaches 4 seats"),
        (["--vs", "bruno", "--set", "fan=sorted"], "shuffled fan"),
        (["--vs", "bayes"], "has a state"),
        (["--vs", ",".join(["bruno/rusty/mochi"] * 3)], "27 line-ups"),
        (["--vs", "Habit(1, 0, 1),Habit(1, 0, 1)"], "keep a round going"),
    ],
)
def test_beyond_the_solver_there_are_none_and_the_reason_is_given(command, flags, reason):
    played = json.loads(command("bench", "rusty", *flags, "--rounds", 20, "--json").out)
    assert reason in played["no_luck_free"]
    assert {value for key, value in played["results"][0].items() if "expected" in key} == {None}


def test_they_lead_every_output_and_the_counts_stay(command):
    flags = "bench", "bruno", "rusty", "--vs", "bruno,rusty", "--rounds", 3000
    played = json.loads(command(*flags, "--json", "--csv", "r.csv").out)
    (bruno, rusty), (gap,) = played["results"], played["differences"]
    assert gap["expected_difference"] == pytest.approx(
        bruno["expected_last_rate"] - rusty["expected_last_rate"]
    )
    assert agrees(gap["expected_difference"], gap["expected_difference_ci95"], -0.106450)
    assert width(gap["expected_difference_ci95"]) < width(gap["difference_ci95"]) / 2
    assert gap["expected_mean_reward_difference"] == pytest.approx(
        -1.5 * gap["expected_difference"]
    )

    row = next(csv.DictReader(Path("r.csv").read_text("utf-8-sig").splitlines()))
    ends = [float(row[f"expected_last_rate_{end}"]) for end in ("low", "high")]
    assert (ends, float(row["last_rate"])) == (bruno["expected_last_rate_ci95"], bruno["last_rate"])
    shown = command(*flags).out
    line = next(line.split() for line in shown.splitlines() if line.startswith("bruno"))
    assert (line[1], line[5]) == (f"{bruno['expected_last_rate']:.4f}", f"{bruno['last_rate']:.4f}")
    assert f"{gap['expected_difference']:+.4f}" in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "vs", "rounds"),
    [
        ("bruno", ["bruno", "rusty", "mochi"], 200),
        ("bruno", ["bruno", "rusty", "mochi"], 5000),
        ("rusty", ["bruno/rusty/mochi", "bruno*3/rusty"], 200),
        (0.01, ["bruno"], 200),
        (0.03, ["rusty"], 200),
    ],
)
def test_the_intervals_hold_for_poor_and_near_perfect_agents(agent, vs, rounds):
    game, opponents = table(vs)
    telling = playing = BOTS.get(agent)
    if playing is None:
        telling, playing = Slipping(vs[0], agent, True), Slipping(vs[0], agent, False)
    exact, costs = solve.solve(game, telling, opponents).last_rate, MoveCosts(game, opponents)
    results = [result_of(playing, game, opponents, Sampling(rounds, s), costs) for s in range(400)]
    low, high = np.transpose([result.expected_last_rate_ci95 for result in results])
    assert np.mean((low <= exact) & (exact <= high)) >= 0.93
    estimates = [result.expected_last_rate for result in results]
    assert np.mean(estimates) == pytest.approx(exact, abs=4 * np.std(estimates) / 20)


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "worth"), [("bruno", 5), ("rusty", 5), ("champion", 10)])
def test_at_the_default_table_a_round_is_worth_many_plain_ones(agent, worth):
    result = benchmark(agent, rounds=20_000)
    assert (width(result.last_rate_ci95) / width(result.expected_last_rate_ci95)) ** 2 > worth


def test_a_sweep_prints_them_and_keeps_its_counts(command):
    shutil.copytree(FIXTURES / "sweep-without-plan", "s")
    shown = command("sweep", "--out", "s", "--summary", "--rounds", 100).out
    counted = json.loads(Path("s/summary.json").read_text())
    expected = counted["expected"]
    assert expected["figure"] == f"expected_{counted['figure']}"
    plain, luck_free = (summary["settings"][0]["iqm"] for summary in (counted, expected))
    assert plain != luck_free == pytest.approx(plain, abs=0.2)
    assert f"{luck_free:.4f}" in shown
    row = next(csv.DictReader(Path("s/summary.csv").read_text("utf-8-sig").splitlines()))
    assert (float(row["iqm"]), float(row["expected_iqm"])) == (plain, luck_free)


def test_no_figure_is_broken_across_lines_in_a_terminal_of_80_columns(command, monkeypatch):
    flags = "bench", "Habit(1,0,0.5)", "--vs", "rusty", "--rounds", 10_000
    (row,) = [line for line in command(*flags).out.splitlines() if "10,000" in line]
    monkeypatch.setattr(terminal, "console", lambda stderr=False: Console(stderr=stderr, width=80))
    assert len(row) > 80
    assert row.split() in [line.split() for line in command(*flags).out.splitlines()]
