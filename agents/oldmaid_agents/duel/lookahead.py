"""Looking one draw ahead, at two seats with a public Old Maid.

A draw has two choices: what the giver raises, and whether the drawer takes that card. Given a value
for each position that can follow, they make a small matrix game.
"""

import numpy as np

from oldmaid.engine.records import Array
from oldmaid_agents.duel.equilibrium import mixes
from oldmaid_agents.solver.iteration import draw_payoff
from oldmaid_agents.tabular import DuelPosition

PLAIN, OLD_MAID, NOTHING = range(3)  # what is raised. Of equals, the first is chosen
PASSED, TAKEN = range(2)
_TIE = 1e-9


class Lookahead:
    """Every figure is a reward to the seat whose `DuelPosition` it is.

    `values` are by position, before the giver chooses. `payoffs` are by position, what is raised,
    and whether it is taken: any stake, and the value of what follows. Both take a `DuelPosition`
    as an index. A giver that lacks the Old Maid and is said to raise it raises nothing.
    """

    def __init__(self, values: Array, stake: float) -> None:
        self.values, self.stake = values, stake
        gives, holds, plain = np.indices(values.shape)
        at_risk = gives == holds
        fan = np.maximum(plain + at_risk, 1)
        # The seats change roles after every draw, and a plain card always pairs.
        after_old_maid = values[1 - gives, 1 - holds, plain]
        after_plain = values[1 - gives, holds, np.maximum(plain - 1, 0)]
        total = (fan - at_risk) * after_plain + at_risk * after_old_maid
        won = stake * (2 * gives - 1)  # when a bluff works
        odd_card = np.where(at_risk, after_old_maid, after_plain)

        self.payoffs = np.empty((*values.shape, 3, 2))
        for take in PASSED, TAKEN:
            by_raise = self.payoffs[..., take]
            by_raise[..., PLAIN] = draw_payoff(fan, total, after_plain, take, won)
            by_raise[..., OLD_MAID] = draw_payoff(fan, total, odd_card, take, 0)
            by_raise[..., NOTHING] = total / fan

    @classmethod
    def of(cls, giving: Array, drawing: Array, stake: float) -> "Lookahead":
        """The lookahead for these values to the Old Maid's holder, as giver and as drawer."""
        return cls(np.array([[-giving, drawing], [-drawing, giving]]), stake)

    @classmethod
    def of_equilibrium(cls, most: int, stake: float) -> "Lookahead":
        """The lookahead for up to `most` plain cards, if the equilibrium is played afterwards."""
        giving = np.array([mix.value for mix in mixes(most, stake)])
        drawing = np.array([-1, *giving[:-1]])  # it must draw a plain card, and then gives
        return cls.of(giving, drawing, stake)

    def of_raises(self, at: DuelPosition, take: Array) -> Array:
        """What each raise is worth, if the drawer takes a raised card with this chance."""
        passed, taken = self.payoffs[at].T
        return np.asarray(passed + take * (taken - passed)).T

    def of_draws(self, at: DuelPosition, raises: Array) -> Array:
        """What passing over and taking are worth, if the giver's raises have these chances."""
        return np.asarray((raises[..., None] * self.payoffs[at]).sum(axis=1))

    def best_raises(self, at: DuelPosition, take: Array) -> Array:
        """The best chances of raising the Old Maid and a plain card, which are 0 or 1."""
        worth = self.of_raises(at, take)
        best = (worth > worth.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
        return np.column_stack([best == OLD_MAID, best == PLAIN]).astype(np.float64)

    def best_takes(self, at: DuelPosition, raises: Array) -> Array:
        """The best chance of taking the raised card, which is 0 or 1."""
        passed, taken = self.of_draws(at, raises).T
        return np.asarray(taken > passed - _TIE, np.float64)
