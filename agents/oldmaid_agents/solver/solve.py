"""The questions that the solver answers."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from oldmaid import Agent, Habit
from oldmaid.agents.seating import Pool
from oldmaid.game import Game
from oldmaid_agents.solver import cache, duel, positions
from oldmaid_agents.solver.iteration import Graph, Policy, Values, iterate_values
from oldmaid_agents.solver.shape import MIN_MAX_DRAWS, BeyondSolverError, Shape, shape_of

MAX_LINE_UPS = 9
OnProgress = Callable[[float], None]


class Solved(NamedTuple):
    last_rate: float
    mean_draws: float


class Best(NamedTuple):
    last_rate: float
    exact: bool  # otherwise it is a floor, won by seeing more than an honest agent can


def _quietly(_: float) -> None:
    pass


def solve(
    game: Game, agent: Agent, opponents: Sequence[Pool], on_progress: OnProgress = _quietly
) -> Solved:
    """An agent's exact figures in seat 0."""
    return _over_line_ups(game, agent, opponents, on_progress)


def best(game: Game, opponents: Sequence[Pool], on_progress: OnProgress = _quietly) -> Best:
    """The last rate of a seat 0 that sees every hand, and who was drawn from each pool."""
    last_rate = _over_line_ups(game, None, opponents, on_progress).last_rate
    known = game.seats == 2 and shape_of(game).public and len(set(map(id, opponents[0]))) == 1
    return Best(last_rate, known)


def exploitability(game: Game, agent: Agent, on_progress: OnProgress = _quietly) -> float:
    """One half less a best reply's last rate, with the first seat spread evenly."""
    shape = shape_of(game)
    if type(agent) is Habit and game.seats == 2 and shape.public:
        graph, policy = positions.for_habits(shape, [Habit(), agent])
    else:
        graph, policy = duel.for_agents(game, [None, agent], on_progress)
    # A reply may stall an agent for ever. That round pays 0, as an even chance does.
    values = iterate_values(graph, policy, best=True, max_sweeps=5 * MIN_MAX_DRAWS, endless=0.5)
    return max(0.0, round(0.5 - float(np.mean(values.at_the_deal(graph)[0])), 10))


def converge(
    graph: Graph, policy: Policy, best: bool, on_progress: OnProgress = _quietly
) -> Values:
    values = iterate_values(
        graph, policy, best=best, max_sweeps=MIN_MAX_DRAWS, on_progress=on_progress
    )
    if not values.converged:
        raise BeyondSolverError("these players can keep a round going until it is truncated")
    return values


def _over_line_ups(
    game: Game, agent: Agent | None, opponents: Sequence[Pool], on_progress: OnProgress
) -> Solved:
    shape, count = shape_of(game), math.prod(map(len, opponents))
    if count > MAX_LINE_UPS:
        raise BeyondSolverError(
            f"its pools make {count:,} line-ups, and the limit is {MAX_LINE_UPS}"
        )
    answers = []
    for done, line_up in enumerate(itertools.product(*opponents)):

        def report(share: float, done: int = done) -> None:
            on_progress((done + share) / count)

        answers.append(_by_first_seat(game, shape, [agent, *line_up], report))
    last_rate, mean_draws = np.average(np.mean(answers, axis=0), axis=1, weights=_firsts(game))
    return Solved(float(last_rate), float(mean_draws))


def _firsts(game: Game) -> list[int]:
    """How often each seat starts a round."""
    first, rounds = game.options.first, game.options.match_rounds
    if first is None:
        return [1] * game.seats
    return [
        len(range((seat - first) % game.seats, rounds, game.seats)) for seat in range(game.seats)
    ]


def _by_first_seat(
    game: Game, shape: Shape, players: Sequence[Agent | None], on_progress: OnProgress
) -> cache.ByFirstSeat:
    """None in seat 0 is the best reply."""
    replying = players[0] is None
    if any(player is not None and type(player) is not Habit for player in players):
        graph, policy = duel.for_agents(game, players, on_progress)
        return converge(graph, policy, replying).at_the_deal(graph)

    habits = cast(list[Habit], [player or Habit() for player in players])

    def answer() -> cache.ByFirstSeat:
        graph, policy = positions.for_habits(shape, habits)
        return converge(graph, policy, replying, on_progress).at_the_deal(graph)

    return cache.load_or_solve(
        (shape, replying, list(map(dataclasses.astuple, habits))), shape.seats, answer
    )
