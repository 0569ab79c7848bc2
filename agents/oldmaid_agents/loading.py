"""Finding an agent from what a user typed."""

import contextlib
import contextvars
import functools
import importlib
import itertools
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from oldmaid import Agent, InputError, Layout
from oldmaid.agents import BOTS, pools
from oldmaid.agents.lots import Weighted, counted_entries
from oldmaid.agents.origin import Origin, Renamed, origin_of
from oldmaid.agents.players import as_agent, is_player
from oldmaid.agents.style import is_scripted
from oldmaid.errors import short_repr, unknown
from oldmaid.settings import normalise
from oldmaid_agents import chat, shipped
from oldmaid_agents.belief import planner
from oldmaid_agents.duel.bayes import Bayes
from oldmaid_agents.duel.equilibrium import Equilibrium
from oldmaid_agents.duel.guard import USUAL_RISK, guard
from oldmaid_agents.formats import agent_file, scripted
from oldmaid_agents.networks.spec import UsersModule
from oldmaid_agents.solver.optimal import Optimal
from oldmaid_agents.solver.shape import MAX_SOLVED_SEATS

AGENT_FILE = "agent.safetensors"
_OPTIMAL = {"optimal": None} | {f"optimal-vs-{name}": bot for name, bot in BOTS.items()}
_PLANNERS = {planner.NAME: ()} | {
    "-".join([planner.NAME, "vs", *names]): tuple(BOTS[name] for name in names)
    for others in range(1, MAX_SOLVED_SEATS)
    for names in itertools.product(BOTS, repeat=others)
}
EQUILIBRIUM, BAYES = "equilibrium", "bayes"
_BUILT_IN: dict[str, Callable[[], object]] = {
    **{name: functools.partial(shipped.agent, name) for name in shipped.NAMES},
    **{name: functools.partial(planner.Planner, bots, name) for name, bots in _PLANNERS.items()},
    EQUILIBRIUM: functools.partial(Equilibrium, EQUILIBRIUM),
    BAYES: Bayes,
}
_NAMES = {*BOTS, *_OPTIMAL, *_BUILT_IN, *pools.ALL_NAMES}
_ENDINGS = ("", f"/{AGENT_FILE}", ".zip")  # a file, a run's folder, and a name as SB3 takes it
_GUARD = re.compile(r"\s*guard\s*\((.+?)(?:,\s*(?:risk\s*=)?([^,()]*))?\)\s*", re.IGNORECASE)
_SCRIPTED_OPENING = re.compile(r"\s*(habit|style)\s*\(", re.IGNORECASE)
_IMPORT = re.compile(r"([^\W\d][\w.]*):([^\W\d][\w.]*)")


_MODULES = contextvars.ContextVar[tuple[UsersModule, ...]]("modules", default=())
_NO_IMPORTS = contextvars.ContextVar[str | None]("why nothing is imported", default=None)


