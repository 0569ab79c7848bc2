"""Statistics over a few seeds: the two that Agarwal et al. (2021) advise, with intervals that hold
at five seeds. Their bootstrap draws on many tasks, and with one it is far too narrow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from oldmaid.engine.records import Array
from oldmaid_training.evaluation.intervals import UPPER, Interval

ENOUGH_SEEDS = 5  # fewer may well all fall on one side, and no interval can then know of the other
_LEVEL = 0.05
_ENDLESS = 1e100  # stands for a figure with no limit, since sums of infinities are NaN


def interquartile_mean(scores: Sequence[float] | Array) -> tuple[Array, Array | None]:
    """The mean of the middle half over the last axis, and its interval if seeds are enough."""
    ordered = np.sort(np.clip(scores, -_ENDLESS, _ENDLESS))
    count, mean = ordered.shape[-1], stats.trim_mean(ordered, 0.25, axis=-1)
    if count < ENOUGH_SEEDS:
        return _unbounded(mean), None
    # Tukey and McLaughlin's interval, from the spread of the scores with the outer ones pulled in.
    cut = count // 4
    kept, pulled_in = count - 2 * cut, ordered.clip(ordered[..., [cut]], ordered[..., [-1 - cut]])
    error = np.sqrt(pulled_in.var(axis=-1) * count / (kept * (kept - 1)))
    reach = stats.t.ppf(UPPER, kept - 1) * error
    # That fails where runs either learn or do not. The share of runs under any score is known to
    # about 1 / sqrt(count), two standard errors, so the middle half may lie that much further out.
    low, high = (_mean_of_half(ordered, 0.25 + side / count**0.5) for side in (-1, 1))
    ends = np.array([np.minimum(low, mean - reach), np.maximum(high, mean + reach)])
    return _unbounded(mean), _unbounded(ends)


def compare(ours: Sequence[float], theirs: Sequence[float]) -> tuple[float, Interval | None, str]:
    """The chance that a run of one setting is higher, its interval, and the verdict on that."""
    test, count = stats.mannwhitneyu(ours, theirs), min(len(ours), len(theirs))
    chance = float(test.statistic) / (len(ours) * len(theirs))
    # Clopper and Pearson's interval. However unlike the two spreads are, the chance varies no more
    # than the share of wins in `count` separate duels would.
    wins, losses = chance * count, (1 - chance) * count
    low = float(stats.beta.ppf(1 - UPPER, wins, losses + 1)) if wins else 0.0
    high = float(stats.beta.ppf(UPPER, wins + 1, losses)) if losses else 1.0
    verdict = "better" if chance > 0.5 else "worse"
    verdict = verdict if test.pvalue < _LEVEL else "too few seeds to tell"
    return chance, (low, high) if count >= ENOUGH_SEEDS else None, verdict


def mean_curve(curves: Sequence[tuple[Sequence[float], Sequence[float]]]) -> list[list[Any]]:
    """The points of the curve that ends first, the interquartile mean there, and its band."""
    across = np.array(min((x for x, _ in curves), key=max))
    values = np.column_stack([np.interp(across, x, np.minimum(y, _ENDLESS)) for x, y in curves])
    mean, ends = interquartile_mean(values)
    band = _unbounded(np.sort(values)[:, [0, -1]]) if ends is None else ends.T
    return [across.tolist(), mean.tolist(), band.tolist()]


def _mean_of_half(ordered: Array, start: float) -> Array:
    """The mean of the quantiles from `start` to a half above it. Past an end, they are its own."""
    edges = np.r_[-1, np.arange(1, ordered.shape[-1]) / ordered.shape[-1], 2]
    return np.asarray(ordered @ np.diff(edges.clip(start, start + 0.5)) * 2)


def _unbounded(values: Array) -> Array:
    return np.where(abs(values) > _ENDLESS**0.5, np.copysign(np.inf, values), values)
