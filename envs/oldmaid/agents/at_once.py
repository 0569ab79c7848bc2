"""Putting several slow questions at a time."""

import asyncio
import functools
import inspect
import os
import re
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from oldmaid.errors import AgentError

STALE_CONNECTIONS = 20
_OTHER_LOOP = re.compile("to a different (event )?loop|Event loop is closed")


def for_each_row(work: Callable[[int], None], count: int, concurrency: int) -> None:
    """Does the work of each row, so many at a time.

    After a failure no row is begun, and those under way finish, as they may be paid for. The
    first row's error is raised, with that row's number as its `failed_row`.
    """
    waiting, errors = deque(range(count)), dict[int, BaseException]()

    def serve() -> None:
        while True:
            try:
                row = waiting.popleft()
            except IndexError:
                return
            try:
                work(row)
            except BaseException as error:
                errors[row] = error
                waiting.clear()

    # An executor's threads would hold the process, after Ctrl-C, until every answer had come.
    helpers = [threading.Thread(target=serve, daemon=True) for _ in range(min(concurrency, count))]
    try:
        if len(helpers) == 1:
            serve()
        else:
            for step in (threading.Thread.start, threading.Thread.join):
                for helper in helpers:
                    step(helper)
    finally:
        waiting.clear()
    if errors:
        vars(error := errors[min(errors)])["failed_row"] = min(errors)
        raise error


def called(function: Callable[[Any], Any], argument: object) -> Any:
    """What a function returns, whether it is plain or async.

    A client that was tried out in a notebook keeps connections of the notebook's loop. Each fails
    once in any other loop, and is then dropped.
    """
    for _ in range(STALE_CONNECTIONS + 1):
        try:
            return _awaited(function(argument))
        except Exception as error:
            if not _OTHER_LOOP.search(f"{error} {error.__cause__}"):
                raise
    raise AgentError("its client is tied to another event loop: make the client in the function")


def _awaited(answer: Any) -> Any:
    async def result(awaitable: Awaitable[Any]) -> Any:
        return await awaitable

    if not inspect.isawaitable(answer):
        return answer
    with _STARTING:
        loop = _loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(result(answer), loop).result()


_STARTING = threading.Lock()


@functools.cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """An async client keeps to one loop, and a notebook's own is busy with the caller."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
