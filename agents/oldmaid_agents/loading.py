"""Finding an agent from what a user typed."""

import importlib
import os
import re
import sys
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from oldmaid import Agent, Habit, InputError, Layout
from oldmaid.agents import BOTS
from oldmaid.agents.protocol import has_memory
from oldmaid.agents.seating import as_agent
from oldmaid.errors import short_repr, unknown
from oldmaid.settings import normalise
from oldmaid_agents import shipped

AGENT_FILE = "agent.safetensors"
_OPTIMAL = {"optimal": None} | {f"optimal-vs-{name}": bot for name, bot in BOTS.items()}
_NAMES = {*BOTS, *_OPTIMAL, *shipped.NAMES}
_DEEPEST_PATH = 64
_IMPORT = re.compile(r"([^\W\d][\w.]*):([^\W\d][\w.]*)")


def load(source: str | os.PathLike[str]) -> Agent:
    """A bot, a shipped agent or `optimal` by name, an agent file or its run folder, an SB3 zip, or
    `module:attr`.

    Opening a file runs none of its contents. `module:attr` imports your code, so it does.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"an agent is named by a string or a path, not {short_repr(source)}")
    if isinstance(source, str) and normalise(source) in BOTS:
        return as_agent(source)
    if isinstance(source, str) and normalise(source) in shipped.NAMES:
        _check_no_namesake(source)
        return shipped.Shipped(normalise(source))
    if isinstance(source, str) and normalise(source) in _OPTIMAL:
        from oldmaid_agents.solver.optimal import Optimal

        return Optimal(_OPTIMAL[normalise(source)], normalise(source))
    text = os.fspath(source).strip()
    if path := _agent_file(os.fspath(source)) or _agent_file(text):
        from oldmaid_agents.formats import (  # these load torch, which bots do without
            agent_file,
            sb3_zip,
        )

        return sb3_zip.read(path) if path.suffix.lower() == ".zip" else agent_file.read(path)
    if found := _IMPORT.fullmatch(text):
        return _imported(found[1], found[2])
    if Path(text).suffix or len(Path(text).parts) > 1:
        raise InputError(f"there is no agent file at {short_repr(text)}")
    raise unknown("agent", text, [*BOTS, *shipped.NAMES, "optimal", "an agent file", "module:attr"])


def load_pool(text: str, also: Mapping[str, Agent] = {}) -> list[Agent]:
    """The agents in `bruno/rusty/mochi`. A slash that is part of a file's path stays in it.

    `also` holds more agents that can be named.
    """
    parts, agents, names = text.split("/"), [], _NAMES | also.keys()

    def names_an_agent(text: str) -> bool:
        return bool(
            normalise(text) in names or _IMPORT.fullmatch(text.strip()) or _agent_file(text.strip())
        )

    while parts:
        lengths = range(min(len(parts), _DEEPEST_PATH), 0, -1)
        # What matches nothing is a mistyped bot or a missing file, which `load` reports.
        is_pool = normalise(parts[-1]) in names and not os.path.isdir(parts[0])  # noqa: PTH112
        unmatched = 1 if is_pool else len(parts)
        length = next((n for n in lengths if names_an_agent("/".join(parts[:n]))), unmatched)
        source = "/".join(parts[:length])
        if normalise(source) in also:
            _check_no_namesake(source)
        agents.append(also.get(normalise(source)) or load(source))
        del parts[:length]
    return agents


def _check_no_namesake(name: str) -> None:
    """A run folder is easily given the name of the agent that it remakes."""
    if path := _agent_file(name := name.strip()):
        raise InputError(
            f"{name} is a built-in name, and also names {path}: write ./{name} for that, "
            "or rename it"
        )


def _agent_file(text: str) -> Path | None:
    # Path raises on an unknown user, or a name too long or with a null. os.path just says no.
    expanded = os.path.expanduser(text)  # noqa: PTH111
    for candidate in (expanded, os.path.join(expanded, AGENT_FILE)):  # noqa: PTH118
        if text and os.path.isfile(candidate):  # noqa: PTH113
            return Path(candidate)
    return None


def _imported(module: str, attribute: str) -> Agent:
    name = f"{module}:{attribute}"
    # A console script, unlike `python`, does not look in the current folder.
    sys.path.append(folder := str(Path.cwd()))
    try:
        found = reduce(getattr, attribute.split("."), importlib.import_module(module))
        agent = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load the agent {name}: {short_repr(error)}") from error
    finally:
        sys.path.remove(folder)
    if not (callable(agent) or hasattr(agent, "probabilities")):
        raise InputError(f"{name} is not an agent: it is no function, and has no probabilities")
    player = as_agent(agent)
    return player if type(player) is Habit else _NamedAgent(player, name)


class _NamedAgent:
    """A user's agent, under the name by which it was loaded."""

    def __init__(self, agent: Agent, name: str) -> None:
        self.agent, self.name, self.memory = agent, name, has_memory(agent)

    def at_table(self, layout: Layout) -> "_NamedAgent":
        at_table = getattr(self.agent, "at_table", None)
        return _NamedAgent(as_agent(at_table(layout)), self.name) if at_table else self

    def probabilities(self, observations: Any, masks: Any) -> Any:
        return self.agent.probabilities(observations, masks)
