"""95% intervals for rates and their differences, where a match's rounds may not be independent."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from oldmaid.engine.records import Array

UPPER = 0.975
Z = float(ndtri(UPPER))
# A few matches can all miss the kind that goes otherwise, and then agree too well. The allowance
# for that falls by a factor of e with each so many matches of every kind.
MATCHES_TO_KNOW_A_KIND = 10
Interval = tuple[float, float]


class Rate(NamedTuple):
    """One agent's events over its rounds. Both are weighted sums of the counts in a match."""

    agent: int
    events: Array
    rounds: Array
    kinds: int  # of match, such as a pool's members; 0 where its rounds are independent
    usual: Interval = (0, 1)  # what a round that is lost or won adds to the events
    rare: Interval = (1, 1)  # how far a kind of round not yet seen may lie each way, in spans

    @property
    def span(self) -> float:
        return self.usual[1] - self.usual[0]


def wilson(share: float, cases: float, z: float = Z) -> Interval:
    centre = share + z * z / (2 * cases)
    reach = z * math.sqrt(share * (1 - share) / cases + z * z / (4 * cases**2))
    low, high = ((centre + side * reach) / (1 + z * z / cases) for side in (-1, 1))
    return max(0.0, min(low, share)), min(1.0, max(high, share))


class RateEstimator:
    """Several agents' rates over the same matches, in memory that does not grow with them."""

    def __init__(self, agents: int, counts: int) -> None:
        self.matches = 0
        self._sums = np.zeros((agents, counts))
        self._products = np.zeros((agents * counts, agents * counts))

    def add(self, counts: Array) -> None:
        """Add counts, which are by agent, count and match."""
        # Whole numbers are exact in floats, so the sums do not depend on how matches are batched.
        columns = counts.reshape(-1, counts.shape[-1])
        live = np.flatnonzero(columns.any(axis=1))
        columns = columns[live].astype(np.float64)
        self.matches += counts.shape[-1]
        self._sums += counts.sum(axis=2)
        self._products[np.ix_(live, live)] += np.einsum("im,jm->ij", columns, columns)

    def rounds(self, rate: Rate) -> float:
        return float(self._sums[rate.agent] @ rate.rounds)

    def share(self, rate: Rate) -> float:
        return float(self._sums[rate.agent] @ rate.events) / self.rounds(rate)

    def interval(self, rate: Rate) -> Interval:
        """Wilson's interval. Dependent rounds count as the independent ones that they are worth."""
        share, worth, z = self.share(rate), self.rounds(rate), Z
        if rate.kinds:
            if self.matches < 2:
                return 0.0, 1.0
            z, variance = self._quantile(), self._variance((1, rate))
            if share in (0, 1):
                worth = min(worth, self.matches)
            elif variance:
                worth = min(worth, share * (1 - share) / variance)
                worth = max(worth, self.matches - 1)  # as when a match's rounds all go one way
        return wilson(share, worth, z)

    def mean(self, *signed: tuple[int, Rate]) -> tuple[float, Interval | None]:
        """Student's, for a signed sum of means of amounts, such as rewards."""
        mean = sum(sign * self.share(rate) for sign, rate in signed)
        if self.matches < 2:
            return mean, None
        # As if one more round had gone each way, so that no difference seen is not none at all.
        a_round = signed[0][1].span / min(self.rounds(rate) for _, rate in signed)
        rare = np.max([rate.rare[::sign] for sign, rate in signed], axis=0) * a_round
        below, above = self._quantile() * np.sqrt(self._variance(*signed) + 2 * rare**2)
        return mean, (mean - float(below), mean + float(above))

    def difference(self, rate: Rate, other: Rate) -> Interval:
        """Paired by match, so the luck of the deal that both met drops out."""
        low, high = self.mean((1, rate), (-1, other))[1] or (-1.0, 1.0)
        return max(-1.0, low), min(1.0, high)

    def _quantile(self) -> float:
        return float(stdtrit(self.matches - 1, UPPER))

    def _variance(self, *signed: tuple[int, Rate]) -> float:
        """A signed sum of rates' variance, by the delta method, from how the matches differ."""
        slopes, unseen = np.zeros_like(self._sums), 0.0
        for sign, rate in signed:
            share = self.share(rate)
            residuals = rate.events - share * rate.rounds
            slopes[rate.agent] += sign * residuals / self.rounds(rate)
            if rate.kinds:  # as if one more match had been all lost, and another all won
                doubt = math.exp(-self.matches / (MATCHES_TO_KNOW_A_KIND * rate.kinds))
                misses = sum((end - share) ** 2 for end in rate.usual)
                unseen += doubt * misses / self.matches**2
        spread = float(slopes.ravel() @ self._products @ slopes.ravel())
        return (max(0.0, spread) + unseen) * self.matches / (self.matches - 1)
