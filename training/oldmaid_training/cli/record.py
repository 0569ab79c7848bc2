"""`oldmaid record`."""

import importlib.util
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oldmaid import InputError
from oldmaid.agents.origin import files_of
from oldmaid.agents.seating import seat_pools, seated_in
from oldmaid.engine.records import Array
from oldmaid.files import check_output
from oldmaid.layout import Extras
from oldmaid.rules.deal_codes import DealCode
from oldmaid_training.cli.models import Models
from oldmaid_training.cli.own_table import seats_or_advice
from oldmaid_training.config.table import TableConfig, config_for
from oldmaid_training.evaluation import matches
from oldmaid_training.evaluation.entrants import as_entrant
from oldmaid_training.recording.replays import ReplayFolder
from oldmaid_training.reports import terminal


def require_pyarrow() -> None:
    if not importlib.util.find_spec("pyarrow"):
        raise InputError("recording needs one more package: pip install pyarrow")


def run(
    source: str | None,
    folder: Path | None,
    settings: dict[str, Any],
    rounds: int | None,
    deal: str | None,
    out: Path,
    inputs: Sequence[Path],
    models: Models,
) -> None:
    if (source is None) == (folder is None) or (folder and (rounds, deal) != (None, None)):
        raise InputError("name an agent, or give --replays DIR with no agent, --rounds or --deal")
    if not folder and (rounds is None) == (deal is None):
        raise InputError("give --rounds N, or --deal CODE for one match")
    require_pyarrow()
    from oldmaid_training.recording import dataset

    if folder:
        models.prepare([])
        check_output("--out", out, ".parquet", inputs)
        with terminal.busy("Recording") as show:
            rows = dataset.write_replays(out, found := ReplayFolder(folder, settings, show))
        terminal.say(f"Wrote {out}: {rows:,} decisions, of every seat, from {found}.")
        return
    code = None if deal is None else DealCode.parse(deal)
    config = config_for(code, settings) if code else TableConfig(**settings)
    with terminal.busy("Recording") as show:
        entrant, opponents = as_entrant(source), config.opponents()
        game = config.game()
        models.prepare([entrant.agents, *opponents])
        check_output("--out", out, ".parquet", [*inputs, *files_of([entrant.agents, *opponents])])
        seats = seat_pools(seats_or_advice(entrant, game, opponents).seats, game)
        asked = (agent.layout.extras for pool in seats for agent in seated_in(pool, game))
        seen = Extras.covering(asked)._asdict()
        game = game.changed(**{part: seen[part] for part in seen.keys() - settings.keys()})
        deals: Iterable[tuple[Array, Array]]
        if code:
            count, deals = 1, [(np.array([code.seed]), np.array([code.first]))]
        else:
            count = matches.matches_for(game, rounds or 0)
            deals = matches.deals(game, rounds or 0, config.seed, dataset.tables_at_once(game))
        rows = dataset.write(out, game, seats, deals, lambda played: show(played / count, ""))
    amount = f"{count:,} matches" if count > 1 else "1 match"
    terminal.say(f"Wrote {out}: {rows:,} decisions, of every seat, from {amount}.")
    if cut := [part for part in seen if seen[part] > getattr(game.options, part)]:
        terminal.say(f"An agent acted on {' and '.join(cut)} that your settings leave out.")
