"""Playing agents in seat 0 over the same fixed deals."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from oldmaid import Agent
from oldmaid.agents import has_memory
from oldmaid.engine.records import Array
from oldmaid.errors import whole_number
from oldmaid.game import Game
from oldmaid.seating import Pool, Seating
from oldmaid.tables import Tables
from oldmaid_training.intervals import Ratio, rate_interval
from oldmaid_training.seeds import benchmark_deals

MAX_ROUNDS = 10**12
ROUNDS_AT_ONCE = 16_384
FEWEST_TABLES = 64  # in a batch of long matches, so that agents are still asked in bulk


@dataclass(frozen=True)
class Result:
    """One agent's figures. They are over finished rounds, and None where there were none."""

    agent: str
    rounds: int
    truncated: int
    last_rate: float | None
    last_rate_ci95: tuple[float, float] | None
    mean_draws: float | None
    mean_opening_pairs: float | None
    places: list[list[float]] | None


class _Totals:
    def __init__(self, seats: int) -> None:
        self.seats = seats
        self.lasts = Ratio()
        self.places = np.zeros((seats, seats + 1), np.int64)
        self.truncated = self.draws = self.opening_pairs = 0

    def add(self, results: Array) -> None:
        finished = results["played"] & ~results["truncated"]
        places = results["places"][..., : self.seats] * finished[..., None]
        self.lasts.add((places[..., 0] == self.seats).sum(axis=1), finished.sum(axis=1))
        for seat in range(self.seats):
            self.places[seat] += np.bincount(places[..., seat].ravel(), minlength=self.seats + 1)
        self.truncated += int(np.count_nonzero(results["played"] & results["truncated"]))
        self.draws += int(results["draws"].sum(where=finished))
        self.opening_pairs += int(results["opening_pairs"].sum(where=finished))

    def result(self, name: str, independent: bool) -> Result:
        rounds = self.lasts.count
        if not rounds:
            return Result(name, 0, self.truncated, None, None, None, None, None)
        return Result(
            agent=name,
            rounds=rounds,
            truncated=self.truncated,
            last_rate=self.lasts.value,
            last_rate_ci95=rate_interval(self.lasts, independent),
            mean_draws=self.draws / rounds,
            mean_opening_pairs=self.opening_pairs / rounds,
            places=(self.places[:, 1:] / rounds).tolist(),
        )


def play(
    game: Game, seats: Sequence[Pool], rounds: int, seed: int, at_once: int = ROUNDS_AT_ONCE
) -> Iterator[Array]:
    """Play whole matches of at least `rounds` rounds. Yields their results, a batch at a time."""
    length, first = game.options.match_rounds, game.options.first
    matches = math.ceil(whole_number("rounds", rounds, 1, MAX_ROUNDS) / length)
    batch = max(at_once // length, min(at_once, FEWEST_TABLES))
    for start in range(0, matches, batch):
        count = min(batch, matches - start)
        tables = Tables(game, seats, count, keep_results=True)
        firsts = (start + tables.rows) % game.seats if first is None else np.full(count, first)
        tables.start(benchmark_deals(seed, start, count), firsts)
        yield tables.batch.results


def bench(
    entrants: Sequence[tuple[str, Agent]],
    game: Game,
    opponents: Sequence[Pool],
    rounds: int,
    seed: int,
    on_rounds: Callable[[int], None] = lambda _: None,
) -> list[Result]:
    Seating(game, [tuple(agent for _, agent in entrants), *opponents])  # refuse misfits at once
    results = []
    for name, agent in entrants:
        seats, totals = [(agent,), *opponents], _Totals(game.seats)
        for batch in play(game, seats, rounds, seed):
            totals.add(batch)
            on_rounds(batch.size)
        results.append(totals.result(name, _independent_rounds(game, seats)))
    return results


def _independent_rounds(game: Game, seats: Sequence[Pool]) -> bool:
    """A match ties its rounds together only through who was drawn, and what they remember."""
    fixed = all(len(pool) == 1 and not has_memory(pool[0]) for pool in seats)
    return fixed or game.options.match_rounds == 1
