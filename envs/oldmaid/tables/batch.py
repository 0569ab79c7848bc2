"""Playing and observing a batch, by calls of the kernels. It trusts what it is given."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from oldmaid.agents.seating import Seating
from oldmaid.agents.style import Style, as_player
from oldmaid.engine import kernels
from oldmaid.engine.codes import NONE, PAUSED
from oldmaid.engine.machine.simd import SLACK
from oldmaid.engine.playing import labels, simple, watch
from oldmaid.engine.records import DECISION, LABELS, PLAYER, Array, NamedArrays
from oldmaid.game import Game
from oldmaid.layout import Layout
from oldmaid.tables.labels import Labeller
from oldmaid.tables.openings import NO_HANDS
from oldmaid.tables.outputs import (
    Observation,
    Outcome,
    SeatsOutcome,
    blank_observations,
    blank_states,
)
from oldmaid.tables.storage import Storage
from oldmaid.threads import share_out, slices

# Habits that stall would hold a kernel, and with it Ctrl-C, for as long as `max_draws` allows.
_TURNS_AT_A_STRETCH = 2048
_QUICKER_ROWS, _QUICK_ROWS, _SLOW_ROWS = 4096, 1024, 32  # for each thread, at least


class RoundsEnded(NamedTuple):
    """The tables at which a round has ended or a stake was won, and what was paid."""

    rows: Array
    rewards: Array  # by table and seat
    ends: Array  # by table: whether a round finished, the match is over, and it was truncated
    rounds: int
    lasts: int  # of seat 0


class Batch(Storage):
    def __init__(
        self, game: Game, seating: Seating, count: int, keep_results: bool, threads: int = 1
    ) -> None:
        super().__init__(game, seating, count, keep_results)
        self.threads, self._networks = threads, seating.networks()
        # A table takes far longer where networks play, or where no caller stops the match.
        quick = self._networks is None and None in seating.seats
        self._least_rows = _QUICK_ROWS if quick else _SLOW_ROWS
        self._set_arrays()

    def _set_arrays(self) -> None:
        """Kernels that need no more take the lean arrays, which saves compiling them twice."""
        data = self._data
        self._lean = (*data[:4], None, None, None, None, None, data.results)
        kept = data.notes.size or data.counts.size or data.games["keeps_records"][0]
        notes = kept or data.players["trigger"].any()
        self._arrays = tuple(data) if notes or self._networks else self._lean

    def reload_networks(self) -> None:
        """The engine plays networks with the weights that they had at this call."""
        self._networks = self.seating.networks()

    def _shares(self, count: int, least: int | None = None) -> list[slice]:
        return slices(count, self.threads, least or _QUICK_ROWS)

    def draw_deals(self, rows: Array) -> tuple[Array, Array]:
        """The seed and first seat of each table's next match."""
        deal_seeds, firsts = np.empty((2, len(rows)), np.int64)
        kernels.draw_deals(self._lean, rows, deal_seeds, firsts)
        return deal_seeds, firsts

    def start(
        self,
        rows: Array,
        deal_seeds: Array,
        firsts: Array,
        hands: Array = NO_HANDS,
        new_match: bool = True,
    ) -> None:

        def deal(some: slice) -> None:
            chosen = hands[some] if len(hands) else hands
            kernels.start(
                self._arrays, rows[some], deal_seeds[some], firsts[some], chosen, new_match
            )

        share_out(deal, self._shares(len(rows)), self.threads)
        self.redealt = False

    def advance(self, rows: Array, actions: Array, movers: Array) -> tuple[int, bool]:
        """Play these actions, and the turns of habits and networks. `movers` gets the agent that
        each row waits for, or CALLER. Returns how many wait for one, and if anyone forfeited."""
        waiting, forfeited, paused = self._stretch(rows, actions, movers)
        while paused:
            theirs = np.empty_like(going := np.flatnonzero(movers == PAUSED))
            more, _, paused = self._stretch(rows[going], np.full(len(going), NONE), theirs)
            movers[going], waiting = theirs, waiting + more
        return waiting, forfeited

    def _stretch(self, rows: Array, actions: Array, movers: Array) -> tuple[int, bool, bool]:
        if self.threads == 1:
            return self._play(rows, actions, movers)
        shares = self._shares(len(rows), self._least_rows)
        parts = share_out(
            lambda s: self._play(rows[s], actions[s], movers[s]), shares, self.threads
        )
        waiting, forfeited, paused = zip(*parts, strict=True)
        return sum(waiting), any(forfeited), any(paused)

    def _play(self, rows: Array, actions: Array, movers: Array) -> tuple[int, bool, bool]:
        given = self._arrays, rows, actions, movers, _TURNS_AT_A_STRETCH
        if (seated := self._networks) is None:
            return kernels.advance(*given)
        return kernels.advance_among_networks(
            *given, seated.records, seated.weights, seated.scratch()
        )

    def step_among_habits(self, actions: Array) -> tuple[Observation, Outcome, bool]:
        """`advance`, then seat 0's `observe` and `collect`, in one pass over the tables."""
        layout = self.game.layout
        if self.game.options.max_draws > 4 * _TURNS_AT_A_STRETCH:  # one pass cannot pause
            forfeited = self.advance(self.rows, actions, np.empty_like(self.rows))[1]
            return self.observe(0, self.rows, layout), self.collect(0, self.rows), forfeited
        outcome = Outcome.blank(self.count)
        seen, forfeited = self._step(kernels.step_among_habits, 0, actions, outcome)
        return seen, outcome, forfeited

    def step_every_seat(self, actions: Array) -> tuple[Observation, SeatsOutcome, bool]:
        """Play one decision at each table, where the caller has every seat."""
        outcome = SeatsOutcome.blank(self.count, self.game.seats)
        seen, forfeited = self._step(kernels.step_every_seat, NONE, actions, outcome)
        return seen, outcome, forfeited

    def _step(
        self, kernel: Callable[..., bool], seat: int, actions: Array, outcome: Iterable[Array]
    ) -> tuple[Observation, bool]:
        """Call a kernel that fills the outcome and this seat's observations as it plays."""
        seen = blank_observations(layout := self.game.layout, self.count)
        step = partial(
            kernel, self._arrays, actions, tuple(outcome), layout.for_engine, *seen.values()
        )
        if self.threads == 1:
            return seen, step(0, self.count)
        shares = self._shares(self.count)
        forfeited = any(share_out(lambda some: step(some.start, some.stop), shares, self.threads))
        self._mend_spills(seen, shares, seat, self.rows, layout)
        return seen, forfeited

    def state(self) -> Array:
        out = blank_states(self.game.layout, self.count)
        kernels.states(self._lean, out)
        return out

    def first_refused(self, actions: Array, space: int, strict: bool) -> int:
        return kernels.first_refused(self._lean, actions, space, strict)

    def from_simple(self, choices: Array) -> Array:
        """Replaces each table's simple choice with the legal action that it comes to."""
        simple.as_actions(self._lean, choices)
        return choices

    def sample(self, rows: Array, probs: Array) -> tuple[Array, int, int]:
        """Each row's action; and the index of the first faulty row and its fault, or NONE."""
        actions = np.empty(len(rows), np.int64)
        return actions, *kernels.sample(self._lean, rows, probs, actions)

    def observe(self, seat: int, rows: Array, layout: Layout) -> Observation:
        """New arrays, with a row for each table. NONE stands for the seat to act."""
        seen, shares = blank_observations(layout, len(rows)), self._shares(len(rows), _QUICKER_ROWS)
        out, masks = seen.values()
        write = partial(self._write, seat, layout)
        share_out(lambda some: write(rows[some], out[some], masks[some]), shares, self.threads)
        self._mend_spills(seen, shares, seat, rows, layout)
        return seen

    def _write(self, seat: int, layout: Layout, rows: Array, out: Array, masks: Array) -> None:
        extras = layout.for_engine
        kernels.observations(self._arrays if extras else self._lean, rows, seat, extras, out, masks)

    def _mend_spills(
        self, seen: Observation, shares: list[slice], seat: int, rows: Array, layout: Layout
    ) -> None:
        """A thread's last row runs on into the next thread's first few. Write those again."""
        for share in shares[1:]:
            first = slice(share.start, share.start + SLACK)
            again = blank_observations(layout, SLACK)
            self._write(seat, layout, rows[first], *again.values())
            for name, part in again.items():
                seen[name][first] = part

    def collect(self, seat: int, rows: Array) -> Outcome:
        """Collect the rewards of a seat at each of these tables."""
        outcome = Outcome.blank(len(rows))
        kernels.collect(self._lean, rows, seat, tuple(outcome))
        return outcome

    def collect_rounds(self) -> RoundsEnded:
        """`collect` for a caller that plays several seats. It restarts the counts in `info`."""
        rows, rewards = np.empty_like(self.rows), np.empty((self.count, self.game.seats))
        ends = np.empty((self.count, 3), np.bool_)
        found, rounds, lasts = kernels.collect_rounds(self._lean, rows, rewards, ends)
        return RoundsEnded(rows[:found], rewards[:found], ends[:found], rounds, lasts)

    def labels(self, seat: int, rows: Array) -> NamedArrays:
        """What a seat cannot know, with a row for each table. NONE stands for the seat to act."""
        records = np.empty(len(rows), LABELS)
        labels.of_rows(tuple(self._data), rows, seat, self._scripts, records)
        return self.labeller(records)

    @cached_property
    def labeller(self) -> Labeller:
        return Labeller(self.seating)

    @cached_property
    def _scripts(self) -> Array:
        return np.array([as_player(agent.script or NONE) for agent in self.seating.agents], PLAYER)

    def watch(self, latest: Array, turns: int) -> tuple[Observation, Array]:
        """`watch.play`, for so many turns at most: what each seat saw, and the notes."""
        layout, room = self.game.layout, len(latest) * (turns + self.game.seats)
        seen, notes = blank_observations(layout, room), np.zeros(room, DECISION)
        extras = *map(int, layout.extras), layout.size
        written = extras, *seen.values()
        count = watch.play(tuple(self._data), latest, self._scripts, written, notes)
        return {key: rows[:count].copy() for key, rows in seen.items()}, notes[:count].copy()

    def triggered(self, style: Style, rows: Array) -> Array:
        """Whether the style would follow its second habit, for the seat to act."""
        out = np.empty(len(rows), np.bool_)
        kernels.triggered(tuple(self._data), rows, np.array([as_player(style)], PLAYER), out)
        return out

    def unraised_fans(self) -> Array:
        sizes = np.empty_like(self.rows)
        kernels.unraised_fans(self._lean, sizes)
        return sizes
