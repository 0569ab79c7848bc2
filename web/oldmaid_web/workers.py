"""Threads for a user's agent, which may never answer."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

Result = TypeVar("Result")


class Workers:
    """A `ThreadPoolExecutor` would hold the process, after Ctrl-C, until its work was done."""

    def __init__(self) -> None:
        self._waiting = queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]]()

    def start(self, threads: int) -> None:
        for _ in range(threads):
            threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        self._waiting.put((work, future := Future[Result]()))
        return future

    def _serve(self) -> None:
        while True:
            work, future = self._waiting.get()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)
