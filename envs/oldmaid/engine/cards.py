"""Sets of cards as two 64-bit words. A card is its position in pack order."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import Array

Cards = tuple[int, int]


@intrinsic
def bit_count(context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(context: Any, word: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), emit


@intrinsic
def highest_bit(context: Any, word: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), emit


@compiled
def load(words: Array) -> Cards:
    return words[0], words[1]


@compiled
def store(words: Array, cards: Cards) -> None:
    words[0], words[1] = cards


@compiled
def only(card: int) -> Cards:
    """The set of this card, or the empty set for NONE."""
    bit = np.int64(1) << (card & 63)
    return bit * (card >> 6 == 0), bit * (card >> 6 == 1)  # type: ignore[return-value]


@compiled
def union(some: Cards, others: Cards) -> Cards:
    return some[0] | others[0], some[1] | others[1]


@compiled
def common(some: Cards, others: Cards) -> Cards:
    return some[0] & others[0], some[1] & others[1]


@compiled
def without(some: Cards, others: Cards) -> Cards:
    return some[0] & ~others[0], some[1] & ~others[1]


@compiled
def has_any(cards: Cards) -> bool:
    return (cards[0] | cards[1]) != 0


@compiled
def count(cards: Cards) -> int:
    return bit_count(cards[0]) + bit_count(cards[1])


@compiled
def lowest(cards: Cards) -> int:
    return lowest_bit(cards[0]) if cards[0] else 64 + lowest_bit(cards[1])


@compiled
def all_but_lowest(cards: Cards) -> Cards:
    low, high = cards
    return low & (low - 1), high & (high - (low == 0))


@compiled
def nth(cards: Cards, index: int) -> int:
    """The card at this position of the set, in pack order."""
    for _ in range(index):
        cards = all_but_lowest(cards)
    return lowest(cards)


@compiled
def position(cards: Cards, card: int) -> int:
    """How many of the set come before this card."""
    low, high = only(card)
    return count(common(cards, (low - 1, (high - 1) * (low == 0))))
