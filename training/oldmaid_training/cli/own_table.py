"""Telling a user whose agent does not fit a table which flags seat it at its own."""

import contextlib
import shlex
from collections.abc import Sequence

from oldmaid import InputError, Layout
from oldmaid.agents.lots import Pool
from oldmaid.agents.origin import files_of
from oldmaid.agents.seating import default_opponents
from oldmaid.errors import reraise_agent_error
from oldmaid.game import Game
from oldmaid_agents.loading import importing_nothing
from oldmaid_training.config import stand_ins
from oldmaid_training.config.sources import table_settings
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.entrants import Entrant, LineUp
from oldmaid_training.trainer.run_folder import CONFIG_FILE


def seats_or_advice(
    entrant: Entrant, game: Game, opponents: Sequence[Pool], takes_vs: bool = True
) -> LineUp:
    """Give `Entrant.seats`, or refuse with advice. A command with no --vs takes --players."""
    try:
        return entrant.seats(game, opponents)
    except InputError as refusal:
        reraise_agent_error(refusal)
        made_for = getattr(entrant.agents[0], "layout", None)
        if not isinstance(made_for, Layout) or made_for == game.layout_with(made_for.extras):
            raise
        if flags := _flags_for(entrant, made_for, takes_vs):
            raise InputError(f"{refusal}. For its own table, use {shlex.join(flags)}") from None
        raise


def _flags_for(entrant: Entrant, made_for: Layout, takes_vs: bool) -> list[str]:
    bots = default_opponents(made_for.seats)
    seats = ["--vs", ",".join(bots)] if takes_vs else ["--players", str(made_for.seats)]
    for file in files_of([entrant.agents[:1]]):
        # It may not be in a run's folder, or its opponents may be gone.
        with contextlib.suppress(InputError), importing_nothing():
            table = TableConfig(**table_settings(config := file.with_name(CONFIG_FILE), None))
            if table.game().layout_with(made_for.extras) == made_for:
                league = takes_vs and stand_ins.any_among(table.opponents_in_training())
                return ["--config", str(config), *(seats if league else [])]
    with contextlib.suppress(InputError):  # the rule set is a user's own
        if (
            TableConfig(rules=made_for.rules, vs=bots).game().layout_with(made_for.extras)
            == made_for
        ):
            return ["--rules", made_for.rules, *seats]
    return []
