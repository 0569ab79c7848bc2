"""An observation in words. It is decoded from the vector, so it can hold no hidden card."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oldmaid import answers, wording
from oldmaid.engine import codes
from oldmaid.engine.records import Array
from oldmaid.engine.seeing.memory import HALF_WEIGHT
from oldmaid.errors import InputError, short_repr
from oldmaid.layout import Layout

PHASES = ("raise", "draw", "wait", "over")

# By seat, direction, selection and sum.
Dossiers = dict[int, dict[str, dict[str, dict[str, float]]]]


@dataclass(frozen=True)
class Tally:
    """Something happened `hits` times out of `chances`."""

    hits: int
    chances: int


@dataclass(frozen=True)
class Remembered:
    """What the observer remembers of one other seat.

    Attributes:
        passed: By pairing class, the chance that it holds a card that the observer gave away.
        raised: Whether it raised a card in its latest offer of this round.
        taken: Whether that raised card was drawn.
        raises: Of its offers, those with a raise.
        takes: Of the raised cards that it could have refused, those that it took.
        honest: Of its raised cards that became known, the Old Maids.
    """

    passed: dict[str, float]
    raised: bool
    taken: bool
    raises: Tally
    takes: Tally
    honest: Tally


@dataclass(frozen=True)
class Event:
    """One draw, as the observer saw it.

    Attributes:
        giver: The seat that was drawn from.
        drawer: The seat that drew.
        fan_size: The giver's cards before the draw.
        raised: Whether a card was raised.
        taken: Whether the raised card was the one drawn.
        paired: Whether the card drawn made a pair.
        round_began: Whether it was the first draw of its round.
        card: The pairing class of the card drawn, if the observer saw it.
        old_maid: Whether the card drawn was seen to be the Old Maid.
        raised_card: The pairing class of the raised card, if the observer saw it.
        this_round: Whether the draw belongs to the round now in play.
        shown: With a stake, `"plain"` or `"old-maid"` for a raised card that was passed over.
    """

    giver: int
    drawer: int
    fan_size: int
    raised: bool
    taken: bool
    paired: bool
    round_began: bool
    card: str | None
    old_maid: bool
    raised_card: str | None
    this_round: bool
    shown: str | None = None


@dataclass(frozen=True)
class Standing:
    """How a match stands.

    Attributes:
        round: The number of this round, from 1.
        rounds: The number of rounds in the match.
        lasts: How often each seat has come last so far.
    """

    round: int
    rounds: int
    lasts: tuple[int, ...]


@dataclass(frozen=True)
class View:
    """What one seat sees, in readable form.

    Seats are counted on from the observer, who is 0. A card is named by its pairing class.

    Attributes:
        phase: `"raise"` or `"draw"` on the seat's turn, and otherwise `"wait"` or `"over"`.
        hand: The seat's cards.
        old_maid: The Old Maid's pairing class, if that is public and in this hand.
        raised_slot: The slot of the raised card, if one is raised.
        hand_sizes: The number of cards in each seat's hand.
        giver: The seat that is being drawn from.
        drawer: The seat that draws.
        places: Each seat's place, from 1, or None while it is still in.
        discards: The number of pairs that are out, by pairing class.
        legal_actions: The actions that the seat may take now.
        memory: What the seat remembers of each other seat, if it has asked for `memory`.
        layout: What the table's observations and actions mean.
        events: The latest draws, with the newest last, if it has asked for a `history`.
        dossiers: The sums by seat, direction, selection and name, if it has asked for `dossiers`.
        standing: How the match stands. Only a `TextAgent` is told, in a match of a set length.
        tracking: By other seat and pairing class, the chance that the seat holds a card of that
            class, if it has asked for `tracking`. A class that the seat cannot hold is left out.

    Examples:
        >>> table = oldmaid.env(players=2)
        >>> table.reset(options={"hands": [["2C", "7C"], ["2D", "7D", "Joker"]]})
        >>> view = table.view("player_1")
        >>> view.parse("raise the Old Maid") == view.raise_action(view.old_maid)
        True
    """

    phase: str
    hand: tuple[str, ...]
    old_maid: str | None
    raised_slot: int | None
    hand_sizes: tuple[int, ...]
    giver: int | None
    drawer: int | None
    places: tuple[int | None, ...]
    discards: dict[str, int]
    legal_actions: tuple[int, ...]
    memory: dict[int, Remembered] | None
    layout: Layout
    events: tuple[Event, ...] = ()
    dossiers: Dossiers | None = None
    standing: Standing | None = None
    tracking: dict[int, dict[str, float]] | None = None

    def raise_action(self, name: str | None) -> int:
        """The action that raises a card of the pairing class `name`, or nothing for None."""
        return 0 if name is None else self.layout.raise_action(name)

    def draw_action(self, slot: int) -> int:
        """The action that draws the card in `slot`, counted from 0."""
        return self.layout.draw_action(slot)

    def text(self, rules: bool = False) -> str:
        """The seat's situation and its legal moves in words. `rules=True` puts the rules first."""
        lines = [wording.rules_text(self.layout), ""] if rules else []
        lines += [_match_text(self.standing), ""] if self.standing else []
        lines += ["Latest draws:", *map(_told, self.events), ""] if self.events else []
        hand = ", ".join(self.hand) or "no cards"
        holds = f" You hold the Old Maid, {self.old_maid}." if self.old_maid else ""
        lines.append(f"You are seat 0. Your hand: {hand}.{holds}")
        for seat, (size, place) in enumerate(zip(self.hand_sizes, self.places, strict=True)):
            if seat and (size or place):
                state = f"has {_count(size, 'card')}" if size else f"is out, in place {place}"
                recalled = _recalled((self.memory or {}).get(seat))
                if chances := (self.tracking or {}).get(seat):
                    recalled += f" Its chance of holding each card is: {_listed(chances)}."
                lines.append(f"Seat {seat} {state}.{recalled}")
        pairs = ", ".join(f"{name} ({count})" for name, count in self.discards.items())
        return "\n".join([*lines, f"Pairs discarded: {pairs or 'none'}.", *self._turn()])

    def parse(self, answer: str) -> int:
        """The action that an `answer` such as "take the raised card" means.

        Raises:
            InputError: The answer is cut off, or makes no legal move, or several.
        """
        if not isinstance(answer, str):
            raise InputError(f"an answer is text, not {short_repr(answer)}")
        if not self.legal_actions:
            raise InputError("it is not this seat's turn")
        if self.phase not in ("raise", "draw"):
            return 0
        if self.phase == "raise":
            vocabulary = answers.raises(self.layout, self.hand, self.old_maid)
        else:
            vocabulary = answers.draws(self.layout, len(self.legal_actions), self.raised_slot)
        try:
            return answers.read(answer, vocabulary, self.legal_actions)
        except InputError as fault:
            raise InputError(f"{short_repr(answer)} {fault}. {self._turn()[-1]}") from None

    def _turn(self) -> list[str]:
        if self.giver is None or self.drawer is None or self.phase not in ("raise", "draw"):
            return ["The round is over."]
        raised = "nothing" if self.raised_slot is None else f"the card in slot {self.raised_slot}"
        offer = f", who raised {raised}" if self.phase == "draw" else ""
        lines = [f"Seat {self.drawer} is to draw from seat {self.giver}{offer}."]
        if not self.legal_actions:
            return [*lines, "It is not your turn."]
        moves = [wording.move_text(self.layout, action) for action in self.legal_actions]
        if self.phase == "draw" and self.raised_slot is not None:
            moves.append("take the raised card")
        return [*lines, f"Answer with one of: {'; '.join(moves)}."]


