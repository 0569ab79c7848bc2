"""`oldmaid train`."""

import contextlib
import shlex
import signal
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import oldmaid_agents
from oldmaid import AgentError, InputError
from oldmaid.agents.seating import Pool, Seating
from oldmaid.files import write_atomic
from oldmaid_agents.loading import AGENT_FILE
from oldmaid_training.config import stand_ins
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import BOT_ENTRANTS, Entrant
from oldmaid_training.evaluation.results import pool_title, table_title
from oldmaid_training.reports import terminal
from oldmaid_training.trainer import plan, run_folder
from oldmaid_training.trainer.checkpoint import Checkpoint
from oldmaid_training.trainer.plan import Request
from oldmaid_training.trainer.progress import Progress, ProgressRow, ValidationRow
from oldmaid_training.trainer.ranks import Ranks, join_ranks

if TYPE_CHECKING:
    from oldmaid_training.trainer.run import Run

ECHO_SECONDS = 1  # a launcher may pass on a signal that the terminal has sent too


def run(request: Request) -> None:
    # Everything that can be refused is, before any file is touched.
    if request.resume and request.overwrite:
        raise InputError("--resume goes on with a run and --overwrite replaces it: give one")
    with join_ranks() as ranks:
        if any(theirs != request.settings for theirs in ranks.all_gather(request.settings)):
            raise InputError("the processes of this run were not all given the same settings")
        start = ranks.broadcast(lambda: plan.starting_point(request))
        opponents = _checked_opponents(start.config, ranks)
        with terminal.progress_bar("Loading the engine, which compiles on first use"):
            from oldmaid_training.trainer.run import Run  # loads torch

            training = Run(start.config, opponents, ranks, start)
        title = table_title(start.config.table.game(), opponents)
        if not ranks.writes:
            with _stopping_gently(training):
                for _ in training.until_checkpoints():
                    training.checkpoint()
            return
        out = request.folder() or run_folder.new_folder(request.name)
        with run_folder.lock(out), _stopping_gently(training):
            given = request.reads_config_in(out)
            run_folder.check_free(out, request.overwrite or request.resume, given)
            working = run_folder.working_folder(out, request.resume, given)
            terminal.say(f"Training at {title}. {_opening(training, request.resume)}")
            for name in training.edited_opponents:
                terminal.say(f"The code of {name} has changed since the checkpoint.")
            _train(training, working, start, request)
            if not training.progress.finished:
                terminal.say(
                    f"Stopped. To go on: oldmaid train --resume --out {shlex.quote(str(out))}"
                )
            else:
                # A replacement may have been begun from the folder's config, and resumed without.
                stands = request.resume and plan.config_stands(out, start.config)
                run_folder.move_in(working, out, given or stands)
                working = out
    _conclude(training, working, title)


def _checked_opponents(config: TrainConfig, ranks: Ranks) -> list[Pool]:
    opponents = config.table.opponents_in_training()
    Seating(config.table.game(), [None, *opponents])  # refuses an agent that does not fit
    if config.ppo.algorithm == "sb3" and (stand_ins.any_among(opponents) or ranks.count > 1):
        raise InputError("self, past and several processes need the native algorithm, not sb3")
    return opponents


def _opening(training: "Run", resume: bool) -> str:
    if steps := training.progress.steps:
        return f"Resuming after {steps:,} steps."
    if resume:
        return "There is no checkpoint yet, so it starts from the beginning."
    return "Ctrl-C keeps the agent so far."


def _train(training: "Run", folder: Path, start: Checkpoint, request: Request) -> None:
    from oldmaid_training.trainer.event_log import EventLog
    from oldmaid_training.trainer.run_writer import RunWriter

    def report() -> None:
        writer.note_progress()
        show(progress.spent, f"last rate {_latest_rate(progress)}, {progress.steps:,} steps")

    progress = training.progress
    try:
        with EventLog(folder / run_folder.EVENTS) as events:
            writer = RunWriter(folder, training, events)
            with terminal.progress_bar("Training", keep=True) as show:
                for _ in training.until_checkpoints(report):
                    writer.save(training.checkpoint())
    except Exception as error:
        saved = (folder / run_folder.CHECKPOINT_FILE).exists()
        if isinstance(error, AgentError) and progress.steps:
            # An opponent's fault leaves what was learnt sound, but its tables in mid-turn.
            writer.save(None if saved else start._replace(progress=Progress()))
            terminal.say(f"Saved {folder / AGENT_FILE} after {progress.steps:,} steps.")
        elif not (saved or request.resume):
            run_folder.clear(folder, request.reads_config_in(folder))  # free for another try
        raise
    for name in sorted(writer.held_open):
        terminal.say(f"{folder / name} is out of date: close it, and --resume writes it again.")


def _latest_rate(progress: Progress) -> str:
    if not progress.points:
        return f"... ({progress.undecided:,} rounds undecided)" if progress.undecided else "..."
    row = progress.points[-1]
    if not row.undecided:
        return f"{row.last_rate:.3f}"
    return f"{row.last_rate:.3f} ({row.best_case:.3f} at best, {row.worst_case:.3f} at worst)"


def _conclude(training: "Run", folder: Path, title: str) -> None:
    """Compare the agent with the bots, and draw the curve."""
    config, progress, agent = training.config, training.progress, folder / AGENT_FILE
    terminal.say(f"Saved {agent} after {progress.steps:,} steps.\n")
    lines: dict[str, float] = {}
    try:
        if training.stopping:
            raise KeyboardInterrupt
        if config.run.eval_rounds:
            entrants = [Entrant("trained", (oldmaid_agents.load(agent),)), *BOT_ENTRANTS]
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


@contextlib.contextmanager
def _stopping_gently(training: "Run") -> Iterator[None]:
    """Ctrl-C and `kill` end training between updates, or at once if they come again later."""
    asked: list[float] = []

    def interrupt(*_: object) -> None:
        training.interrupted = True
        asked.append(time.monotonic())
        if asked[-1] - asked[0] > ECHO_SECONDS:
            raise KeyboardInterrupt

    before = {stop: signal.signal(stop, interrupt) for stop in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
