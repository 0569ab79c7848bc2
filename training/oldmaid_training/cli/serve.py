"""`oldmaid serve`."""

import contextlib
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from oldmaid import InputError
from oldmaid.agents.origin import files_of
from oldmaid.agents.seated import Seated
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.settings import normalise
from oldmaid_agents import chat
from oldmaid_agents.loading import AGENT_FILE, split_guard
from oldmaid_training.cli.models import Models
from oldmaid_training.config.sources import gather
from oldmaid_training.evaluation.entrants import Entrant, load_entrants
from oldmaid_training.reports.terminal import say
from oldmaid_training.trainer.run_folder import CONFIG_FILE, SNAPSHOTS
from oldmaid_web import server
from oldmaid_web.keeping import Keeper
from oldmaid_web.roster import HOUSE, Roster


def run(
    agents: Sequence[str], port: int, folder: Path | None, hosts: Sequence[str], models: Models
) -> None:
    hosts = [host.strip().lower() for host in hosts]
    for host in hosts:
        if not re.fullmatch(r"[a-z0-9.-]+", host):
            raise InputError(f"--allow-host takes a name such as lab.example.org, not {host!r}")
    with server.listen(port) as listener:
        named = load_entrants(list(dict.fromkeys(agents)))
        entrants = [one for one in named if normalise(one.name) not in HOUSE]
        models.prepare(one.agents for one in entrants)
        names = labels([one.name for one in entrants])
        roster = Roster(zip(names, (partial(_sit_down, one) for one in entrants), strict=True))
        keeper = Keeper(folder) if folder else None
        server.warm_up(roster)
        for entrant, guest in zip(entrants, roster.guests, strict=True):
            guest.stake = stake_trained_for(entrant)
            say(f"{entrant.name} plays as {guest.name}")
        if folder:
            say(f"Each round that a person finishes is kept in {folder}")
        say(f"The table is at {server.address(listener)} (Ctrl+C stops it)")
        with contextlib.suppress(KeyboardInterrupt):
            server.server_for(roster, keeper, hosts).run([listener])


def labels(sources: Sequence[str]) -> list[str]:
    """Short names for the page, so that no request or link holds a whole path or a module.

    Those that are alike, as a sweep's seeds are, take the names of the folders that they lie in.
    """
    guards = [split_guard(source) or (source, None) for source in sources]
    paths = [Path(source).absolute() for source, _ in guards]
    paths = [path.parent if path.name == AGENT_FILE else path for path in paths]
    names = [
        source.partition(":")[2] if chat.is_named(source) else _label(path)
        for source, path in zip(sources, paths, strict=True)
    ]
    names = [
        f"{path.parent.name}/{name}" if names.count(name) > 1 and path.exists() else name
        for path, name in zip(paths, names, strict=True)
    ]
    return [
        name if risk is None else f"guard({name}, {risk:g})"
        for name, (_, risk) in zip(names, guards, strict=True)
    ]


def _label(path: Path) -> str:
    name = path.stem if path.suffix.lower() in (".safetensors", ".zip") else path.name
    return name.rpartition(":")[2]


def stake_trained_for(entrant: Entrant) -> float | None:
    """An agent file does not say, but the config of the run that it lies in does."""
    for file in files_of([entrant.agents]):
        folder = file.parent.parent if file.parent.name == SNAPSHOTS else file.parent
        with contextlib.suppress(InputError):  # it plays just as well with no config beside it
            return Options(stake=gather(folder / CONFIG_FILE, None).get("stake", 0.0)).stake
    return None


def _sit_down(entrant: Entrant, game: Game) -> Seated:
    return entrant.seats(game, opponents=[]).agent
