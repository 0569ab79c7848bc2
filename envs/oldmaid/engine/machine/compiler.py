"""How the engine's functions are compiled."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import numba
import numba.extending
import numpy as np

from oldmaid.engine.machine.cache import Kernel
from oldmaid.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy"}
# The engine never allocates, so it can do without reference counts, which makes a batch 2.7 times
# as fast. That option is private, so a numba that is newer than those tested goes without it.
if numba.version_info.short <= (0, 68):
    _OPTIONS["_nrt"] = False


def compiled(function: Function) -> Function:
    """Compile a small function, to be copied into the compiled functions that call it."""
    return numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function)


def compiled_apart(function: Function) -> Function:
    """Compile a function that runs seldom, and would crowd the registers of the hot loop."""
    return numba.extending.register_jitable(forceinline=False, **_OPTIONS)(function)


@compiled
def unsigned(index: Any) -> Any:
    """An index for a hot loop. Numba tests a signed one, in case it counts from the end."""
    return np.uintp(index)


def instruction(define: Callable[..., Any]) -> Callable[..., int]:
    """A function that is written in LLVM's instructions."""
    return cast(Callable[..., int], numba.extending.intrinsic(define))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk where that is possible."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(Function, _refuse)
    return cast(Function, Kernel(function, nogil=True, **_OPTIONS))


def _refuse(*arguments: object) -> None:
    raise InputError("the engine uses processor instructions, so unset NUMBA_DISABLE_JIT to play")


class Shortcuts(dict[Hashable, Any]):
    """Compiled versions of kernels, under keys that fix their arguments' types. Calling one skips
    numba's look at those types, which makes the AEC environment 16% faster."""

    def add(self, key: Hashable, kernel: Any, *arguments: object) -> Any:
        self[key] = kernel.version_for(*arguments)
        return self[key]
