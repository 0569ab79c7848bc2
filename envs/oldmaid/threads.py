"""Sharing work among threads. Kernels and torch let go of Python's lock while they run."""

import atexit
import functools
import os
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

from oldmaid.engine.machine.spinning import spin_while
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


def worth_waking(length: int, threads: int, least: int) -> int:
    """So many threads, or fewer, so that each has at least `least` of the work."""
    return max(1, min(threads, length // least))


def slices(length: int, threads: int, least: int = 1) -> list[slice]:
    """One for each thread that is worth waking."""
    count = worth_waking(length, threads, least)
    return [slice(length * n // count, length * (n + 1) // count) for n in range(count)]


def share_out(
    work: Callable[[Piece], Answer], pieces: Sequence[Piece], threads: int
) -> list[Answer]:
    """The answers, in order. This thread does its share, and no other is still at work after."""
    if threads == 1 or len(pieces) == 1:
        return [work(piece) for piece in pieces]
    answers: dict[int, Answer] = {}
    waiting = iter([*enumerate(pieces)])  # from which a thread takes one in a single step
    helping, ended = [], _Mailbox()

    def take_pieces() -> None:
        for number, piece in waiting:
            answers[number] = work(piece)

    def help_out() -> None:
        helping.append(True)
        try:
            take_pieces()
        except BaseException as failure:
            ended.put(failure)
        else:
            ended.put(None)

    _helpers(os.getpid()).start(help_out, min(threads, len(pieces)) - 1, threads - 1)
    try:
        take_pieces()
    finally:
        list(waiting)  # so that a helper that begins after this finds nothing to do
        failures = [ended.get() for _ in helping]  # which counts any that begin meanwhile
    for failure in filter(None, failures):
        raise failure
    return [answers[number] for number in range(len(pieces))]


class _Mailbox:
    """A queue whose reader stays awake for a moment before it sleeps. A core that has gone idle can
    take longer to wake than a step takes, above all in a virtual machine."""

    def __init__(self) -> None:
        self._items, self._puts = SimpleQueue[Any](), np.zeros(1, np.int64)

    def put(self, item: object) -> None:
        self._items.put(item)
        self._puts[0] += 1

    def get(self) -> Any:
        puts = self._puts.item()
        if self._items.empty() and hasattr(os, "sched_yield"):
            spin_while(self._puts, puts)
        return self._items.get()


class _Helpers:
    def __init__(self) -> None:
        self._jobs, self._threads = _Mailbox(), list[threading.Thread]()
        atexit.register(self._stop)  # none may be in compiled code while Python shuts down

    def start(self, job: Callable[[], None], copies: int, threads: int) -> None:
        """There are `threads` helpers from then on, because a job may share out its own work."""
        while len(self._threads) < threads:
            thread = threading.Thread(target=self._serve, name="oldmaid", daemon=True)
            thread.start()
            self._threads.append(thread)
        for _ in range(copies):
            self._jobs.put(job)

    def _serve(self) -> None:
        while job := self._jobs.get():
            job()
            del job  # it holds the caller's arrays

    def _stop(self) -> None:
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads:
            thread.join()


@functools.cache
def _helpers(process: int) -> _Helpers:
    """A forked process has none of its parent's threads, so it gets its own."""
    if hasattr(os, "sched_yield"):
        spin_while(np.zeros(1, np.int64), 1)  # loaded here, or a fork could catch a helper at it
    return _Helpers()
