"""How far a training run has come. A checkpoint stores all of it."""

from typing import NamedTuple

from pydantic import BaseModel

from oldmaid import InputError

POINTS = 120  # on the curve of a whole run, at most
MIN_ROUNDS = 2000  # behind a point, so that its rate means something


class DivergedError(InputError):
    def __init__(self) -> None:
        super().__init__("training diverged: try a lower learning_rate")


class RolloutCounts(NamedTuple):
    steps: int
    rounds: int
    lasts: int  # of seat 0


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


class ValidationRow(NamedTuple):
    """A row of validation.csv."""

    seconds: float
    steps: int
    rounds: int
    last_rate: float
    ci95_low: float
    ci95_high: float


class Progress(BaseModel):
    updates: int = 0
    steps: int = 0
    seconds: float = 0.0
    spent: float = 0.0  # the share of the budget that has gone
    points: list[ProgressRow] = []
    validations: list[ValidationRow] = []
    # Since the latest point.
    rounds: int = 0
    lasts: int = 0
    spent_at_point: float = 0.0

    @property
    def finished(self) -> bool:
        return self.spent >= 1

    def count(self, played: RolloutCounts, losses: Losses, seconds: float, spent: float) -> None:
        self.updates, self.steps = self.updates + 1, self.steps + played.steps
        self.rounds, self.lasts = self.rounds + played.rounds, self.lasts + played.lasts
        self.seconds, self.spent = round(seconds, 3), spent
        over, enough = self.finished, self.rounds >= MIN_ROUNDS
        if over and not enough and self.points:  # too few for a point of their own
            last = self.points.pop()
            self.rounds += last.rounds
            self.lasts += round(last.last_rate * last.rounds)
        if (over and self.rounds) or (enough and spent - self.spent_at_point >= 1 / POINTS):
            rate = self.lasts / self.rounds
            self.points.append(ProgressRow(self.seconds, self.steps, self.rounds, rate, *losses))
            self.spent_at_point, self.rounds, self.lasts = spent, 0, 0
