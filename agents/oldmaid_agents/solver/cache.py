"""Keeping solved tables for the next time, in the user's cache folder."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

from oldmaid.files import write_atomic

ByFirstSeat = tuple[list[float], list[float]]  # last rates and mean draws


def load_or_solve(question: object, seats: int, answer: Callable[[], ByFirstSeat]) -> ByFirstSeat:
    """The stored answer to this question, from this very solver; or else a new one."""
    solver = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    name = hashlib.sha256(solver + repr(question).encode()).hexdigest()
    folder = os.environ.get("OLDMAID_CACHE") or platformdirs.user_cache_dir("oldmaid")
    path = Path(folder, f"{name}.json")
    # The cache only saves time, so one that cannot be read or written is passed over.
    with contextlib.suppress(OSError, ValueError, TypeError):
        last, draws = ([float(value) for value in part] for part in json.loads(path.read_bytes()))
        if len(last) == len(draws) == seats:
            return last, draws
    solved = answer()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, json.dumps(solved).encode())
    return solved
