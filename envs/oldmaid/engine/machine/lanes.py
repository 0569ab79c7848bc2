"""A group of LANES floats as one number, for arithmetic that numba would do a float at a time.

Compiled code can add, subtract, multiply, divide and compare groups, and a plain number stands for
a group that is full of it. A comparison gives 1 in each lane where it holds, and 0 in the others.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from oldmaid.engine.machine.compiler import instruction
from oldmaid.engine.machine.simd import LANES, spread, vector_at

Lanes = Any  # as compiled code sees a group

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    pass


_GROUP = _LanesType("Lanes")
register_model(_LanesType)(partial(models.PrimitiveModel, be_type=_VECTOR))


def _as_groups(context: Any, builder: Any, kinds: Any, args: Any) -> list[Any]:
    return [
        arg
        if kind == _GROUP
        else spread(builder, context.cast(builder, arg, kind, types.float32), _VECTOR)
        for kind, arg in zip(kinds, args, strict=True)
    ]


def _define(function: Any, emit: Callable[..., Any]) -> None:
    """Let compiled code call this function of two numbers with a group for either."""

    def typer(left: Any, right: Any) -> Any:
        return _GROUP if _GROUP in (left, right) else None

    def lowered(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, *_as_groups(context, builder, signature.args, args))

    type_callable(function)(lambda _: typer)
    for kinds in ((_GROUP, _GROUP), (_GROUP, types.Number), (types.Number, _GROUP)):
        lower_builtin(function, *kinds)(lowered)


def _compare(sign: str, builder: Any, left: Any, right: Any) -> Any:
    return builder.uitofp(builder.fcmp_ordered(sign, left, right), _VECTOR)


def _choose(sign: str, builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(sign, left, right), left, right)


for _function, _emit in {
    operator.add: ir.IRBuilder.fadd,
    operator.iadd: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
    operator.lt: partial(_compare, "<"),
    operator.gt: partial(_compare, ">"),
    min: partial(_choose, "<"),
    max: partial(_choose, ">"),
}.items():
    _define(_function, _emit)


@instruction
def load(typing: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(vector_at(context, builder, array, *args)[0], align=4, typ=_VECTOR)

    return _GROUP(array, types.int64), emit


@instruction
def store(typing: Any, array: Any, at: Any, group: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[2], vector_at(context, builder, array, *args[:2])[0], align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, _GROUP), emit


@instruction
def zeros(typing: Any) -> Any:
    return _GROUP(), lambda *_: _VECTOR(None)


@instruction
def where(typing: Any, flags: Any, chosen: Any, other: Any) -> Any:
    """Each lane of `chosen` whose flag is not 0, and the rest of `other`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags, *groups = _as_groups(context, builder, signature.args, args)
        return builder.select(builder.fcmp_ordered("!=", flags, _VECTOR(None)), *groups)

    return _GROUP(flags, chosen, other), emit


@instruction
def total(typing: Any, group: Any) -> Any:
    """The sum of the lanes, in an order that is the same on every processor."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        def add_across(sums: Any, gap: int) -> Any:
            order = ir.VectorType(ir.IntType(32), LANES)([lane ^ gap for lane in range(LANES)])
            return builder.fadd(sums, builder.shuffle_vector(sums, sums, order))

        return builder.extract_element(reduce(add_across, (4, 2, 1), args[0]), ir.IntType(32)(0))

    return types.float32(group), emit
