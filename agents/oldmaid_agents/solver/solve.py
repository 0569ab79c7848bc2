"""The questions that the solver answers."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oldmaid import Agent, Habit
from oldmaid.agents.lots import Pool
from oldmaid.agents.players import seat_agent
from oldmaid.agents.seated import Seated
from oldmaid.agents.seating import seat_pools, seated_in
from oldmaid.game import Game
from oldmaid_agents.solver import cache, positions, questioning, stalling
from oldmaid_agents.solver.iteration import Graph, Policy, Values, iterate_values
from oldmaid_agents.solver.shape import (
    MIN_MAX_DRAWS,
    BeyondSolverError,
    EndlessStakesError,
    Shape,
    check_uncapped,
    shape_of,
)
from oldmaid_agents.tabular import TabularAgent

MAX_LINE_UPS = 9
_MAX_SWEEPS, _RARE = 10**6, 0.002
_MANY_STAKES = 100  # more than any round that ends soon can pay
OnProgress = Callable[[float], None]


class Solved(NamedTuple):
    last_rate: float
    mean_draws: float
    mean_reward: float | None  # None where that needs more than who comes last and the stakes


class Best(NamedTuple):
    last_rate: float
    exact: bool  # otherwise it is a floor, won by seeing more than an honest agent can
    mean_reward: float | None  # the highest, which with a stake takes other play than the above


class BestReply(NamedTuple):
    agent: TabularAgent  # it does not count draws, so it falls short if the cap decides the reward
    mean_reward: float  # infinite if it can win stakes without end
    rests_on_cap: bool = False  # whether it owes some of that to getting rounds truncated

    @property
    def exploitability(self) -> float:
        return exploitability_from(self.mean_reward)


def exploitability_from(reply_reward: float, seats: int = 2) -> float:
    """A reply's mean reward, on the scale of last rates: with no stake, 1 / seats less its own."""
    return reply_reward * (seats - 1) / seats


def quietly(_: float) -> None:
    pass


def solve(
    game: Game, agent: Agent, opponents: Sequence[Pool], on_progress: OnProgress = quietly
) -> Solved:
    """An agent's exact figures in seat 0."""
    agent, opponents = seat_agent(agent, game), seat_pools(opponents, game)
    last_rate, mean_draws = _over_line_ups(game, agent, opponents, on_progress)
    return Solved(last_rate, mean_draws, _mean_reward(game, agent, opponents, last_rate))


def best(game: Game, opponents: Sequence[Pool], on_progress: OnProgress = quietly) -> Best:
    """The last rate of a seat 0 that sees every hand, and who was drawn from each pool."""
    opponents = seat_pools(opponents, game)
    staked = _mean_reward(game, None, opponents, 0) if game.options.stake else None
    last_rate, _ = _over_line_ups(game, None, opponents, on_progress)
    reward = staked if game.options.stake else _mean_reward(game, None, opponents, last_rate)
    return Best(last_rate, is_exact(game, opponents), reward)


def is_exact(game: Game, opponents: Sequence[Pool]) -> bool:
    """Whether an honest seat 0 knows every hand, and whom it faces."""
    return [len(pool) for pool in opponents] == [1] and game.layout.odd_class is not None


def exploitability(game: Game, agent: Agent) -> float:
    return best_reply(game, agent).exploitability


def reply_values(
    game: Game, agent: Agent, on_progress: OnProgress = quietly
) -> tuple[Graph, Policy, Values | None]:
    """The policy has the best reply in seat 0. There are no values if it wins without end."""
    shape = questioning.duel_shape(game)
    if game.options.stake and game.options.reward == "counters":
        raise BeyondSolverError("it does not count counters")
    _check_reach(game, [seated := seat_agent(agent, game)])
    graph, policy = _graph_and_policy(game, shape, [None, seated], on_progress)
    return graph, policy, _reply(game, graph, policy, game.options.stake)


