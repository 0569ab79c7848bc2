"""Tables that play every seat but the caller's: what every environment is built on."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from oldmaid.agents.lots import Pool
from oldmaid.agents.seating import Seating
from oldmaid.engine.codes import CALLER, CHOICES, NONE
from oldmaid.engine.records import Array
from oldmaid.errors import InputError, check_integer
from oldmaid.game import Game
from oldmaid.limits import MAX_TABLES
from oldmaid.settings import is_list
from oldmaid.tables.asking import ask
from oldmaid.tables.batch import Batch
from oldmaid.tables.openings import NO_HANDS, parse_reset_options, rows_to_reset, table_seeds
from oldmaid.threads import thread_count
from oldmaid.view import View, decode


class Tables:
    """Tables whose seats of None are the caller's. A finished one starts anew on its next step."""

    _Batch = Batch
    forfeit_mark = 'info["illegal"]'  # where the caller finds each forfeit

    def __init__(
        self,
        game: Game,
        seats: Sequence[Pool | None],
        count: int = 1,
        *,
        remember_all: bool = False,
        keep_results: bool = False,
        threads: int | None = 1,
    ) -> None:
        self.game, self.count = game, check_integer("the number of tables", count, 1, MAX_TABLES)
        self.seating = Seating(game, seats, remember_all)
        threads = thread_count(threads)
        self.batch = self._Batch(game, self.seating, self.count, keep_results, threads)
        self.rows = self.batch.rows
        self._seeded = self._dealt = False
        self.warns = True  # of the next forfeit

    def seed(self, seed: int | Sequence[int] | None, rows: Array | None = None) -> None:
        rows = self.rows if rows is None else rows
        if isinstance(seed, np.ndarray | range):
            seed = np.asarray(seed).tolist()
        if seed is not None or not self._seeded:
            seeds = table_seeds(seed, self.count)
            if self._seeded and is_list(seed):  # None keeps a table's own stream
                rows = rows[[seed[row] is not None for row in rows.tolist()]]
            self.batch.seed(rows, seeds[rows])
            self._seeded = True

    def reset(self, seed: int | Sequence[int] | None = None, options: object = None) -> None:
        """Start a match at every table. `options` may hold `deal` or `hands`, and `reset_mask`."""
        codes, hands = parse_reset_options(options, self.game, self.count)
        rows = rows_to_reset(options, self.count)
        if len(rows) < self.count:
            self.require_dealt()
        self.seed(seed, rows)
        deal_seeds, firsts = self.batch.draw_deals(rows)
        if len(hands) and self.game.options.first is None:
            firsts[:] = 0
        for index, row in enumerate(rows.tolist() if codes else ()):
            if row in codes:
                deal_seeds[index], firsts[index] = codes[row].seed, codes[row].first
        self.start(deal_seeds, firsts, hands, rows)

    def start(
        self, deal_seeds: Array, firsts: Array, hands: Array = NO_HANDS, rows: Array | None = None
    ) -> None:
        rows = self.rows if rows is None else rows
        self.batch.start(rows, deal_seeds, firsts, hands)
        self.advance(rows, np.full(len(rows), NONE))

    def step(self, actions: Any) -> None:
        """Play the caller's action at every table. If any is refused, no table changes."""
        if self.advance(self.rows, self.checked(actions)):
            self.warn_of_forfeit()

    def checked(self, actions: Any, simple: bool = False) -> Array:
        """An action for every table, as the engine takes them: compiled code checks no bounds.

        Simple ones become the full ones.
        """
        self.require_dealt()
        size = CHOICES if simple else self.game.layout.actions
        strict = self.game.options.illegal == "error" and not simple
        chosen = np.asarray(actions)
        if chosen.shape != (self.count,) or chosen.dtype.kind not in "iu":
            wanted = "a whole number" if self.count == 1 else f"{self.count} whole numbers"
            raise InputError(f"step takes {wanted}, not {chosen.dtype} of shape {chosen.shape}")
        # Every input must compile as one type, and simple choices are overwritten.
        chosen = chosen.astype(np.int64, copy=simple or not chosen.flags.carray)
        if (row := self.batch.first_refused(chosen, size, strict)) != NONE:
            fault = "masked out" if 0 <= chosen[row] < size else f"not one of 0 to {size - 1}"
            where = f" at table {row}" if self.count > 1 else ""
            raise InputError(f"action {chosen[row]}{where} is {fault}")
        return self.batch.from_simple(chosen) if simple else chosen

    def advance(self, rows: Array, actions: Array) -> bool:
        """Play on to the caller's next turns. Says whether anyone forfeited."""
        self._dealt = False  # an agent's failure leaves tables in mid-turn
        batch, movers = self.batch, np.empty(len(rows), np.int64)
        waiting, forfeited = batch.advance(rows, actions, movers)
        while waiting:
            rows, movers = rows[movers != CALLER], movers[movers != CALLER]
            # The agent with the most tables goes first, and the others' tables gather meanwhile.
            its_turn = movers == (mover := int(np.bincount(movers).argmax()))
            theirs, next_movers = rows[its_turn], movers[its_turn]
            batch.advance(theirs, ask(batch, self.seating.agents[mover], theirs)[1], next_movers)
            movers[its_turn] = next_movers
            waiting = int(np.count_nonzero(movers != CALLER))
        self._dealt = True
        return forfeited

    def view(self, seat: int, row: int = 0) -> View:
        self.require_dealt()
        seen = self.batch.observe(seat, self.rows[[row]], self.game.layout)
        return decode(self.game.layout, seen["observation"][0], seen["action_mask"][0])

    def state(self) -> Array:
        self.require_dealt()
        return self.batch.state()

    def deal_codes(self) -> list[str]:
        return [self.deal_code(row) for row in range(self.count)]

    def deal_code(self, row: int = 0) -> str:
        self.require_dealt()
        if code := self.batch.deal_code(row):
            return str(code)
        if self.batch.redealt:
            raise InputError("a round that was re-dealt has no deal code")
        raise InputError("a round from chosen hands has no deal code, only a replay")

    def require_dealt(self) -> None:
        if not self._dealt:
            raise InputError("no round is in play: call reset() first")

    def warn_of_forfeit(self, stacklevel: int = 4) -> None:
        if self.warns:
            self.warns = False
            warnings.warn(
                "a masked-out action forfeited the round; this is not repeated, "
                f"but {self.forfeit_mark} marks each forfeit",
                stacklevel=stacklevel,
            )
