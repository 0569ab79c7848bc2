"""Finding an agent from what a user typed."""

import ast
import dataclasses
import functools
import importlib
import itertools
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from oldmaid import Agent, Habit, InputError, Layout
from oldmaid.agents import BOTS
from oldmaid.agents.protocol import has_memory
from oldmaid.agents.seating import as_agent
from oldmaid.errors import short_repr, unknown
from oldmaid.limits import MAX_POOL
from oldmaid.settings import normalise, normalise_keys
from oldmaid_agents import shipped

AGENT_FILE = "agent.safetensors"
_OPTIMAL = {"optimal": None} | {f"optimal-vs-{name}": bot for name, bot in BOTS.items()}
_NAMES = {*BOTS, *_OPTIMAL, *shipped.NAMES}
_ENDINGS = ("", f"/{AGENT_FILE}", ".zip")  # a file, a run's folder, and a name as SB3 takes it
_HABIT_OPENING = re.compile(r"\s*habit\s*\(", re.IGNORECASE)
_IMPORT = re.compile(r"([^\W\d][\w.]*):([^\W\d][\w.]*)")


def load(source: str | os.PathLike[str]) -> Agent:
    """A bot, a shipped agent or `optimal` by name, a habit as it is printed, an agent file or its
    run folder, an SB3 model, or `module:attr`.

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

        return sb3_zip.read(path) if sb3_zip.is_one(path) else agent_file.read(path)
    if _HABIT_OPENING.match(text):
        return _read_habit(text)
    if found := _IMPORT.fullmatch(text):
        return _imported(found[1], found[2])
    if Path(text).suffix or len(Path(text).parts) > 1:
        raise InputError(f"there is no agent file at {short_repr(text)}")
    forms = ["optimal", "Habit(...)", "an agent file", "module:attr"]
    raise unknown("agent", text, [*BOTS, *shipped.NAMES, *forms])


def split_seats(text: str) -> list[str]:
    """The entries in `bruno, Habit(0.3, 0.3)/mochi`, one for each seat."""
    return [entry.strip() for entry in _split(text, ",")] if text.strip() else []


def split_pool(text: str, also: Collection[str] = ()) -> Iterator[str]:
    """The names in `bruno/rusty/mochi`. A slash that is part of a file's path stays in it.

    `also` holds more names. Nothing is loaded, so a caller can count the names first.
    """
    parts, names, start = _split(text, "/"), _NAMES.union(also), 0

    def is_name(text: str) -> bool:
        return normalise(text) in names or bool(_HABIT_OPENING.match(text))

    def names_an_agent(text: str) -> bool:
        return bool(is_name(text) or _IMPORT.fullmatch(text.strip()) or _agent_file(text.strip()))

    while start < len(parts):
        furthest = start + 1
        while furthest < len(parts) and _is_folder("/".join(parts[start:furthest])):
            furthest += 1
        # What matches nothing is a mistyped bot or a missing file, which `load` reports.
        unmatched = start + 1 if is_name(parts[-1]) and furthest == start + 1 else len(parts)
        ends = range(furthest, start, -1)
        end = next((n for n in ends if names_an_agent("/".join(parts[start:n]))), unmatched)
        yield "/".join(parts[start:end])
        start = end


def load_pool(members: Iterable[str | Agent], also: Mapping[str, Agent] = {}) -> list[Agent]:
    """A pool's agents. It is counted before any is loaded, and a repeated name is loaded once.

    `also` holds more agents that can be named.
    """
    members = list(itertools.islice(members, MAX_POOL + 1))
    if len(members) > MAX_POOL:
        raise InputError(f"a pool holds 1 to {MAX_POOL:,} players, and this one names more")

    @functools.cache
    def named(source: str) -> Agent:
        if normalise(source) not in also:
            return load(source)
        _check_no_namesake(source)
        return also[normalise(source)]

    return [named(member) if isinstance(member, str) else member for member in members]


def habit_from(chances: Sequence[Any], keywords: Mapping[str, Any]) -> Habit:
    keys, keywords = [field.name for field in dataclasses.fields(Habit)], normalise_keys(keywords)
    if len(chances) > len(keys):
        raise InputError(f"a habit has {len(keys)} numbers, not {len(chances)}: {', '.join(keys)}")
    for key in keywords:
        if key not in keys:
            raise unknown("habit key", key, keys)
        if key in keys[: len(chances)]:
            raise InputError(f"{key} is given twice")
    return Habit(*chances, **keywords)


def _read_habit(text: str) -> Habit:
    try:
        call = ast.parse(text, mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            raise SyntaxError
        chances = [ast.literal_eval(node) for node in call.args]
        keywords = {str(node.arg): ast.literal_eval(node.value) for node in call.keywords}
        if len(keywords) < len(call.keywords):
            raise SyntaxError
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(
            f"cannot read the habit {short_repr(text)}: write plain numbers, each once, "
            "as in Habit(0.3, 0.3, take_raised=0.1)"
        ) from None
    return habit_from(chances, keywords)


def _split(text: str, separator: str) -> list[str]:
    """Like `str.split`, but a habit's brackets are not split."""
    return re.findall(
        rf"{separator}((?:(?i:habit)\s*\([^()]*\)|[^{separator}])*+)", separator + text
    )


def _check_no_namesake(name: str) -> None:
    """A run folder is easily given the name of the agent that it remakes."""
    if path := _agent_file(name := name.strip(), endings=_ENDINGS[:2]):
        raise InputError(
            f"{name} is a built-in name, and also names {path}: write ./{name} for that, "
            "or rename it"
        )


# Path raises on an unknown user, or a name too long or with a null. os.path just says no.
def _agent_file(text: str, endings: Sequence[str] = _ENDINGS) -> Path | None:
    paths = (os.path.expanduser(text) + ending for ending in endings)  # noqa: PTH111
    return next((Path(path) for path in paths if text and os.path.isfile(path)), None)  # noqa: PTH113


def _is_folder(text: str) -> bool:
    return os.path.isdir(os.path.expanduser(text.lstrip()) + "/")  # noqa: PTH111, PTH112


def _imported(module: str, attribute: str) -> Agent:
    name = f"{module}:{attribute}"
    # A console script, unlike `python`, does not look in the current folder.
    sys.path.append(folder := str(Path.cwd()))
    try:
        found = functools.reduce(getattr, attribute.split("."), importlib.import_module(module))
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