def best_reply(game: Game, agent: Agent, on_progress: OnProgress = quietly) -> BestReply:
    """The best reply at two seats, and its reward with the first seat spread evenly."""
    graph, policy, values = reply_values(game, agent, on_progress)
    reply = seat_0_of(game, policy, "reply")
    if values is None:
        return BestReply(reply, math.inf)
    values, rests_on_cap = stalling.as_played(game, graph, policy, values)
    return BestReply(reply, max(0.0, round(stalling.mean_reward(graph, values), 10)), rests_on_cap)


def seat_0_of(game: Game, policy: Policy, name: str) -> TabularAgent:
    # Positions run by live classes, the Old Maid's holder, and the drawer.
    return TabularAgent(game.plain_layout, policy.raises[1::2], policy.takes[0::2], name)


def best_and_mochis(
    game: Game, opponents: Sequence[Seated], stake: float, on_progress: OnProgress
) -> tuple[Graph, Policy, tuple[Values, Values]]:
    """The values of the best play in seat 0, and of Mochi's. Only two seats count a stake."""
    _check_players(game, opponents)
    shape, raising = shape_of(game), game.options.raising
    graph, policy = _graph_and_policy(game, shape, [None, *opponents], on_progress)
    # Mochi's come first, because the best play is written over the blank one in the policy.
    if game.seats == 2:
        mochi = _converge(graph, policy, False, stake, quietly)
        if (best := _reply(game, graph, policy, stake)) is None:
            raise EndlessStakesError
        return graph, policy, (best, mochi)
    mochi = _converge(graph, policy, False, 0, lambda share: on_progress(share / 2))
    best = _converge(graph, policy, raising, 0, lambda share: on_progress((1 + share) / 2))
    habits = as_habits(game, [None, *opponents]) or []
    for replying, values in (raising, best), (False, mochi):  # so that they are not solved again
        answer = partial(values.at_the_deal, graph)
        cache.load_or_solve(_question(shape, replying, 0, habits), answer)
    return graph, policy, (best, mochi)


def line_ups(game: Game, opponents: Sequence[Pool]) -> tuple[list[tuple[Seated, ...]], list[float]]:
    """Each way of filling the seats from their pools, and its chance."""
    shape_of(game)
    members = [seated_in(pool, game) for pool in opponents]
    if (count := math.prod(map(len, members))) > MAX_LINE_UPS and game.seats > 2:
        raise BeyondSolverError(
            f"its pools make {count:,} line-ups, and above two seats the limit is {MAX_LINE_UPS}"
        )
    _check_players(game, list(itertools.chain(*members)))
    chances = itertools.product(*(pool.chances for pool in opponents))
    return list(itertools.product(*members)), [float(math.prod(drawn)) for drawn in chances]


def _check_reach(game: Game, agents: Sequence[Seated]) -> None:
    """The cap comes last, because raising it helps only if nothing else is in the way."""
    _check_players(game, agents)
    check_uncapped(game)


def _check_players(game: Game, agents: Sequence[Seated]) -> None:
    if as_habits(game, agents) is None:
        if game.seats > 2:
            raise BeyondSolverError("at more than two seats it values only habits")
        questioning.duel_shape(game)
        questioning.check_memoryless(agents)


def _reply(game: Game, graph: Graph, policy: Policy, stake: float) -> Values | None:
    """A reply may stall an agent for ever. That round pays 0, as an even chance does."""
    best = game.options.raising
    values = iterate_values(
        graph,
        policy,
        best=best,
        max_sweeps=5 * MIN_MAX_DRAWS,
        endless=stalling.TRUNCATED,
        stake=stake,
    )
    milked = stake and not values.converged and -2 * values.last.min() > _MANY_STAKES * stake
    return None if milked else values


def _mean_reward(
    game: Game, agent: Seated | None, opponents: Sequence[Pool], last_rate: float
) -> float | None:
    options, seats = game.options, game.seats
    if options.reward == "counters" or (seats > 2 and options.leads_with_reward):
        return None
    if options.stake:
        last_rate, _ = _over_line_ups(game, agent, opponents, quietly, options.stake)
    return (1 - seats * last_rate) / (seats - 1)


