"""Playing a benchmark's fixed deals, a batch at a time."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from oldmaid.agents.seating import Pool
from oldmaid.engine.records import Array
from oldmaid.errors import check_integer
from oldmaid.game import Game
from oldmaid.tables.play import Tables
from oldmaid_training.seeds import benchmark_deals

MAX_ROUNDS = 10**12
ROUNDS_AT_ONCE = 16_384
MIN_TABLES = 64  # in a batch of long matches, so that agents are still asked in bulk


def matches_for(game: Game, rounds: int) -> int:
    return math.ceil(check_integer("rounds", rounds, 1, MAX_ROUNDS) / game.options.match_rounds)


def deals(game: Game, rounds: int, seed: int, at_once: int) -> Iterator[tuple[Array, Array]]:
    """The seeds and first seats of whole matches of at least `rounds` rounds, so many at a time."""
    matches, first = matches_for(game, rounds), game.options.first
    for start in range(0, matches, at_once):
        numbers = np.arange(start, min(start + at_once, matches))
        firsts = numbers % game.seats if first is None else np.full(len(numbers), first)
        yield benchmark_deals(seed, start, len(numbers)), firsts


def play(
    game: Game,
    seats: Sequence[Pool],
    rounds: int,
    seed: int,
    threads: int | None = 1,
    batches: int = 1,
) -> Iterator[Array]:
    """Play those matches, and yield their results in order, in about `batches` parts or more."""
    size = max(ROUNDS_AT_ONCE // game.options.match_rounds, MIN_TABLES)
    size = min(size, math.ceil(matches_for(game, rounds) / batches))
    for deal_seeds, firsts in deals(game, rounds, seed, size):
        tables = Tables(game, seats, len(deal_seeds), keep_results=True, threads=threads)
        tables.start(deal_seeds, firsts)
        yield tables.batch.results
