"""Sharing work among threads. Kernels and torch let go of Python's lock while they run."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from oldmaid.errors import check_integer
from oldmaid.limits import MAX_THREADS

Piece = TypeVar("Piece")
Answer = TypeVar("Answer")


def thread_count(threads: object) -> int:
    """None is one for each core that this process may use."""
    if threads is not None:
        return check_integer("threads", threads, 1, MAX_THREADS)
    own = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(own) or os.cpu_count() or 1, MAX_THREADS)


def slices(length: int, threads: int, least: int = 1) -> list[slice]:
    """One for each thread, or fewer, so that each has enough to be worth waking a thread for."""
    count = max(1, min(threads, length // least))
    return [slice(length * n // count, length * (n + 1) // count) for n in range(count)]


def share_out(
    work: Callable[[Piece], Answer], pieces: Sequence[Piece], threads: int
) -> list[Answer]:
    """The answers, in order. This thread does its share, and no other is still at work after."""
    if threads == 1 or len(pieces) == 1:
        return [work(piece) for piece in pieces]
    answers: dict[int, Answer] = {}
    waiting = iter([*enumerate(pieces)])  # from which a thread takes one in a single step

    def take_pieces() -> None:
        for number, piece in waiting:
            answers[number] = work(piece)

    helpers = [
        _workers(os.getpid()).submit(take_pieces) for _ in range(1, min(threads, len(pieces)))
    ]
    try:
        take_pieces()
        for helper in helpers:
            helper.result()
    except BaseException:
        wait(helpers)
        raise
    return [answers[number] for number in range(len(pieces))]


@functools.cache
def _workers(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so it gets its own."""
    return ThreadPoolExecutor(MAX_THREADS, "oldmaid")
