"""How far a training run has come. A checkpoint stores all of it."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from oldmaid import InputError
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid_agents.profile import BluffProfile
from oldmaid_training.config.training import PPOConfig
from oldmaid_training.evaluation.counts import RoundCounts

POINTS = 120  # on the curve of a whole run, at most
MIN_ROUNDS = 2000  # behind a point, so that its rate means something
WATCHED_DECISIONS = 512  # in each rollout, roughly, for the rates of raising and taking
BEHAVIOUR_RATES = "raise_old_maid_rate", "bluff_rate", "take_rate"
PPO_FIGURES = "policy_loss", "value_loss", "entropy"

Losses = dict[str, float]  # those, and a network's own


class DivergedError(InputError):
    def __init__(self) -> None:
        super().__init__("training diverged: try a lower learning_rate")


class Behaviour(NamedTuple):
    """Sums over some of training: seat 0's rewards, and a sample of the learner's decisions."""

    reward: float = 0
    offers: float = 0  # while it held the Old Maid
    old_maids: float = 0  # of those, the ones in which it raised that, and a plain card
    bluffs: float = 0
    raises_faced: float = 0  # that it could have refused
    taken: float = 0

    def plus(self, other: "Behaviour") -> "Behaviour":
        return Behaviour(*map(operator.add, self, other))

    def rates(self, rounds: int) -> list[float | None]:
        wholes = rounds, self.offers, self.offers, self.raises_faced
        parts = self.reward, self.old_maids, self.bluffs, self.taken
        return [part / whole if whole else None for part, whole in zip(parts, wholes, strict=True)]


class RolloutCounts(NamedTuple):
    steps: int
    rounds: int
    lasts: int  # of seat 0, as in `RoundCounts`
    truncated: int
    undecided: int
    behaviour: Behaviour = Behaviour()

    def plus(self, other: "RolloutCounts") -> "RolloutCounts":
        counts = map(operator.add, self[:-1], other[:-1])
        return RolloutCounts._make([*counts, self.behaviour.plus(other.behaviour)])


class RolloutTally:
    """What either algorithm counts while it plays a rollout.

    It watches some tables from start to end. Tables move in step, so a sample of one moment could
    hold only raises, or only the opening of a round.
    """

    def __init__(self, game: Game, config: PPOConfig, generator: np.random.Generator) -> None:
        self.reward, self.layout = 0.0, game.plain_layout
        self.rounds = np.zeros(len(RoundCounts._fields), np.int64)
        count = min(config.tables, math.ceil(WATCHED_DECISIONS / config.rollout_steps))
        # A generator of its own, so that watching changes nothing in training.
        self.watched = generator.spawn(1)[0].choice(config.tables, count, replace=False)
        self._observations: list[Array] = []
        self._actions: list[Array] = []

    def note(self, observations: Array, actions: Array) -> None:
        """Keep decisions that the learner made at watched tables."""
        self._observations.append(observations)
        self._actions.append(actions)

    def counts(self, steps: int) -> RolloutCounts:
        profile = BluffProfile(self.layout)
        profile.note_actions(np.concatenate(self._observations), np.concatenate(self._actions))
        raises, takes = profile.raises[1].sum(axis=(0, 1)), profile.takes.sum(axis=(0, 1, 2))
        behaviour = Behaviour(self.reward, *raises[:3].tolist(), *takes[:2].tolist())
        return RolloutCounts._make([steps, *self.rounds.tolist(), behaviour])


def mean_losses(each: Sequence[Mapping[str, Any]]) -> Losses:
    """The mean of each loss. A network need not give every loss every time."""
    names = dict.fromkeys(name for losses in each for name in losses)
    found = {name: [losses[name] for losses in each if name in losses] for name in names}
    return {name: float(sum(values) / len(values)) for name, values in found.items()}


def loss_columns(names: Iterable[str], fault: Callable[[str], Exception]) -> list[str]:
    """Where the logs keep a network's own losses. `plot` does not tell capitals apart."""
    taken, columns = {*ProgressRow._fields, "exploitability", "steps_per_second"}, []
    for name in names:
        replaces = name in ("policy", "value", "entropy")
        if name.lower() in taken and not replaces:
            raise fault(f"cannot call a loss {name}, because the logs have that figure already")
        taken.add(name.lower())
        columns.append(f"{name}_loss" if replaces else name)
    return columns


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
    mean_reward: float | None = None
    # As `Behaviour` counts them, or None if there was no such decision.
    raise_old_maid_rate: float | None = None
    bluff_rate: float | None = None
    take_rate: float | None = None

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
    mean_reward: float | None = None
    mean_reward_low: float | None = None
    mean_reward_high: float | None = None
    exploitability: float | None = None  # where the solver reaches; infinite if it has no limit
    # Luck-free, where the solver reaches.
    expected_last_rate: float | None = None
    expected_last_rate_low: float | None = None
    expected_last_rate_high: float | None = None
    expected_mean_reward: float | None = None
    expected_mean_reward_low: float | None = None
    expected_mean_reward_high: float | None = None
    rests_on_cap: int | None = None  # 1 if a cap on draws decides its reward or exploitability


