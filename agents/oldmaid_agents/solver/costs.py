"""What each of seat 0's moves costs, beside the move of a seat that sees every hand.

A move's *change* is how much it raises the value: for BEST beside the best move, and for MOCHI
beside Mochi's. Its *cost* is the first of those, in reward.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from oldmaid import InputError
from oldmaid.agents.lots import Pool
from oldmaid.agents.seated import Seated
from oldmaid.agents.seating import seat_pools, seated_in
from oldmaid.engine.codes import DRAW, NONE, PASS
from oldmaid.engine.machine.bits import lowest_bit
from oldmaid.engine.machine.compiler import compiled, kernel
from oldmaid.engine.records import Array
from oldmaid.engine.round.actions import raise_action
from oldmaid.game import Game
from oldmaid.tables.asking import AtTables
from oldmaid.tables.storage import Storage
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.shape import BeyondSolverError, check_uncapped, reason_for
from oldmaid_agents.solver.values import (
    BEST,
    PLAYS,
    TAKE,
    MoveValues,
    Numbering,
    counts_stake,
    key_of,
    move_values,
    position_of,
    raise_column,
)

QUICK_CLASSES = 14  # each further one doubles the solver's work on an agent that tells them apart


class TrueHands(NamedTuple):
    """How the cards lie at some of seat 0's decisions."""

    classes: Array  # by row and seat: a bit for each class in the hand
    players: Array  # by row and other seat: the engine's number for whoever sits there
    fans: Array  # the size of the fan that seat 0 draws from, or 0 if it is to raise
    raised_slots: Array

    @classmethod
    def at(cls, batch: Storage, rows: Array) -> Self:
        tables, seats = batch.tables, batch.seats
        fans = tables["sizes"][rows, tables["giver"][rows]] * (tables["phase"][rows] == DRAW)
        slots = tables["raised_slot"][rows]
        return cls(seats["classes"][rows], seats["player"][rows, 1:], fans, slots)

    @classmethod
    def noted(cls, game: Game, notes: Mapping[str, Array], rows: Array) -> Self:
        """The hands in these rows of the fields of DECISION records, and of their action masks."""
        classes, players = notes["classes"][rows], notes["labels"]["player"][rows]
        fans = notes["action_mask"][rows, game.layout.draw_action(0) :].sum(axis=1)
        seats = game.seats
        return cls(classes[:, :seats], players[:, : seats - 1], fans, notes["raised_slot"][rows])


class MoveCosts:
    """The costs of seat 0's moves against these pools. It solves when it is first asked."""

    def __init__(
        self, game: Game, opponents: Sequence[Pool], on_progress: solve.OnProgress = solve.quietly
    ) -> None:
        self.game, self.opponents, self._on_progress = game, opponents, on_progress
        self.obstacle: str | None = None  # why there were found to be no `values`, or no costs
        self.chances: list[float] = []  # of each line-up, once there are `values`

    @cached_property
    def values(self) -> MoveValues | None:
        """Every line-up's values, along a first axis. Their first two plays count a stake at two
        seats, and their last two count only who comes last. Most games need no more than two."""
        try:
            return self._solve()
        except InputError as refusal:
            self.obstacle = reason_for(refusal)
            return None

    @property
    def known(self) -> bool:
        """Whether there are costs. The best move may be another where rounds are cut short."""
        try:
            check_uncapped(self.game)
        except BeyondSolverError as refusal:
            self.obstacle = refusal.reason
            return False
        return self.values is not None

    def require(self, purpose: str) -> None:
        """Refuse unless there are costs, and they count all that the game pays."""
        options, needs = self.game.options, f"{purpose} needs the cost of each move"
        if options.reward == "counters" or (self.game.seats > 2 and options.leads_with_reward):
            raise InputError(
                f"{needs}, and costs leave out counters, and above two seats places and a stake"
            )
        if not self.known:
            raise InputError(f"{needs}, but {self.obstacle}")

    @property
    def exact(self) -> bool:
        """Whether a seat can tell all that the costs rest on, so that its best play has none."""
        return solve.is_exact(self.game, self.opponents)

    def __call__(self, hands: TrueHands) -> Array | None:
        """Each row's cost for each action, which is 0 where the action is illegal."""
        if not self.known:
            return None
        seats = self.game.seats
        return np.asarray(self.changes(hands)[..., BEST] * (seats / (seats - 1)))

    def at(self, tables: AtTables) -> Array | None:
        """The costs at these tables of a batch, at each of which seat 0 is to act."""
        return self(TrueHands.at(*tables))

    def changes(self, hands: TrueHands) -> Array:
        """Each move's change, by row, action and play."""
        numbering, edges, _, _ = self.solved
        out = np.zeros((len(hands.fans), self.game.layout.actions, edges.shape[-1]))
        given = hands.classes, self.line_ups(hands.players), hands.fans, hands.raised_slots
        arrays = tuple(np.ascontiguousarray(array, np.int64) for array in given)
        _write_all_changes(tuple(numbering), edges, arrays, out)
        return out

    def before_offer(self, hands: TrueHands, drawers: Array) -> Array:
        """The values of these positions, whoever is to move, by row and play."""
        positions = np.empty(len(drawers), np.int64)
        _write_positions(tuple(self.solved.numbering), np.array(hands.classes), positions)
        return np.asarray(
            self.solved.before_offer[self.line_ups(hands.players), positions, drawers]
        )

    def line_ups(self, players: Array) -> Array:
        """Each row's line-up, where seat 0 has the engine's first player and the pools the rest."""
        return np.asarray(self._line_up_terms[players].sum(axis=1))

    @property
    def solved(self) -> MoveValues:
        if self.values is None:
            raise BeyondSolverError(str(self.obstacle))
        return self.values

    @cached_property
    def _line_up_terms(self) -> Array:
        terms, stride = [0], len(self.solved.edges)
        for pool in self.opponents:
            stride //= len(pool)
            terms += [member * stride for member, _ in pool.lots]
        return np.array(terms)

    def _solve(self) -> MoveValues:
        if len(self.opponents) != self.game.seats - 1:
            raise BeyondSolverError("its opponents are not known")
        line_ups, self.chances = solve.line_ups(self.game, self.opponents)
        if len(line_ups) > 1 and not all(agent.is_symmetric for agent, *_ in line_ups):
            raise BeyondSolverError("a member of its pool tells the pairing classes apart")
        solved = [
            self._against(line_up, done, len(line_ups)) for done, line_up in enumerate(line_ups)
        ]
        numberings, *parts = zip(*solved, strict=True)
        # A table of four seats is too large to copy without need.
        stacks = (np.stack(arrays) if len(solved) > 1 else arrays[0][None] for arrays in parts)
        return MoveValues(numberings[0], *stacks)

    def _against(self, line_up: Sequence[Seated], done: int, count: int) -> MoveValues:
        def report(share: float) -> None:
            self._on_progress((done + share) / count)

        values = move_values(self.game, line_up, report)
        if not counts_stake(self.game):
            return values
        both = zip(values[1:], move_values(self.game, line_up, staked=False)[1:], strict=True)
        return MoveValues(values.numbering, *(np.concatenate(pair, axis=-1) for pair in both))


