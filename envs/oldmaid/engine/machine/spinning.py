"""Waiting for another thread without going to sleep, and without holding Python's lock."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from oldmaid.engine.machine.compiler import instruction, kernel
from oldmaid.engine.records import Array

_LOOKS = 3000  # a millisecond or two


@instruction
def _give_way(typing: Any) -> Any:
    """Let any other thread that wants this core have it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(32), [])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])

    return types.int32(), emit


@kernel
def spin_while(counter: Array, value: int) -> None:
    """Return when the counter no longer has this value, or else after a moment."""
    for _ in range(_LOOKS):
        if counter[0] != value:
            return
        _give_way()
