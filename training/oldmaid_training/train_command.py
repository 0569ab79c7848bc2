"""`oldmaid train`."""

import contextlib
import signal
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from oldmaid import AgentError
from oldmaid.files import write_whole
from oldmaid.learner import LearnerTables
from oldmaid.seating import Pool
from oldmaid_agents.loading import AGENT_FILE
from oldmaid_agents.sizes import layer_widths
from oldmaid_training import run_folder, terminal
from oldmaid_training.bench import bench, table_title
from oldmaid_training.bench_command import effort_of, print_benchmark
from oldmaid_training.config import TrainConfig
from oldmaid_training.entrants import BOT_ENTRANTS, Entrant
from oldmaid_training.progress import Point, Progress
from oldmaid_training.run_folder import RunFolder


def run(config: TrainConfig, out: Path | None, name: str, overwrite: bool) -> None:
    # Everything that can be refused is, before torch loads and before any file is touched.
    if out is not None:
        run_folder.check_free(out, overwrite)
    game, opponents = config.game(), config.opponents()
    layer_widths(game.layout, config.hidden_sizes)
    with terminal.progress_bar("Loading the engine, which compiles on first use"):
        _rehearse(config, opponents)
        from oldmaid_agents import agent_file
        from oldmaid_agents.network import Network
        from oldmaid_training import curve, sb3_trainer

    network, title = Network(game.layout, config.hidden_sizes), table_title(game, opponents)
    progress = Progress(config)
    with _stopping_gently(progress):
        folder = RunFolder(out, name, overwrite, config)
        terminal.say(f"Training at {title}. Ctrl-C keeps the agent so far.")

        def save() -> None:
            saved = folder.keep(partial(agent_file.write, network), progress.points)
            terminal.say(f"Saved {saved} after {progress.steps:,} steps.\n")

        try:
            with _reporting(progress, folder):
                sb3_trainer.fit(network, config, opponents, progress)
        except Exception as error:
            # An opponent's fault leaves what was learnt so far sound.
            if isinstance(error, AgentError) and progress.steps and not folder.replacing:
                save()
            else:
                folder.give_up()
            raise
        save()

    lines: dict[str, float] = {}
    try:
        if progress.interrupted:
            raise KeyboardInterrupt
        if config.eval_rounds:
            entrants = [
                Entrant("trained", (agent_file.read(folder.path / AGENT_FILE),)),
                *BOT_ENTRANTS,
            ]
            with terminal.working("Benchmark") as show:
                effort = effort_of(config.eval_rounds, config.seed, None, show)
                benchmark = bench(entrants, game, opponents, effort)
            print_benchmark(benchmark)
            lines = {r.agent: r.last_rate for r in benchmark.results[1:] if r.last_rate is not None}
            if known := benchmark.reference:
                lines["best" if known.exact else "floor"] = known.best_last_rate
    finally:
        write_whole(folder.path / run_folder.CURVE_FILE, curve.draw(progress.points, lines, title))


def _rehearse(config: TrainConfig, opponents: Sequence[Pool]) -> None:
    """Play a step, so that compiling is not charged to the budget and bad opponents fail now."""
    tables = LearnerTables(1, opponents, **config.game_keywords())
    tables.reset(config.seed)
    tables.step(tables.masks().argmax(axis=1))
    tables.learner_report()


@contextlib.contextmanager
def _stopping_gently(progress: Progress) -> Iterator[None]:
    """Ctrl-C and `kill` end training between steps, not in the middle of an update or a save."""

    def interrupt(*_: object) -> None:
        progress.interrupted = True

    before = {stop: signal.signal(stop, interrupt) for stop in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)


@contextlib.contextmanager
def _reporting(progress: Progress, folder: RunFolder) -> Iterator[None]:
    """Keep the bar and progress.csv up to date."""
    written: list[Point] = []

    def report() -> None:
        if progress.points != written:
            folder.note_progress(progress.points)
            written[:] = progress.points
        rate = f"{progress.points[-1].last_rate:.3f}" if progress.points else "..."
        show(progress.spent, f"last rate {rate}, {progress.steps:,} steps")

    with terminal.progress_bar("Training", keep=True) as show:
        progress.on_count = report
        yield
        progress.finish()
        report()
