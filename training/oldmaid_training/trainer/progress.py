"""How far a training run has come. A checkpoint stores all of it."""

import operator
from typing import NamedTuple

from pydantic import BaseModel

from oldmaid import InputError
from oldmaid_training.evaluation.counts import RoundCounts

POINTS = 120  # on the curve of a whole run, at most
MIN_ROUNDS = 2000  # behind a point, so that its rate means something


class DivergedError(InputError):
    def __init__(self) -> None:
        super().__init__("training diverged: try a lower learning_rate")


class RolloutCounts(NamedTuple):
    steps: int
    rounds: int
    lasts: int  # of seat 0, as in `RoundCounts`
    truncated: int
    undecided: int


class Losses(NamedTuple):
    policy_loss: float
    value_loss: float
    entropy: float


class ProgressRow(NamedTuple):
    """A row of progress.csv. The rounds and the rate are those since the row before."""

    seconds: float
    steps: int
    rounds: int
    last_rate: float
    policy_loss: float
    value_loss: float
    entropy: float
    # None in a row from a checkpoint of format 1.
    truncated: int | None = None
    undecided: int | None = None
    best_case: float | None = None
    worst_case: float | None = None

    def counts(self) -> RoundCounts:
        known = RoundCounts(self.rounds, 0, self.truncated or 0, self.undecided or 0)
        return known._replace(lasts=round(self.last_rate * known.decided))


class ValidationRow(NamedTuple):
    """A row of validation.csv."""

    seconds: float
    steps: int
    rounds: int
    last_rate: float
    ci95_low: float
    ci95_high: float
    truncated: int | None = None
    undecided: int | None = None
    best_case: float | None = None
    worst_case: float | None = None


class Progress(BaseModel):
    updates: int = 0
    steps: int = 0
    seconds: float = 0.0
    spent: float = 0.0  # the share of the budget that has gone
    points: list[ProgressRow] = []
    validations: list[ValidationRow] = []
    # Of the agent that it started from, too.
    earlier_steps: int | None = 0
    met_test_pool: bool = False
    # Since the latest point.
    rounds: int = 0
    lasts: int = 0
    truncated: int = 0
    undecided: int = 0
    spent_at_point: float = 0.0

    @property
    def finished(self) -> bool:
        return self.spent >= 1

    @property
    def last_rate(self) -> float | None:
        """Seat 0's in training, at the latest point."""
        return self.points[-1].last_rate if self.points else None

    def count(self, played: RolloutCounts, losses: Losses, seconds: float, spent: float) -> None:
        self.updates, self.steps = self.updates + 1, self.steps + played.steps
        self.seconds, self.spent = round(seconds, 3), spent
        waiting = self.rounds, self.lasts, self.truncated, self.undecided
        counts = RoundCounts(*map(operator.add, waiting, played[1:]))
        over, enough = self.finished, counts.decided >= MIN_ROUNDS
        if over and not enough and self.points:  # too few for a point of their own
            counts = RoundCounts(*map(operator.add, counts, self.points.pop().counts()))
        if (over and counts.decided) or (enough and spent - self.spent_at_point >= 1 / POINTS):
            figures = self.seconds, self.steps, counts.rounds, counts.last_rate, *losses
            cases = counts.truncated, counts.undecided, counts.best_case, counts.worst_case
            self.points.append(ProgressRow(*figures, *cases))
            self.spent_at_point, counts = spent, RoundCounts(0, 0, 0, 0)
        self.rounds, self.lasts, self.truncated, self.undecided = counts
