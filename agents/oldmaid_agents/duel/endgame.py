"""How the guard answers an opponent who stalls until a round is truncated.

The equilibrium is that of rounds with no cap on draws. In large hands with a stake, it lets the Old
Maid pass to and fro for nothing, so an opponent can wait for the cap and then bluff with nothing to
lose. Where that pays, the guard ends a long round with the equilibrium of the draws that are left.
"""

import math
from functools import lru_cache

import numpy as np

from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents.duel.equilibrium import capped_mixes, mixes
from oldmaid_agents.duel.lookahead import OLD_MAID, PASSED, PLAIN, TAKEN, Lookahead
from oldmaid_agents.solver.stalling import TOLERANCE

FREE_DRAWS = 100  # of a round. Then the guard plays the equilibrium, so that it is not led to stall
_ENDGAME_DRAWS = 500  # at most
_FOLLOWED_DRAWS = 5000  # a later cap can only make stalling gain less


@lru_cache(maxsize=256)
def safe_mixes(options: Options) -> Array | None:
    """The guard's mixes by the draws that are left, or None if none keep stalling from paying.

    Row 0 is for any number of draws past the last row, and is the only row that most tables need.
    """
    game, stake = Game(options, 2), options.stake * options.raising
    most, spare = len(game.layout.classes) - 1, max(options.max_draws - FREE_DRAWS, 0)
    for draws in 0, min(spare // 2, _ENDGAME_DRAWS):
        ending, giving, drawing = capped_mixes(most, stake, draws)
        if not _stalling_pays(game, stake, Lookahead.of(giving, drawing, 0).values, spare - draws):
            return np.array([mixes(most, stake), *ending])
    return None


def _stalling_pays(game: Game, stake: float, ending: Array, draws: int) -> bool:
    """Whether an opponent gains by keeping the equilibrium in play for so many draws, after which
    positions are worth `ending` to the guard. It errs on the side of yes."""
    most, deals = len(game.layout.classes) - 1, _deal_chances(game)
    values = Lookahead.of_equilibrium(most, stake).values
    saved = (values - ending).clip(min=0)
    if game.options.match_rounds > 1:
        # The match ends too. In every second round, that can cancel a turn at the better seat.
        saved += abs((deals * values[int(game.rules.opens == "offer")]).sum()) / 2
    honesty, take, _ = np.array(mixes(most, stake)).T[..., None]
    for _ in range(min(draws, _FOLLOWED_DRAWS) + 1):
        saved[..., 0] = 0  # the round is over
        # The free draws can lead to any position with no more pairs than were dealt.
        if deals.sum(axis=0) @ np.maximum.accumulate(saved.max(axis=(0, 1))) <= TOLERANCE:
            return False
        drawing, giving = Lookahead(saved, 0).payoffs
        giving = honesty * giving[..., OLD_MAID, :] + (1 - honesty) * giving[..., PLAIN, :]
        drawing = take * drawing[..., TAKEN] + (1 - take) * drawing[..., PASSED]
        saved = np.array([drawing.max(axis=-1), giving.max(axis=-1)])
    return True


def _deal_chances(game: Game) -> Array:
    """The first seat's chances, by whether it keeps the Old Maid and by its plain cards.

    The solver counts deals too, but not for classes of every size.
    """
    sizes = game.layout.class_sizes
    ways = np.zeros((sum(sizes) + 1, 2, len(sizes)))  # by the cards that it was dealt, too
    ways[0, 0, 0] = 1
    for size in sizes:
        axes = 0, 1 if size % 2 else 2
        splits = [np.roll(ways, (cards, cards % 2), axes) for cards in range(size + 1)]
        ways = np.average(splits, 0, [float(math.comb(size, cards)) for cards in range(size + 1)])
    dealt = ways[math.ceil(sum(sizes) / 2)]
    return np.asarray(dealt / dealt.sum())
