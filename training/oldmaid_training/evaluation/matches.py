"""Playing a benchmark's fixed deals, a batch at a time."""

import contextlib
import itertools
import math
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor

import numpy as np

from oldmaid.agents.seating import Pool
from oldmaid.agents.style import is_scripted
from oldmaid.engine.records import Array
from oldmaid.errors import check_integer
from oldmaid.game import Game
from oldmaid.tables.play import Tables
from oldmaid_training.seeds import benchmark_deals

MAX_ROUNDS = 10**12
MAX_THREADS = 256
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

    abandoned = threading.Event()

    def stop_if_abandoned() -> None:
        if abandoned.is_set():  # Ctrl-C reaches only the main thread
            raise CancelledError

    def batch(start: int) -> Array:
        count = min(size, matches - start)
        tables = Tables(game, seats, count, keep_results=True)
        tables.batch.on_pause = stop_if_abandoned
        firsts = (start + tables.rows) % game.seats if first is None else np.full(count, first)
        tables.start(benchmark_deals(seed, start, count), firsts)
        return tables.batch.results

    starts = range(0, matches, size)
    threads = min(os.cpu_count() or 1, 16) if threads is None else threads
    # Users' agents need not be safe to call from two threads.
    only_habits = all(map(is_scripted, itertools.chain(*seats)))
    if check_integer("threads", threads, 1, MAX_THREADS) == 1 or not only_habits:
        yield from map(batch, starts)
        return
    with ThreadPoolExecutor(threads) as workers, contextlib.ExitStack() as leaving:
        leaving.callback(abandoned.set)
        running: deque[Future[Array]] = deque()
        for start in starts:
            running.append(workers.submit(batch, start))
            if len(running) > threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
