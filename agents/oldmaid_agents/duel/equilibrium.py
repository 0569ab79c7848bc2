"""The equilibrium of two seats with a stake, by Shapley's method (1953): a matrix game at each
position, whose payoffs are the values of the positions that follow.

Each seat holds one card of every live class, so both know who has the Old Maid. A giver without it
has nothing to hide, and its raised card is always taken. A giver with it raises that or a plain
card, because raising at random is never worse than raising nothing.
"""

from typing import NamedTuple

import numpy as np

from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid_agents.solver.iteration import draw_payoff
from oldmaid_agents.solver.optimal import SolvedAgent
from oldmaid_agents.tabular import TabularAgent, duel_obstacle

_EXACT = 1e-15


class Mix(NamedTuple):
    """The equilibrium's play where the giver has the Old Maid and some plain cards."""

    raise_old_maid: float  # or else a plain card
    take: float
    value: float  # to the giver


def equilibrium_obstacle(game: Game) -> str | None:
    """What keeps these mixes from being the game's equilibrium."""
    if game.options.reward == "counters":
        return "the equilibrium plays for the last place, and not for counters"
    return duel_obstacle(game.layout)


_LOST = Mix(0.0, 1.0, -1.0)


def mixes(most: int, stake: float) -> list[Mix]:
    """The mix for each number of plain cards up to `most`. With none, the round is lost."""
    from scipy.optimize import brentq  # which is slow to load

    found = [_LOST]
    for plain in range(1, most + 1):
        # Once a plain card has gone, the other seat gives, and so another pair goes too.
        rest = plain, found[plain - 2].value if plain > 1 else -1.0, stake
        reach = 2 + plain * stake
        value = brentq(lambda v, *rest: _solved(v, *rest).value - v, -reach, reach, rest, _EXACT)
        found.append(_solved(value, *rest))
    return found


def capped_mixes(most: int, stake: float, draws: int) -> tuple[list[list[Mix]], Array, Array]:
    """The mixes with 1 to `draws` left before a round is truncated, by backward induction.

    Also returns the values with all those draws left, to the Old Maid's holder as giver and drawer.
    """
    found, giving = [], [_LOST.value] + [0.0] * most
    drawing = giving
    for _ in range(draws):
        live = (_solved(giving[k], k, drawing[k - 1], stake) for k in range(1, most + 1))
        found.append([_LOST, *live])
        giving, drawing = [mix.value for mix in found[-1]], [_LOST.value, *giving[:-1]]
    return found, np.array(giving), np.array(drawing)


def _solved(value: float, plain: int, after_plain: float, stake: float) -> Mix:
    """The position's matrix game, if `value` is what it is worth when the seats change places."""
    fan, total = plain + 1, plain * after_plain - value
    # By what the giver raises: what it gets if that is passed over, and if it is taken.
    honest = [draw_payoff(fan, total, -value, take, 0) for take in (0, 1)]
    bluff = [draw_payoff(fan, total, after_plain, take, stake) for take in (0, 1)]
    worth, take = _lowest(honest, bluff)
    return Mix(_lowest([-bluff[0], -honest[0]], [-bluff[1], -honest[1]])[1], take, worth)


def _lowest(first: list[float], second: list[float]) -> tuple[float, float]:
    """The height and place of the lowest point of the higher of two lines, given at 0 and at 1."""
    gaps = first[0] - second[0], first[1] - second[1]
    places = [0.0, 1.0, *([gaps[0] / (gaps[0] - gaps[1])] if gaps[0] * gaps[1] < 0 else [])]
    return min((max(a + at * (b - a) for a, b in (first, second)), at) for at in places)


class Equilibrium(SolvedAgent):
    """The equilibrium of rounds with no cap on draws, for the stake of the table where it sits."""

    def _solve(self, game: Game) -> TabularAgent:
        found = mixes(len(game.layout.classes) - 1, game.options.stake)
        raises, takes = np.zeros((len(found), 2, 2)), np.ones((len(found), 2))
        raises[:, 0] = [(mix.raise_old_maid, 1 - mix.raise_old_maid) for mix in found]
        raises[:, 1, 1] = 1  # it costs nothing, and wins the stake from anyone who passes it over
        takes[:, 1] = [mix.take for mix in found]
        return TabularAgent(game.plain_layout, raises.reshape(-1, 2), takes.ravel(), self.name)
