"""The little of a game that its exact values depend on, and which games the solver reaches."""

import math
from typing import NamedTuple

from oldmaid import InputError
from oldmaid.game import Game

MAX_SOLVED_SEATS = 4
MAX_POSITIONS = 2_500_000
# The solver plays without a cap on draws. A cap this far off changes nothing that it prints.
MIN_MAX_DRAWS = 1000


class BeyondSolverError(InputError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"this table is beyond the solver: {reason}")
        self.reason = reason


class EndlessStakesError(BeyondSolverError):
    def __init__(self) -> None:
        super().__init__(
            "a reply can keep a round going and win stake after stake, so its reward has no limit"
        )


def reason_for(refusal: InputError) -> str:
    return refusal.reason if isinstance(refusal, BeyondSolverError) else str(refusal)


class Shape(NamedTuple):
    seats: int
    even_classes: int  # they are interchangeable
    class_size: int
    odd_size: int  # cards of the odd class that are dealt
    public: bool  # whether the seats know the odd class
    give_first: bool
    opens_with_offer: bool

    @property
    def dealt(self) -> int:
        return self.even_classes * self.class_size + self.odd_size

    @property
    def even_sets(self) -> list[int]:
        """The sets of seats, as bits, that can each hold one card of an even class."""
        return self._sets(range(2, self.class_size + 1, 2))

    @property
    def odd_sets(self) -> list[int]:
        return self._sets(range(1, self.odd_size + 1, 2))

    def _sets(self, sizes: range) -> list[int]:
        return [seats for seats in range(1 << self.seats) if seats.bit_count() in sizes]


def shape_of(game: Game) -> Shape:
    rules = game.rules
    if rules.late_discard or rules.fan == "sorted":
        raise BeyondSolverError("it needs a shuffled fan, and pairs discarded at the deal")
    layout, give_first, offer = game.layout, rules.order == "give-first", rules.opens == "offer"
    sizes, odd_class = list(layout.class_sizes), layout.odd_class
    if layout.seats > MAX_SOLVED_SEATS:
        raise BeyondSolverError(f"it reaches {MAX_SOLVED_SEATS} seats, not {layout.seats}")
    odd_size = sizes.pop() - 1 if odd_class is None else sizes.pop(odd_class)
    class_size = max(sizes, default=2)
    if max(class_size, odd_size) > 4 or len(set(sizes)) > 1:
        raise BeyondSolverError("it needs pairing classes all of two cards, or all of four")
    public = odd_class is not None
    shape = Shape(layout.seats, len(sizes), class_size, odd_size, public, give_first, offer)
    holdings = math.comb(shape.even_classes + len(shape.even_sets), shape.even_classes)
    check_size(holdings * len(shape.odd_sets) * shape.seats)
    return shape


def check_uncapped(game: Game) -> None:
    if game.options.max_draws < MIN_MAX_DRAWS:
        raise BeyondSolverError(f"it needs max_draws of at least {MIN_MAX_DRAWS:,}")


def check_size(positions: int) -> None:
    if positions > MAX_POSITIONS:
        raise BeyondSolverError(
            f"it has {positions:,} positions, and the limit is {MAX_POSITIONS:,}"
        )
