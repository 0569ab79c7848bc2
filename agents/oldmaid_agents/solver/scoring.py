"""Scoring seat 0's rounds by its moves, and not by how the cards fell.

A round's *score* is the value at the deal, plus the change that each decision is expected to make
by the probabilities that the agent gave. All else that moves the value is luck, whose mean is 0.
So the score has the mean of the round's outcome, as in AIVAT (Burch et al., 2018).
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from oldmaid.agents.lots import Pool
from oldmaid.agents.seating import seated_in
from oldmaid.engine.codes import CALLER, DRAW, HABIT, NONE, OVER, PASS, PAUSED
from oldmaid.engine.machine import simd
from oldmaid.engine.machine.compiler import compiled, kernel
from oldmaid.engine.networks import sums
from oldmaid.engine.playing import habits, turns
from oldmaid.engine.records import Array, BatchData
from oldmaid.engine.round import actions
from oldmaid.game import Game
from oldmaid.tables.asking import Watcher
from oldmaid.tables.batch import Batch
from oldmaid.tables.play import Tables
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.costs import MoveCosts, TrueHands, position_of_hands, write_changes
from oldmaid_agents.solver.values import Numbering

_DECISIONS_AT_A_STRETCH = 256  # then a table returns to Python, so that Ctrl-C is heard


class _Ledger(NamedTuple):
    """What compiled code needs to score a decision."""

    numbering: tuple[Array, ...]
    edges: Array
    hands: Array  # each seat's classes, by table, as they lie now
    line_ups: Array  # by table
    totals: Array  # of the changes, by table, round and play
    probs: Array  # these two are room for one decision
    changes: Array


class _ScoredBatch(Batch):
    """A batch that sums the changes of seat 0's decisions while the engine plays them."""

    costs: MoveCosts
    changes: Array  # by table, round and play
    line_ups: Array

    def open_ledger(self, costs: MoveCosts) -> None:
        """Call this once the matches have been dealt."""
        self.costs, self.line_ups = costs, costs.line_ups(self.seats["player"][:, 1:])
        self.changes = np.zeros((*self.results.shape, costs.solved.edges.shape[-1]))
        self._data.tables["habits"] &= ~np.uint16(1)  # so that play stops at seat 0's turns

    def _play(self, rows: Array, actions: Array, movers: Array) -> tuple[int, bool, bool]:
        numbering, edges, _, _ = self.costs.solved
        width, seated = self.game.layout.actions, self._networks
        networks = seated and (seated.records, seated.weights, seated.scratch())
        work = np.zeros(width), np.zeros((width, edges.shape[-1]))
        hands = self._data.seats["classes"]
        ledger = _Ledger(tuple(numbering), edges, hands, self.line_ups, self.changes, *work)
        _advance(self._arrays, rows, actions, movers, networks, tuple(ledger))
        return int(np.count_nonzero(movers >= 0)), False, PAUSED in movers


class _ScoredTables(Tables):
    _Batch = _ScoredBatch
    batch: _ScoredBatch


class _Scored(Watcher):
    """An agent that Python asks, and whose answers go into the ledger."""

    def note(self, batch: Any, rows: Array, probs: Array) -> None:
        changes = expected_changes(batch.costs, TrueHands.at(batch, rows), probs)
        batch.changes[rows, batch.tables["round"][rows]] += changes


def expected_changes(costs: MoveCosts, hands: TrueHands, probs: Array) -> Array:
    """The mean change of each of these decisions, by row and play."""
    total = probs.sum(axis=1, keepdims=True)
    return np.asarray(np.einsum("ra,rap->rp", probs, costs.changes(hands)) / total)


