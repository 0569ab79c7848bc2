"""`oldmaid serve`."""

import contextlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from oldmaid import Agent
from oldmaid.game import Game
from oldmaid.settings import normalise
from oldmaid_agents.loading import AGENT_FILE
from oldmaid_training.evaluation.entrants import Entrant, load_entrants
from oldmaid_training.reports.terminal import say
from oldmaid_web import server
from oldmaid_web.roster import HOUSE, Roster


def run(agents: Sequence[str], port: int) -> None:
    with server.listen(port) as listener:
        named = load_entrants(list(dict.fromkeys(agents)))
        entrants = [one for one in named if normalise(one.name) not in HOUSE]
        roster = Roster((label(one.name), partial(_sit_down, one)) for one in entrants)
        server.warm_up(roster)
        for entrant, guest in zip(entrants, roster.guests, strict=True):
            say(f"{entrant.name} plays as {guest.name}")
        say(f"The table is at {server.address(listener)} (Ctrl+C stops it)")
        with contextlib.suppress(KeyboardInterrupt):
            server.server_for(roster).run([listener])


def label(source: str) -> str:
    """A short name for the page, so that no request or link holds a path or a module."""
    path = Path(source).absolute()
    path = path.parent if path.name == AGENT_FILE else path
    name = path.stem if path.suffix.lower() in (".safetensors", ".zip") else path.name
    return name.rpartition(":")[2]


def _sit_down(entrant: Entrant, game: Game) -> Agent:
    return entrant.seats(game, opponents=[])[0][0]
