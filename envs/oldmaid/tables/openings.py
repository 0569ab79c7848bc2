"""How matches begin: seeds, deal codes and chosen hands, as `reset` is given them."""

import secrets
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine.records import Array
from oldmaid.errors import InputError, check_integer, short_repr, unknown
from oldmaid.game import Game
from oldmaid.rules.deal_codes import DealCode
from oldmaid.settings import is_list, normalise_keys

NO_HANDS = np.empty((0, 0, 0), np.int8)
# PettingZoo's api_test sends the key "options".
_RESET_KEYS = {"deal", "hands", "reset_mask", "options"}


class Opening(NamedTuple):
    """How a round begins. With chosen hands, the seed still fixes the fans and the bots."""

    seed: int
    first: int
    hands: Array | None = None  # as `parse_hands` gives them


def seat_name(seat: int) -> str:
    return f"player_{seat}"


def parse_hands(hands: object, game: Game) -> Array:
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
        by_name = normalise_keys(
            {seat_name(k) if isinstance(k, int) else k: hands[k] for k in hands}
        )
        if strays := sorted(by_name.keys() - names):
            raise unknown("seat", strays[0], names)
        hands = [by_name[name] for name in names if name in by_name]
    if not is_list(hands) or not all(map(is_list, hands)):
        raise InputError(
            f"hands must be a list of card names for each seat, not {short_repr(hands)}"
        )
    if len(hands) != seats:
        raise InputError(f"there are {len(hands)} hands for {seats} seats")
    return hands


def check_seed(seed: object) -> int:
    return secrets.randbits(63) if seed is None else check_integer("seed", seed, 0, 2**64 - 1)


def table_seeds(seed: int | Sequence[int] | None, count: int) -> Array:
    """One seed for each table, or one for the first, which the others count on from."""
    if is_list(seed):
        return np.array(list(map(check_seed, _one_each(seed, count, "seeds"))), np.uint64)
    return np.arange(count, dtype=np.uint64) + np.uint64(check_seed(seed))


def parse_reset_options(
    options: object, game: Game, count: int
) -> tuple[dict[int, DealCode], Array]:
    """The deal codes by table, and every table's chosen hands."""
    if options is None:
        return {}, NO_HANDS
    if not isinstance(options, Mapping):
        raise InputError(f"reset's options must be a dict, not {short_repr(options)}")
    if strays := sorted(map(str, options.keys() - _RESET_KEYS)):
        warnings.warn(f"reset ignores {strays}: it takes deal or hands", stacklevel=4)
    deal, hands = options.get("deal"), options.get("hands")
    if hands is not None:
        if deal is not None:
            raise InputError("reset takes a deal code or chosen hands, not both")
        return {}, np.tile(parse_hands(hands, game), (count, 1, 1))
    if is_list(deal):
        given = enumerate(_one_each(deal, count, "deal codes"))
        return {row: game.parse_code(code) for row, code in given if code is not None}, NO_HANDS
    return {} if deal is None else dict.fromkeys(range(count), game.parse_code(deal)), NO_HANDS


def rows_to_reset(options: Any, count: int) -> Array:
    """The tables that Gymnasium's `reset_mask` chooses, or all."""
    if options is None or options.get("reset_mask") is None:
        return np.arange(count)
    mask = np.asarray(options["reset_mask"])
    if mask.shape != (count,) or mask.dtype != np.bool_ or not mask.any():
        raise InputError(
            f"reset_mask must be {count} booleans, with one or more true, not {short_repr(mask)}"
        )
    return np.flatnonzero(mask)


def _one_each(values: Sequence[Any], count: int, what: str) -> Sequence[Any]:
    if len(values) != count:
        raise InputError(f"there are {len(values)} {what} for {count} tables")
    return values
