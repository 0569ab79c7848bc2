"""The agents named on a command line."""

import hashlib
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import oldmaid_agents
from oldmaid import Agent, InputError
from oldmaid.agents import BOTS
from oldmaid.agents.protocol import name_of
from oldmaid.agents.seating import Pool, Seating, as_agent, seat_agent
from oldmaid.agents.style import is_scripted
from oldmaid.agents.text_agent import seated_text
from oldmaid.errors import reraise_agent_error
from oldmaid.game import Game
from oldmaid_agents.duel.guard import risk_of, unguarded
from oldmaid_agents.shipped import Shipped
from oldmaid_agents.solver.costs import MoveCosts
from oldmaid_agents.solver.optimal import aim_optimal_agents

MAX_ENTRANTS = 64


class Entrant(NamedTuple):
    """One name, with an agent for each kind of table that it plays."""

    name: str
    agents: tuple[Agent, ...]

    @classmethod
    def of(cls, agent: Agent) -> "Entrant":
        return cls(name_of(agent), (agent,))

    @property
    def risk(self) -> float | None:
        """The most that a reply can expect from it a round, if that is promised."""
        risks = [risk for risk in map(risk_of, self.agents) if risk is not None]
        return max(risks) if len(risks) == len(self.agents) else None

    @property
    def unguarded(self) -> str:
        return "+".join(name_of(unguarded(agent)) for agent in self.agents)

    def seats(self, game: Game, opponents: Sequence[Pool]) -> list[Pool]:
        """Every seat, with the first of its agents that fits this table in seat 0."""
        refusals = []
        for agent in self.agents:
            try:
                (own,), *others = aim_optimal_agents(game, [(agent,), *opponents])
                if text := seated_text(seated := seat_agent(own, game)):
                    text.costs = MoveCosts(game, others)  # for its transcript
                return [(seated,), *others]
            except InputError as refusal:
                reraise_agent_error(refusal)
                refusals.append(str(refusal))
        raise InputError("; ".join(refusals))

    def fits(self, game: Game, opponents: Sequence[Pool]) -> bool:
        """Whether it and the opponents can all sit at this table."""
        try:
            Seating(game, self.seats(game, opponents))
        except InputError as refusal:
            reraise_agent_error(refusal)
            return False
        return True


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
    """From an agent, a function of the view, or a name or path that the commands take."""
    if isinstance(agent, str | os.PathLike):
        return load_entrants([os.fspath(agent)])[0]
    return Entrant.of(as_agent(agent))


def with_bots(entrants: Sequence[Entrant]) -> list[Entrant]:
    present = [entrant.agents for entrant in entrants]
    return [*entrants, *(bot for bot in BOT_ENTRANTS if bot.agents not in present)]


def files_of(pools: Iterable[Sequence[Agent]]) -> list[Path]:
    """The files that these agents were loaded from, after which they are named."""
    names = {name_of(unguarded(one)) for pool in pools for one in pool if not is_scripted(one)}
    return [Path(name) for name in sorted(names) if os.path.isfile(name)]  # noqa: PTH113


def module_file(agent: Agent) -> Path | None:
    """The source of an agent that was loaded as `module:attr`."""
    module, colon, _ = name_of(unguarded(agent)).partition(":")
    source = getattr(sys.modules.get(module), "__file__", None) if colon else None
    return Path(source) if source and Path(source).is_file() else None


def _members(source: str) -> list[str]:
    return [source] if os.path.exists(source.strip()) else source.split("+")  # noqa: PTH110


def digest_of(agents: Sequence[Agent]) -> str | None:
    """The SHA-256 of the files that hold these agents, or of a habit's or style's numbers."""
    digest = hashlib.sha256()
    for agent in agents:
        if (risk := risk_of(agent)) is not None:
            digest.update(f"guard {risk}".encode())
            agent = unguarded(agent)
        own = [*files_of([(agent,)]), *filter(None, [module_file(agent)])]
        files = agent.files if isinstance(agent, Shipped) else own
        if not (files or is_scripted(agent)):
            return None
        digest.update(b"".join(Path(file).read_bytes() for file in files) or repr(agent).encode())
    return digest.hexdigest()
