"""Writing runs of an observation or mask with vector instructions.

Every write covers whole groups of LANES entries, so it may run past its end. Callers write parts
in rising order, each over the spill of the one before, into arrays with SLACK entries to spare.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from oldmaid.engine.bits import unsigned
from oldmaid.engine.compiler import compiled, instruction
from oldmaid.engine.records import Array

LANES = 8
SLACK = LANES


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> tuple[Any, Any]:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer()), vector


def _store(context: Any, builder: Any, signature: Any, args: Any, values: Any) -> Any:
    pointer, vector = _vector_at(context, builder, signature.args[0], args[0], args[1])
    widen = builder.uitofp if isinstance(vector.element, ir.FloatType) else builder.zext
    builder.store(values if values.type == vector else widen(values, vector), pointer, align=1)
    return context.get_dummy_value()


@instruction
def _store_bits(typing: Any, out: Any, at: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.trunc(args[2], ir.IntType(LANES))
        flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
        return _store(context, builder, signature, args, flags)

    return types.none(out, types.int64, types.int64), emit


@instruction
def _store_run(typing: Any, out: Any, at: Any, source: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, vector = _vector_at(context, builder, signature.args[2], args[2], args[3])
        return _store(context, builder, signature, args, builder.load(pointer, align=1, typ=vector))

    return types.none(out, types.int64, source, types.int64), emit


@compiled
def write_bits(out: Array, at: int, word: int, length: int) -> None:
    """`out[at + i]` gets bit i of the word."""
    _store_bits(out, at, word)
    if length > LANES:
        _store_bits(out, at + LANES, word >> LANES)
        start = 2 * LANES
        while start < length:  # the first two groups cover most games, without entering a loop
            _store_bits(out, at + start, word >> start)
            start = unsigned(start + LANES)


@compiled
def write_run(out: Array, at: int, source: Array, first: int, length: int) -> None:
    """`out[at + i]` gets `source[first + i]`. It reads whole groups too."""
    _store_run(out, at, source, first)
    if length > LANES:
        _store_run(out, at + LANES, source, first + LANES)
        start = 2 * LANES
        while start < length:
            _store_run(out, at + start, source, first + start)
            start = unsigned(start + LANES)


@compiled
def write_zeros(out: Array, at: int, length: int) -> None:
    for start in range(0, length, LANES):
        _store_bits(out, at + start, 0)


_LONGEST_RUN = 128
_ONES_THEN_ZEROS = np.repeat(np.array([1, 0], np.uint8), _LONGEST_RUN)
_LONE_ONE = (np.arange(2 * _LONGEST_RUN + 1) == _LONGEST_RUN).astype(np.float32)


@compiled
def write_one(out: Array, at: int, index: int, length: int) -> None:
    """Zeros, but for a one at `index` unless that is NONE."""
    write_run(out, at, _LONE_ONE, _LONGEST_RUN - index, length)


@compiled
def write_ones(out: Array, at: int, ones: int, length: int) -> None:
    """So many ones, then zeros."""
    write_run(out, at, _ONES_THEN_ZEROS, _LONGEST_RUN - ones, length)
