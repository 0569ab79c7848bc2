"""Statistics over a few seeds, as Agarwal et al. (2021) advise."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from oldmaid.engine.records import Array
from oldmaid_training.evaluation.intervals import Interval

ENOUGH_SEEDS = 5  # with fewer, a bootstrap interval is too narrow to trust
_RESAMPLES, _AT_ONCE, _LEVEL = 2000, 200, 0.05
_ENDLESS = 1e100  # stands for an exploitability with no limit, since sums of infinities are NaN


class Comparison(NamedTuple):
    chance: float  # that a run of one setting is higher than a run of the other; ties count half
    chance_ci95: Interval | None
    clear: bool  # by the Mann-Whitney test, at 5%


def interquartile_mean(scores: Sequence[float] | Array) -> tuple[Array, Array | None]:
    """Over the last axis, with the two ends of its interval, which one seed does not give."""
    finite = np.minimum(scores, _ENDLESS)

    def iqm(sample: Array, axis: int) -> Array:
        return np.asarray(stats.trim_mean(sample, 0.25, axis=axis))

    ends = _bootstrap(iqm, finite)
    return _unbounded(iqm(finite, -1)), None if ends is None else _unbounded(ends)


def compare(one: Sequence[float], other: Sequence[float]) -> Comparison:
    def chance(first: Array, second: Array, axis: int) -> Any:
        above = stats.mannwhitneyu(first, second, axis=axis, method="asymptotic").statistic
        return above / (len(one) * len(other))

    test, ends = stats.mannwhitneyu(one, other), _bootstrap(chance, np.array(one), np.array(other))
    interval = None if ends is None else (float(ends[0]), float(ends[1]))
    return Comparison(
        float(test.statistic) / (len(one) * len(other)), interval, bool(test.pvalue < _LEVEL)
    )


def on_common_axis(
    curves: Sequence[tuple[Sequence[float], Sequence[float]]],
) -> tuple[Array, Array]:
    """The points of the curve that ends first, and each curve's value there, a column each."""
    across = np.array(min((own for own, _ in curves), key=max))
    return across, np.column_stack(
        [np.interp(across, x, np.minimum(y, _ENDLESS)) for x, y in curves]
    )


def _bootstrap(statistic: Callable[..., Any], *samples: Array) -> Array | None:
    if min(sample.shape[-1] for sample in samples) < 2:
        return None
    settings = {"n_resamples": _RESAMPLES, "batch": _AT_ONCE, "method": "percentile", "axis": -1}
    with warnings.catch_warnings(action="ignore"):  # of seeds that all score the same
        found = stats.bootstrap(
            samples, statistic, random_state=np.random.default_rng(0), **settings
        )
    return np.array(found.confidence_interval)


def _unbounded(values: Array) -> Array:
    return np.where(values > _ENDLESS**0.5, np.inf, values)
