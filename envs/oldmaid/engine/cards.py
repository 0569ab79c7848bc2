"""Sets of cards as two 64-bit words. A card is its position in pack order."""

from oldmaid.engine.bits import bit_count, drop_lowest_bits, lowest_bit
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import Array

Cards = tuple[int, int]


@compiled
def load(words: Array) -> Cards:
    return words[0], words[1]


@compiled
def store(words: Array, cards: Cards) -> None:
    words[0], words[1] = cards


@compiled
def only(card: int) -> Cards:
    bit = 1 << (card & 63)
    return (bit, 0) if card < 64 else (0, bit)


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
def only_if(cards: Cards, condition: bool) -> Cards:
    """The cards or none, without a branch that the processor would have to guess."""
    return cards[0] * condition, cards[1] * condition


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
    if index < bit_count(cards[0]):
        return lowest_bit(drop_lowest_bits(cards[0], index))
    return 64 + lowest_bit(drop_lowest_bits(cards[1], index - bit_count(cards[0])))


@compiled
def position(cards: Cards, card: int) -> int:
    """How many of the set come before this card."""
    low, high = only(card)
    return count(common(cards, (low - 1, (high - 1) * (low == 0))))
