"""Checking the caller's actions, because compiled code checks no bounds."""

from typing import Any

import numpy as np

from oldmaid.engine.codes import CHOICES, NONE
from oldmaid.engine.records import Array
from oldmaid.errors import InputError
from oldmaid.tables.batch import Batch


def check_actions(batch: Batch, actions: Any, simple: bool = False) -> Array:
    """An action for every table, as the engine takes them. Simple ones become the full ones."""
    size = CHOICES if simple else batch.game.layout.actions
    strict = batch.game.options.illegal == "error" and not simple
    chosen = np.asarray(actions)
    if chosen.shape != (batch.count,) or chosen.dtype.kind not in "iu":
        wanted = "a whole number" if batch.count == 1 else f"{batch.count} whole numbers"
        raise InputError(f"step takes {wanted}, not {chosen.dtype} of shape {chosen.shape}")
    # Every input must compile as one type, and simple choices are overwritten.
    chosen = chosen.astype(np.int64, copy=simple or not chosen.flags.carray)
    if (row := batch.first_refused(chosen, size, strict)) != NONE:
        fault = "masked out" if 0 <= chosen[row] < size else f"not one of 0 to {size - 1}"
        where = f" at table {row}" if batch.count > 1 else ""
        raise InputError(f"action {chosen[row]}{where} is {fault}")
    return batch.from_simple(chosen) if simple else chosen
