"""How the engine's functions are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# The engine never allocates, so it can do without reference counts.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _source_digest() -> str:
    folder = Path(__file__).parent
    files = [*sorted(folder.glob("*.py")), folder.parent / "limits.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


_DIGEST = _source_digest()


def compiled(function: Function) -> Function:
    """Compile a small function, to be copied into the compiled functions that call it."""
    compile_ = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compile_(function))


def compiled_apart(function: Function) -> Function:
    """Compile a function that runs seldom, and would crowd the registers of the hot loop."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk where that is possible."""
    # Numba only notices edits to the kernel's own file. It names cache files after this
    # attribute, so an edit anywhere in the engine now misses the cache.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder can be written
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))
