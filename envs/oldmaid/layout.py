"""What the numbers in an observation and an action mean."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from numpy.typing import NDArray

from oldmaid.engine.codes import CHOICES, DOSSIER_SIZE, EVENT_FIELDS, PHASE_FLAGS, SHOWN_OLD_MAID
from oldmaid.errors import InputError, check_integer, unknown
from oldmaid.limits import MAX_HISTORY
from oldmaid.rules.options import Options
from oldmaid.rules.pack import canonical_name


class Extras(NamedTuple):
    """The optional parts of an observation."""

    memory: bool = False
    dossiers: bool = False
    history: int = 0
    tracking: bool = False

    def in_words(self) -> str:
        parts = [part for part, size in self._asdict().items() if size]
        return " and ".join(parts) or "no optional part"

    @classmethod
    def every_part(cls) -> "Extras":
        return cls(memory=True, dossiers=True, history=MAX_HISTORY, tracking=True)

    @classmethod
    def covering(cls, several: Iterable["Extras"]) -> "Extras":
        """The fewest parts that hold all of these."""
        return cls(*map(max, zip(*several, strict=True)))


STORED_FIELDS = ("seats", "classes", "class_sizes", "slots", "rules", *Extras._fields)


@dataclass(frozen=True)
class Layout:
    """What the observations and actions of one kind of table mean.

    Every environment has one as `layout`. Tables with equal layouts can share an agent.

    Attributes:
        seats: The number of seats.
        classes: The names of the pairing classes, in the order in which observations count them.
        class_sizes: The number of cards in each pairing class.
        slots: The most cards that a fan can have.
        memory: Whether observations hold the memory.
        rules: The rule set's name.
        dossiers: Whether observations hold the dossiers.
        history: The number of past draws that observations hold.
        options: The options of the game that it came from, if it came from one.
        tracking: Whether observations hold the chance that each other seat has each class.

    Examples:
        >>> layout = oldmaid.env(players=2).layout
        >>> layout.parts["phase"], layout.actions
        (slice(0, 3, None), 29)
    """

    seats: int
    classes: tuple[str, ...]
    class_sizes: tuple[int, ...]
    slots: int
    memory: bool = False
    rules: str = field(default="custom", compare=False)
    dossiers: bool = False
    history: int = 0
    # The game's, where the layout is that of a table and not of a file.
    options: Options | None = field(default=None, compare=False, repr=False)
    tracking: bool = False

    @cached_property
    def extras(self) -> Extras:
        return Extras._make(getattr(self, part) for part in Extras._fields)

    @cached_property
    def for_engine(self) -> tuple[int, ...] | None:
        return (*map(int, self.extras), self.size) if any(self.extras) else None

    @cached_property
    def actions(self) -> int:
        """The number of actions."""
        return 1 + len(self.classes) + self.slots

    @cached_property
    def size(self) -> int:
        """The length of an observation."""
        return len(self.high)

    @property
    def odd_class(self) -> int | None:
        """The Old Maid's class, or None where a card is set aside and it is secret."""
        return next((index for index, size in enumerate(self.class_sizes) if size % 2), None)

    @cached_property
    def parts(self) -> dict[str, slice]:
        """Where each named part lies in an observation."""
        return _parts_of(self._highs())

    @cached_property
    def high(self) -> NDArray[np.float32]:
        """Each entry's upper bound. Every lower bound is 0."""
        return np.concatenate(list(self._highs().values()), dtype=np.float32)

    @cached_property
    def state_parts(self) -> dict[str, slice]:
        """Where each named part lies in a `state()`."""
        return _parts_of(self._state_highs())

    @cached_property
    def state_high(self) -> NDArray[np.float32]:
        """The upper bound of each entry of a `state()`."""
        return np.concatenate(list(self._state_highs().values()), dtype=np.float32)

    def as_fields(self) -> dict[str, Any]:
        """What a file keeps of it."""
        return {key: getattr(self, key) for key in STORED_FIELDS}

    def with_memory(self) -> "Layout":
        return replace(self, memory=True)

    def with_extras(self, extras: Extras) -> "Layout":
        return replace(self, **extras._asdict())

    def raise_action(self, name: str) -> int:
        """The action that raises a card of the pairing class `name`, or else an `InputError`."""
        for index, known in enumerate(self.classes):
            if canonical_name(known) == canonical_name(str(name)):
                return 1 + index
        raise unknown("pairing class", name, self.classes)

    def draw_action(self, slot: int) -> int:
        """The action that draws the card in `slot`, counted from 0, or else an `InputError`."""
        return 1 + len(self.classes) + check_integer("slot", slot, 0, self.slots - 1)

    def check_widths(self, agent: str, observations: NDArray[Any], masks: NDArray[Any]) -> None:
        """Memory is appended, so an agent without it can read an observation that has it."""
        size, actions = observations.shape[1], masks.shape[1]
        fits = size == self.size or (not any(self.extras) and size == self.with_memory().size)
        if not fits or actions != self.actions:
            raise InputError(
                f"agent {agent} was made for {self}, with {self.size} numbers "
                f"and {self.actions} actions a row, not {size} and {actions}. "
                f"Its observation has {self.extras.in_words()}"
            )

    def observation_space(self) -> Any:
        """Gymnasium's space of `observation` and `action_mask`."""
        # In sorted order, which is the one that survives a wrapper rebuilding the space.
        return Dict(
            action_mask=Box(0, 1, (self.actions,), np.int8),
            observation=Box(np.zeros_like(self.high), self.high),
        )

    def action_space(self) -> Discrete[np.int64]:
        """Gymnasium's space of the actions."""
        return Discrete(self.actions)

    def state_space(self) -> Box:
        """Gymnasium's space of one table's `state()`."""
        return Box(np.zeros_like(self.state_high), self.state_high)

    def spaces(self, simple: bool = False) -> tuple[Any, Any]:
        """The observation space and the action space, of the full view or of the simple one."""
        if simple:
            return self.observation_space()["observation"], Discrete(CHOICES)
        return self.observation_space(), self.action_space()

    def __str__(self) -> str:
        sizes = f"{sum(self.class_sizes)} cards, {len(self.classes)} classes, {self.slots} slots"
        return f"{self.rules} at {self.seats} seats ({sizes})"

    def _state_highs(self) -> dict[str, list[int]]:
        sizes = list(self.class_sizes)
        hidden = {"other_hands": sizes * (self.seats - 1), "raised_card": sizes, "set_aside": sizes}
        return self.with_extras(Extras())._highs() | hidden

    def _highs(self) -> dict[str, list[int]]:
        seats, sizes = self.seats, list(self.class_sizes)
        highs = {
            "phase": [1] * PHASE_FLAGS,
            "old_maid": [1] * len(sizes),
            "raised_slot": [1] * self.slots,
            "hand": sizes,
            "hand_sizes": [self.slots] * seats,
            "giver": [1] * seats,
            "drawer": [1] * seats,
            "places": [seats] * seats,
            "discards": [max(1, size // 2) for size in sizes],
        }
        remembered = {
            "passed": sizes * (seats - 1),
            "latest_offer": [1] * 2 * (seats - 1),
            "tallies": [1] * 6 * (seats - 1),
        }
        if self.memory:
            highs |= remembered
        if self.dossiers:
            highs["dossiers"] = [1] * DOSSIER_SIZE * (seats - 1)
        if self.tracking:
            highs["tracking"] = [1] * len(sizes) * (seats - 1)
        if self.history:
            event = dict.fromkeys(EVENT_FIELDS, 1) | {"giver": seats - 1, "drawer": seats - 1}
            event |= {"fan_size": self.slots, "card": len(sizes), "raised_card": len(sizes)}
            event["shown"] = SHOWN_OLD_MAID
            highs["history"] = [*event.values()] * self.history
        return highs


def _parts_of(highs: dict[str, list[int]]) -> dict[str, slice]:
    parts, start = {}, 0
    for name, entries in highs.items():
        parts[name] = slice(start, start + len(entries))
        start += len(entries)
    return parts
