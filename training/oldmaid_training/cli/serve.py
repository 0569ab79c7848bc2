"""`oldmaid serve`."""

import contextlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from oldmaid import InputError
from oldmaid.agents.lots import Pool
from oldmaid.agents.origin import files_of
from oldmaid.agents.protocol import name_of
from oldmaid.agents.seated import Seated
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.settings import normalise
from oldmaid_agents import chat
from oldmaid_agents.loading import AGENT_FILE, split_guard
from oldmaid_training.cli.models import Models
from oldmaid_training.config.sources import gather, table_settings
from oldmaid_training.config.table import TableConfig, split_keys
from oldmaid_training.evaluation.entrants import MAX_ENTRANTS, Entrant, load_entrants
from oldmaid_training.reports.terminal import say
from oldmaid_training.trainer.run_folder import CONFIG_FILE, SNAPSHOTS
from oldmaid_web import server
from oldmaid_web.keeping import Keeper
from oldmaid_web.roster import HOUSE, Roster
from oldmaid_web.study import FOLDER, Brief, Study


class StudyFile(NamedTuple):
    brief: Brief
    game: Game
    pools: list[Pool]
    seed: int | None


def run(
    agents: Sequence[str],
    port: int,
    folder: Path | None,
    study_path: Path | None,
    hosts: Sequence[str],
    models: Models,
) -> None:
    if study_path and not folder:
        raise InputError("a study keeps its rounds, so --study needs --record DIR")
    if study_path and agents:
        raise InputError("a study's file names its opponents, as vs, so name no others")
    if folder and not study_path and (folder / FOLDER).is_dir():
        raise InputError(f"{folder} holds a study: give its --study, or another --record")
    hosts = [host.strip().lower() for host in hosts]
    for host in hosts:
        if not re.fullmatch(r"[a-z0-9.-]+", host):
            raise InputError(f"--allow-host takes a name such as lab.example.org, not {host!r}")
    with server.listen(port) as listener:
        file = read_study(study_path) if study_path else None
        named = _members(file.pools) if file else load_entrants(list(dict.fromkeys(agents)))
        guests = {
            entrant.name: entrant for entrant in named if normalise(entrant.name) not in HOUSE
        }
        entrants = list(guests.values())
        models.prepare(entrant.agents for entrant in entrants)
        sit_downs = [partial(_sit_down, entrant) for entrant in entrants]
        roster = Roster(zip(labels(list(guests)), sit_downs, strict=True))
        keeper, study = Keeper(folder) if folder else None, None
        if file and keeper:
            on_page = {name: guest.name for name, guest in zip(guests, roster.guests, strict=True)}
            vs = [_weights(pool, on_page) for pool in file.pools]
            study = Study(file.brief, file.game, vs, file.seed, roster, keeper)
        server.warm_up(roster)
        for entrant, guest in zip(entrants, roster.guests, strict=True):
            guest.stake = stake_trained_for(entrant)
            say(f"{entrant.name} plays as {guest.name}")
        if folder:
            say(f"Each round that a person finishes is kept in {folder}")
        if study:
            say("Each participant's link adds ?participant=ID to this address")
        say(f"The table is at {server.address(listener)} (Ctrl+C stops it)")
        with contextlib.suppress(KeyboardInterrupt):
            server.server_for(roster, keeper, hosts, study).run([listener])


def read_study(path: Path) -> StudyFile:
    """A study is one match, unless it gives `match_rounds`."""
    settings = table_settings(path, None)
    try:
        of_study, of_table = split_keys(settings, Brief.known_keys(), TableConfig.KEYS)
        brief = Brief(**of_study)
        config = TableConfig(**{"match_rounds": brief.rounds} | of_table)
        return StudyFile(brief, config.game(), config.opponents(), of_table.get("seed"))
    except InputError as error:
        raise InputError(f"cannot use the study {path}: {error}") from None


def _members(pools: Sequence[Pool]) -> list[Entrant]:
    members = {name_of(agent): Entrant.of(agent) for pool in pools for agent in pool}
    if len(members) > MAX_ENTRANTS:
        raise InputError(f"a study's vs holds at most {MAX_ENTRANTS} agents, not {len(members)}")
    return list(members.values())


def _weights(pool: Pool, on_page: Mapping[str, str]) -> Counter[str]:
    """Each member's weight, by its name on the page."""
    weights = Counter[str]()
    for name, weight in zip(map(name_of, pool), pool.weights, strict=True):
        weights[on_page.get(name, name)] += weight
    return weights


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
