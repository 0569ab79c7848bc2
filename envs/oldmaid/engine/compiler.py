"""How the engine's functions are compiled and cached."""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
from numba.core.caching import FunctionCache, IndexDataCacheFile

_NumbaCache: Any = FunctionCache  # these have no annotations
_NumbaFiles: Any = IndexDataCacheFile
Function = TypeVar("Function", bound=Callable[..., Any])


def _jit(function: Function, **options: Any) -> Function:
    # The engine never allocates, so it does without reference counts (_nrt).
    options |= {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def compiled(function: Function) -> Function:
    """Compile a small function, to be copied into the compiled functions that call it."""
    return _jit(function, no_cpython_wrapper=True, forceinline=True)


def compiled_apart(function: Function) -> Function:
    """Compile a function that runs seldom, and would crowd the registers of the hot loop."""
    return _jit(function, no_cpython_wrapper=True)


def instruction(define: Callable[..., Any]) -> Callable[..., int]:
    """A function that is written in LLVM's instructions."""
    return cast(Callable[..., int], numba.extending.intrinsic(define))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk where that is possible."""
    dispatcher = _jit(function, nogil=True)
    with contextlib.suppress(RuntimeError):  # no folder can be written
        dispatcher._cache = _EngineCache(function)  # type: ignore[attr-defined]
    return dispatcher


def _source_digest() -> str:
    folder = Path(__file__).parent
    files = [*sorted(folder.glob("*.py")), folder.parent / "limits.py"]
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


class _EngineCache(_NumbaCache):  # type: ignore[misc]
    """Numba has no public way to do any of this, so pyproject.toml caps its version."""

    digest = _source_digest()

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba notices edits only to the kernel's own file, not to the functions that it calls.
        return super()._index_key(signature, codegen), self.digest

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all its NumPy support, which is a third of our start-up time.
        # Only compiling needs that.
        with contextlib.suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs time, not the result
            super().save_overload(signature, data)
