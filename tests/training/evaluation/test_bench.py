"""The benchmark, and through it the engine, against exact figures worked out apart from it."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from helpers import FIXTURES, Wrapped, same, within_sampling_error
from oldmaid import Habit
from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid.one_seat import LearnerTables
from oldmaid_agents.solver.solve import solve
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling, evaluate, play
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.intervals import Rate, RateEstimator
from oldmaid_training.seeds import benchmark_deals, for_tables

ROUNDS = 400_000


def result(agent, vs, rounds=ROUNDS, seed=0, **options):
    return benchmark([agent], vs, rounds, seed, **options).results[0]


def benchmark(agents, vs, rounds, seed, **options):
    config = TableConfig(vs=vs, **options)
    entrants = [Entrant("", (BOTS.get(agent, agent),)) for agent in agents]
    return evaluate(
        entrants, config.game(), config.opponents(), Sampling(rounds, seed), solved=False
    )


@pytest.mark.parametrize(
    ("draws", "pairs", "last_rates"),
    [
        (8.081563, 19.51, [0.506038, 0.493962]),
        (18.046256, 16.27, [0.342444, 0.341745, 0.315811]),
        (31.901489, 13.53, [0.162402, 0.285390, 0.389216, 0.162991]),
    ],
)
def test_every_seat_mochi(draws, pairs, last_rates):
    measured = result("mochi", ["mochi"] * (len(last_rates) - 1), first=0)
    # Four standard errors, for spreads under 11 draws and 2.2 pairs. The pairs are rounded too.
    assert measured.mean_draws == pytest.approx(draws, abs=4 * 11 / ROUNDS**0.5)
    assert measured.mean_opening_pairs == pytest.approx(pairs, abs=4 * 2.2 / ROUNDS**0.5 + 0.005)
    for places, expected in zip(measured.places, last_rates, strict=True):
        assert within_sampling_error(places[-1], expected, ROUNDS)
    assert np.sum(measured.places, axis=0) == pytest.approx(1)


@pytest.mark.parametrize(
    ("vs", "last_rates"),
    [
        ("mochi", [0.5, 0.5, 0.5]),
        ("bruno", [0.5, 0.5, 0.254264]),
        ("rusty", [0.5, 0.745736, 0.5]),
        ("bruno,rusty", [0.266203, 0.188985, 0.295435]),
        ("bruno,rusty,mochi", [0.208801, 0.187760, 0.194399]),
    ],
)
def test_each_bot_in_seat_0(vs, last_rates):
    for agent, expected in zip(["mochi", "bruno", "rusty"], last_rates, strict=True):
        assert within_sampling_error(result(agent, vs).last_rate, expected, ROUNDS)


@pytest.mark.parametrize("options", [{}, {"match_rounds": 3, "vs": "bruno/rusty,mochi"}])
def test_every_deal_is_played_out_whatever_the_batch_size(options):
    config = TableConfig(**options)
    game, seats = config.game(), [as_pool(Wrapped(BOTS["rusty"])), *config.opponents()]
    few, many = (
        np.concatenate([batch.results for batch, _ in play(game, seats, Sampling(240, 5), batches)])
        for batches in (37, 4096)
    )
    assert np.array_equal(few, many)
    assert few["played"].all()
    assert same(few["deal_seed"][:, 0], benchmark_deals(5, 0, len(few)))
    assert np.ptp(np.bincount(few["first"].ravel())) == 0


def test_training_and_benchmarks_share_no_deals():
    deals = [benchmark_deals(seed, 0, 2000) for seed in (0, 1)]
    for seed in (0, 1):
        tables = LearnerTables(2000, None, {})
        tables.reset(for_tables(seed, 0, 0))
        deals.append(tables.batch.tables["deal_seed"])
    assert len(np.unique(deals)) == 8000


@pytest.mark.parametrize(("lasts", "rounds"), [(0, 10), (10, 10), (3, 17), (20880, 100_000)])
def test_independent_rounds_get_wilsons_interval(lasts, rounds):
    rates = RateEstimator(1, 2)
    rates.add(np.array([[np.arange(rounds) < lasts, np.ones(rounds)]]))
    expected = binomtest(lasts, rounds).proportion_ci(method="wilson")
    assert rates.interval(Rate(0, *np.eye(2), kinds=0)) == pytest.approx(tuple(expected))


def test_intervals_hold_the_exact_rate_even_when_a_match_ties_its_rounds_together():
    exact = (0.5 + 0.745736) / 2
    options = {"agent": "bruno", "vs": "rusty/mochi", "rounds": 3000, "match_rounds": 50}
    intervals = [result(**options, seed=seed).last_rate_ci95 for seed in range(400)]
    assert 0.92 < np.mean([low < exact < high for low, high in intervals]) < 0.98


@pytest.mark.slow
def test_about_95_in_100_intervals_hold_the_exact_rate_and_the_exact_difference():
    runs = [benchmark(["mochi", "bruno"], "bruno,rusty", 1500, seed) for seed in range(1000)]
    rates = np.array([run.results[1].last_rate_ci95 for run in runs])
    gaps = np.array([run.differences[0].difference_ci95 for run in runs])
    for intervals, exact in ((rates, 0.188985), (gaps, 0.266203 - 0.188985)):
        assert 0.93 < np.mean((intervals[:, 0] < exact) & (exact < intervals[:, 1])) < 0.97


def test_pairing_takes_out_the_luck_of_the_deal():
    run = benchmark(["mochi", Habit(0.05), "mochi"], "bruno,rusty,mochi", 20_000, 0)
    alike, identical, _ = run.differences
    assert identical.difference == 0
    assert np.ptp(alike.difference_ci95) < np.ptp(run.results[0].last_rate_ci95) / 2
    assert identical.difference_ci95 == pytest.approx((-2.772 / 20_000, 2.772 / 20_000), rel=1e-3)


def test_paired_intervals_hold_a_difference_too_small_to_show():
    config, pair = TableConfig(vs="rusty"), [Habit(0, 1, 1), Habit(0, 0.97, 0.999)]
    one, other = (solve(config.game(), habit, config.opponents()).last_rate for habit in pair)
    gaps = [benchmark(pair, "rusty", 100, seed).differences[0] for seed in range(200)]
    assert np.mean([gap.difference == 0 for gap in gaps]) > 0.2
    assert np.mean([g.difference_ci95[0] < one - other < g.difference_ci95[1] for g in gaps]) > 0.93


def test_results_do_not_depend_on_threads(command):
    arguments = "bench", "mochi", "rusty", "--vs", "bruno/rusty", "--rounds", 70_000, "--json"
    assert command(*arguments, "--threads", 1).out == command(*arguments, "--threads", 3).out


def test_the_best_and_the_share_of_the_gain(command):
    shown = json.loads(command("bench", "rusty", "optimal", "--vs", "bruno", "--json").out)
    assert shown["reference"] == pytest.approx(
        {
            "best_last_rate": 0.135327,
            "exact": True,
            "mochi_last_rate": 0.5,
            "best_mean_reward": 0.729345,
            "mochi_mean_reward": 0,
        },
        abs=1e-6,
    )
    shares = [result["gain_share"] for result in shown["results"]]
    assert shares == pytest.approx([(0.5 - 0.254264) / (0.5 - 0.135327), 1], abs=0.012)
    beyond = command("bench", "mochi", "--set", "fan=sorted", "--rounds", 10).out
    assert "beyond the solver: it needs a shuffled fan" in beyond


def test_the_table_shows_the_same_figures_and_names_stay_text(command):
    name = "[bold]a:smile:\x1b.safetensors"
    stored = FIXTURES / "agent-format-1.safetensors"
    Path(name).write_bytes(stored.read_bytes())
    arguments = "bench", name, "--vs", "bruno", "--rounds", 900, "--set", "reward=places"
    (result,) = json.loads(command(*arguments, "--json").out)["results"]
    row = command(*arguments).out.splitlines()[4].split()
    assert row[:2] == ["[bold]a:smile:?.safetensors", f"{result['expected_mean_reward']:+.4f}"]
    assert row[5:7] == [f"{result['mean_reward']:+.4f}", f"{result['last_rate']:.4f}"]
