"""Two seats, with the classes told apart, so that any agent without memory can be valued exactly.

Both seats hold one card of every live class, and one of them the Old Maid. So a position is the set
of live classes, who holds the Old Maid, and who draws: and each seat can tell which it is.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from oldmaid.agents.protocol import refuse_slow
from oldmaid.agents.seated import Seated
from oldmaid.agents.steadiness import OwnRandomnessError, differ
from oldmaid.engine.codes import NONE
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid.tables.asking import ask_probs
from oldmaid.tables.batch import Batch
from oldmaid.tables.play import Tables
from oldmaid_agents.solver import positions
from oldmaid_agents.solver.iteration import Graph, Policy
from oldmaid_agents.solver.shape import BeyondSolverError, Shape, check_size, shape_of
from oldmaid_agents.tabular import duel_obstacle

_TABLES_AT_ONCE, _ASKED_AGAIN = 16_384, 512


def duel_shape(game: Game) -> Shape:
    if obstacle := duel_obstacle(game.layout):
        raise BeyondSolverError(obstacle)
    return shape_of(game)


def _decoded(shape: Shape, numbers: Array, counted: bool = False) -> tuple[Array, Array, Array]:
    """Which classes are live, who holds the Old Maid, and who draws."""
    classes, index = np.arange(shape.even_classes), numbers[:, None] >> 2
    live = classes < index if counted else index >> classes & 1
    return live.astype(np.uint8), numbers >> 1 & 1, numbers & 1


def _graph_of(shape: Shape) -> Graph:
    check_size(4 << shape.even_classes)
    numbers = np.arange(4 << shape.even_classes, dtype=np.int32)
    live, holders, drawers = _decoded(shape, numbers)
    cards = np.column_stack([holders != drawers, live]) * (numbers >= 4)[:, None]
    changes = np.array([2, *(4 << np.arange(shape.even_classes))], np.int32)
    targets = ((numbers[:, None] ^ changes ^ 1) * cards).astype(np.uint32)

    # Positions that differ only in which classes are live are equally likely.
    counted = positions.graph_of(shape)
    by_count = np.zeros((2, len(counted.cards)))
    np.add.at(by_count, (np.arange(2)[:, None], counted.starts), counted.chances)
    classes = live.sum(axis=1, dtype=np.int64)
    alike = np.array([math.comb(shape.even_classes, k) for k in range(shape.even_classes + 1)])
    chances = by_count[:, 4 * classes + (numbers & 3)] / alike[classes]
    seats = (1 - drawers).astype(np.int8), drawers.astype(np.int8)
    levels = np.arange(0, len(numbers) + 1, 4)
    return Graph(cards, targets, *seats, numbers < 2, levels, np.tile(numbers, (2, 1)), chances)


def check_memoryless(agents: Sequence[Seated]) -> None:
    if agent := next((agent for agent in agents if agent.looks_back), None):
        kept = "a state" if agent.has_state else "memory"
        raise BeyondSolverError(
            f"agent {agent.name} has {kept}, so the position alone does not fix its play"
        )
    refuse_slow(agents, "the solver would ask it about every position")


def for_agents(
    game: Game, agents: Sequence[Seated | None], on_progress: Callable[[float], None]
) -> tuple[Graph, Policy]:
    """Ask each seat's agent about every observation that it can have."""
    shape, game = duel_shape(game), game.one_round()
    # Then it is enough to ask about one position with each number of live classes.
    counted = all(agent.is_symmetric for agent in agents if agent)
    graph = positions.graph_of(shape) if counted else _graph_of(shape)
    policy = _blank(graph.cards)
    for start in range(4, len(graph.cards), _TABLES_AT_ONCE):
        numbers = np.arange(start, min(start + _TABLES_AT_ONCE, len(graph.cards)))
        policy.raises[numbers], policy.takes[numbers] = _ask(game, graph, agents, numbers, counted)
        on_progress(numbers[-1] / len(graph.cards))
    numbers = _sample_by_hand_size(graph)
    raises, takes = _ask(game, graph, agents, numbers, counted)
    for seat, agent in enumerate(agents):
        gives = graph.givers[numbers] == seat
        as_giver = differ(raises[gives], policy.raises[numbers[gives]])
        if agent and (as_giver or differ(takes[~gives], policy.takes[numbers[~gives]])):
            raise BeyondSolverError(str(OwnRandomnessError(agent.name)))
    return graph, policy


def _sample_by_hand_size(graph: Graph) -> Array:
    """Positions to ask about again. Small hands are few, but nearly every round comes to them."""
    plain = graph.cards[:, 1:].sum(axis=1, dtype=np.int64)
    weights = (plain > 0) / np.bincount(plain)[plain]
    return np.random.default_rng(0).choice(len(plain), _ASKED_AGAIN, p=weights / weights.sum())


def _ask(
    game: Game, graph: Graph, agents: Sequence[Seated | None], numbers: Array, counted: bool
) -> Policy:
    """The agents' play, with a row for each of these positions."""
    layout, shape, policy = game.layout, shape_of(game), _blank(graph.cards[numbers])
    classes = np.array(
        [layout.odd_class, *np.delete(np.arange(len(layout.classes)), layout.odd_class or 0)]
    )
    tables = _laid_out(game, shape, classes, *_decoded(shape, numbers, counted))
    for seat, agent in enumerate(agents):
        rows = np.flatnonzero(graph.givers[numbers] == seat)
        if agent is not None and len(rows):
            raises = ask_probs(tables.batch, agent, rows)[:, 1 + classes]
            groups = np.arange(graph.cards.shape[1])  # the last takes all the classes left
            policy.raises[rows] = np.add.reduceat(raises, groups, axis=1)

    for seat, agent in enumerate(agents):
        rows = np.flatnonzero(graph.drawers[numbers] == seat)
        if agent is not None and len(rows):
            # With nothing raised its choice cannot matter, but it must be able to make one.
            with tables.batch.supposing_draws(rows):
                ask_probs(tables.batch, agent, rows)
            policy.takes[rows] = chance_of_taking(tables.batch, agent, rows)
    return policy


def _blank(cards: Array) -> Policy:
    return Policy(np.zeros(cards.shape), np.full(len(cards), float(NONE)))


def chance_of_taking(batch: Batch, agent: Seated, rows: Array) -> Array:
    """The agent's chance of taking a card, were one raised at these tables. Its state stays put.

    A giver cannot choose the raised card's slot, so the answer is the mean over them.
    """
    tables, layout = batch.tables, batch.game.layout
    fans, takes = tables["sizes"][rows, tables["giver"][rows]], np.zeros(len(rows))
    with batch.supposing_draws(rows):
        for slot in range(fans.max()):
            batch.move_raised_card(slot)
            probs = ask_probs(batch, agent, rows[has_slot := fans > slot])
            takes[has_slot] += probs[:, layout.draw_action(slot)] / fans[has_slot]
    return takes


def _laid_out(
    game: Game, shape: Shape, classes: Array, live: Array, holders: Array, drawers: Array
) -> Tables:
    """The engine's own tables, so that agents are shown just what they would see in play."""
    tables, pack = Tables(game, [None, None], len(live)), game.pack
    hands = np.zeros((len(live), 3, len(pack.faces)), np.int8)
    faces = np.array([*map(pack.faces.index, pack.cards)])
    cards = [faces[np.equal(pack.class_of, number)] for number in classes]
    hands[tables.rows, holders, cards[0][0]] = 1
    for seat in range(2):
        hands[:, seat, [group[seat] for group in cards[1:]]] = live
    tables.start(np.zeros_like(tables.rows), drawers ^ shape.opens_with_offer, hands)
    return tables
