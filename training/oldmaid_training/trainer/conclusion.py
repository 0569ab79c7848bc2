"""How a run ends: its comparison with the bots, and its picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from oldmaid.agents.seating import Pool
from oldmaid.files import write_atomic
from oldmaid_agents.loading import AGENT_FILE
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import BOT_ENTRANTS, Entrant
from oldmaid_training.evaluation.results import pool_title
from oldmaid_training.reports import terminal
from oldmaid_training.trainer import run_folder
from oldmaid_training.trainer.progress import Progress, ProgressRow, ValidationRow

if TYPE_CHECKING:
    from oldmaid_training.trainer.run import Run


def conclude(training: "Run", folder: Path, title: str) -> None:
    """Compare the agent with the bots, and draw the curve."""
    config, progress, agent = training.config, training.progress, folder / AGENT_FILE
    terminal.say(f"Saved {agent} after {progress.steps:,} steps.\n")
    lines: dict[str, float] = {}
    try:
        if config.run.eval_rounds and not training.stopping:
            entrants = [Entrant("trained", (training.agent(str(agent)),)), *BOT_ENTRANTS]
            with terminal.busy("Benchmark") as show:
                sampling = Sampling(config.run.eval_rounds, config.table.seed, None, show)
                benchmark = evaluate(
                    entrants, config.table.game(), training.fixed_opponents, sampling
                )
            terminal.print_benchmark(benchmark)
            if known := benchmark.reference:
                lines["best" if known.exact else "floor"] = known.best_last_rate
            for bot in benchmark.results[1:]:
                cases = f" ({bot.best_case:.3f} to {bot.worst_case:.3f})" * bool(bot.undecided)
                if bot.last_rate is not None:
                    lines[bot.agent + cases] = bot.last_rate
    finally:
        league = training.fixed_opponents if training.in_league else None
        write_atomic(folder / run_folder.CURVE_FILE, _picture(progress, lines, title, league))


def _picture(
    progress: Progress, lines: dict[str, float], title: str, fixed: Sequence[Pool] | None
) -> bytes:
    from oldmaid_training.reports import curve

    if fixed:
        title += f". Validation and lines: against {', '.join(map(pool_title, fixed))}"
    curves = [
        curve.Curve(
            label,
            [r.steps for r in rows],
            [r.last_rate for r in rows],
            joined,
            [*map(_cases, rows)],
        )
        for label, rows, joined in (
            ("training", progress.points, True),
            ("validation", progress.validations, False),
        )
        if rows
    ]
    return curve.draw(curves, lines, title)


def _cases(row: ProgressRow | ValidationRow) -> tuple[float, float]:
    if row.best_case is None or row.worst_case is None:
        return row.last_rate, row.last_rate
    return row.best_case, row.worst_case
