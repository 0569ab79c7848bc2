"""`oldmaid tournament`."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oldmaid import InputError
from oldmaid.agents.lots import as_pool
from oldmaid.agents.origin import files_of
from oldmaid.agents.protocol import refuse_slow
from oldmaid.files import check_output, write_atomic
from oldmaid.game import Game
from oldmaid_training.cli.own_table import seats_or_advice
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import load_entrants, with_bots
from oldmaid_training.evaluation.matches import matches_for
from oldmaid_training.evaluation.tournament import round_robin
from oldmaid_training.reports import csv_output, terminal, text_tables


def run(
    sources: Sequence[str],
    settings: dict[str, Any],
    seats: int | None,
    rounds: int,
    csv: Path | None,
    as_json: bool,
    inputs: Sequence[Path],
) -> None:
    config = TableConfig(**{"vs": "mochi"} | settings)  # `vs` only counts the seats
    with terminal.busy("Tournament") as show:
        if config.options.first is not None:
            raise InputError("a tournament spreads the first seat evenly, so it takes no first")
        game = config.game() if seats is None else Game(config.options, seats)
        matches_for(game, rounds)
        entrants = with_bots(load_entrants(sources))
        agents = [agent for entrant in entrants for agent in entrant.agents]
        refuse_slow(agents, "a tournament keeps no transcript: meet each opponent with bench")
        check_output(
            "--csv", csv, ".csv", [*inputs, *files_of(entrant.agents for entrant in entrants)]
        )
        bots = [as_pool("bruno")] * (game.seats - 1)
        for entrant in entrants:  # one that cannot even meet a bot was made for another table
            seats_or_advice(entrant, game, bots, takes_vs=False)
        tournament = round_robin(entrants, game, Sampling(rounds, config.seed, None, show))
    try:
        if as_json:
            terminal.print_json(dataclasses.asdict(tournament) | {"wins": tournament.wins})
        else:
            terminal.say(text_tables.matrix_key(tournament))
            tables = text_tables.matrix(tournament), text_tables.undecided_meetings(tournament)
            terminal.print_parts(tables)
    finally:
        if csv:
            write_atomic(csv, csv_output.of_tournament(tournament))
