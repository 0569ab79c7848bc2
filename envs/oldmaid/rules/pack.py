"""Packs: the cards of a game in pack order, each with its pairing class."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from oldmaid.errors import InputError, short_repr
from oldmaid.settings import single_spaced

RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUITS = "♣♦♥♠"
RED_SUITS = "♦♥"
JOKER = "Joker"

_SUIT_LETTERS = str.maketrans("CDHS", SUITS, "\ufe0f")  # phones add U+FE0F to a suit sign


def canonical_name(name: str) -> str:
    """What two ways of typing one name have in common: `qh`, `Q♥` and ` Q H ` all agree."""
    compact = "".join(single_spaced(name).upper().split())
    if suited := re.fullmatch(r"(10|[2-9ATJQK])([CDHS♣♦♥♠]\ufe0f?)", compact):
        return suited[1].replace("T", "10") + suited[2].translate(_SUIT_LETTERS)
    return compact


@dataclass(frozen=True)
class Pack:
    cards: tuple[str, ...]
    class_of: tuple[int, ...]
    classes: tuple[str, ...]

    @cached_property
    def class_sizes(self) -> tuple[int, ...]:
        sizes = Counter(self.class_of)
        return tuple(sizes[index] for index in range(len(self.classes)))

    @cached_property
    def faces(self) -> tuple[str, ...]:
        """The different cards, which the engine numbers in this order."""
        return tuple(dict.fromkeys(self.cards))

    @cached_property
    def face_copies(self) -> tuple[int, ...]:
        return tuple(Counter(self.cards).values())

    @cached_property
    def face_classes(self) -> tuple[int, ...]:
        return tuple(dict(zip(self.cards, self.class_of, strict=True)).values())

    @property
    def odd_classes(self) -> list[int]:
        return [index for index, size in enumerate(self.class_sizes) if size % 2]

    def copies(self, name: object) -> list[int]:
        """The cards that go by this name."""
        wanted = canonical_name(name) if isinstance(name, str) else None
        found = [card for card, face in enumerate(self.cards) if canonical_name(face) == wanted]
        if not found:
            first, last = self.cards[0], self.cards[-1]
            raise InputError(
                f"{short_repr(name)} is not in the pack, which runs from {first} to {last}"
            )
        return found

    def without(self, name: str) -> "Pack":
        gone = self.copies(name)[-1]
        cards, class_of = list(self.cards), list(self.class_of)
        del cards[gone], class_of[gone]
        return Pack(tuple(cards), tuple(class_of), self.classes)


def _pack_of(classed_cards: Sequence[tuple[str, str]]) -> Pack:
    classes = tuple(dict.fromkeys(label for _, label in classed_cards))
    class_of = tuple(classes.index(label) for _, label in classed_cards)
    return Pack(tuple(card for card, _ in classed_cards), class_of, classes)


def suited_pack(ranks: Sequence[str], copies: int, by_colour: bool, joker: bool) -> Pack:
    def label(rank: str, suit: str) -> str:
        return f"{'red' if suit in RED_SUITS else 'black'} {rank}" if by_colour else rank

    suits = [suit for suit in SUITS for _ in range(copies)]
    cards = [(rank + suit, label(rank, suit)) for rank in ranks for suit in suits]
    return _pack_of([*cards, (JOKER, JOKER)] if joker else cards)


def picture_pack(groups: Sequence[Sequence[str]]) -> Pack:
    """A pack in which each group is one pairing class, named after its cards."""
    cards = []
    for group in groups:
        names = list(dict.fromkeys(group))
        cards += [(card, " & ".join(names)) for card in sorted(group, key=names.index)]
    return _pack_of(cards)
