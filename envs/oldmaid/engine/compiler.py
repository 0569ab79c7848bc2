"""How the engine's functions are compiled and cached."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
from numba.core.caching import FunctionCache

_NumbaCache: Any = FunctionCache  # it has no annotations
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


class _EngineCache(_NumbaCache):  # type: ignore[misc]
    """Numba has no public way to do any of this, so pyproject.toml caps its version."""

    digest = _source_digest()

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