class Progress(BaseModel):
    updates: int = 0
    steps: int = 0
    seconds: float = 0.0
    spent: float = 0.0  # the share of the budget that has gone
    points: list[ProgressRow] = []
    validations: list[ValidationRow] = []
    own_losses: dict[int, Losses] = {}  # a network's, by the steps of their point
    # Of the agent that it started from, too.
    earlier_steps: int | None = 0
    met_test_pool: bool = False
    # Into which its first kind of table is split. The checkpoint keeps the rounds of each.
    batches: int = 1
    # Since the latest point.
    rounds: int = 0
    lasts: int = 0
    truncated: int = 0
    undecided: int = 0
    spent_at_point: float = 0.0
    behaviour: Behaviour = Behaviour()
    behaviour_at_point: Behaviour = Behaviour()  # behind the latest point itself

    @property
    def finished(self) -> bool:
        return self.spent >= 1

    @property
    def last_rate(self) -> float | None:
        """Seat 0's last rate in training, at the latest point."""
        return self.points[-1].last_rate if self.points else None

    @property
    def mean_reward(self) -> float | None:
        """Seat 0's mean reward in training, at the latest point."""
        return self.points[-1].mean_reward if self.points else None

    def count(self, played: RolloutCounts, losses: Losses, seconds: float, spent: float) -> None:
        self.updates, self.steps = self.updates + 1, self.steps + played.steps
        self.seconds, self.spent = round(seconds, 3), spent
        waiting = self.rounds, self.lasts, self.truncated, self.undecided
        counts = RoundCounts(*map(operator.add, waiting, played[1:-1]))
        self.behaviour = self.behaviour.plus(played.behaviour)
        over, enough = self.finished, counts.decided >= MIN_ROUNDS
        if over and not enough and self.points:  # too few for a point of their own
            counts = RoundCounts(*map(operator.add, counts, self.points.pop().counts()))
            self.behaviour = self.behaviour.plus(self.behaviour_at_point)
        if (over and counts.decided) or (enough and spent - self.spent_at_point >= 1 / POINTS):
            others = dict(losses)
            usual = map(others.pop, PPO_FIGURES)
            figures = self.seconds, self.steps, counts.rounds, counts.last_rate, *usual
            cases = counts.truncated, counts.undecided, counts.best_case, counts.worst_case
            rates = self.behaviour.rates(counts.played)
            self.points.append(ProgressRow._make([*figures, *cases, *rates]))
            self.own_losses |= {self.steps: others} if others else {}
            self.behaviour_at_point, self.behaviour = self.behaviour, Behaviour()
            self.spent_at_point, counts = spent, RoundCounts(0, 0, 0, 0)
        self.rounds, self.lasts, self.truncated, self.undecided = counts
