"""`bayes`: an agent for two seats that reads its opponent with no training.

It takes the opponent for a steady habit, of which two chances matter: that it takes a raised card,
and that a card which it raises while holding the Old Maid is the Old Maid. It keeps a posterior on
each, and plays the best move against their means, looking one draw ahead.
"""

import numpy as np

from oldmaid import Layout
from oldmaid.engine.codes import EVENT_FIELDS, SHOWN_OLD_MAID
from oldmaid.engine.records import Array
from oldmaid_agents.duel.lookahead import Lookahead
from oldmaid_agents.solver.optimal import duel_at
from oldmaid_agents.tabular import DuelPosition, as_probabilities

CHANCES = (np.arange(32) + 0.5) / 32  # each posterior has a weight for each of these


class Bayes:
    name = "bayes"
    history = 1  # at two seats, there is just one draw between its decisions

    def __init__(self, layout: Layout | None = None) -> None:
        """The agent plays the default game until it sits down at a table."""
        game = duel_at(layout, self.name)
        self._layout = game.changed(history=self.history).layout
        self._ahead = Lookahead.of_equilibrium(len(self._layout.classes) - 1, game.options.stake)

    def at_table(self, layout: Layout) -> "Bayes":
        return Bayes(layout)

    def initial_state(self, count: int) -> Array:
        return np.full((count, 2, len(CHANCES)), 1 / len(CHANCES))

    def step(self, observations: Array, masks: Array, state: Array) -> tuple[Array, Array]:
        self._layout.check_widths(self.name, observations, masks)
        at = DuelPosition.of(self._layout, observations)
        state = state * self._likelihoods(observations, at)
        state /= state.sum(axis=2, keepdims=True)
        takes, honesty = (state @ CHANCES).T
        raises = np.column_stack([1 - honesty, honesty, np.zeros_like(honesty)])
        moves = self._ahead.best_raises(at, takes), self._ahead.best_takes(at, raises)
        return as_probabilities(self._layout, observations, masks, *moves), state

    def _likelihoods(self, observations: Array, at: DuelPosition) -> Array:
        """The latest draw's likelihood, for each chance of taking and for each honesty."""
        latest = observations[:, self._layout.parts["history"]].T[..., None]
        draw = dict(zip(EVENT_FIELDS, latest, strict=True))
        trick = (draw["raised"] == 1) & (draw["fan_size"] > 1)
        gave, taken, old_maid = draw["giver"] == 0, draw["taken"] == 1, draw["old_maid"] == 1
        of_taking = np.where(trick & gave, np.where(taken, CHANCES, 1 - CHANCES), 1)

        # A giver that lacked the Old Maid, which we then still hold, has shown nothing.
        at_risk = old_maid | (at.holds[:, None] == 0) | (draw["this_round"] == 0)
        honest = (taken & old_maid) | (draw["shown"] == SHOWN_OLD_MAID)
        known = taken | old_maid | (draw["shown"] > 0)
        # Otherwise we drew a plain card beside the raised one, which a bluff makes less likely.
        unseen = 1 - (1 - CHANCES) / np.maximum(draw["fan_size"] - 1, 1)
        of_raise = np.where(known, np.where(honest, CHANCES, 1 - CHANCES), unseen)
        return np.stack([of_taking, np.where(trick & ~gave & at_risk, of_raise, 1)], axis=1)
