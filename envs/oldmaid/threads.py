"""Sharing work among threads. Kernels and torch let go of Python's lock while they run."""

import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from oldmaid.errors import check_integer
from oldmaid.limits import MAX_THREADS

Piece, Answer = TypeVar("Piece"), TypeVar("Answer")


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

    def do(share: slice) -> list[Answer]:
        return [work(piece) for piece in pieces[share]]

    if threads == 1 or len(pieces) == 1:
        return do(slice(None))
    own, *others = slices(len(pieces), threads)
    running = [_workers(os.getpid()).submit(do, share) for share in others]
    try:
        return [*do(own), *itertools.chain(*(future.result() for future in running))]
    except BaseException:
        wait(running)
        raise


@functools.cache
def _workers(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so it gets its own."""
    return ThreadPoolExecutor(MAX_THREADS, "oldmaid")
