"""Processor instructions that numba does not offer: mostly for finding a word's set bits."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from oldmaid.engine.machine.compiler import instruction

_WORD = ir.IntType(64)
_OF_ONE_WORD = types.int64(types.int64)


@instruction
def bit_count(typing: Any, word: Any) -> Any:
    return _OF_ONE_WORD, lambda _, builder, __, args: builder.ctpop(args[0])


@instruction
def lowest_bit(typing: Any, word: Any) -> Any:
    return _OF_ONE_WORD, lambda _, builder, __, args: builder.cttz(args[0], cgutils.false_bit)


@instruction
def highest_bit(typing: Any, word: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.xor(_WORD(63), builder.ctlz(args[0], cgutils.false_bit))

    return _OF_ONE_WORD, emit


def _drop_lowest_bits(word: int, how_many: int) -> int:
    for _ in range(how_many):
        word &= word - 1
    return word


@instruction
def drop_lowest_bits(typing: Any, word: Any, how_many: Any) -> Any:
    """Clear a word's lowest set bits: in one instruction where the processor has BMI2."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, _, features = context.codegen().magic_tuple()
        if "+bmi2" not in features:
            return context.compile_internal(builder, _drop_lowest_bits, signature, args)
        deposit = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_WORD, [_WORD, _WORD]), "llvm.x86.bmi.pdep.64"
        )
        return builder.call(deposit, [builder.shl(_WORD(-1), args[1]), args[0]])

    return types.int64(types.int64, types.int64), emit


@instruction
def folded_product(typing: Any, left: Any, right: Any) -> Any:
    """The two halves of a 128-bit product, combined by exclusive or."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(arg, wide) for arg in args))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), _WORD)

    return types.uint64(types.uint64, types.uint64), emit