def load(
    source: str | os.PathLike[str], network: Callable[[Layout], Any] | str | None = None
) -> Agent:
    """Find an agent by its name or path, as the commands do.

    Opening a file runs none of its contents. `module:attr` imports your module, so that does run.

    Args:
        source: A bot, a shipped agent, `optimal-vs-BOT`, `planner-vs-BOT-BOT`, `equilibrium`,
            `bayes`, a habit or style as it is printed, `guard(AGENT, RISK)`, an agent file or its
            run folder, a Stable-Baselines3 zip, or `module:attr`.
        network: The torch module's class, if the file was trained with one of your own.

    Raises:
        InputError: There is no such agent, or its file is damaged or too large.

    Examples:
        >>> oldmaid_agents.load("veteran").name
        'veteran'
    """
    if network is not None:
        with using_networks(network):
            return load(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"an agent is named by a string or a path, not {short_repr(source)}")
    name = normalise(source) if isinstance(source, str) else ""
    if name in BOTS:
        return BOTS[name]
    if name in _OPTIMAL:
        return Optimal(_OPTIMAL[name], name)
    if name in _BUILT_IN:
        _check_no_namesake(str(source))
        return as_agent(_BUILT_IN[name]())
    text = os.fspath(source).strip()
    if isinstance(source, str) and chat.is_named(text):
        if reason := _NO_IMPORTS.get():  # a model file says where to send which variable
            raise InputError(f"cannot load the model {text}: {reason}")
        return chat.chat_agent(text.partition(":")[2].strip())
    if path := _agent_file(os.fspath(source)) or _agent_file(text):
        if path.suffix.lower() == ".py":
            raise InputError(f"name the agent in {path.name} as {path.stem}:NAME_OF_ITS_FUNCTION")
        if not _is_sb3_model(path):
            return _from_file(path, agent_file.read(path, _MODULES.get()))
        return _sb3_model(path)
    if model := _model_and_statistics(text):
        return _sb3_model(*model)
    if guarded := split_guard(text):
        return guard(load(guarded[0]), guarded[1])
    if _SCRIPTED_OPENING.match(text):
        return scripted.from_text(text)
    if normalise(text) in pools.ALL_NAMES:
        raise InputError(f"{text} is a pool, and not one agent: name it among the opponents")
    if pools.is_meant(text):
        raise unknown("pool", text, pools.ALL_NAMES)
    if _IMPORT.fullmatch(text):
        return _imported(text)
    if Path(text).suffix or len(Path(text).parts) > 1:
        raise InputError(f"there is no agent file at {short_repr(text)}")
    forms = ["Habit(...)", "guard(AGENT, RISK)", "an agent file", "module:attr"]
    solved = ["optimal", planner.NAME, EQUILIBRIUM, BAYES]
    raise unknown("agent", text, [*BOTS, *shipped.NAMES, *solved, *forms])


def _sb3_model(path: Path, statistics: str | None = None) -> Agent:
    from oldmaid_agents.formats import sb3_zip  # loads torch

    return _from_file(path, sb3_zip.read(path, statistics))


def _from_file(path: Path, agent: Any) -> Agent:
    agent.origin = origin_of(agent)._replace(contents=path.read_bytes(), file=path)
    return cast(Agent, agent)


def split_guard(text: str) -> tuple[str, float] | None:
    """The agent's name and the risk in `guard(veteran, 0.1)`."""
    if not (parts := _GUARD.fullmatch(text)):
        return None
    if _GUARD.fullmatch(parts[1]):
        raise InputError(f"{short_repr(text)} has two guards, and one is enough")
    try:
        return parts[1].strip(), USUAL_RISK if parts[2] is None else float(parts[2])
    except ValueError:
        raise InputError(f"the risk in {short_repr(text)} must be a number, such as 0.1") from None


def split_seats(text: str) -> list[str]:
    """The entries in `bruno, Habit(0.3, 0.3)/mochi`, one for each seat."""
    return [entry.strip() for entry in _split(text, ",")] if text.strip() else []


def split_pool(text: str, also: Collection[str] = ()) -> Iterator[str]:
    """The names in `bruno/rusty/mochi`. A slash that is part of a file's path stays in it.

    `also` holds more names. Nothing is loaded, so a caller can count the names first.
    """
    parts, names, start = _split(text, "/"), _NAMES.union(also), 0

    def is_name(text: str) -> bool:
        text = _weighted(text).player
        return normalise(text) in names or bool(_SCRIPTED_OPENING.match(text) or split_guard(text))

    def names_an_agent(text: str) -> bool:
        text = _weighted(text).player.strip()
        if (model := _model_and_statistics(text)) and not _agent_file(text):
            return model[1].lower() == "none" or bool(_agent_file(model[1], endings=[""]))
        return bool(is_name(text) or _IMPORT.fullmatch(text) or _agent_file(text))

    while start < len(parts):
        if chat.is_named(parts[start]):  # a model's name may have slashes
            yield "/".join(parts[start:])
            return
        furthest = start + 1
        while furthest < len(parts) and _is_folder("/".join(parts[start:furthest])):
            furthest += 1
        # What matches nothing is a mistyped bot or a missing file, which `load` reports.
        unmatched = start + 1 if is_name(parts[-1]) and furthest == start + 1 else len(parts)
        ends = range(furthest, start, -1)
        end = next((n for n in ends if names_an_agent("/".join(parts[start:n]))), unmatched)
        yield "/".join(parts[start:end])
        start = end


