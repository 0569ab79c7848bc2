"""`optimal`: the best reply at two seats, as the solver works it out."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from oldmaid import Agent, InputError, Layout
from oldmaid.agents.lots import Pool
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents.aiming import Aimed
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.shape import EndlessStakesError, shape_of
from oldmaid_agents.tabular import TabularAgent, check_duel

NAME = "optimal"


def duel_at(layout: Layout | None, name: str) -> Game:
    """The game that a solved agent plays for at this table: its rounds have no cap on draws."""
    if layout is None:
        return Game(Options(), 2)
    check_duel(layout, name)
    given = Game.of(layout).options
    kept = {"rules": given.rules, "stake": given.stake, "raising": given.raising}
    return Game(Options(**kept, reward="last", fan="shuffled", late_discard=False), 2)


class SolvedAgent(Aimed):
    """An agent that works out its play when it sits down."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._latest: tuple[object, TabularAgent] | None = None

    @abstractmethod
    def _solve(self, game: Game) -> TabularAgent: ...

    def facing(self, game: Game, others: Sequence[Pool]) -> Agent:
        if game.seats == 2:
            shape_of(game)  # which refuses a table, such as a sorted fan, where it is not the best
        return self

    def at_table(self, layout: Layout) -> Agent:
        if (latest := self._latest) is None or latest[0] != (layout, layout.options):
            solved = self._solve(duel_at(layout, self.name))
            latest = self._latest = (layout, layout.options), solved
        return latest[1]

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.floating]:
        """Play with no table given, taking the observations to be the default game's."""
        return self.at_table(Game(Options(), 2).layout).probabilities(observations, masks)


class Optimal(SolvedAgent):
    """The best reply to one agent. The commands say which; elsewhere, load `optimal-vs-bruno`."""

    def __init__(self, against: Agent | None = None, name: str = NAME) -> None:
        super().__init__(name)
        self.against = against

    def facing(self, game: Game, others: Sequence[Pool]) -> Agent:
        super().facing(game, others)
        if self.against is None and [len(pool) for pool in others] == [1]:
            (opponent,) = others[0]
            if not isinstance(opponent, Optimal) or opponent.against is not None:
                return Optimal(opponent)
        return self

    def _solve(self, game: Game) -> TabularAgent:
        if self.against is None:
            raise InputError(f"{NAME} must face one agent, or be named as in {NAME}-vs-bruno")
        _, policy, values = solve.reply_values(game, self.against)
        if values is None:
            raise EndlessStakesError
        return solve.seat_0_of(game, policy, self.name)