def _count(number: int, thing: str) -> str:
    return f"1 {thing}" if number == 1 else f"{number} {thing}s"


def _match_text(standing: Standing) -> str:
    opening = f"This is round {standing.round} of {standing.rounds}."
    if standing.rounds == 1:
        return opening
    others = (f"{lasts} for seat {seat}" for seat, lasts in enumerate(standing.lasts) if seat)
    return (
        f"{opening} The opponents stay the same, in the same seats, for the whole match. The score "
        f"so far, in rounds lost by coming last: {standing.lasts[0]} for you, {', '.join(others)}."
    )


def _told(event: Event) -> str:
    raised = f"raised {event.raised_card or 'a card'}" if event.raised else "raised nothing"
    which = ("the raised card" if event.taken else "another card") if event.raised else "a card"
    paired = ", which paired" if event.paired else ""
    card = f" It was {event.card}{paired}." if event.card else ""
    when = "" if event.this_round else "In an earlier round: "
    return (
        f"- {when}seat {event.giver} {raised} from {_count(event.fan_size, 'card')}, "
        f"and seat {event.drawer} took {which}.{card}{wording.SHOWN[event.shown]}"
    )


def _recalled(seen: Remembered | None) -> str:
    if seen is None:
        return ""
    raises, honest, takes = seen.raises, seen.honest, seen.takes
    text = " Nobody has drawn from it yet."
    if raises.chances:
        text = (
            f" In this match it has offered its cards for a draw {_count(raises.chances, 'time')}, "
            f"and raised one of them {_count(raises.hits, 'time')}."
        )
    if honest.chances:
        text += (
            f" When you found out what it had raised, that was the Old Maid "
            f"{_count(honest.hits, 'time')}, and another card "
            f"{_count(honest.chances - honest.hits, 'time')}."
        )
    if takes.chances:
        text += (
            f" When a card was raised to it, it took that card {_count(takes.hits, 'time')}, and "
            f"another card {_count(takes.chances - takes.hits, 'time')}."
        )
    if seen.passed:
        passed = _listed(seen.passed)
        text += f" Of the cards that you gave away, its chance of holding each is: {passed}."
    return text


