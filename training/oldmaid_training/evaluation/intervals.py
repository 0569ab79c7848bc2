"""95% intervals for rates and their differences, where a match's rounds may not be independent."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from oldmaid.engine.records import Array

UPPER = 0.975
Interval = tuple[float, float]


class RateEstimator:
    """Several agents' rates over the same matches, in memory that does not grow with them."""

    def __init__(self, agents: int) -> None:
        self.matches = 0
        self._sums = np.zeros((agents, 2))
        self._products = np.zeros((2 * agents, 2 * agents))

    def add(self, counts: Array) -> None:
        """Counts by agent, then events and rounds, then match."""
        # Whole numbers are exact in floats, so the sums do not depend on how matches are batched.
        columns = counts.reshape(-1, counts.shape[-1]).astype(np.float64)
        self.matches += columns.shape[1]
        self._sums += counts.sum(axis=2)
        self._products += np.einsum("im,jm->ij", columns, columns)

    def rounds(self, agent: int) -> int:
        return int(self._sums[agent, 1])

    def rate(self, agent: int) -> float:
        return float(self._sums[agent, 0] / self._sums[agent, 1])

    def interval(self, agent: int, independent: bool) -> Interval:
        """Wilson's. Dependent rounds count as the independent rounds that they are worth."""
        share, worth, z = self.rate(agent), float(self.rounds(agent)), float(ndtri(UPPER))
        if not independent:
            if self.matches < 2:
                return 0.0, 1.0
            z, variance = self._quantile(), self._variance({agent: 1})
            if share in (0, 1):
                worth = min(worth, self.matches)
            elif variance:
                worth = min(worth, share * (1 - share) / variance)
        centre = share + z * z / (2 * worth)
        reach = z * math.sqrt(share * (1 - share) / worth + z * z / (4 * worth**2))
        low, high = ((centre + side * reach) / (1 + z * z / worth) for side in (-1, 1))
        return max(0.0, min(low, share)), min(1.0, max(high, share))

    def difference(self, one: int, other: int) -> tuple[float, Interval]:
        """Paired by match, so the luck of the deal that both met drops out."""
        gap = self.rate(one) - self.rate(other)
        if self.matches < 2:
            return gap, (-1.0, 1.0)
        # As if one more round had gone each way, so that no difference seen is not none at all.
        unseen = 2 / min(self.rounds(one), self.rounds(other)) ** 2
        reach = self._quantile() * math.sqrt(self._variance({one: 1, other: -1}) + unseen)
        return gap, (max(-1.0, gap - reach), min(1.0, gap + reach))

    def _quantile(self) -> float:
        return float(stdtrit(self.matches - 1, UPPER))

    def _variance(self, signs: dict[int, int]) -> float:
        """Of a signed sum of rates, by the delta method, from how much the matches differ."""
        slopes = np.zeros_like(self._sums)
        for agent, sign in signs.items():
            slopes[agent] = sign * np.array([1, -self.rate(agent)]) / self.rounds(agent)
        spread = float(slopes.ravel() @ self._products @ slopes.ravel())
        return max(0.0, spread) * self.matches / (self.matches - 1)
