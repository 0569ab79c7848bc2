"""A reply at two seats that stalls: it knows how many draws are left before a round is truncated.

A truncated round pays no more, so a reply that can wait for the cap may then gamble for nothing.
"""

from copy import deepcopy

import numpy as np

from oldmaid.game import Game
from oldmaid_agents.solver.iteration import Graph, Policy, Values, iterate_values
from oldmaid_agents.solver.shape import BeyondSolverError

TRUNCATED = 0.5  # as a chance of coming last: such a round pays 0, as an even chance does
TOLERANCE = 0.001  # the most reward that stalling may add to a round without being reckoned with
_SETTLED = 1e-11
_MAX_DRAWS, _MAX_UPDATES = 20_000, 2 * 10**8  # that it follows, before the values have settled


def rests_on_cap(game: Game) -> str:
    """The warning that goes with an exact figure which the cap decides."""
    return (
        f"The cap of {game.options.max_draws:,} draws decides this figure: "
        "the reply gains by stalling until a round is truncated."
    )


def as_played(game: Game, graph: Graph, policy: Policy, uncapped: Values) -> tuple[Values, bool]:
    """The best reply's values under the game's cap, and whether they rest on truncated rounds."""
    if not _can_stall(game, graph, policy):
        return uncapped, False
    capped, stake = _capped_values(game, graph, policy), game.options.stake
    # The reply's values if it had to finish every round.
    finishing = iterate_values(
        graph, deepcopy(policy), best=True, max_sweeps=_MAX_DRAWS, endless=1.0, stake=stake
    )
    reward = mean_reward(graph, capped)
    is_close = abs(reward - mean_reward(graph, uncapped)) <= TOLERANCE
    return uncapped if is_close else capped, reward - mean_reward(graph, finishing) > TOLERANCE


def mean_reward(graph: Graph, values: Values) -> float:
    """Seat 0's mean reward, with the first seat spread evenly."""
    return 1 - 2 * float(np.mean(values.at_the_deal(graph)[0]))


def _can_stall(game: Game, graph: Graph, policy: Policy) -> bool:
    """Whether seat 0 may get a round truncated, with a chance that could show in its reward."""
    if not game.options.raising:  # then it has no choice that matters
        return False
    # A round that reaches the cap has stayed long at one level, and a sweep looks two draws ahead.
    sweeps = min(game.options.max_draws, _MAX_DRAWS) // (2 * len(game.layout.classes))
    any_end = graph._replace(lost=np.ones_like(graph.lost))
    ended = iterate_values(any_end, deepcopy(policy), best=True, max_sweeps=sweeps, endless=0.0)
    return min(ended.at_the_deal(graph)[0]) < 1 - TOLERANCE / 2


def _capped_values(game: Game, graph: Graph, policy: Policy) -> Values:
    """The best reply's values as a round starts, by backward induction over the draws left."""
    count, draws = len(graph.cards), game.options.max_draws
    # One draw is a graph of its own, in which each position leads to a copy that is finished.
    one_draw = graph._replace(
        cards=np.vstack([np.zeros_like(graph.cards), graph.cards]),
        targets=np.tile(graph.targets, (2, 1)),
        givers=np.tile(graph.givers, 2),
        drawers=np.tile(graph.drawers, 2),
        levels=np.array([count, 2 * count]),
    )
    policy = Policy(np.tile(policy.raises, (2, 1)), np.tile(policy.takes, 2))
    last = earlier = np.where(graph.cards.any(axis=1), TRUNCATED, graph.lost)
    for done in range(1, min(draws, _MAX_DRAWS, _MAX_UPDATES // count) + 1):
        following = one_draw._replace(lost=np.tile(last, 2))
        last = iterate_values(
            following, policy, best=True, max_sweeps=1, endless=TRUNCATED, stake=game.options.stake
        ).last[count:]
        if (draws - done) % 2 == 0:  # a card that passes to and fro can make the values alternate
            if done == draws or np.abs(last - earlier).max() < _SETTLED:
                return Values(last, np.zeros(count), True)
            earlier = last
    raise BeyondSolverError("a reply can stall for more draws than it follows: lower max_draws")
