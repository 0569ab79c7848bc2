"""Agents that work out their play from whom they face. The commands tell them that."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from oldmaid import Agent
from oldmaid.agents.lots import Pool
from oldmaid.game import Game


class Aimed(ABC):
    @abstractmethod
    def facing(self, game: Game, others: Sequence[Pool]) -> Agent:
        """The agent that plays against these other seats, which are counted on from its own."""


def aim(game: Game, seats: Sequence[Pool]) -> list[Pool]:
    """These seats, with each such agent set against the others."""
    aimed = []
    for seat, pool in enumerate(seats):
        others = [*seats[seat + 1 :], *seats[:seat]]
        members = (a.facing(game, others) if isinstance(a, Aimed) else a for a in pool)
        aimed.append(pool.with_members(members))
    return aimed
