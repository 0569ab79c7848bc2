"""Vector instructions: for writing runs of an observation or mask, and for a network's sums.

Every write covers whole groups of LANES entries, so it may run past its end. Callers write parts
in rising order, each over the spill of the one before, into arrays with SLACK entries to spare.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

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


BLOCK = 32  # of a layer's outputs, which are summed in registers


def _weighted_sum(blocks: int) -> Callable[..., int]:
    """`out[at + j] = weights[start + j] + sum(values[i] * weights[start + offsets[i] + j])`, for
    `count` values and so many blocks of j."""
    vector = ir.VectorType(ir.FloatType(), blocks * BLOCK)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, at, _, start, _, _, count = args

        def address(array: int, index: Any) -> Any:
            data = context.make_array(signature.args[array])(context, builder, args[array]).data
            return builder.gep(data, [index])

        def row(index: Any) -> Any:
            pointer = builder.bitcast(address(2, index), vector.as_pointer())
            return builder.load(pointer, align=4, typ=vector)

        total = cgutils.alloca_once_value(builder, row(start))
        with cgutils.for_range(builder, count) as loop:
            value = builder.load(address(4, loop.index), typ=vector.element)
            offset = builder.load(address(5, loop.index), typ=start.type)
            first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
            everywhere = ir.VectorType(ir.IntType(32), vector.count)(None)
            spread = builder.shuffle_vector(first, first, everywhere)
            product = builder.fmul(spread, row(builder.add(start, offset)), flags=["contract"])
            added = builder.fadd(builder.load(total, typ=vector), product, flags=["contract"])
            builder.store(added, total)
        target = builder.bitcast(address(0, at), vector.as_pointer())
        builder.store(builder.load(total, typ=vector), target, align=4)
        return context.get_dummy_value()

    @instruction
    def weighted_sum(
        typing: Any, out: Any, at: Any, weights: Any, start: Any, values: Any, offsets: Any, n: Any
    ) -> Any:
        whole = types.int64
        return types.none(out, whole, weights, whole, values, offsets, whole), emit

    return weighted_sum


sum_one_block, sum_two_blocks = _weighted_sum(1), _weighted_sum(2)
