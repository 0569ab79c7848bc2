"""`oldmaid record --prompts`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from oldmaid import Agent, InputError, TextAgent
from oldmaid.agents.origin import files_of
from oldmaid.agents.text_agent import seated_text
from oldmaid.files import check_output
from oldmaid_training.cli.models import Models
from oldmaid_training.cli.own_table import seats_or_advice
from oldmaid_training.cli.record import require_pyarrow
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import as_entrant
from oldmaid_training.reports import terminal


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
    if source is None or rounds is None or (folder, deal) != (None, None):
        raise InputError("--prompts takes an agent and --rounds N, and no --replays or --deal")
    require_pyarrow()
    from oldmaid_training.recording import prompts

    config = TableConfig(**settings)
    with terminal.busy("Recording") as show:
        entrant, opponents, game = as_entrant(source), config.opponents(), config.game()
        everyone: list[Iterable[Agent]] = [entrant.agents, *opponents]
        models.prepare(everyone, writes_prompts=True)
        check_output("--out", out, ".parquet", [*inputs, *files_of(everyone)])
        line_up = seats_or_advice(entrant, game, opponents)
        # Where the agent is no model, one that is never asked gives the prompts their words.
        silent = TextAgent(str, prompt=models.prompt_text())
        model = seated_text(line_up.agent) or silent.at_table(game.layout)
        rows = prompts.write(out, game, line_up, model, Sampling(rounds, config.seed, show=show))
    terminal.say(f"Wrote {out}: {rows:,} prompts, each with the cost of every move.")
