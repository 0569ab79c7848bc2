"""Making a position that agrees with what a view knows."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine import codes
from oldmaid.engine.codes import NONE
from oldmaid.engine.records import TALLIES, Array
from oldmaid.engine.seeing import dossiers, tracking
from oldmaid.errors import InputError
from oldmaid.game import Game
from oldmaid.limits import MAX_CLASSES, MAX_SEATS
from oldmaid.view import PHASES, View

_FIRST_CELLS = (
    *range(dossiers.SPAN_CELLS),
    dossiers.BY_FAN,
    dossiers.BY_HAND,
    dossiers.BY_PREVIOUS,
    dossiers.ALL_CELLS,
)


class Position(NamedTuple):
    """A lone table's fields, and what its seat 0 remembers."""

    table: dict[str, Any]
    seats: dict[str, Any]
    whereabouts: Array
    offers: Array
    tallies: Array
    events: Array
    dossiers: Array
    tracking: Array


class Guess(NamedTuple):
    """Lawful cards for a view's table, by the numbers of their classes."""

    hands: Sequence[Sequence[int]]
    raised: int | None  # None leaves that to chance


def position_of(
    view: View, game: Game, generator: np.random.Generator, guess: Guess | None = None
) -> Position:
    """A position for this view. Without a guess, its unseen cards are unlawful until re-dealt."""
    if view.giver is None or view.drawer is None:
        raise InputError("this view's round is over, so there is nothing to plan")
    hand, unseen = _cards(view, game, generator)
    in_turn = _as_guessed(view, game, unseen, guess) if guess else unseen
    aside = in_turn[-1] if view.layout.odd_class is None else NONE
    cards = iter(in_turn)
    hands = [hand, *([*itertools.islice(cards, size)] for size in view.hand_sizes[1:])]
    # Before a late discard nothing is out, and that is all that a view shows of it.
    discarding = not game.rules.late_discard or bool(view.discards)
    raised = NONE
    if view.raised_slot is not None:
        fan = sorted(hands[view.giver])
        if guess and guess.raised is not None:
            fan = [card for card in fan if game.pack.face_classes[card] == guess.raised]
        raised = fan[view.raised_slot] if game.rules.fan == "sorted" else generator.choice(fan)
    holding = [seat for seat, size in enumerate(view.hand_sizes) if size]
    table = {
        "phase": PHASES.index(view.phase),
        "actor": view.giver if view.phase == "raise" else view.drawer,
        "giver": view.giver,
        "drawer": view.drawer,
        "raised_card": raised,
        "raised_slot": NONE if view.raised_slot is None else view.raised_slot,
        "aside": aside,
        "discarding": discarding,
        "draws": min(sum(event.this_round for event in view.events), game.options.max_draws - 1),
        "first": (generator.choice(holding) + 1) % game.seats,  # the dealer is yet to draw
        "holding": _word(holding),
        "acted": _word(range(game.seats)),
        "placed": game.seats - len(holding),
        "sizes": _padded(view.hand_sizes, MAX_SEATS),
        "places": _padded([place or 0 for place in view.places], MAX_SEATS),
        "pairs_out": _padded(
            [view.discards.get(name, 0) for name in game.pack.classes], MAX_CLASSES
        ),
        "latest_event": max(len(view.events) - 1, 0),
    }
    whereabouts = _whereabouts(view, game, unseen)
    seats = {
        "hand": [*map(_word, hands)],
        "twice": [_word(card for card, n in Counter(hand).items() if n > 1) for hand in hands],
        "classes": [
            _word(game.pack.face_classes[card] for card in hand) * discarding for hand in hands
        ],
        "passed": _padded([_word(np.flatnonzero(whereabouts.any(axis=1)))], game.seats),
        "weddings": 0,
        "swept": False,
    }
    remembered = whereabouts, *_notes(view), event_rows(view), _dossiers(view)
    return Position(table, seats, *remembered, _count(view, game, unseen))


def _word(bits: Iterable[int]) -> np.int64:
    return np.uint64(sum(1 << int(bit) for bit in set(bits))).astype(np.int64)


def _padded(values: Sequence[Any], length: int) -> list[Any]:
    return [*values, *[0] * (length - len(values))]


def _cards(view: View, game: Game, generator: np.random.Generator) -> tuple[list[int], list[int]]:
    """A view names classes, so the faces in its hand and in the discards are chosen at random."""
    pack, hand, unseen = game.pack, list[int](), list[int]()
    faces = [pack.faces.index(card) for card in pack.cards]
    for number, name in enumerate(pack.classes):
        cards = np.compress(np.equal(pack.class_of, number), faces)
        left = generator.permutation(cards).tolist()[2 * view.discards.get(name, 0) :]
        hand += left[: (held := view.hand.count(name))]
        unseen += left[held:]
    aside = view.layout.odd_class is None
    if len(hand) != view.hand_sizes[0] or len(unseen) != sum(view.hand_sizes[1:]) + aside:
        raise InputError("this view's hand, hand sizes and discards do not add up to the pack")
    return hand, unseen


