"""The agents named on a command line."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import oldmaid_agents
from oldmaid import Agent, InputError
from oldmaid.agents import BOTS
from oldmaid.agents.lots import Pool
from oldmaid.agents.players import as_agent, seat_agent
from oldmaid.agents.protocol import name_of
from oldmaid.agents.seated import Seated
from oldmaid.agents.seating import seat_pools, seated_in
from oldmaid.agents.text_agent import seated_text
from oldmaid.errors import reraise_agent_error
from oldmaid.game import Game
from oldmaid_agents import chat
from oldmaid_agents.aiming import aim
from oldmaid_agents.duel.guard import unguarded
from oldmaid_agents.solver.costs import MoveCosts

MAX_ENTRANTS = 64


class LineUp(NamedTuple):
    """The agent in seat 0, and the pools of the other seats."""

    agent: Seated
    opponents: Sequence[Pool]

    @property
    def seats(self) -> list[Pool]:
        return [Pool.of(self.agent), *self.opponents]

    def model_settings(self, game: Game) -> dict[str, dict[str, Any]] | None:
        """By name, the settings of each model on a server that has a seat, if any has."""
        seated = (agent for pool in self.seats for agent in seated_in(pool, game))
        players = (text.player for agent in seated if (text := seated_text(agent)))
        return {p.name: p.author.settings for p in players if p.author.settings} or None


class Entrant(NamedTuple):
    """One name, with an agent for each kind of table that it plays."""

    name: str
    agents: tuple[Agent, ...]

    @classmethod
    def of(cls, agent: Agent) -> "Entrant":
        return cls(name_of(agent), (agent,))

    @property
    def unguarded(self) -> str:
        return "+".join(name_of(unguarded(agent)) for agent in self.agents)

    def seats(self, game: Game, opponents: Sequence[Pool]) -> LineUp:
        """Every seat, with the first of its agents that fits this table in seat 0."""
        refusals = []
        for agent in self.agents:
            try:
                (aimed,), *others = aim(game, [Pool.of(agent), *opponents])
                if text := seated_text(seated := seat_agent(aimed, game)):
                    text.costs = MoveCosts(game, others).at  # for its transcript
                return LineUp(seated, others)
            except InputError as refusal:
                reraise_agent_error(refusal)
                refusals.append(str(refusal))
        raise InputError("; ".join(refusals))

    def fits(self, game: Game, opponents: Sequence[Pool]) -> bool:
        """Whether it and the opponents can all sit at this table."""
        try:
            seat_pools(self.seats(game, opponents).opponents, game)
        except InputError as refusal:
            reraise_agent_error(refusal)
            return False
        return True


Seat = Callable[[Entrant, Game, Sequence[Pool]], LineUp]
BOT_ENTRANTS = [Entrant.of(bot) for bot in BOTS.values()]


def load_entrants(sources: Sequence[str]) -> list[Entrant]:
    """`a+b` is one entrant, unless a file has that name."""
    if len(sources) > MAX_ENTRANTS:
        raise InputError(f"name at most {MAX_ENTRANTS} agents, not {len(sources)}")
    return [
        Entrant(source.strip(), tuple(map(oldmaid_agents.load, _members(source))))
        for source in sources
    ]


def as_entrant(agent: object) -> Entrant:
    """An entrant from an agent, a function of the view, or a name that the commands take."""
    if isinstance(agent, str | os.PathLike):
        return load_entrants([os.fspath(agent)])[0]
    return Entrant.of(as_agent(agent))


def with_bots(entrants: Sequence[Entrant]) -> list[Entrant]:
    present = [entrant.agents for entrant in entrants]
    return [*entrants, *(bot for bot in BOT_ENTRANTS if bot.agents not in present)]


def _members(source: str) -> list[str]:
    """A model's name takes all the rest, because it may have a `+` of its own."""
    if os.path.exists(source.strip()):  # noqa: PTH110
        return [source]
    names = source.split("+")
    for index, name in enumerate(names):
        if chat.is_named(name.rpartition("(")[2]):  # it may be inside a guard
            return [*names[:index], "+".join(names[index:])]
    return names
