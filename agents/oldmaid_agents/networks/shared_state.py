"""Torch's generator and threads, which belong to the whole process and not to one run."""

import contextlib
import os
import threading
from collections.abc import Iterator

import torch

# By process, because a fork may copy a lock that another thread holds.
_TURNS: dict[int, contextlib.AbstractContextManager[bool]] = {}


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Meanwhile torch's generator follows this seed, and other threads that need it wait."""
    with _TURNS.setdefault(os.getpid(), threading.RLock()), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