def _as_guessed(view: View, game: Game, unseen: Sequence[int], guess: Guess) -> list[int]:
    """These cards, hand by hand, and then any that is set aside."""
    left, passed, hands = list(unseen), _passed(view), defaultdict(list)
    places = [(seat, number) for seat, hand in enumerate(guess.hands) if seat for number in hand]
    # The memory follows the first faces of a class, so those go where it says that they can be.
    never = np.zeros(game.seats)
    places.sort(key=lambda at: passed.get(game.pack.classes[at[1]], never)[at[0]] == 0)
    for seat, number in places:
        left.remove(card := next(c for c in left if game.pack.face_classes[c] == number))
        hands[seat].append(card)
    return [card for seat in sorted(hands) for card in hands[seat]] + left


def _whereabouts(view: View, game: Game, unseen: Sequence[int]) -> Array:
    """Each face's chance of being at each seat. A class is shared among the faces that it needs."""
    chances = np.zeros((len(game.pack.faces), game.seats), np.float32)
    for name, by_seat in _passed(view).items():
        number = game.pack.classes.index(name)
        faces = [card for card in dict.fromkeys(unseen) if game.pack.face_classes[card] == number]
        faces = faces[: math.ceil(by_seat.sum() - 1e-3)]
        # Each face takes the next whole card's worth, so that a certainty stays one.
        edges = np.cumsum(by_seat) * len(faces) / by_seat.sum()
        for index, face in enumerate(faces):
            share = np.diff(np.clip(edges, index, index + 1), prepend=index)
            chances[face] = share * (share > 1e-6) * by_seat.sum() / len(faces)
    return chances


def _passed(view: View) -> dict[str, Array]:
    """Where passed cards may be, by class and seat, from the memory or this round's events."""
    seats = view.layout.seats
    passed: dict[str, Array] = defaultdict(lambda: np.zeros(seats))
    for seat, seen in (view.memory or {}).items():
        for name, chance in seen.passed.items():
            passed[name][seat] = chance
    for event in () if view.memory else (e for e in view.events if e.this_round):
        if event.card is None:
            for chances in passed.values():
                moved = chances[event.giver] / event.fan_size
                chances[[event.giver, event.drawer]] += -moved, moved
        else:
            passed.pop(event.card, None)  # the card seen may be the one that was followed
            if event.giver == 0 and not event.paired:
                passed[event.card][event.drawer] = 1
        if event.shown == "old-maid" and event.raised_card and event.giver:
            passed[event.raised_card] = np.eye(seats)[event.giver]
    live = np.array(view.hand_sizes) > 0
    return {name: chances * live for name, chances in passed.items() if (chances * live).any()}


def _count(view: View, game: Game, unseen: Sequence[int]) -> Array:
    """The view's tracking, as the engine keeps it. What it does not tell is left in doubt."""
    names = game.pack.classes
    cards = np.bincount(np.take(game.pack.face_classes, unseen), minlength=len(names))
    shares = np.outer([*view.hand_sizes[1:], view.layout.odd_class is None], cards) / len(unseen)
    chances = shares.clip(max=1 - tracking.FAINTEST)
    if view.tracking:
        chances[:-1] = [[held.get(name, 0) for name in names] for held in view.tracking.values()]
    return np.vstack([cards, chances])


def _notes(view: View) -> tuple[Array, Array]:
    """The latest offers and the tallies. Every seat has seen those, but for the honest ones."""
    seats = view.layout.seats
    offers, tallies = np.zeros((seats, 2)), np.zeros((seats, seats, TALLIES, 2), np.int64)
    for seat, seen in (view.memory or {}).items():
        offers[seat] = seen.raised, seen.taken
        tallies[:, seat] = [(t.hits, t.chances) for t in (seen.raises, seen.takes, seen.honest)]
    return offers, tallies


def event_rows(view: View) -> Array:
    """The view's events, as the engine numbers them."""
    numbers = {name: number for number, name in enumerate((None, *view.layout.classes))}
    rows = []
    for event in view.events:
        cards = {key: numbers[getattr(event, key)] for key in ("card", "raised_card")}
        rows.append(
            [*(vars(event) | cards | {"shown": codes.SHOWINGS.index(event.shown)}).values()]
        )
    return np.array(rows, np.uint8).reshape(-1, codes.EVENT_SIZE)


def _dossiers(view: View) -> Array:
    """A view shows only the tricks that are like the next, so those stand for every kind."""
    shape = view.layout.seats, 2, dossiers.ALL_CELLS, dossiers.SUMS
    cells = np.zeros(shape, np.float32)
    for seat, dossier in (view.dossiers or {}).items():
        sums = [
            [[*named.values()] for named in selections.values()] for selections in dossier.values()
        ]
        cells[seat] = np.repeat(sums, np.diff(_FIRST_CELLS), axis=1)
    return cells
