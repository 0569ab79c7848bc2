"""Tables at which the caller has seat 0: what the Gymnasium and SB3 environments share."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium.utils.seeding import np_random

from oldmaid.agents.seating import Opponent, opponent_seats
from oldmaid.agents.simple_view import simple_masks
from oldmaid.engine.records import Array
from oldmaid.errors import InputError, check_flag, unknown
from oldmaid.game import Game
from oldmaid.limits import MAX_SEED
from oldmaid.rendering import modes
from oldmaid.rendering.scene import scene_of, seat_labels
from oldmaid.rules.options import GameOptions, Options
from oldmaid.settings import normalise_keys
from oldmaid.tables.lone import LoneTable
from oldmaid.tables.outputs import Observation, Outcome
from oldmaid.tables.play import Tables
from oldmaid.tables.reseating import with_opponents

LEARNER = 0


class LearnerOptions(GameOptions, total=False):
    """The keywords of the single-seat environments."""

    pool: Opponent | None
    players: int | None
    render_mode: str | None
    threads: int | None
    labels: bool


class LearnerTables(Tables):
    _generator: np.random.Generator | None = None  # Gymnasium's, as of the latest reset

    def __init__(
        self, count: int, opponents: Sequence[Opponent] | None, options: LearnerOptions
    ) -> None:
        given: dict[str, Any] = dict(options)
        known = [*LearnerOptions.__annotations__, "opponents"]
        if unknown_keys := [key for key in normalise_keys(given) if key not in known]:
            raise unknown("key", unknown_keys[0], known)
        others = opponent_seats(opponents, given.pop("pool", None), given.pop("players", None))
        self.render_mode = modes.check_render_mode(given.pop("render_mode", None))
        self.gives_labels = check_flag("labels", given.pop("labels", False))
        threads = given.pop("threads", 1)
        game = Game(Options(**given), len(others) + 1)
        super().__init__(game, [None, *others], count, threads=threads)

    @contextlib.contextmanager
    def seeding(self, env: Any, seed: Any) -> Iterator[Any]:
        """The seed for a Gymnasium reset. A generator that the user has set gives one, and
        otherwise `np_random_seed` becomes the seed that deals these rounds again."""
        if seed is None and env._np_random not in (None, self._generator):
            yield int(env.np_random.integers(MAX_SEED))
        else:
            yield seed
            if seed is not None or env._np_random is None:
                env._np_random, env._np_random_seed = np_random(int(self.batch.tables[0]["seed"]))
        self._generator = env._np_random

    def set_opponents(self, opponents: Sequence[Opponent] | None, pool: Opponent | None) -> None:
        if opponents is None and pool is None:
            raise InputError("set_opponents takes opponents, or a pool for every seat")
        others = opponent_seats(opponents, pool, self.game.seats if opponents is None else None)
        if len(others) != self.game.seats - 1:
            raise InputError(
                f"these tables need {self.game.seats - 1} opponents, not {len(others)}"
            )
        self.batch = with_opponents(self.batch, others)
        self.seating = self.batch.seating

    def learner_step(self, actions: Any) -> tuple[Observation, Outcome]:
        if self.seating.agents:
            self.step(actions)
            return self.observations(), self.outcome()
        seen, outcome, forfeited = self.batch.step_among_habits(self.checked(actions))
        if forfeited:
            self.warn_of_forfeit()
        return seen, outcome

    def observations(self, rows: Array | None = None) -> Observation:
        self.require_dealt()
        rows = self.rows if rows is None else rows
        return self.batch.observe(LEARNER, rows, self.game.layout)

    def outcome(self, rows: Array | None = None) -> Outcome:
        return self.batch.collect(LEARNER, self.rows if rows is None else rows)

    def infos(self, outcome: Outcome, rows: Array, **shared: Any) -> list[dict[str, Any]]:
        """A dict for each of the outcome's tables."""
        infos = outcome.infos(**shared)
        if self.gives_labels:
            labels = self.batch.labels(LEARNER, rows)
            for info, *row in zip(infos, *labels.values(), strict=True):
                info["labels"] = dict(zip(labels, row, strict=True))
        return infos

    def masks(self, simple: bool) -> Array:
        if simple:
            return simple_masks(self.count).view(np.bool_)
        self.require_dealt()
        seen = self.batch.observe(LEARNER, self.rows, self.game.plain_layout)
        return seen["action_mask"].view(np.bool_)

    def render(self, row: int) -> Any:
        """One table, as the learner sees it. Even a picture does not say who was drawn."""
        seats = zip(self.seating.seats, self.seating.at_seats, self.batch.players(row), strict=True)
        names = [
            (pool.name if agent in members else "an earlier opponent") if pool else "you"
            for pool, members, agent in seats
        ]
        return modes.render(scene_of(self, row, LEARNER, seat_labels(names)), self.render_mode)


class LearnerEnv:
    """What every single-seat environment has: opponents to steer, and a full or a simple view."""

    _tables: LearnerTables
    _is_simple = False

    def set_opponents(
        self, opponents: Sequence[Opponent] | None = None, *, pool: Opponent | None = None
    ) -> None:
        """Change the opponents, from each table's next match. The constructor's arguments of these
        names say how."""
        self._tables.set_opponents(opponents, pool)

    @property
    def opponents(self) -> Sequence[Opponent]:
        """The pool of each seat from 1 onward. Assigning to this calls `set_opponents`."""
        return tuple(pool for pool in self._tables.seating.seats if pool)

    @opponents.setter
    def opponents(self, opponents: Sequence[Opponent]) -> None:
        self.set_opponents(opponents)

    def _full_actions(self, actions: Any) -> Any:
        return self._tables.checked(actions, simple=True) if self._is_simple else actions

    def _shown(self, seen: Observation) -> Any:
        """The simple view leaves out the mask."""
        return seen["observation"] if self._is_simple else seen


class LearnerTable(LearnerTables, LoneTable):
    """Just one of them."""
