"""Telling whether a run's opponents are still those that it began with."""

from collections.abc import Mapping, Sequence

from oldmaid import Agent, InputError
from oldmaid.agents.lots import Pool
from oldmaid.agents.origin import digest_of, origin_of
from oldmaid.agents.players import seat_agent
from oldmaid.agents.protocol import name_of
from oldmaid.agents.style import is_scripted
from oldmaid.game import Game
from oldmaid_agents.formats.tensor_file import checksum
from oldmaid_agents.networks.agent import NeuralAgent

_CODE = "code "


def of_opponents(opponents: Sequence[Pool], game: Game) -> dict[str, str]:
    """By name, for each one that the config does not describe in full."""
    agents = [agent for pool in opponents for agent in pool if not is_scripted(agent)]
    found = {name_of(agent): _fingerprint(agent, game) for agent in agents}
    return {name: fingerprint for name, fingerprint in found.items() if fingerprint}


def check_unchanged(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Returns those whose code has changed. That is allowed, as it is how a failure is mended."""
    changed = [name for name in before if before[name] != now.get(name)]
    if files := [name for name in changed if not before[name].startswith(_CODE)]:
        raise InputError(
            f"cannot resume: the opponent {files[0]} has changed since the checkpoint. "
            "Put it back, or go on from this run's agent with start_from"
        )
    return changed


def _fingerprint(agent: Agent, game: Game) -> str | None:
    if origin_of(agent).is_code:
        return f"{_CODE}{digest_of([agent])}"
    if isinstance(seated := seat_agent(agent, game).agent, NeuralAgent):
        return checksum(seated.network.spec.architecture, seated.network.weights())
    return digest_of([agent])
