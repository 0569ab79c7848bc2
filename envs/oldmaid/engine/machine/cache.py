"""Keeping compiled kernels on disk, and taking turns to compile them."""

import contextlib
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

_NumbaCache: Any = FunctionCache  # these have no annotations
_NumbaFiles: Any = IndexDataCacheFile
_NoCache: Any = NullCache


@functools.cache
def _announce() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("oldmaid: compiling the engine. Later runs start at once.", file=sys.stderr)


def _source_digest() -> str:
    folder = Path(__file__).parents[1]
    files = [*sorted(folder.rglob("*.py")), folder.parent / "limits.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class _CheckedFiles(_NumbaFiles):  # type: ignore[misc]
    """A damaged file counts as missing, so its kernel is compiled and stored again."""

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        super().save(key, (key, hashlib.sha256(code).digest(), code))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # a damaged pickle can raise anything
            # Machine code that is damaged, or is another signature's, would crash the process.
            stored_key, checksum, code = super().load(key)
            if stored_key == key and checksum == hashlib.sha256(code).digest():
                return pickle.loads(code)
        return None

    def _load_index(self) -> Any:
        with contextlib.suppress(Exception):
            return super()._load_index()
        return {}


class KernelCache(_NumbaCache):  # type: ignore[misc]
    digest = _source_digest()

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "KernelCache | _Unkept":
        try:
            return cls(function)
        except RuntimeError:  # no folder can be written
            return _Unkept()

    @contextlib.contextmanager
    def in_turn(self) -> Iterator[None]:
        """Around loading or compiling. A kernel that is missing is locked until the end of it."""
        with contextlib.ExitStack() as self._turn:
            yield

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba notices edits only to the kernel's own file, not to the functions that it calls.
        return super()._index_key(signature, codegen), self.digest

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (found := self._load(signature, context)) is not None:
            return found
        import filelock

        _announce()
        with contextlib.suppress(OSError, NotImplementedError):  # then each compiles its own
            lock = Path(self._cache_path, f"{self._impl.filename_base}.lock")
            self._turn.enter_context(filelock.FileLock(lock))
        return self._load(signature, context)  # another process may have compiled it meanwhile

    def _load(self, signature: Any, context: Any) -> Any:
        # Numba would first import all its NumPy support, which is a third of our start-up time.
        # Only compiling needs that.
        with contextlib.suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs time, not the result
            super().save_overload(signature, data)


class _Unkept(_NoCache):  # type: ignore[misc]
    in_turn = contextlib.nullcontext

    def load_overload(self, signature: Any, context: Any) -> None:
        _announce()
