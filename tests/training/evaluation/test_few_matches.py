"""Intervals hold with few matches against a pool, and stay tight with many."""

import numpy as np
import pytest

from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import BOT_ENTRANTS
from oldmaid_training.evaluation.intervals import Rate, RateEstimator

BRUNO, RUSTY = 0.581912, 0.418088  # against the three bots
POOLS = {
    "one in twenty is hard": np.array([0.0001] * 19 + [0.9]),
    "one in ten is easy": np.array([0.5] * 9 + [0.0]),
    "two extremes": np.array([0.02, 0.98]),
    "three hundred": np.random.default_rng(0).beta(1, 4, 300),
}


def coverage(intervals, exact):
    return np.mean([low <= exact <= high for low, high in intervals])


def simulated(pool, matches, rounds, seed):
    """An agent with these rates against a pool's members, and one that always has a half."""
    generator, rates = np.random.default_rng(seed), RateEstimator(2, 2)
    chances = generator.choice(pool, matches), np.full(matches, 0.5)
    played = np.full(matches, rounds)
    rates.add(np.array([[generator.binomial(rounds, one), played] for one in chances]))
    one, other = (Rate(agent, *np.eye(2), len(pool)) for agent in range(2))
    return rates.interval(one), rates.difference(one, other)


@pytest.mark.slow
@pytest.mark.parametrize("matches", [2, 3, 5, 10])
def test_the_exact_rate_and_difference_are_held(matches):
    game, pool = Game(Options(match_rounds=200), 2), [as_pool(list(BOTS))]
    runs = [
        evaluate(BOT_ENTRANTS[:2], game, pool, Sampling(200 * matches, seed), solved=False)
        for seed in range(400)
    ]
    assert coverage([run.results[0].last_rate_ci95 for run in runs], BRUNO) >= 0.93
    assert coverage([run.differences[0].difference_ci95 for run in runs], BRUNO - RUSTY) >= 0.93


@pytest.mark.parametrize(
    "matches", [5, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 20, 60, 200))]
)
@pytest.mark.parametrize("name", POOLS)
def test_they_are_held_for_lopsided_pools(name, matches):
    pool = POOLS[name]
    rates, gaps = zip(*(simulated(pool, matches, 200, seed) for seed in range(1000)), strict=True)
    assert coverage(rates, pool.mean()) >= 0.93
    assert coverage(gaps, pool.mean() - 0.5) >= 0.93


@pytest.mark.parametrize("pool", [POOLS["three hundred"], np.full(300, 0.01)])
def test_many_matches_get_an_interval_no_wider_than_their_spread_needs(pool):
    variance = pool.var() + np.mean(pool * (1 - pool)) / 20
    rate, gap = simulated(pool, 10_000, 20, 0)
    assert np.ptp(rate) == pytest.approx(3.92 * np.sqrt(variance / 10_000), rel=0.04)
    assert np.ptp(gap) == pytest.approx(3.92 * np.sqrt((variance + 0.25 / 20) / 10_000), rel=0.04)
