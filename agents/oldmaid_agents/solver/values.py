"""What each move is worth to seat 0, by the true hands, in a form that compiled code looks up.

A *value* is seat 0's chance of coming last. At two seats, a stake that it pays adds half its size.
A move's *edge* is how much it adds to the value: a raise beside raising nothing, and taking a
raised card beside passing it over. Edges come from the values of drawing or losing each card.

Seats are counted on from the viewer, and a class's *holders* have a bit for each seat that has a
card of it. Hands are numbered in two steps, so that a draw changes only one term:

    key = sum(key_of(numbering, c, holders[c], odd_class) for c in classes)
    edges = values.edges[position_of(numbering, key)]
    edges[raise_column(numbering, c, holders[c], odd_class), BEST], edges[TAKE, BEST]

The best move has the lowest edge, if that is below 0. A column that names no legal move holds 0.
"""

from collections.abc import Sequence
from dataclasses import astuple
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import comb

from oldmaid import Agent
from oldmaid.agents.players import seat_agent
from oldmaid.agents.seated import Seated
from oldmaid.engine.codes import NONE
from oldmaid.engine.machine.compiler import compiled, unsigned
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid_agents.solver import cache, positions, solve
from oldmaid_agents.solver.iteration import Graph, Policy, draw_payoff
from oldmaid_agents.solver.shape import Shape, shape_of

PLAYS = 2
BEST, MOCHI = range(PLAYS)  # how seat 0 plays after the move
TAKE = 0  # the column of taking a raised card. The others are raises
_KEY_BYTES = 8  # the last is for the odd class's holders


class Numbering(NamedTuple):
    """How hands find their row among the values. The odd class has the last row of `keys`."""

    keys: Array  # by class and holders: what they add to a key
    columns: Array  # likewise: the column of raising a card of that class
    rows: Array  # by a key's byte and what that holds: what it adds to the row


class MoveValues(NamedTuple):
    """The solved values against one line-up. The last axis of each array is BEST and MOCHI."""

    numbering: Numbering
    edges: Array  # by position and column
    before_offer: Array  # values, by position and drawer
    at_the_deal: Array  # values, by first seat


@compiled
def key_of(numbering: Numbering, pairing_class: int, holders: int, odd_class: int) -> int:
    key: int = numbering.keys[NONE if pairing_class == odd_class else pairing_class, holders]
    return key


@compiled
def raise_column(numbering: Numbering, pairing_class: int, holders: int, odd_class: int) -> int:
    column: int = numbering.columns[NONE if pairing_class == odd_class else pairing_class, holders]
    return column


@compiled
def position_of(numbering: Numbering, key: int) -> int:
    position = 0
    for byte in range(_KEY_BYTES):
        position += numbering.rows[byte, unsigned(key >> 8 * byte & 255)]
    return position


def move_values(
    game: Game,
    opponents: Sequence[Agent],
    on_progress: solve.OnProgress = solve.quietly,
    staked: bool = True,
) -> MoveValues:
    """The values against these seats, from the viewer's next on. Rounds have no cap on draws.

    The opponents are habits, or at two seats any agent that the solver can question. The arrays
    may be shared, and must not be written on. Without `staked`, they count only who comes last.
    Raises `BeyondSolverError`.
    """
    shape, seated = shape_of(game), [seat_agent(agent, game) for agent in opponents]
    stake = game.options.stake if staked and counts_stake(game) else 0.0
    answer = partial(_tabulated, game, seated, stake, on_progress)
    if (habits := solve.as_habits(game, seated)) is None:
        arrays = answer()
    else:
        question = shape, stake, game.options.raising, *map(astuple, habits)
        arrays = _kept(question)
        if not arrays:  # two seats are solved in less time than a file takes
            arrays[:] = answer() if game.seats == 2 else cache.load_or_solve(question, answer)
    told_apart = arrays[0].shape[1] > _columns_of(shape)
    return MoveValues(_numbering(game, told_apart), *arrays)


def counts_stake(game: Game) -> bool:
    """Whether the game has a stake that its values count."""
    return game.seats == 2 and game.options.stake > 0 and game.options.reward != "counters"


@lru_cache(maxsize=4)
def _kept(question: object) -> list[Array]:
    """Where the answer to this question is kept. It is empty until that is known."""
    return []


