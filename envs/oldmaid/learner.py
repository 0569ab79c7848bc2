"""Tables at which the caller has seat 0: what the Gymnasium and SB3 environments share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oldmaid import rendering
from oldmaid.engine import kernels
from oldmaid.engine.records import Array
from oldmaid.errors import unknown
from oldmaid.game import Game
from oldmaid.options import Options
from oldmaid.outputs import Observation, Report, blank_observations
from oldmaid.scene import labels, scene_of
from oldmaid.seating import Opponent, opponent_seats, pool_name
from oldmaid.settings import tidy_keys
from oldmaid.tables import Tables
from oldmaid.view import View

LEARNER = 0


class LearnerTables(Tables):
    def __init__(
        self,
        count: int,
        opponents: Sequence[Opponent] | None = None,
        pool: Opponent | None = None,
        players: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        known = [*Options.known_keys(), "opponents", "pool", "players", "render_mode"]
        for key in tidy_keys(options).keys() - known:
            raise unknown("key", key, known)
        self._others = others = opponent_seats(opponents, pool, players)
        self.render_mode = rendering.checked_mode(render_mode)
        super().__init__(Game(Options(**options), len(others) + 1), [None, *others], count)

    def learner_step(self, actions: Any) -> tuple[Observation, Report]:
        if self.seating.agents:
            self.step(actions)
            return self.learner_observations(), self.learner_report()
        chosen = self._accepted(actions)
        seen, report = blank_observations(self.game.layout, self.count), Report.blank(self.count)
        if kernels.step_among_habits(
            self._arrays, self.rows, chosen, tuple(report), *seen.values()
        ):
            self._warn_of_forfeit()
        return seen, report

    def learner_observations(self, rows: Array | None = None) -> Observation:
        self.require_dealt()
        return self.observe(LEARNER, self.rows if rows is None else rows, self.game.layout.memory)

    def learner_report(self, rows: Array | None = None) -> Report:
        return self.report(LEARNER, self.rows if rows is None else rows)

    def masks(self) -> Array:
        self.require_dealt()
        return self.observe(LEARNER, self.rows, False)["action_mask"].view(np.bool_)

    def learner_view(self, row: int) -> View:
        return self.view(LEARNER, row)

    def deal_codes(self) -> list[str]:
        return [self.deal_code(row) for row in range(self.count)]

    def render(self, row: int) -> Any:
        """One table, as the learner sees it."""
        # The learner is not told who was drawn from a pool, even in a picture.
        names = ["you", *map(pool_name, self._others)]
        return rendering.render(scene_of(self, row, LEARNER, labels(names)), self.render_mode)
