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

from oldmaid.engine.machine.compiler import compiled, instruction
from oldmaid.engine.records import Array

LANES = 8
SLACK = LANES


def vector_at(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> tuple[Any, Any]:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer()), vector


def _store(context: Any, builder: Any, signature: Any, args: Any, values: Any) -> Any:
    pointer, vector = vector_at(context, builder, signature.args[0], args[0], args[1])
    widen = builder.uitofp if isinstance(vector.element, ir.FloatType) else builder.zext
    builder.store(values if values.type == vector else widen(values, vector), pointer, align=1)
    return context.get_dummy_value()


@instruction
def _store_run(typing: Any, out: Any, at: Any, source: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, vector = vector_at(context, builder, signature.args[2], args[2], args[3])
        return _store(context, builder, signature, args, builder.load(pointer, align=1, typ=vector))

    return types.none(out, types.int64, source, types.int64), emit


_BITS = np.unpackbits(np.arange(2**LANES, dtype=np.uint8), bitorder="little")


@compiled
def _store_bits(out: Array, at: int, word: int) -> None:
    _store_run(out, at, _BITS, LANES * (word & 0xFF))


@compiled
def write_bits(out: Array, at: int, word: int, length: int) -> None:
    """`out[at + i]` gets bit i of the word."""
    _store_bits(out, at, word)
    if length > LANES:
        _store_bits(out, at + LANES, word >> LANES)
        start = 2 * LANES
        while start < length:  # the first two groups cover most games, without entering a loop
            _store_bits(out, at + start, word >> start)
            start += LANES


@compiled
def write_run(out: Array, at: int, source: Array, first: int, length: int) -> None:
    """`out[at + i]` gets `source[first + i]`. It reads whole groups too."""
    _store_run(out, at, source, first)
    if length > LANES:
        _store_run(out, at + LANES, source, first + LANES)
        start = 2 * LANES
        while start < length:
            _store_run(out, at + start, source, first + start)
            start += LANES


@instruction
def write_scaled(typing: Any, out: Any, at: Any, source: Any, scale: Any) -> Any:
    """`out[at + i]` gets `source[i] * scale`, for one group."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, vector = vector_at(context, builder, source, args[2], args[1].type(0))
        values = builder.load(pointer, align=1, typ=vector)
        scaled = builder.fmul(values, spread(builder, args[3], vector))
        return _store(context, builder, signature, args, scaled)

    return types.none(out, types.int64, source, types.float32), emit


@compiled
def copy(source: Array, out: Array) -> None:
    """Fill `out`, and write nothing past its end."""
    for index in range(len(out)):
        out[index] = source[index]


@compiled
def write_zeros(out: Array, at: int, length: int) -> None:
    for start in range(0, length, LANES):
        _store_bits(out, at + start, 0)


_LONGEST_RUN = 128
_ONES_THEN_ZEROS = np.repeat(np.array([1, 0], np.uint8), _LONGEST_RUN)
_LONE_ONE = (np.arange(2 * _LONGEST_RUN + 1) == _LONGEST_RUN).astype(np.float32)


@compiled
def write_one(out: Array, at: int, index: int, length: int) -> None:
    """Write zeros, but for a one at `index` unless that is NONE."""
    write_run(out, at, _LONE_ONE, _LONGEST_RUN - index, length)


@compiled
def write_ones(out: Array, at: int, ones: int, length: int) -> None:
    """Write so many ones, then zeros."""
    write_run(out, at, _ONES_THEN_ZEROS, _LONGEST_RUN - ones, length)


BLOCK = 32  # of a layer's outputs, which are summed in registers


def _weighted_sum(blocks: int) -> Callable[..., int]:
    """Adds `inputs[i] * weights[start + i * width + j]` to `out[at + j]` for so many blocks of j,
    and for each i from `first` on whose bit is set in `word`."""
    vector = ir.VectorType(ir.FloatType(), blocks * BLOCK)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, at, _, start, width, _, first, word = args

        def address(array: int, index: Any, kind: Any) -> Any:
            data = context.make_array(signature.args[array])(context, builder, args[array]).data
            return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())

        def load(array: int, index: Any, kind: Any) -> Any:
            return builder.load(address(array, index, kind), align=4, typ=kind)

        total = cgutils.alloca_once_value(builder, load(0, at, vector))
        left = cgutils.alloca_once_value(builder, word)
        with cgutils.for_range(builder, builder.ctpop(word)):
            bits = builder.load(left, typ=word.type)
            builder.store(builder.and_(bits, builder.sub(bits, word.type(1))), left)
            index = builder.add(first, builder.cttz(bits, cgutils.true_bit))
            row = load(2, builder.add(start, builder.mul(index, width)), vector)
            value = spread(builder, load(5, index, vector.element), vector)
            product = builder.fmul(value, row, flags=["contract"])
            added = builder.fadd(builder.load(total, typ=vector), product, flags=["contract"])
            builder.store(added, total)
        builder.store(builder.load(total, typ=vector), address(0, at, vector), align=4)
        return context.get_dummy_value()

    @instruction
    def add_weighted(
        typing: Any,
        out: Any,
        at: Any,
        weights: Any,
        start: Any,
        width: Any,
        inputs: Any,
        first: Any,
        word: Any,
    ) -> Any:
        whole = types.int64
        return types.none(out, whole, weights, whole, whole, inputs, whole, whole), emit

    return add_weighted


def spread(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


@instruction
def live_bits(typing: Any, values: Any, start: Any, floor: Any) -> Any:
    """A bit for each of 64 values that is not zero, and not under the floor."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), 64)
        pointer = builder.bitcast(
            vector_at(context, builder, values, *args[:2])[0], vector.as_pointer()
        )
        loaded = builder.load(pointer, align=4, typ=vector)
        over = builder.fcmp_unordered(">=", loaded, spread(builder, args[2], vector))
        live = builder.and_(over, builder.fcmp_unordered("!=", loaded, vector(None)))
        return builder.bitcast(live, ir.IntType(64))

    return types.int64(values, types.int64, types.float32), emit


add_one_block, add_two_blocks = _weighted_sum(1), _weighted_sum(2)


@instruction
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start to load the byte at this offset into the cache. It need not be within the array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [args[1]])
        whole = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, whole, whole, whole])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, whole(0), whole(3), whole(1)])  # to read, keep, and as data
        return context.get_dummy_value()

    return types.none(array, types.int64), emit