def quick_costs(game: Game, opponents: Sequence[Pool]) -> MoveCosts | None:
    """The costs, unless the solver would take long to question an opponent."""
    opponents = seat_pools(opponents, game)
    small = len(game.pack.classes) <= QUICK_CLASSES
    agents = [agent for pool in opponents for agent in seated_in(pool, game)]
    quick = all(agent.is_symmetric or (small and agent.compiled()) for agent in agents)
    return MoveCosts(game, opponents) if quick else None


@kernel
def _write_all_changes(
    numbering_arrays: tuple[Any, ...], edges: Array, decisions: tuple[Any, ...], out: Array
) -> None:
    numbering, (classes, line_ups, fans, raised_slots) = Numbering(*numbering_arrays), decisions
    for row in range(len(out)):
        here = edges[line_ups[row], position_of_hands(numbering, classes[row])]
        write_changes(numbering, here, classes[row], fans[row], raised_slots[row], out[row])


@kernel
def _write_positions(numbering: tuple[Any, ...], classes: Array, out: Array) -> None:
    for row in range(len(out)):
        out[row] = position_of_hands(Numbering(*numbering), classes[row])


@compiled
def write_changes(
    numbering: Numbering, here: Array, hands: Array, fan: int, raised_slot: int, out: Array
) -> None:
    """Write the change of each legal move by action and play. `here` has the edges."""
    odd_class = _odd_class(hands)
    first_draw = len(numbering.keys)  # which has a row for each class, and one more
    for play in range(here.shape[1]):
        is_best = play % PLAYS == BEST
        if fan:
            edge = here[TAKE, play] * (raised_slot != NONE)
            usual = min(edge, 0.0) if is_best else edge / fan
            for slot in range(fan):
                out[first_draw + slot, play] = edge * (slot == raised_slot) - usual
            continue
        usual, held = 0.0, hands[0]
        for column in range(TAKE + 1, len(here) if is_best else 0):
            usual = min(usual, here[column, play])
        out[PASS, play] = 0.0 - usual
        while held:
            pairing_class = lowest_bit(held)
            held &= held - 1
            column = raise_column(
                numbering, pairing_class, _holders(hands, pairing_class), odd_class
            )
            out[raise_action(pairing_class), play] = here[column, play] - usual


@compiled
def position_of_hands(numbering: Numbering, hands: Array) -> int:
    key, live, odd_class = 0, 0, _odd_class(hands)
    for seat in range(len(hands)):
        live |= hands[seat]
    while live:
        pairing_class = lowest_bit(live)
        live &= live - 1
        key += key_of(numbering, pairing_class, _holders(hands, pairing_class), odd_class)
    return position_of(numbering, key)


@compiled
def _odd_class(hands: Array) -> int:
    unpaired = 0
    for seat in range(len(hands)):
        unpaired ^= hands[seat]
    return lowest_bit(unpaired)


@compiled
def _holders(hands: Array, pairing_class: int) -> int:
    holders = 0
    for seat in range(len(hands)):
        holders |= (hands[seat] >> pairing_class & 1) << seat
    return holders
