"""How a run ends: its comparison with the bots, its exploitability, and its picture."""

from pathlib import Path
from typing import TYPE_CHECKING

from oldmaid.files import write_atomic
from oldmaid_agents.loading import AGENT_FILE
from oldmaid_agents.solver import solve, stalling
from oldmaid_agents.solver.shape import BeyondSolverError
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import BOT_ENTRANTS, Entrant
from oldmaid_training.evaluation.figures import EXPLOITABILITY, LAST_RATE, leading
from oldmaid_training.evaluation.results import Benchmark, pool_title
from oldmaid_training.reports import terminal, text_tables
from oldmaid_training.reports.planner_line import planners_line
from oldmaid_training.trainer import run_folder

if TYPE_CHECKING:
    from oldmaid_training.trainer.run import Run


def conclude(training: "Run", folder: Path, title: str) -> None:
    """Compare the agent with the bots, and draw the curve."""
    config, progress, agent = training.config, training.progress, folder / AGENT_FILE
    terminal.say(f"Saved {agent} after {progress.steps:,} steps.\n")
    validator, levels = training.validator, dict[str, float]()
    try:
        if config.run.eval_rounds and not training.stopping:
            entrants = [Entrant("trained", (training.agent(str(agent)),)), *BOT_ENTRANTS]
            with terminal.busy("Benchmark") as show:
                sampling = Sampling(
                    config.run.eval_rounds, config.table.seed, training.threads, show
                )
                benchmark = evaluate(entrants, validator.game, validator.opponents, sampling)
            terminal.print_benchmark(benchmark)
            levels = _levels(benchmark)  # which are drawn even if the planner is interrupted
            if benchmark.figure == LAST_RATE and LAST_RATE.bound in levels:
                levels |= planners_line(validator.game, validator.opponents, sampling.rounds)
        capped = sum(bool(row.rests_on_cap) for row in progress.validations)
        if capped and (validator.in_league or leading(validator.game.options) != LAST_RATE):
            terminal.say(
                f"\nA cap on draws decides the figures of {capped} of the validations, so another "
                f"max_draws may choose another {run_folder.BEST_FILE}."
            )
        if validator.in_league and not training.stopping:
            terminal.say(f"\n{_exploitability(training, folder)}")
    finally:
        write_atomic(folder / run_folder.CURVE_FILE, _picture(training, levels, title))


def _exploitability(training: "Run", folder: Path) -> str:
    game, agent = training.config.table.game(), folder / AGENT_FILE
    try:
        reply = solve.best_reply(game, training.agent(str(agent)))
    except BeyondSolverError as refusal:
        return (
            f"Its exploitability is beyond the solver: {refusal.reason}. "
            "`oldmaid exploit` gives a lower bound."
        )
    lines = [f"{agent}: {text_tables.exploitability(game, reply.mean_reward)}."]
    if reply.rests_on_cap:
        lines.append(stalling.rests_on_cap(game))
    if solved := [row for row in training.progress.validations if row.exploitability is not None]:
        best = min(solved, key=EXPLOITABILITY.score)
        lines.append(
            f"{folder / run_folder.BEST_FILE} is the least exploitable version that was validated: "
            f"{best.exploitability:.6f}, after {best.steps:,} steps."
        )
    return "\n".join(lines)


def _levels(benchmark: Benchmark) -> dict[str, float]:
    figure, known, levels = benchmark.figure, benchmark.reference, {}
    if known and (best := figure.of(known, "best_")) is not None:
        levels["best" if known.exact else figure.bound] = best
    for bot in benchmark.results[1:]:
        cases = f" ({bot.best_case:.3f} to {bot.worst_case:.3f})"
        if (level := benchmark.sharpest.of(bot)) is not None:
            levels[bot.agent + cases * (figure == LAST_RATE and bot.undecided > 0)] = level
    return levels


def _picture(training: "Run", levels: dict[str, float], title: str) -> bytes:
    from oldmaid_training.reports import curve, learning

    progress, figure = training.progress, leading(training.config.table.options)
    # Only the counts have the best and the worst case of undecided rounds.
    undecided = any(row.undecided for row in progress.validations)
    validated = figure if undecided else figure.sharpest(*progress.validations)
    points, validations = (
        [row._asdict() for row in rows] for rows in (progress.points, progress.validations)
    )
    if training.validator.in_league and (validations or levels):
        fixed = ", ".join(map(pool_title, training.validator.opponents))
        title += f". Validation and lines: against {fixed}"
    curves = [
        learning.curve_of("training", points, figure.name),
        learning.curve_of("validation", validations, validated.name, joined=False),
    ]
    panels = [learning.panel(figure.name, curves, levels)]
    exploitability = learning.curve_of("validation", validations, "exploitability", joined=False)
    if training.validator.in_league and exploitability.values:
        panels.append(learning.panel("exploitability", [exploitability]))
    return curve.draw(panels, title, "steps", learning.UNDECIDED_KEY)
