"""An observation in words. It is decoded from the vector, so it can hold nothing more."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oldmaid.engine import codes
from oldmaid.engine.memory import HALF_WEIGHT
from oldmaid.engine.records import Array
from oldmaid.layout import Layout

PHASES = ("raise", "draw", "wait", "over")

Dossiers = dict[
    int, dict[str, dict[str, dict[str, float]]]
]  # by seat, direction, selection and sum


@dataclass(frozen=True)
class Tally:
    """Something happened `hits` times out of `chances`."""

    hits: int
    chances: int


@dataclass(frozen=True)
class Remembered:
    """What the observer remembers of one other seat."""

    passed: dict[str, float]  # by class: how likely it holds a card that the observer gave away
    raised: bool  # in its latest offer of this round
    taken: bool  # whether that raised card was drawn
    raises: Tally  # of its offers, those with a raise
    takes: Tally  # of the raised cards that it could have refused, those that it took
    honest: Tally  # of its raised cards that became known, the Old Maids


@dataclass(frozen=True)
class Event:
    """One draw, as the observer saw it. A card is its pairing class, or None if it was not seen."""

    giver: int
    drawer: int
    fan_size: int
    raised: bool
    taken: bool  # the raised card was the one drawn
    paired: bool
    round_began: bool  # it was the first draw of its round
    card: str | None
    old_maid: bool  # the card drawn was seen to be of the Old Maid's public class
    raised_card: str | None
    this_round: bool


@dataclass(frozen=True)
class View:
    """What one seat sees. Seats count on from the observer, who is 0. Cards go by pairing class."""

    phase: str
    hand: tuple[str, ...]
    old_maid: str | None  # its class, if that is public and in this hand
    raised_slot: int | None
    hand_sizes: tuple[int, ...]
    giver: int | None
    drawer: int | None
    places: tuple[int | None, ...]
    discards: dict[str, int]  # pairs, by class
    legal_actions: tuple[int, ...]
    memory: dict[int, Remembered] | None  # by seat
    layout: Layout
    events: tuple[Event, ...] = ()  # the latest is last
    dossiers: Dossiers | None = None

    def raise_action(self, name: str | None) -> int:
        """The action that raises a card of this class, or nothing for None."""
        return 0 if name is None else self.layout.raise_action(name)

    def draw_action(self, slot: int) -> int:
        return self.layout.draw_action(slot)


def decode(layout: Layout, observation: Array, mask: Array) -> View:
    values = observation.tolist()
    part = {name: values[where] for name, where in layout.parts.items()}

    def flagged(name: str) -> int | None:
        return part[name].index(1) if 1 in part[name] else None

    def by_class(name: str) -> dict[str, int]:
        return {c: int(n) for c, n in zip(layout.classes, part[name], strict=True) if n}

    phase = flagged("phase")
    return View(
        phase=PHASES[-1 if phase is None else phase],
        hand=tuple(name for name, held in by_class("hand").items() for _ in range(held)),
        old_maid=next(iter(by_class("old_maid")), None),
        raised_slot=flagged("raised_slot"),
        hand_sizes=tuple(map(int, part["hand_sizes"])),
        giver=flagged("giver"),
        drawer=flagged("drawer"),
        places=tuple(int(place) or None for place in part["places"]),
        discards=by_class("discards"),
        legal_actions=tuple(np.flatnonzero(mask).tolist()),
        memory=_memory(layout, observation) if layout.memory else None,
        layout=layout,
        events=_events(layout, part.get("history", [])),
        dossiers=_dossiers(observation[layout.parts["dossiers"]]) if layout.dossiers else None,
    )


def _memory(layout: Layout, observation: Array) -> dict[int, Remembered]:
    by_seat = (
        observation[layout.parts[name]].reshape(layout.seats - 1, -1).tolist()
        for name in ("passed", "latest_offer", "tallies")
    )
    return {
        seat: Remembered(
            {name: chance for name, chance in zip(layout.classes, passed, strict=True) if chance},
            bool(raised),
            bool(taken),
            *map(_tally, tallies[0::2], tallies[1::2]),
        )
        for seat, (passed, (raised, taken), tallies) in enumerate(zip(*by_seat, strict=True), 1)
    }


def _tally(share: float, weight: float) -> Tally:
    chances = round(HALF_WEIGHT * weight / max(1 - weight, 2**-24))
    return Tally(round(share * chances), chances)


def _events(layout: Layout, values: list[float]) -> tuple[Event, ...]:
    names, events = (None, *layout.classes), []
    for start in range(len(values) - codes.EVENT_SIZE, -1, -codes.EVENT_SIZE):
        event = values[start : start + codes.EVENT_SIZE]
        giver, drawer, fan_size, *flags, card, old_maid, raised_card, now = map(int, event)
        if fan_size:
            raised, taken, paired, began = map(bool, flags)
            cards = names[card], bool(old_maid), names[raised_card], bool(now)
            events.append(Event(giver, drawer, fan_size, raised, taken, paired, began, *cards))
    return tuple(events)


def _dossiers(values: Array) -> Dossiers:
    def named(array: Array, axes: Sequence[Sequence[Any]]) -> Any:
        if not axes:
            return round(float(array), 4)
        return {name: named(part, axes[1:]) for name, part in zip(axes[0], array, strict=True)}

    seats = range(1, 1 + len(values) // codes.DOSSIER_SIZE)
    axes = seats, codes.DOSSIER_DIRECTIONS, codes.DOSSIER_SELECTIONS, codes.DOSSIER_SUMS
    shares = values.reshape([len(axis) for axis in axes]).astype(np.float64)
    sums = shares * codes.DOSSIER_PRIOR / np.maximum(1 - shares[..., :1], 2**-24)
    return dict(named(sums, axes))
