"""The simple view's five choices, as probabilities of a table's actions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oldmaid.engine import codes
from oldmaid.engine.codes import CHOICES, TOTAL_TOLERANCE
from oldmaid.engine.records import Array
from oldmaid.errors import InputError
from oldmaid.layout import Layout

_READ = ("old_maid", "hand", "raised_slot")


def simple_masks(rows: int) -> Array:
    """Every choice is always legal."""
    return np.ones((rows, CHOICES), np.int8)


def as_choices(answer: Any, rows: int) -> Array:
    given = np.asarray(answer)
    if given.shape == (rows,) and given.dtype.kind in "iu":
        if len(strays := given[(given < 0) | (given >= CHOICES)]):
            raise InputError(f"action {strays[0]} is not one of 0 to {CHOICES - 1}")
        return np.eye(CHOICES).take(given, axis=0)
    if given.shape != (rows, CHOICES):
        raise InputError(
            f"a policy returns {CHOICES} probabilities or one whole number a row, "
            f"not {given.dtype} of shape {given.shape}"
        )
    if not ((given >= 0).all() and (abs(given.sum(axis=1) - 1) <= TOTAL_TOLERANCE).all()):
        raise InputError(
            "a policy's rows must be probabilities that sum to 1, not logits or values"
        )
    return given.astype(np.float64)


def spread_choices(
    layout: Layout, seen: Array, legal: Array, choices: Array
) -> NDArray[np.float64]:
    """Share each choice's probability evenly among the cards or slots that it stands for."""
    old_maid, hand, raised = (seen[:, layout.parts[name]] for name in _READ)
    classes, slots = np.split(legal[:, 1:].astype(np.float64), [len(layout.classes)], axis=1)
    meanings = {
        codes.RAISE_OLD_MAID: classes * old_maid,
        codes.RAISE_PLAIN: classes * hand * (1 - old_maid),
        codes.TAKE_RAISED: slots * raised,
        codes.TAKE_OTHER: slots * (1 - raised) * _any(raised),
    }
    shares = [choices[:, [choice]] * _evenly(among) for choice, among in meanings.items()]
    rest = choices[:, [codes.RAISE_NOTHING]]
    rest += sum(choices[:, [choice]] * ~_any(among) for choice, among in meanings.items())
    raises, draws = shares[0] + shares[1], shares[2] + shares[3] + rest * _evenly(slots)
    return np.concatenate([rest * ~_any(slots), raises, draws], axis=1)


def _any(counts: Array) -> Array:
    return np.asarray(counts.any(axis=1, keepdims=True))


def _evenly(counts: Array) -> Array:
    return counts / np.maximum(1, counts.sum(axis=1, keepdims=True))  # type: ignore[no-any-return]
