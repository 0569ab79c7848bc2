"""Sharing work among threads. Kernels and torch let go of Python's lock while they run."""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import TypeVar

from oldmaid.errors import check_integer
from oldmaid.limits import MAX_THREADS

Piece = TypeVar("Piece")
Answer = TypeVar("Answer")


def thread_count(threads: object) -> int:
    """The number of threads to use. None asks for one for each core that this process may use."""
    if threads is not None:
        return check_integer("threads", threads, 1, MAX_THREADS)
    import loky  # which reads a container's quota, and the cores to which a job is bound

    return min(int(loky.cpu_count()), MAX_THREADS)


def slices(length: int, threads: int, least: int = 1) -> list[slice]:
    """A slice for each thread, or fewer, so that each has at least `least` of the work."""
    count = max(1, min(threads, length // least))
    return [slice(length * n // count, length * (n + 1) // count) for n in range(count)]


def share_out(
    work: Callable[[Piece], Answer], pieces: Sequence[Piece], threads: int
) -> list[Answer]:
    """The answers, in order. This thread does its share, and no other is still at work after."""
    if threads == 1 or len(pieces) == 1:
        return [work(piece) for piece in pieces]
    answers, ended = dict[int, Answer](), SimpleQueue[BaseException | None]()
    # Whoever locks a piece does it. So work that shares out its own never waits for a busy helper.
    claims = [threading.Lock() for _ in pieces]

    def take_pieces() -> None:
        for number, claim in enumerate(claims):
            if claim.acquire(blocking=False):
                try:
                    answers[number] = work(pieces[number])
                except BaseException as failure:
                    ended.put(failure)
                else:
                    ended.put(None)

    jobs = _helpers(os.getpid(), threads - 1)
    for _ in range(min(threads, len(pieces)) - 1):
        jobs.put(take_pieces)
    take_pieces()
    if failures := [*filter(None, [ended.get() for _ in pieces])]:
        raise failures[0]
    return [answers[number] for number in range(len(pieces))]


@functools.cache
def _helpers(process: int, count: int) -> SimpleQueue[Callable[[], None]]:
    """The queue of this process's helper threads, for a forked one has none of its parent's. The
    standard pool would not do, because it refuses work once the main thread has ended."""
    jobs = SimpleQueue[Callable[[], None]]()

    def serve() -> None:
        while True:
            jobs.get()()

    for _ in range(count):
        threading.Thread(target=serve, name="oldmaid", daemon=True).start()
    return jobs
