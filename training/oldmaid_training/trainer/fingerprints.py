"""Telling whether a run's opponents are still those that it began with.

A fingerprint has parts, joined by `+`: for the agent's weights, file or module, and then for any
statistics and code. Those that oldmaid 0.3 stored have only the first.
"""

import hashlib
from collections.abc import Mapping, Sequence

from oldmaid import Agent, InputError
from oldmaid.agents.lots import Pool
from oldmaid.agents.origin import origin_of
from oldmaid.agents.players import seat_agent
from oldmaid.agents.protocol import name_of
from oldmaid.agents.style import is_scripted
from oldmaid.game import Game
from oldmaid_agents.formats.tensor_file import checksum
from oldmaid_agents.networks.agent import NeuralAgent

_CODE = "code "


def of_opponents(opponents: Sequence[Pool], game: Game) -> dict[str, str]:
    """A fingerprint, by name, for each opponent that the config does not describe in full."""
    agents = [agent for pool in opponents for agent in pool if not is_scripted(agent)]
    found = {name_of(agent): _fingerprint(agent, game) for agent in agents}
    return {name: fingerprint for name, fingerprint in found.items() if fingerprint}


def check_unchanged(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Refuse changed opponents, and return those whose code alone has changed, as a mend does."""
    # In oldmaid 0.3, an SB3 model's name left out its `@statistics`.
    now = {name.rpartition("@")[0]: found for name, found in now.items()} | dict(now)
    changes = {name: changed_part(before[name], now.get(name, "")) for name in before}
    for name, part in changes.items():
        if part and not part.startswith(_CODE):
            raise InputError(
                f"cannot resume: the opponent {name} has changed since the checkpoint. "
                "Put it back, or go on from this run's agent with start_from"
            )
    return [name for name, part in changes.items() if part]


def changed_part(before: str, now: str) -> str | None:
    """The first part of `before` that differs, of those that both fingerprints have."""
    if _CODE + before in now.split("+"):  # oldmaid 0.3 knew a module's guard by its contents alone
        return None
    parts = zip(before.split("+"), now.split("+"), strict=False)
    return next((old for old, new in parts if old != new), None)


def _fingerprint(agent: Agent, game: Game) -> str | None:
    origin = origin_of(agent)
    first = None if origin.contents is None else _digest(origin.contents)
    if origin.is_code:
        first = f"{_CODE}{first}"
    elif isinstance(seated := seat_agent(agent, game).agent, NeuralAgent):
        first = checksum(seated.network.spec.architecture, seated.network.weights())
    if not first:
        return None
    parts = [first]
    if origin.statistics:
        parts.append(_digest(origin.statistics))
    if origin.code:
        parts.append(_CODE + _digest(origin.code))
    return "+".join(parts)


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()
