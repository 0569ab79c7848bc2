"""How a round starts: a deal code, or chosen hands."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from oldmaid.engine.records import Array
from oldmaid.errors import InputError, brief, unknown
from oldmaid.game import Game
from oldmaid.limits import MAX_SEATS, MAX_SEED, MIN_SEATS
from oldmaid.rule_sets import OWN_LETTER, RULE_SETS
from oldmaid.settings import tidy_keys

RULES_BY_LETTER = {rule_set.letter: name for name, rule_set in RULE_SETS.items()}
_CODE = re.compile(r"([A-Z])([0-9A-Z])([0-9A-Z])([0-9]{7,40})")


class DealCode(NamedTuple):
    letter: str
    seats: int
    first: int
    seed: int

    def __str__(self) -> str:
        digits = np.base_repr(self.seats, 36) + np.base_repr(self.first, 36)
        return f"{self.letter}{digits}{self.seed:07d}"

    @classmethod
    def parse(cls, text: object) -> "DealCode":
        found = _CODE.fullmatch(text.strip().upper()) if isinstance(text, str) else None
        if not found:
            raise InputError(
                f"{brief(text)} is not a deal code: that is a rule set's letter, the seats, "
                "the first seat and a seed of at least seven digits, as in J401739204"
            )
        code = cls(found[1], int(found[2], 36), int(found[3], 36), int(found[4]))
        if code.letter not in (letters := [*RULES_BY_LETTER, OWN_LETTER]):
            raise unknown(f"rule set in deal code {found[0]}:", code.letter, letters)
        if not MIN_SEATS <= code.seats <= MAX_SEATS:
            fault = f"has a seat count of {code.seats}, not {MIN_SEATS} to {MAX_SEATS}"
        elif code.first >= code.seats:
            fault = f"starts at seat {code.first}, but its seats are 0 to {code.seats - 1}"
        elif code.seed > MAX_SEED:
            fault = "has a seed of 2^63 or more"
        else:
            return code
        raise InputError(f"deal code {found[0]} {fault}")

    @classmethod
    def for_game(cls, text: object, game: Game) -> "DealCode":
        code = cls.parse(text)
        if (code.letter, code.seats) != (game.letter, game.seats):
            rules = RULES_BY_LETTER.get(code.letter, "a user's own rule set")
            raise InputError(
                f"deal code {code} is for {rules} at {code.seats} seats, "
                f"but this table plays {game.rules.name} at {game.seats} seats"
            )
        return code


class Opening(NamedTuple):
    """How a round begins. With chosen hands, the seed still fixes the fans and the bots."""

    seed: int
    first: int
    hands: Array | None = None  # as `cards_held` gives them


def seat_name(seat: int) -> str:
    return f"player_{seat}"


def cards_held(hands: object, game: Game) -> Array:
    """Chosen hands as each seat's count of each card, with a last row for the card set aside.

    Cards in no hand count as discarded.
    """
    pack, odd_class = game.pack, game.layout.odd_class
    held, spare = np.zeros((game.seats + 1, len(pack.faces)), np.int8), np.array(pack.face_copies)
    for seat, hand in enumerate(_by_seat(hands, game.seats)):
        for name in hand:
            card = pack.faces.index(face := pack.cards[pack.copies(name)[0]])
            if not spare[card]:
                raise InputError(f"the hands hold {face} more often than the pack does")
            held[seat, card] += 1
            spare[card] -= 1
        if game.rules.late_discard and len(hand) >= game.layout.slots:
            most = game.layout.slots - 1
            raise InputError(f"seat {seat} has {len(hand)} cards; a late discard allows {most}")

    classes = np.array(pack.face_classes)
    odd = np.flatnonzero(np.bincount(classes, held.sum(axis=0)) % 2)
    if len(odd) != 1 or odd_class not in (None, odd[0]):
        due = "one card" if odd_class is None else pack.classes[odd_class]
        left = ", ".join(pack.classes[index] for index in odd) or "nothing"
        raise InputError(f"the hands must pair off to leave just {due}, but they leave {left}")
    if odd_class is None:
        held[-1, np.flatnonzero((classes == odd[0]) & (spare > 0))[0]] = 1
    return held


def _by_seat(hands: object, seats: int) -> Sequence[Sequence[object]]:
    names = [seat_name(seat) for seat in range(seats)]
    if isinstance(hands, Mapping):
        by_name = tidy_keys({seat_name(k) if isinstance(k, int) else k: hands[k] for k in hands})
        for key in by_name.keys() - names:
            raise unknown("seat", key, names)
        hands = [by_name[name] for name in names if name in by_name]
    if not isinstance(hands, list | tuple) or not all(isinstance(h, list | tuple) for h in hands):
        raise InputError(f"hands must be a list of card names for each seat, not {brief(hands)}")
    if len(hands) != seats:
        raise InputError(f"there are {len(hands)} hands for {seats} seats")
    return hands
