"""A training run's budget and running last rate."""

import time
from collections.abc import Callable
from typing import NamedTuple

from oldmaid_training.config import TrainConfig

POINTS = 120  # on the curve of a whole run, at most
FEWEST_ROUNDS = 2000  # behind a point, so that its rate means something


class Point(NamedTuple):
    """A row of progress.csv. The rounds and the rate are those since the row before."""

    seconds: float
    steps: int
    rounds: int
    last_rate: float


class Progress:
    def __init__(self, config: TrainConfig) -> None:
        self.config = config
        self.on_count: Callable[[], None] = lambda: None
        self.points: list[Point] = []
        self.steps = self._rounds = self._lasts = 0
        self.interrupted = False
        self._spent_at_last_point = 0.0
        self.start()

    def start(self) -> None:
        self._started = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def spent(self) -> float:
        """The share of the budget that has gone. It is 0 until the first step."""
        if self.config.seconds is None:
            return self.steps / (self.config.steps or 1)
        return self.seconds / self.config.seconds if self.steps else 0.0

    def count(self, steps: int, rounds: int, lasts: int) -> None:
        self.steps += steps
        self._rounds += rounds
        self._lasts += lasts
        if self.spent - self._spent_at_last_point >= 1 / POINTS and self._rounds >= FEWEST_ROUNDS:
            self._add_point()
        self.on_count()

    def finish(self) -> None:
        """Fold the rounds since the last point into it: alone they are too few for a rate."""
        if self.points:
            last = self.points.pop()
            self._rounds += last.rounds
            self._lasts += round(last.last_rate * last.rounds)
        if self._rounds:
            self._add_point()

    def _add_point(self) -> None:
        rate = self._lasts / self._rounds
        self.points.append(Point(round(self.seconds, 3), self.steps, self._rounds, rate))
        self._spent_at_last_point, self._rounds, self._lasts = self.spent, 0, 0