def _converge(
    graph: Graph, policy: Policy, best: bool, stake: float, on_progress: OnProgress
) -> Values:
    iterate = partial(
        iterate_values, graph, policy, best=best, stake=stake, on_progress=on_progress
    )
    if (values := iterate(max_sweeps=MIN_MAX_DRAWS)).converged:
        return values
    # Two seats can afford to go on. In the largest hands, even the equilibrium passes the Old Maid
    # back and forth for thousands of draws; that is valued as if rounds had no cap, if it is rare.
    if len(graph.chances) == 2 and (values := iterate(max_sweeps=_MAX_SWEEPS)).converged:
        long = values.draws[graph.starts] > MIN_MAX_DRAWS / 10
        if (graph.chances * long).sum(axis=1).max() < _RARE:
            return values
    raise BeyondSolverError("these players can keep a round going until it is truncated")


def _over_line_ups(
    game: Game,
    agent: Seated | None,
    opponents: Sequence[Pool],
    on_progress: OnProgress,
    stake: float = 0,
) -> tuple[float, float]:
    shape, (drawings, shares) = shape_of(game), line_ups(game, opponents)
    _check_reach(game, [] if agent is None else [agent])
    answers = []
    for done, drawn in enumerate(drawings):

        def report(share: float, done: int = done) -> None:
            on_progress((done + share) / len(drawings))

        answers.append(_by_first_seat(game, shape, [agent, *drawn], report, stake))
    by_first_seat = np.average(np.array(answers), axis=0, weights=shares)
    last_rate, mean_draws = np.average(by_first_seat, axis=1, weights=firsts(game))
    return float(last_rate), float(mean_draws)


def firsts(game: Game) -> list[int]:
    """How often each seat starts a round."""
    first, rounds = game.options.first, game.options.match_rounds
    if first is None:
        return [1] * game.seats
    return [
        len(range((seat - first) % game.seats, rounds, game.seats)) for seat in range(game.seats)
    ]


def _by_first_seat(
    game: Game,
    shape: Shape,
    players: Sequence[Seated | None],
    on_progress: OnProgress,
    stake: float,
) -> Sequence[ArrayLike]:
    """The last rates and mean draws, by first seat. None in seat 0 is the best reply."""
    replying = players[0] is None and game.options.raising

    def answer() -> Sequence[ArrayLike]:
        graph, policy = _graph_and_policy(game, shape, players, on_progress)
        if not (replying and stake):
            return _converge(graph, policy, replying, stake, on_progress).at_the_deal(graph)
        if (values := _reply(game, graph, policy, stake)) is None:
            raise EndlessStakesError
        return stalling.as_played(game, graph, policy, values)[0].at_the_deal(graph)

    if game.seats == 2 or (habits := as_habits(game, players)) is None:
        return answer()  # two seats are solved in less time than a file takes
    return cache.load_or_solve(_question(shape, replying, stake, habits), answer)


def _question(shape: Shape, replying: bool, stake: float, habits: Sequence[Habit]) -> object:
    return shape, replying, stake, list(map(dataclasses.astuple, habits))


def _graph_and_policy(
    game: Game, shape: Shape, players: Sequence[Seated | None], on_progress: OnProgress
) -> tuple[Graph, Policy]:
    if (habits := as_habits(game, players)) is None:
        return questioning.for_agents(game, players, on_progress)
    return positions.for_habits(shape, habits)


def as_habits(game: Game, players: Sequence[Seated | None]) -> list[Habit] | None:
    if not game.options.raising:  # then there is nothing to choose but among shuffled slots
        return [Habit()] * len(players)
    scripts = [player.script if player else Habit() for player in players]
    habits = [script for script in scripts if isinstance(script, Habit)]
    return habits if len(habits) == len(players) else None
