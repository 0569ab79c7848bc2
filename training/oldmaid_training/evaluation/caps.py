"""Telling when a cap on draws, and not the play, decides a mean reward.

There are two caps. A round is truncated at `max_draws`, and a local reply stops prolonging one.
"""

import numpy as np

from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid_agents.duel.local_reply import PATIENCE, LocalReply
from oldmaid_training.evaluation.entrants import LineUp

_MOST_IN_DOUBT = 0.02  # reward a round, in a figure that is sound
CAP_DECIDES = "a cap on draws decides its mean reward"


class CappedRounds:
    """Seat 0's reward that hangs on a cap: for each round that reached one, 1 and its stakes."""

    def __init__(self, game: Game, line_up: LineUp) -> None:
        has_reply = any(isinstance(agent, LocalReply) for pool in line_up.seats for agent in pool)
        self._patience, self._stake = PATIENCE if has_reply else np.inf, game.options.stake
        self._in_doubt, self._rounds = 0.0, 0

    def add(self, results: Array) -> None:
        capped = results["played"] & (results["truncated"] | (results["draws"] > self._patience))
        stakes = np.abs(np.diff(results["stakes"], prepend=0)[capped])
        self._in_doubt += len(stakes) + self._stake * int(stakes.sum())
        self._rounds += int(results["played"].sum())

    @property
    def decide_the_reward(self) -> bool:
        return self._in_doubt > _MOST_IN_DOUBT * self._rounds
