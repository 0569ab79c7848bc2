"""The teacher: what the solver says that each of the learner's moves would cost."""

from collections.abc import Sequence

import numpy as np

from oldmaid import InputError
from oldmaid.agents.lots import Pool
from oldmaid.agents.simple_view import spread_choices
from oldmaid.engine.codes import CHOICES, DRAW
from oldmaid.engine.machine.compiler import kernel
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid.tables.batch import Batch
from oldmaid_agents.solver.costs import MoveCosts, TrueHands
from oldmaid_agents.solver.solve import OnProgress, quietly
from oldmaid_training.config import stand_ins


class Teacher:
    """The costs at one kind of table. A table that has none is refused."""

    def __init__(
        self, game: Game, opponents: Sequence[Pool], on_progress: OnProgress = quietly
    ) -> None:
        if stand_ins.any_among(opponents):
            raise InputError("the teacher needs opponents that stay the same, unlike self and past")
        self._costs = MoveCosts(game, opponents, on_progress)
        self._costs.require("the teacher")

    def by_action(self, batch: Batch, rows: Array) -> Array:
        """Each action's cost at these tables. A seat that only waits has no costs."""
        costs = np.zeros((len(rows), batch.game.layout.actions), np.float32)
        in_play = batch.tables["phase"][rows] <= DRAW
        costs[in_play] = self._costs(TrueHands.at(batch, rows[in_play]))
        return costs


def by_simple_choice(game: Game, costs: Array, seen: Array, masks: Array) -> Array:
    """The expected cost of each of the simple view's choices."""
    certain = np.eye(CHOICES)[:, None].repeat(len(costs), axis=1)
    plays = [spread_choices(game.layout, seen, masks, choice) for choice in certain]
    return np.column_stack([(play * costs).sum(axis=1) for play in plays]).astype(np.float32)


@kernel
def average_by_choice(costs: Array, choice_of: Array, counts: Array, out: Array) -> None:
    """Write each choice's mean cost. `counts` has its legal actions, and no other has a cost."""
    for row in range(len(costs)):
        for choice in range(out.shape[1]):
            out[row, choice] = 0
        for action in range(costs.shape[1]):
            choice = choice_of[row, action]
            out[row, choice] += costs[row, action] / max(counts[row, choice], 1)