def play_scored(
    game: Game,
    seats: Sequence[Pool],
    deals: tuple[Array, Array],
    costs: MoveCosts,
    threads: int | None,
) -> tuple[Batch, Array]:
    """Play these matches. Returns their batch, and the scores by match, round and play.

    The outcome of a round that was truncated or never played is 0, and so is its score's mean.
    """
    (deal_seeds, firsts), (agent,) = deals, seated_in(seats[0], game)
    if not (agent.script or agent.compiled()):
        seats = [Pool.of(_Scored(agent)), *seats[1:]]
    tables = _ScoredTables(game, seats, len(deal_seeds), keep_results=True, threads=threads)
    batch, rows = tables.batch, tables.rows
    batch.start(rows, deal_seeds, firsts)
    batch.open_ledger(costs)
    tables.advance(rows, np.full(len(rows), NONE))

    # Who starts and who is drawn from a pool are luck too, so each round begins at the mean.
    at_the_deal = costs.solved.at_the_deal
    by_first_seat = np.average(at_the_deal, 0, costs.chances)
    scores = batch.changes + np.average(by_first_seat, 0, solve.firsts(game))
    if len(cut := np.flatnonzero(batch.tables["truncated"])):
        ended = batch.tables[cut]
        left = costs.before_offer(TrueHands.at(batch, cut), ended["drawer"])
        scores[cut, ended["round"] - 1] -= left
        match, number = np.nonzero(~batch.results["played"])
        first = (firsts[match] + number) % game.seats
        scores[match, number] -= at_the_deal[batch.line_ups[match], first]
    return batch, scores


@kernel
def _advance(
    arrays: tuple[Any, ...],
    rows: Array,
    chosen: Array,
    movers: Array,
    networks: tuple[Any, ...] | None,
    books: tuple[Any, ...],
) -> None:
    """The engine's `advance`, where no seat is the caller's and seat 0's moves are noted."""
    batch, ledger = BatchData(*arrays), _Ledger(*books)
    for index in range(len(rows)):
        row, action, table = rows[index], chosen[index], batch.tables[rows[index]]
        for left in range(_DECISIONS_AT_A_STRETCH, -1, -1):
            paused = turns.play(batch, batch.players, row, action, _DECISIONS_AT_A_STRETCH)[1]
            if table.phase == OVER or paused or left == 0:
                movers[index] = CALLER if table.phase == OVER else PAUSED
                break
            action = _decide(batch, row, networks, ledger)
            if action == NONE:
                movers[index] = batch.players[batch.seats[row, table.actor].player].moved_by
                break


@compiled
def _decide(batch: BatchData, row: int, networks: tuple[Any, ...] | None, ledger: _Ledger) -> int:
    """The move of the seat to act, or NONE if Python has to ask for it."""
    table = batch.tables[row]
    seat, raising = batch.seats[row, table.actor], table.phase != DRAW
    player = batch.players[seat.player]
    counts = table.actor == 0 and table.sizes[table.giver] > 1
    counts &= raising or table.raised_slot != NONE
    numbering, position = Numbering(*ledger.numbering), 0
    if counts:
        position = position_of_hands(numbering, ledger.hands[row])
    here = ledger.edges[ledger.line_ups[row], position]
    # The edges arrive from memory while a network decides.
    simd.prefetch(here, 0)
    simd.prefetch(here, (len(here) - 1) * here.strides[0])
    if player.moved_by == HABIT:
        if counts:
            habits.write_probs(batch, row, player, ledger.probs)
            _note(batch, row, ledger, here, ledger.probs)
        if raising and not seat.hand & seat.raises_on:
            return PASS
        return habits.choose(batch, row, player, raising)
    if networks is not None:
        seated, weights, scratch = networks
        if seated[player.moved_by].architecture:
            work = sums.Scratch(*scratch)
            action = sums.choose(batch, row, seated[player.moved_by], weights, work)
            if counts:
                _note(batch, row, ledger, here, work.probs)
            return action
    return NONE


@compiled
def _note(batch: BatchData, row: int, ledger: _Ledger, here: Array, probs: Array) -> None:
    table, first_draw = batch.tables[row], actions.draw_action(batch.games[0], 0)
    fan, changes = table.sizes[table.giver] * (table.phase == DRAW), ledger.changes
    numbering = Numbering(*ledger.numbering)
    write_changes(numbering, here, ledger.hands[row], fan, table.raised_slot, changes)
    for play in range(changes.shape[1]):
        total = 0.0
        for action in range(first_draw if fan else PASS, first_draw + fan):
            total += probs[action] * changes[action, play]
        ledger.totals[row, table.round, play] += total
