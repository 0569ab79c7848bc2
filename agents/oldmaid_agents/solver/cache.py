"""Keeping solved tables for the next time, in the user's cache folder."""

import contextlib
import hashlib
import io
import os
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import ArrayLike

from oldmaid.engine.records import Array
from oldmaid.files import write_atomic

MAX_BYTES = 2**29  # of all the answers together. The oldest go first
_SUFFIX, _SEAL_BYTES = ".solved", 4


def load_or_solve(question: object, answer: Callable[[], Sequence[ArrayLike]]) -> list[Array]:
    """The stored answer to this question, from this very solver; or else a new one."""
    path = _path_for(question)
    # The cache only saves time, so one that cannot be read or written is passed over.
    with contextlib.suppress(OSError):
        with path.open("rb") as file:
            seal, archive = file.read(_SEAL_BYTES), file.read()
        if archive and seal == _seal_of(archive):
            return list(np.load(io.BytesIO(archive)).values())
    arrays = [np.asarray(part) for part in answer()]
    np.savez(buffer := io.BytesIO(), *arrays)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, _seal_of(archive := buffer.getvalue()) + archive)
        _drop_oldest(path.parent)
    return arrays


def _seal_of(archive: bytes) -> bytes:
    """A zip file's own checksums miss damage to its index, or to the shape of an array."""
    return zlib.crc32(archive).to_bytes(_SEAL_BYTES, "big")


def _drop_oldest(folder: Path) -> None:
    size = 0
    for path in sorted(folder.glob(f"*{_SUFFIX}"), key=os.path.getmtime, reverse=True):
        size += path.stat().st_size
        if size > MAX_BYTES:
            path.unlink()


def _path_for(question: object) -> Path:
    solver = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    name = hashlib.sha256(solver + repr(question).encode()).hexdigest()
    folder = os.environ.get("OLDMAID_CACHE") or platformdirs.user_cache_dir("oldmaid")
    return Path(folder, name + _SUFFIX)
