"""The agents named on a command line."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import oldmaid_agents
from oldmaid import Agent, InputError
from oldmaid.agents import BOTS
from oldmaid.errors import raise_if_agents_fault
from oldmaid.game import Game
from oldmaid.seating import Pool, seated
from oldmaid_agents.optimal import told_whom_they_face

MOST_ENTRANTS = 64


class Entrant(NamedTuple):
    """One name, with an agent for each kind of table that it plays."""

    name: str
    agents: tuple[Agent, ...]

    def seats(self, game: Game, opponents: Sequence[Pool]) -> list[Pool]:
        """Every seat, with the first of its agents that fits this table in seat 0."""
        refusals = []
        for agent in self.agents:
            try:
                (own,), *others = told_whom_they_face(game, [(agent,), *opponents])
                return [(seated(own, game),), *others]
            except InputError as refusal:
                raise_if_agents_fault(refusal)
                refusals.append(str(refusal))
        raise InputError("; ".join(refusals))


BOT_ENTRANTS = [Entrant(name, (bot,)) for name, bot in BOTS.items()]


def load_entrants(sources: Sequence[str]) -> list[Entrant]:
    """`a+b` is one entrant, unless a file has that name."""
    if len(sources) > MOST_ENTRANTS:
        raise InputError(f"name at most {MOST_ENTRANTS} agents, not {len(sources)}")
    return [
        Entrant(source.strip(), tuple(map(oldmaid_agents.load, _members(source))))
        for source in sources
    ]


def with_bots(entrants: Sequence[Entrant]) -> list[Entrant]:
    present = [entrant.agents for entrant in entrants]
    return [*entrants, *(bot for bot in BOT_ENTRANTS if bot.agents not in present)]


def _members(source: str) -> list[str]:
    return [source] if os.path.exists(source.strip()) else source.split("+")  # noqa: PTH110
