"""What each move costs at two seats: the reward that it gives up, beside the best reply's move."""

import contextlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from oldmaid import InputError
from oldmaid.agents.lots import Pool
from oldmaid.engine.codes import DRAW, NONE, RAISE
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.iteration import Graph, Policy, Values, draw_payoff


class MoveCosts:
    """The costs of seat 0's moves, with the best play after them. It solves when first asked."""

    def __init__(self, game: Game, opponents: Sequence[Pool]) -> None:
        self.game, self.opponents = game, opponents

    @cached_property
    def solved(self) -> tuple[Graph, Policy, Values] | None:
        """The best reply and its values, or None beyond the solver."""
        if [len(pool) for pool in self.opponents] == [1]:
            with contextlib.suppress(InputError):
                graph, policy, values = solve.reply_values(self.game, self.opponents[0].members[0])
                return (graph, policy, values) if values else None
        return None

    def __call__(self, observations: Array, masks: Array) -> Array | None:
        """Each row's cost for each action, which is 0 where the action is illegal."""
        if self.solved is None:
            return None
        graph, policy, values = self.solved
        layout, stake = self.game.plain_layout, self.game.options.stake
        part = {name: observations[:, where] for name, where in layout.parts.items()}
        odd, groups = layout.odd_class or 0, graph.cards.shape[1]
        plain = np.delete(part["hand"], odd, axis=1).astype(np.int64)
        live = plain.sum(axis=1) if groups == 2 else plain @ (1 << np.arange(groups - 1))
        at = 4 * live + 2 * (part["hand"][:, odd] == 0) + (part["phase"][:, DRAW] == 0)

        # By the group of the raised card: the reward to come if it is taken, and if it is not.
        cards, taken = graph.cards[at], 1 - 2 * values.last[graph.targets[at]]
        size = np.maximum(cards.sum(axis=1, keepdims=True), 1).astype(float)
        total = (cards * taken).sum(axis=1, keepdims=True)
        bluffs = np.where(part["phase"][:, [RAISE]], stake, -stake) * (np.arange(groups) > 0)
        passed = draw_payoff(size, total, taken, 0, bluffs)

        takes = policy.takes[at, None]
        takes = np.where(takes == NONE, 1 / size, takes)
        group_of = np.insert(np.minimum(np.arange(1, len(layout.classes)), groups - 1), odd, 0)
        raising = draw_payoff(size, total, taken, takes, bluffs)[:, group_of]

        raised = policy.raises[at]
        belief = raised / np.maximum(raised.sum(axis=1, keepdims=True), 1e-300)
        if_taken, if_passed = (belief * [taken, passed]).sum(axis=2, keepdims=True)
        slot = part["raised_slot"]
        drawing = np.where(slot, if_taken, if_passed * slot.any(axis=1, keepdims=True))

        worth = np.column_stack([total / size, raising, drawing])
        best = np.where(masks, worth, -np.inf).max(axis=1, keepdims=True)
        return np.asarray(np.where(masks, best - worth, 0).round(10))
