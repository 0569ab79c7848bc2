"""`oldmaid record`."""

import importlib.util
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oldmaid import InputError
from oldmaid.engine.records import Array
from oldmaid.files import check_output
from oldmaid.rules.deal_codes import DealCode
from oldmaid_training.cli.own_table import seats_or_advice
from oldmaid_training.config.table import TableConfig, config_for
from oldmaid_training.evaluation import matches
from oldmaid_training.evaluation.entrants import files_of, load_entrants
from oldmaid_training.reports import terminal


def run(
    source: str,
    settings: dict[str, Any],
    rounds: int | None,
    deal: str | None,
    out: Path,
    inputs: Sequence[Path],
) -> None:
    if (rounds is None) == (deal is None):
        raise InputError("give --rounds N, or --deal CODE for one match")
    if not importlib.util.find_spec("pyarrow"):
        raise InputError("recording needs one more package: pip install pyarrow")
    from oldmaid_training.study import dataset

    code = None if deal is None else DealCode.parse(deal)
    config = config_for(code, settings) if code else TableConfig(**settings)
    with terminal.busy("Recording") as show:
        (entrant,), game, opponents = load_entrants([source]), config.game(), config.opponents()
        check_output("--out", out, ".parquet", [*inputs, *files_of([entrant.agents, *opponents])])
        count = 1 if rounds is None else matches.matches_for(game, rounds)

        def deals() -> Iterator[tuple[Array, Array]]:
            if code:
                yield np.array([code.seed]), np.array([code.first])
                return
            every = matches.deals(game, rounds or 1, config.seed, dataset.TABLES_AT_ONCE)
            for number, some in enumerate(every):
                show(number * dataset.TABLES_AT_ONCE / count, "")
                yield some

        rows = dataset.write(out, game, seats_or_advice(entrant, game, opponents), deals())
    terminal.say(
        f"Wrote {out}: {rows:,} decisions, of every seat, from {count:,} match{'es' * (count > 1)}."
    )
