"""Counter-based random streams: any value is a pure function of a seed and a position.

Deal codes depend on every constant here, so none may ever change.
"""

from typing import Any

import numpy as np

from oldmaid.engine.machine.bits import folded_product
from oldmaid.engine.machine.compiler import compiled

Word = Any  # uint64

# Streams of a deal's seed. Seat s draws on SEAT + s.
DEAL, FAN, NEXT_DEAL, POOL, SEAT = 0, 1, 2, 3, 16
# Streams of a table's seed.
MATCHES, FIRST_SEAT = 4, 5
# Streams of a re-deal's seed.
REDEAL, RESEED = 6, 7
STREAMS = 32


@compiled
def mix(value: Word) -> Word:
    """A seed's key, by SplitMix64's output function (Steele, Lea and Flood, 2014)."""
    value = np.uint64(value)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@compiled
def word(key: Word, stream: int, counter: int) -> Word:
    """Wang Yi's wyrand, whose outputs are shared out among the streams in turn."""
    state = key + np.uint64(STREAMS * counter + stream + 1) * np.uint64(0xA0761D6478BD642F)
    return folded_product(state, state ^ np.uint64(0xE7037ED1A0B428DB))


@compiled
def high_below(bits: Word, limit: int) -> int:
    """A whole number under `limit`, from a word's upper half."""
    return (np.int64(bits >> np.uint64(32)) * limit) >> 32  # type: ignore[return-value]


@compiled
def low_below(bits: Word, limit: int) -> int:
    """A whole number under `limit`, from a word's lower half."""
    return high_below(bits << np.uint64(32), limit)


@compiled
def fraction(bits: Word) -> float:
    """A number strictly between 0 and 1. The half step keeps it off boundaries such as 3/4."""
    return (np.int64(bits >> np.uint64(32)) + 0.5) / 2.0**32


@compiled
def fraction_of(bits: Word, limit: int) -> int:
    """`int(fraction(bits) * limit)`, without floats."""
    return (2 * np.int64(bits >> np.uint64(32)) + 1) * limit >> 33  # type: ignore[return-value]


@compiled
def as_seed(bits: Word) -> int:
    return np.int64(bits >> np.uint64(1))  # type: ignore[return-value]
