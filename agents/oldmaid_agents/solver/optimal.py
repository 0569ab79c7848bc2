"""The agent `optimal`: the solver's best reply to a habit, at two seats."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from oldmaid import Agent, Habit, InputError, Layout
from oldmaid.agents.protocol import as_batch
from oldmaid.agents.seating import Pool
from oldmaid.engine.codes import NONE
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents.solver import positions
from oldmaid_agents.solver.shape import shape_of, shape_of_layout
from oldmaid_agents.solver.solve import converge

NAME = "optimal"


class Optimal:
    """It needs to know whom it faces. The commands tell it; elsewhere, load `optimal-vs-bruno`."""

    def __init__(self, against: Habit | None = None, name: str = NAME) -> None:
        self.against, self.name = against, name

    def at_table(self, layout: Layout) -> Agent:
        if layout.seats != 2 or layout.odd_class is None:
            raise InputError(f"{self.name} plays two seats with a public Old Maid, not {layout}")
        if layout.slots != len(layout.classes):
            raise InputError(f"{self.name} does not play with a late discard")
        if self.against is None:
            raise InputError(f"{NAME} must face one habit, or be named as in {NAME}-vs-bruno")
        return _best_reply(layout, self.against, self.name)

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.floating]:
        """Without a table, it takes the observations to be the default game's."""
        return self.at_table(Game(Options(), 2).layout).probabilities(observations, masks)


def aim_optimal_agents(game: Game, seats: Sequence[Pool]) -> list[Pool]:
    """These seats, with each plain `optimal` set against the habit opposite."""

    def aim(agent: Agent, opposite: Pool) -> Agent:
        if not isinstance(agent, Optimal):
            return agent
        if game.seats == 2:
            shape_of(game)  # the layout does not show a sorted fan, for which it is not the best
        if agent.against is None and len(opposite) == 1 and type(opposite[0]) is Habit:
            return Optimal(opposite[0])
        return agent

    return [tuple(aim(agent, seats[seat - 1]) for agent in pool) for seat, pool in enumerate(seats)]


class _BestReply:
    """A habit of certainties for each hand size, with the Old Maid and without."""

    def __init__(self, layout: Layout, habits: list[Habit], name: str) -> None:
        self.layout, self.habits, self.name = layout, habits, name

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float64]:
        seen, legal = as_batch(observations, masks)
        self.layout.check_widths(self.name, seen, legal)
        parts, out = self.layout.parts, np.empty(legal.shape)
        holding = seen[:, parts["old_maid"]].any(axis=1)
        live = seen[:, parts["hand_sizes"].start].astype(int) - holding
        cases = 2 * live + ~holding
        for case in np.unique(cases):
            rows = cases == case
            out[rows] = self.habits[case].probabilities(seen[rows], legal[rows])
        return out


@lru_cache(maxsize=64)
def _best_reply(layout: Layout, against: Habit, name: str) -> _BestReply:
    graph, policy = positions.for_habits(shape_of_layout(layout), [Habit(), against])
    converge(graph, policy, best=True)
    # Positions run by live classes, the Old Maid's holder, and the drawer.
    takes, raises = policy.takes[0::2].tolist(), policy.raises[1::2].tolist()
    habits = [
        Habit(old_maid, plain, None if take == NONE else take)
        for (old_maid, plain), take in zip(raises, takes, strict=True)
    ]
    return _BestReply(layout, habits, name)
