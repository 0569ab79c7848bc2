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


def play(
    game: Game,
    seats: Sequence[Pool],
    rounds: int,
    seed: int,
    threads: int | None = 1,
    at_once: int = ROUNDS_AT_ONCE,
) -> Iterator[Array]:
    """Play whole matches of at least `rounds` rounds, and yield their results in order."""
    matches, first = matches_for(game, rounds), game.options.first
    size = max(at_once // game.options.match_rounds, min(at_once, MIN_TABLES))

    for start in range(0, matches, size):
        count = min(size, matches - start)
        tables = Tables(game, seats, count, keep_results=True, threads=threads)
        firsts = (start + tables.rows) % game.seats if first is None else np.full(count, first)
        tables.start(benchmark_deals(seed, start, count), firsts)
        yield tables.batch.results