def load_pool(
    members: Iterable[str | Agent | Weighted], also: Mapping[str, Agent] = {}
) -> list[Weighted]:
    """A pool's agents. It is counted before any is loaded, and a repeated name is loaded once.

    `also` holds more agents that can be named.
    """
    members = counted_entries(members)

    @functools.cache
    def named(source: str) -> Agent | str:
        if normalise(source) in pools.ALL_NAMES:
            _check_no_namesake(source)
            return source  # which `as_pool` spreads out
        if normalise(source) not in also:
            return load(source)
        _check_no_namesake(source)
        return also[normalise(source)]

    return [
        Weighted(named(player) if isinstance(player, str) else player, weight)
        for player, weight in map(_weighted, members)
    ]


def _weighted(entry: str | Agent | Weighted) -> Weighted:
    """A star in the name of a file is part of the name."""
    is_file = isinstance(entry, str) and "*" in entry and _agent_file(entry.strip())
    return Weighted(entry) if is_file else Weighted.of(entry)


def _split(text: str, separator: str) -> list[str]:
    """Like `str.split`, but the brackets of a habit, a style or a guard are not split."""
    inside = "[^()]"
    for _ in range(3):  # a habit, in a style, in a guard
        brackets = rf"\((?:{inside})*\)"
        inside = f"[^()]|{brackets}"
    entry = rf"(?:(?i:habit|style|guard)\s*{brackets}|[^{separator}])*+"
    return re.findall(f"{separator}({entry})", separator + text)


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


@contextlib.contextmanager
def using_networks(*networks: object) -> Iterator[None]:
    """Meanwhile, agent files may need these classes. Each is a class, or its `module:attr`."""
    token = _MODULES.set((*_MODULES.get(), *map(users_module, networks)))
    try:
        yield
    finally:
        _MODULES.reset(token)


@contextlib.contextmanager
def importing_nothing(advice: str = "") -> Iterator[None]:
    """For names that come from a stored file, and that the user has not given."""
    token = _NO_IMPORTS.set(f"only a stored file names it, and no such code is run{advice}")
    try:
        yield
    finally:
        _NO_IMPORTS.reset(token)


def users_module(network: object) -> UsersModule:
    """A name is imported, unless a class of that name is already in use."""
    if not isinstance(network, str):
        return UsersModule.of(network)
    name = network.strip()
    if in_use := [module for module in _MODULES.get() if module.name == name]:
        return in_use[-1]
    if not _IMPORT.fullmatch(name):
        raise InputError(f"a network is a class or module:attr, not {short_repr(network)}")
    return UsersModule(name, UsersModule.of(_import(name, "network", lambda found: found)).make)


def _import(name: str, kind: str, prepare: Callable[[Any], Any]) -> Any:
    if reason := _NO_IMPORTS.get():
        raise InputError(f"cannot load the {kind} {name}: {reason}")
    module, _, attribute = name.partition(":")
    # A console script, unlike `python`, does not look in the current folder.
    sys.path.append(folder := str(Path.cwd()))
    try:
        return prepare(
            functools.reduce(getattr, attribute.split("."), importlib.import_module(module))
        )
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load the {kind} {name}: {short_repr(error)}") from error
    finally:
        sys.path.remove(folder)


def _imported(name: str) -> Agent:
    agent = _import(name, "agent", lambda found: found() if isinstance(found, type) else found)
    if not is_player(agent):
        raise InputError(f"{name} is not an agent: it is no function, and has no probabilities")
    player = as_agent(agent)
    if is_scripted(player):
        return player
    source = Path(getattr(sys.modules[name.partition(":")[0]], "__file__", None) or "")
    contents = source.read_bytes() if source.is_file() else None
    held = origin_of(player)  # the module may have loaded it from a file
    loaded = (held.contents or b"") + held.statistics + held.code
    return Renamed(player, name, Origin(contents, None, True, held.training, code=loaded))


def _model_and_statistics(text: str) -> tuple[Path, str] | None:
    """The two in `model.zip@statistics.pkl`. Either may have an `@` of its own."""
    for sign in re.finditer("@", text):
        if (path := _agent_file(text[: sign.start()].strip())) and _is_sb3_model(path):
            return path, text[sign.end() :].strip()
    return None


def _is_sb3_model(path: Path) -> bool:
    """SB3 adds no `.zip` to a name with a dot in it, such as `ppo_lr_0.001`."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        if file.read(4) == b"PK\x03\x04":
            return True
    return path.suffix.lower() == ".zip"
