"""Keeping solved tables for the next time, in the user's cache folder."""

import contextlib
import hashlib
import json
import os
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs

from oldmaid.engine.records import Array
from oldmaid.files import replacing, write_atomic

ByFirstSeat = tuple[list[float], list[float]]  # last rates and mean draws
MAX_TABLE_BYTES = 2**29  # of all the tables together. The oldest go first
_TABLE = ".values.npz"


def load_or_solve(question: object, seats: int, answer: Callable[[], ByFirstSeat]) -> ByFirstSeat:
    """The stored answer to this question, from this very solver; or else a new one."""
    path = _path_for(question, ".json")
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


def load_or_tabulate(question: object, answer: Callable[[], list[Array]]) -> list[Array]:
    """`load_or_solve` for an answer that is a table of values."""
    path = _path_for(question, _TABLE)
    damage = OSError, ValueError, EOFError, zipfile.BadZipFile  # a zip file has checksums
    with contextlib.suppress(*damage), path.open("rb") as file:
        return list(np.load(file).values())
    arrays = answer()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            np.savez(file, *arrays)
        _drop_oldest_tables(path.parent)
    return arrays


def _drop_oldest_tables(folder: Path) -> None:
    size = 0
    for path in sorted(folder.glob(f"*{_TABLE}"), key=os.path.getmtime, reverse=True):
        size += path.stat().st_size
        if size > MAX_TABLE_BYTES:
            path.unlink()


def _path_for(question: object, suffix: str) -> Path:
    solver = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    name = hashlib.sha256(solver + repr(question).encode()).hexdigest()
    folder = os.environ.get("OLDMAID_CACHE") or platformdirs.user_cache_dir("oldmaid")
    return Path(folder, name + suffix)
