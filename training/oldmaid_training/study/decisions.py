"""Every seat's decisions in a benchmark's matches, a few thousand at a time."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from oldmaid.agents.protocol import Wrapper
from oldmaid.agents.seating import Pool, Seating, seat_agent
from oldmaid.agents.style import is_scripted
from oldmaid.engine.codes import CALLER, NONE
from oldmaid.engine.records import Array, NamedArrays
from oldmaid.game import Game
from oldmaid.tables.asking import ask
from oldmaid.tables.batch import Batch

_COPIED = {"round": "round", "seat": "actor", "phase": "phase", "raised_card": "raised_card"}


def watched_seating(game: Game, seats: Sequence[Pool]) -> Seating:
    """The engine plays no wrapped agent, so each decision comes back here, with the same move."""
    agents = {id(agent): agent for agent in itertools.chain(*seats)}
    wrapped = {
        key: Wrapper(agent if is_scripted(agent) else seat_agent(agent, game))
        for key, agent in agents.items()
    }
    return Seating(game, [tuple(wrapped[id(one)] for one in pool) for pool in seats], observed=True)


def play(game: Game, seating: Seating, deal_seeds: Array, firsts: Array) -> Iterator[NamedArrays]:
    """Yields decisions as they close, when their seat next decides or their match ends."""
    batch = Batch(game, seating, len(deal_seeds), keep_results=False)
    rows, movers, still_open = batch.rows, np.empty_like(batch.rows), _OpenDecisions(batch)
    batch.start(rows, deal_seeds, firsts)
    batch.advance(rows, np.full(len(rows), NONE), movers)
    for step in itertools.count():
        if (over := movers == CALLER).any():
            ended = np.repeat(rows[over], game.seats), np.tile(np.arange(game.seats), over.sum())
            yield from still_open.close(*ended, match_over=True)
        rows, movers = rows[~over], movers[~over]
        if not len(rows):
            return
        made = batch.observe(NONE, rows, game.layout)
        made |= {name: batch.tables[field][rows] for name, field in _COPIED.items()}
        actions, chances = np.empty_like(rows), np.empty(len(rows))
        for mover in np.unique(movers).tolist():
            own = movers == mover
            probs, actions[own] = ask(batch, seating.agents[mover], rows[own])
            chances[own] = probs[np.arange(len(probs)), actions[own]] / probs.sum(axis=1)
        made |= {"table": rows, "step": np.full(len(rows), step), "player": movers.copy()}
        yield from still_open.close(rows, made["seat"], match_over=False)
        still_open.open(rows, made | {"action": actions, "probability": chances})
        batch.advance(rows, actions, movers)


class _OpenDecisions:
    """The latest of each seat at each table, whose reward is not yet known."""

    def __init__(self, batch: Batch) -> None:
        self.batch, shape = batch, (batch.count, batch.game.seats)
        self.is_open, self.counted = np.zeros(shape, np.bool_), np.zeros(shape)
        self.columns: NamedArrays = {}

    def open(self, rows: Array, made: NamedArrays) -> None:
        for name, values in made.items():
            if name not in self.columns:
                self.columns[name] = np.empty(self.is_open.shape + values.shape[1:], values.dtype)
            self.columns[name][rows, made["seat"]] = values
        self.is_open[rows, made["seat"]] = True

    def close(self, rows: Array, seats: Array, match_over: bool) -> Iterator[NamedArrays]:
        chosen = self.is_open[rows, seats]
        rows, seats, tables = rows[chosen], seats[chosen], self.batch.tables
        if len(rows):
            closed = {name: values[rows, seats] for name, values in self.columns.items()}
            won, cut = (
                self.batch.winnings(rows)[np.arange(len(rows)), seats],
                tables["truncated"][rows],
            )
            closed["reward"], self.counted[rows, seats] = won - self.counted[rows, seats], won
            closed["round_over"] = tables["round"][rows] > closed["round"]
            yield closed | {"terminated": match_over & ~cut, "truncated": match_over & cut}
