"""95% intervals for rates, where the rounds of one match may not be independent."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri, stdtrit

from oldmaid.engine.records import Array

UPPER = 0.975


@dataclass
class Ratio:
    """A total over a count, summed match by match, in memory that does not grow."""

    matches: int = 0
    total: int = 0
    count: int = 0
    products: Array = field(default_factory=lambda: np.zeros((2, 2), np.int64))

    def add(self, totals: Array, counts: Array) -> None:
        columns = np.array([totals, counts], np.int64)[:, counts > 0]
        self.matches += columns.shape[1]
        self.total += int(columns[0].sum())
        self.count += int(columns[1].sum())
        self.products += columns @ columns.T

    @property
    def value(self) -> float:
        return self.total / self.count

    @property
    def variance(self) -> float:
        """Of `value`, from how much the matches differ."""
        residual = np.array([1, -self.value])
        spread = max(0.0, float(residual @ self.products @ residual))
        return spread / self.count**2 * self.matches / (self.matches - 1)


def rate_interval(rate: Ratio, independent: bool) -> tuple[float, float]:
    """Wilson's interval. Dependent rounds count as the independent rounds that they are worth."""
    share, worth, z = rate.value, float(rate.count), float(ndtri(UPPER))
    if not independent:
        if rate.matches < 2:
            return 0.0, 1.0
        z = float(stdtrit(rate.matches - 1, UPPER))
        if rate.total in (0, rate.count):
            worth = rate.matches
        elif rate.variance:
            worth = min(worth, share * (1 - share) / rate.variance)
    centre = share + z * z / (2 * worth)
    reach = z * math.sqrt(share * (1 - share) / worth + z * z / (4 * worth**2))
    low, high = ((centre + side * reach) / (1 + z * z / worth) for side in (-1, 1))
    return max(0.0, min(low, share)), min(1.0, max(high, share))
