"""Agents in seat 0, over the same deals, beside the best possible."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from oldmaid import InputError, rule_sets
from oldmaid.agents import BOTS, has_memory
from oldmaid.deals import DealCode
from oldmaid.engine.records import Array
from oldmaid.errors import raise_if_agents_fault
from oldmaid.game import Game
from oldmaid.seating import Pool, Seating, pool_name
from oldmaid_agents.profile import Profile, Watched
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.shape import BeyondSolverError
from oldmaid_training.dealing import matches_for, play
from oldmaid_training.entrants import Entrant
from oldmaid_training.intervals import Interval, Rates

SAMPLE_LOSSES = 3
_NO_GAIN = 1e-6

Show = Callable[[float, str], None]


@dataclass(frozen=True)
class Effort:
    rounds: int
    seed: int = 0
    threads: int = 1
    show: Show = lambda share, note: None


@dataclass(frozen=True)
class Loss:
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
    sample_losses: tuple[Loss, ...] = ()


@dataclass(frozen=True)
class Difference:
    agent: str
    other: str
    difference: float  # the agent's last rate less the other's
    difference_ci95: Interval


@dataclass(frozen=True)
class Reference:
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
    reference: Reference | None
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


class _Totals:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.places = np.zeros((game.seats, game.seats + 1), np.int64)
        self.truncated = self.draws = self.opening_pairs = 0
        self.losses: list[Loss] = []

    def add(self, results: Array) -> Array:
        """Returns each match's lasts and finished rounds."""
        seats, finished = self.game.seats, results["played"] & ~results["truncated"]
        for seat in range(seats):
            self.places[seat] += np.bincount(
                results["places"][..., seat][finished], minlength=seats + 1
            )
        self.truncated += int(np.count_nonzero(results["played"] & results["truncated"]))
        self.draws += int(results["draws"].sum(where=finished))
        self.opening_pairs += int(results["opening_pairs"].sum(where=finished))
        lost = finished & (results["places"][..., 0] == seats)
        for match, number in np.argwhere(lost)[: SAMPLE_LOSSES - len(self.losses)].tolist():
            first, seed = (int(results[match, 0][key]) for key in ("first", "deal_seed"))
            self.losses.append(
                Loss(str(DealCode(self.game.letter, seats, first, seed)), number + 1)
            )
        return np.array([lost.sum(axis=1), finished.sum(axis=1)])

    def result(
        self, name: str, rate: float, interval: Interval, reference: Reference | None
    ) -> Result:
        rounds = int(self.places[0].sum())
        return Result(
            agent=name,
            rounds=rounds,
            truncated=self.truncated,
            last_rate=rate,
            last_rate_ci95=interval,
            mean_draws=self.draws / rounds,
            mean_opening_pairs=self.opening_pairs / rounds,
            places=(self.places[:, 1:] / rounds).tolist(),
            gain_share=reference.gain_share(rate) if reference else None,
            sample_losses=tuple(self.losses),
        )


def bench(
    entrants: Sequence[Entrant],
    game: Game,
    opponents: Sequence[Pool],
    effort: Effort,
    solved: bool = True,
) -> Benchmark:
    line_ups = [entrant.seats(game, opponents) for entrant in entrants]
    for seats in line_ups:
        Seating(game, seats)  # refuses an opponent that does not fit, before any play
    totals, rates = [_Totals(game) for _ in entrants], Rates(len(entrants))
    matches = matches_for(game, effort.rounds)
    plays = [play(game, seats, effort.rounds, effort.seed, effort.threads) for seats in line_ups]
    for batches in zip(*plays, strict=True):
        rates.add(np.array([one.add(batch) for one, batch in zip(totals, batches, strict=True)]))
        effort.show(rates.matches / matches, "playing")

    reference, beyond = _reference(game, opponents, effort.show) if solved else (None, None)
    results = [Result(e.name, 0, one.truncated) for e, one in zip(entrants, totals, strict=True)]
    rated = [index for index in range(len(entrants)) if rates.rounds(index)]
    for index in rated:
        interval = rates.interval(index, _independent_rounds(game, line_ups[index]))
        results[index] = totals[index].result(
            entrants[index].name, rates.rate(index), interval, reference
        )
    differences = [
        Difference(entrants[one].name, entrants[other].name, *rates.difference(one, other))
        for one, other in itertools.combinations(rated, 2)
    ]
    return Benchmark(game, opponents, effort.seed, results, differences, reference, beyond)


def profile(entrant: Entrant, game: Game, opponents: Sequence[Pool], effort: Effort) -> Profile:
    (agent,), *others = entrant.seats(game, opponents)
    watched = Watched(agent, game.layouts[False])
    for _ in play(game, [(watched,), *others], effort.rounds, effort.seed):
        effort.show(0, f"watching {entrant.name}")
    return watched.profile()


def _reference(
    game: Game, opponents: Sequence[Pool], show: Show
) -> tuple[Reference | None, str | None]:
    try:
        best = solve.best(game, opponents, lambda share: show(share / 2, "solving"))
        mochi = solve.solve(
            game, BOTS["mochi"], opponents, lambda share: show((1 + share) / 2, "solving")
        )
    except InputError as refusal:
        raise_if_agents_fault(refusal)
        return None, refusal.reason if isinstance(refusal, BeyondSolverError) else str(refusal)
    return Reference(best.last_rate, best.exact, mochi.last_rate), None


def _independent_rounds(game: Game, seats: Sequence[Pool]) -> bool:
    """A match ties its rounds together only through who was drawn, and what they remember."""
    fixed = all(len(pool) == 1 and not has_memory(pool[0]) for pool in seats)
    return fixed or game.options.match_rounds == 1
