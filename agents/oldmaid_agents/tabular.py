"""A duel's positions, and an agent that looks its play up by them, as the solver's agents do."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oldmaid import InputError, Layout
from oldmaid.agents.protocol import as_batch
from oldmaid.engine.codes import DRAW, NONE, RAISE
from oldmaid.engine.records import Array


def duel_obstacle(layout: Layout, *, any_fan: bool = False) -> str | None:
    """What keeps a table from being a duel: two seats, to which only the position matters.

    A duel has an equilibrium. With `any_fan`, it is enough that each seat knows the position.
    """
    if layout.seats != 2:
        return "it needs two seats"
    if layout.odd_class is None:
        return "with a card set aside, no seat can tell which position it is in"
    if layout.slots != len(layout.classes):
        return "it needs pairs discarded at the deal, and no late discard"
    if layout.options and layout.options.rules.fan == "sorted" and not any_fan:
        return "it needs a shuffled fan"
    return None


def check_duel(layout: Layout, name: str) -> None:
    """Refuse a table at which an agent that plays by the position cannot play."""
    if obstacle := duel_obstacle(layout, any_fan=True):
        raise InputError(
            f"{name} plays two seats with a public Old Maid, and cannot play {layout}: {obstacle}"
        )


class DuelPosition(NamedTuple):
    """All that matters to one of two seats, up to which class is which. It has a row a table."""

    gives: Array  # 1 if it is the giver
    holds: Array  # 1 if it has the Old Maid
    plain: Array  # the number of its other cards, which the other seat has too

    @classmethod
    def of(cls, layout: Layout, observations: Array) -> "DuelPosition":
        giver, hand = (observations[:, layout.parts[name]] for name in ("giver", "hand"))
        holds = hand[:, layout.odd_class or 0]
        return cls(*np.array([giver[:, 0], holds, hand.sum(axis=1) - holds], np.int64))


class TabularAgent:
    """A row of its tables is twice the live classes, and one more if it lacks the Old Maid.

    `raises` has the chance of raising the Old Maid and then of raising a plain card, and the live
    classes are their number. Or it has a column for each plain class, and they are a bit for each.
    `takes` has the chance of taking a raised card, or NONE to ignore the raise.
    """

    def __init__(self, layout: Layout, raises: Array, takes: Array, name: str) -> None:
        self.layout, self.raises, self.takes, self.name = layout, raises, takes, name
        plain = len(layout.classes) - 1
        self.is_symmetric = raises.shape == (2 * plain + 2, 2)
        whole = self.is_symmetric or raises.shape == (2 << plain, 1 + plain)
        check_duel(layout, name)
        if not whole or any(layout.extras) or takes.shape != raises.shape[:1]:
            raise InputError("its tables do not fit its header")

    def at_table(self, layout: Layout) -> "TabularAgent":
        if layout != self.layout:
            raise InputError(f"agent {self.name} was made for {self.layout}, not for {layout}")
        return self

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float64]:
        seen, legal = as_batch(observations, masks)
        self.layout.check_widths(self.name, seen, legal)
        at, odd = DuelPosition.of(self.layout, seen), self.layout.odd_class or 0
        plain = np.delete(seen[:, self.layout.parts["hand"]], odd, axis=1).astype(np.int64)
        live = at.plain if self.is_symmetric else plain @ (1 << np.arange(plain.shape[1]))
        rows = 2 * live + 1 - at.holds
        return as_probabilities(self.layout, seen, legal, self.raises[rows], self.takes[rows])


def as_probabilities(
    layout: Layout, seen: Array, legal: Array, raises: Array, takes: Array
) -> NDArray[np.float64]:
    """Each action's chance, from rows of `raises` and `takes` such as a `TabularAgent` has."""
    part = {name: seen[:, where] for name, where in layout.parts.items()}
    odd, classes = layout.odd_class or 0, len(layout.classes)
    plain = np.delete(part["hand"], odd, axis=1).astype(np.int64)
    shares = plain / np.maximum(plain.sum(axis=1, keepdims=True), 1) if raises.shape[1] == 2 else 1
    raises = np.insert(raises[:, 1:] * shares, odd, raises[:, 0], axis=1)
    raises *= legal[:, 1 : 1 + classes] * part["phase"][:, [RAISE]]

    slots, raised = legal[:, 1 + classes :], part["raised_slot"]
    count, takes = np.maximum(slots.sum(axis=1, keepdims=True), 1), takes[:, None]
    heeds = (takes != NONE) & raised.any(axis=1, keepdims=True) & (count > 1)
    heeding = np.where(raised > 0, takes, (1 - takes) / np.maximum(count - 1, 1))
    draws = slots * np.where(heeds, heeding, 1 / count)
    nothing = np.maximum(0, 1 - raises.sum(axis=1)) * (part["phase"][:, DRAW] == 0)
    return np.column_stack([nothing, raises, draws])