def _columns_of(shape: Shape) -> int:
    """Taking, raising the odd class, and raising a class of each even set that has seat 0."""
    return 2 + sum(holders & 1 for holders in shape.even_sets)


def _numbering(game: Game, told_apart: bool) -> Numbering:
    shape, classes = shape_of(game), len(game.pack.classes)
    keys, columns = np.zeros((2, classes + 1, 1 << shape.seats), np.int64)
    rows = np.zeros((_KEY_BYTES, 256), np.int64)
    if told_apart:  # a key has a bit for each even class
        even = np.delete(np.arange(classes), game.layout.odd_class or 0)
        keys[even, 0b11], columns[even, 0b11] = 1 << np.arange(len(even)), 2 + np.arange(len(even))
        rows[:3] = np.arange(256) << 8 * np.arange(3)[:, None]
    else:
        keys[:-1, shape.even_sets], rows[: len(shape.even_sets)] = _counting(shape)
        columns[:-1, shape.even_sets] = 1 + np.cumsum(np.array(shape.even_sets) & 1)
    rows *= len(shape.odd_sets)
    keys[NONE, shape.odd_sets] = np.arange(len(shape.odd_sets)) << 8 * (_KEY_BYTES - 1)
    columns[NONE], rows[-1] = 1, np.arange(256)
    return Numbering(keys, columns, rows)


def _counting(shape: Shape) -> tuple[Array, Array]:
    """Keys and rows for classes that are interchangeable, by the combinatorial number system.

    Byte k of a key counts the classes whose holders are among the first k + 1 even sets.
    """
    sets = np.arange(len(shape.even_sets))
    counts = np.minimum(np.arange(256), shape.even_classes)
    rows = comb(counts + sets[:, None], sets[:, None] + 1).round().astype(np.int64)
    return np.cumsum(1 << 8 * sets[::-1])[::-1], rows


def _tabulated(
    game: Game, opponents: Sequence[Seated], stake: float, on_progress: solve.OnProgress
) -> list[Array]:
    shape = shape_of(game)
    graph, policy, plays = solve.best_and_mochis(game, opponents, stake, on_progress)
    edges = np.stack([_edges(shape, graph, policy, play.last, stake / 2) for play in plays], -1)
    if not game.options.raising:
        edges[:] = 0
    values = np.stack([play.last for play in plays], -1).reshape(len(edges), shape.seats, -1)
    order = np.arange(len(edges))
    if edges.shape[1] == _columns_of(shape):
        running, rows = positions.holdings_of(shape).cumsum(axis=1), _counting(shape)[1]
        numbers = rows[np.arange(len(rows)), running].sum(axis=1)
        order = order.reshape(len(numbers), -1)[np.argsort(numbers)].ravel()
    at_the_deal = np.column_stack([play.at_the_deal(graph)[0] for play in plays])
    return [edges[order], values[order].astype(np.float32), at_the_deal]


def _edges(shape: Shape, graph: Graph, policy: Policy, values: Array, stake: float) -> Array:
    """The edges by position and column. The graph has each position once for each drawer."""
    groups, sizes = graph.cards.shape[1], graph.cards.sum(axis=1, dtype=np.int64)
    edges = np.zeros((len(sizes) // shape.seats, 1 + groups))
    bluffs = stake * (np.arange(groups) > 0)

    def fans(role: Array) -> tuple[Array, Array, Array, Array]:
        """Where seat 0 has this role: the fan's size, each card's value, and their sum."""
        at = np.flatnonzero((role == 0) & (sizes > 1))
        card = values[graph.targets[at]]
        return at, sizes[at, None], card, (graph.cards[at] * card).sum(axis=1, keepdims=True)

    at, size, card, total = fans(graph.givers)
    takes = np.where(policy.takes[at, None] == NONE, 1 / size, policy.takes[at, None])
    raising = draw_payoff(size, total, card, takes, -bluffs) - total / size
    edges[at // shape.seats, 1:] = raising * (graph.cards[at] > 0)

    # The drawer knows the giver's habit, but not the raised card's face.
    at, size, card, total = fans(graph.drawers)
    raises, taking = policy.raises[at], card - draw_payoff(size, total, card, 0, bluffs)
    raised = np.maximum(raises.sum(axis=1), np.finfo(float).tiny)
    edges[at // shape.seats, TAKE] = (raises * taking).sum(axis=1) / raised
    return edges.round(10)  # so that moves which are worth the same are ties
