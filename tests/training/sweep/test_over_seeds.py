"""The statistics of a sweep, and how often their intervals hold the truth."""

import numpy as np
import pytest
from scipy import stats

from oldmaid_training.sweep.over_seeds import ENOUGH_SEEDS, compare, interquartile_mean


def mixed(share, gap):
    """Runs that are alike, but for a share that go wrong."""
    return lambda random, size: random.normal(size=size) + gap * (random.random(size) < share)


SHAPES = {
    "normal": lambda random, size: random.normal(size=size),
    "uniform": lambda random, size: random.random(size),
    "skewed": lambda random, size: random.lognormal(size=size),
    "heavy tails": lambda random, size: random.standard_t(2, size),
    "outliers": mixed(0.1, 20),
    "a third fail": mixed(1 / 3, 10),
    "half fail": mixed(0.5, 10),
}
COUNTS = [*range(ENOUGH_SEEDS, 13), 15, 20, 50]


def test_the_statistics_of_known_scores():
    mean, ends = interquartile_mean([0, 1, 2, 3, 4, 5, 6, 1000])
    assert ends[0] < mean == 3.5 < ends[1]
    assert interquartile_mean([1, 2, 3, np.inf]) == (2.5, None)
    assert interquartile_mean([1, 2, 3, 4, np.inf])[1][1] == np.inf
    assert compare([1, 2, 3], [2, 0]) == (pytest.approx(4.5 / 6), None, "too few seeds to tell")
    found = compare([*range(10, 20)], [*range(10)])
    assert found == (1, pytest.approx((0.025**0.1, 1)), "better")


@pytest.mark.parametrize("shape", SHAPES)
def test_the_interquartile_means_interval_holds_the_truth(shape):
    random = np.random.default_rng(0)
    truth = stats.trim_mean(SHAPES[shape](random, 200_000), 0.25)
    # One time in eleven, six seeds show no failure at all. The manual says so.
    for count in COUNTS[2:] if shape == "a third fail" else COUNTS:
        low, high = interquartile_mean(SHAPES[shape](random, (10_000, count)))[1]
        assert np.mean((low <= truth) & (truth <= high)) >= 0.93, count


def test_it_is_no_more_than_half_as_wide_again_as_it_must_be():
    means, (low, high) = interquartile_mean(np.random.default_rng(0).normal(size=(2000, 20)))
    assert np.mean(high - low) < 1.5 * 2 * 1.96 * means.std()


@pytest.mark.parametrize("count", [5, 6, 8, 10, 20])
def test_the_chances_interval_holds_the_truth_where_that_is_hardest(count):
    """One setting always scores the same, so each of the other's runs wins or loses outright."""
    truths, wins = np.linspace(0.001, 0.999, 999), np.arange(count + 1)[:, None]
    found = [compare([1] * won + [-1] * (count - won), [0] * 7) for won in range(count + 1)]
    low, high = np.array([interval for _, interval, _ in found]).T[..., None]
    held = stats.binom.pmf(wins, count, truths) * ((low <= truths) & (truths <= high))
    assert held.sum(axis=0).min() >= 0.95
