"""What an evaluation finds."""

from collections.abc import Sequence
from dataclasses import dataclass

from oldmaid.agents.seating import Pool, pool_name
from oldmaid.game import Game
from oldmaid.rules import rule_sets
from oldmaid_training.evaluation.intervals import Interval

_NO_GAIN = 1e-6


@dataclass(frozen=True)
class LostRound:
    deal: str  # the code of the match's first round, which fixes the rest
    round: int


@dataclass(frozen=True)
class Result:
    """One agent's figures. They are over finished rounds, and None where there were none."""

    agent: str
    rounds: int
    truncated: int
    last_rate: float | None = None
    last_rate_ci95: Interval | None = None
    mean_draws: float | None = None
    mean_opening_pairs: float | None = None
    places: list[list[float]] | None = None
    gain_share: float | None = None
    sample_losses: tuple[LostRound, ...] = ()

    def __str__(self) -> str:
        if self.last_rate is None or self.last_rate_ci95 is None:
            return f"{self.agent}: all {self.truncated:,} rounds were truncated"
        low, high = self.last_rate_ci95
        return (
            f"{self.agent}: last in {self.last_rate:.4f} of {self.rounds:,} rounds "
            f"(95% interval {low:.4f} to {high:.4f})"
        ) + f", and {self.truncated:,} more were truncated" * (self.truncated > 0)


@dataclass(frozen=True)
class Difference:
    agent: str
    other: str
    difference: float  # the agent's last rate less the other's
    difference_ci95: Interval


@dataclass(frozen=True)
class SolvedReference:
    best_last_rate: float
    exact: bool
    mochi_last_rate: float

    def gain_share(self, last_rate: float) -> float | None:
        possible = self.mochi_last_rate - self.best_last_rate
        return (self.mochi_last_rate - last_rate) / possible if possible > _NO_GAIN else None


@dataclass(frozen=True)
class Benchmark:
    game: Game
    opponents: Sequence[Pool]
    seed: int
    results: list[Result]
    differences: list[Difference]
    reference: SolvedReference | None
    beyond_solver: str | None  # why there is no reference

    @property
    def title(self) -> str:
        return table_title(self.game, self.opponents)


def table_title(game: Game, opponents: Sequence[Pool]) -> str:
    first, rounds = game.options.first, game.options.match_rounds
    switches = [f"{k}={v}" for k, v in rule_sets.as_keywords(game.rules).items() if k != "rules"]
    rules = f"{game.rules.name} ({', '.join(switches)})" if switches else game.rules.name
    parts = [f"{rules}, seat 0 against {', '.join(map(pool_name, opponents))}"]
    parts += [f"matches of {rounds:,} rounds"] * (rounds > 1)
    return "; ".join(
        [*parts, "first seat spread evenly" if first is None else f"seat {first} first"]
    )