def _listed(chances: dict[str, float]) -> str:
    return ", ".join(f"{name} ({chance:.0%})" for name, chance in chances.items())


def decode(
    layout: Layout, observation: Array, mask: Array, standing: Standing | None = None
) -> View:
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
        standing=standing,
        tracking=_chances(layout, observation, "tracking") if layout.tracking else None,
    )


def _chances(layout: Layout, observation: Array, part: str) -> dict[int, dict[str, float]]:
    """A part that has a chance for each other seat and class, without those that are 0."""
    by_seat = observation[layout.parts[part]].reshape(layout.seats - 1, -1).tolist()
    return {
        seat: {name: chance for name, chance in zip(layout.classes, row, strict=True) if chance}
        for seat, row in enumerate(by_seat, 1)
    }


def _memory(layout: Layout, observation: Array) -> dict[int, Remembered]:
    passed = _chances(layout, observation, "passed")
    by_seat = (
        observation[layout.parts[name]].reshape(layout.seats - 1, -1).tolist()
        for name in ("latest_offer", "tallies")
    )
    return {
        seat: Remembered(
            passed[seat], bool(raised), bool(taken), *map(_tally, tallies[0::2], tallies[1::2])
        )
        for seat, ((raised, taken), tallies) in enumerate(zip(*by_seat, strict=True), 1)
    }


def _tally(share: float, weight: float) -> Tally:
    chances = round(HALF_WEIGHT * weight / max(1 - weight, 2**-24))
    return Tally(round(share * chances), chances)


def _events(layout: Layout, values: list[float]) -> tuple[Event, ...]:
    names, events = (None, *layout.classes), []
    for start in range(len(values) - codes.EVENT_SIZE, -1, -codes.EVENT_SIZE):
        event = values[start : start + codes.EVENT_SIZE]
        giver, drawer, fan_size, *flags, card, old_maid, raised_card, now, shown = map(int, event)
        if fan_size:
            raised, taken, paired, began = map(bool, flags)
            draw = giver, drawer, fan_size, raised, taken, paired, began
            cards = names[card], bool(old_maid), names[raised_card]
            events.append(Event(*draw, *cards, bool(now), codes.SHOWINGS[shown]))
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
