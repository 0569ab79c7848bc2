"""Every position, up to which class is which: a holding, who has the odd class, and who draws."""

import itertools
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from oldmaid import Habit
from oldmaid.engine.codes import NONE
from oldmaid.engine.records import Array
from oldmaid_agents.solver.deal import all_holdings, deal_chances, members
from oldmaid_agents.solver.iteration import Graph, Policy
from oldmaid_agents.solver.shape import Shape


class _Positions:
    """Numbers the positions, with the holdings of fewest cards first."""

    def __init__(self, shape: Shape) -> None:
        self.shape, seats = shape, shape.seats
        self.in_order = all_holdings(shape)
        sizes = self.in_order @ members(shape.even_sets, seats)
        self.order = np.argsort(sizes.sum(axis=1), kind="stable")
        self.row_of = np.argsort(self.order)
        self.holdings, sizes = self.in_order[self.order], sizes[self.order]
        self.seats_in = (sizes > 0) @ (1 << np.arange(seats))  # by their even classes alone
        self.each = len(shape.odd_sets) * seats
        self.levels = self.each * np.flatnonzero(np.diff(sizes.sum(axis=1), prepend=-1, append=-1))
        self.after, self.before = _neighbours(seats, 1), _neighbours(seats, -1)
        self.givers = self.after if shape.give_first else self.before
        self._digits = (shape.even_classes + 1) ** np.arange(len(shape.even_sets))[::-1]
        self.moved = cache(self._moved)

    def number(self, rows: Array, odd_set: int | Array, drawers: int | Array) -> Array:
        return np.asarray(rows * self.each + odd_set * self.shape.seats + drawers)

    def _moved(self, old: int, new: int) -> Array:
        """What each holding becomes when a class goes from one set of seats to another."""
        digit = dict(zip(self.shape.even_sets, self._digits, strict=True))
        keys = self.holdings @ self._digits - digit[old] + digit.get(new, 0)
        found: Array = np.searchsorted(self.in_order @ self._digits, keys)
        return self.row_of.take(found, mode="clip")


def _neighbours(seats: int, direction: int) -> Array:
    """The nearest seat with cards in this direction, by the set of such seats and by seat."""
    nearest = np.zeros((1 << seats, seats), np.int8)
    for holding, seat in itertools.product(range(1, 1 << seats), range(seats)):
        around = ((seat + direction * steps) % seats for steps in range(1, seats + 1))
        nearest[holding, seat] = next(other for other in around if holding >> other & 1)
    return nearest


def holdings_of(shape: Shape) -> Array:
    """Every holding, in the order that the graph has them."""
    return _Positions(shape).holdings


@lru_cache(maxsize=1)
def graph_of(shape: Shape) -> Graph:
    positions, seats = _Positions(shape), shape.seats
    count = len(positions.holdings) * positions.each
    groups = 1 + sum(kept & 1 for kept in shape.even_sets)
    cards, targets = np.zeros((count, groups), np.uint8), np.zeros((count, groups), np.uint32)
    givers = np.zeros(count, np.int8)
    drawers = np.tile(np.arange(seats, dtype=np.int8), count // seats)
    lost = np.zeros(count, np.bool_)
    lost[positions.number(np.array(0), shape.odd_sets.index(1), 0)] = True

    for odd_set, (drawer, giver) in itertools.product(
        shape.odd_sets, itertools.permutations(range(seats), 2)
    ):
        holding, both = positions.seats_in | odd_set, 1 << giver | 1 << drawer
        rows = np.flatnonzero(
            (holding >> drawer & 1) & (positions.givers[holding, drawer] == giver)
        )
        here = positions.number(rows, shape.odd_sets.index(odd_set), drawer)
        givers[here] = giver

        def lead(group: int, counts: Array | int, rows_after: Array, odd_after: int) -> None:
            following = positions.after[positions.seats_in[rows_after] | odd_after, drawer]  # noqa: B023
            there = positions.number(rows_after, shape.odd_sets.index(odd_after), following)
            cards[here, group], targets[here, group] = counts, there * (counts > 0)  # noqa: B023

        # Whether the card pairs or joins the hand, giver and drawer both change sides of its set.
        if odd_set >> giver & 1:
            lead(0, 1, rows, odd_set ^ both)
        held = [kept for kept in shape.even_sets if kept >> giver & 1]
        for group, kept in enumerate(held, 1):
            counts = positions.holdings[rows, shape.even_sets.index(kept)]
            lead(group, counts, positions.moved(kept, kept ^ both)[rows], odd_set)
    return Graph(cards, targets, givers, drawers, lost, positions.levels, *_starts(positions))


def _starts(positions: _Positions) -> tuple[Array, Array]:
    shape = positions.shape
    chances, odd_sets = deal_chances(shape, positions.in_order)
    holding = positions.seats_in[positions.row_of] | np.array(shape.odd_sets)[odd_sets]
    dealers = np.arange(shape.seats)[:, None] - 1
    drawers = positions.after[holding, dealers]
    if shape.opens_with_offer:
        drawers = (positions.before if shape.give_first else positions.after)[holding, drawers]
    return positions.number(positions.row_of, odd_sets, drawers), chances


def for_habits(shape: Shape, habits: Sequence[Habit]) -> tuple[Graph, Policy]:
    graph = graph_of(shape)
    holds_old_maid = shape.public & (graph.cards[:, 0] > 0)
    plain = graph.cards[:, 1:].sum(axis=1)
    raise_plain = np.array([habit.raise_plain for habit in habits], float)[graph.givers]
    raises = graph.cards * (raise_plain * holds_old_maid / np.maximum(plain, 1))[:, None]
    raises[:, 0] = (
        np.array([habit.raise_old_maid for habit in habits])[graph.givers] * holds_old_maid
    )
    otherwise = np.array([habit.raise_otherwise for habit in habits], float)[graph.givers]
    if otherwise.any():
        each = otherwise * ~holds_old_maid / np.maximum(plain + graph.cards[:, 0], 1)
        raises += graph.cards * each[:, None]
    takes = [NONE if habit.take_raised is None else habit.take_raised for habit in habits]
    return graph, Policy(raises, np.array(takes, float)[graph.drawers])
