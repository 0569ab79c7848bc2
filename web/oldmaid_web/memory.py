"""What the seats know of each other's habits, as text that the page keeps between rounds.

It is a fixed number of counts, so a move costs the same in a sitting's first round and its
thousandth. Game links hold it, so its order can never change.
"""

import re

import numpy as np

from oldmaid import InputError
from oldmaid.engine.records import TALLIES, Array

_COUNTS = re.compile(r"[0-9]{1,12}(\.[0-9]{1,12})*")


def as_text(tallies: Array) -> str:
    return ".".join(map(str, tallies.ravel().tolist()))


def from_text(text: str, seats: int) -> Array | None:
    """None for a sitting that has just begun."""
    if not text:
        return None
    shape = seats, seats, TALLIES, 2
    if text.count(".") + 1 == np.prod(shape) and _COUNTS.fullmatch(text):
        tallies = np.array(text.split("."), np.int64).reshape(shape)
        if (tallies[..., 0] <= tallies[..., 1]).all():
            return tallies
    raise InputError(f"the agents' memory is cut short, or is not that of a table of {seats}")
