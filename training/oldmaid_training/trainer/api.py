"""`train`: a whole run, from its settings to the files that it leaves."""

import contextlib
import itertools
import math
import os
import re
import shlex
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from oldmaid import Agent, AgentError, InputError, Layout
from oldmaid.agents.lots import Pool
from oldmaid.agents.protocol import extras_of, refuse_slow
from oldmaid.agents.seating import Seating
from oldmaid.errors import described, short_repr
from oldmaid.settings import as_plain, normalise_keys
from oldmaid_agents.loading import AGENT_FILE, users_module, using_networks
from oldmaid_agents.networks.spec import NetworkError
from oldmaid_training.config import stand_ins
from oldmaid_training.config.sources import gather, layered
from oldmaid_training.config.table import OBJECT, as_stored
from oldmaid_training.config.training import NetworkConfig, TrainConfig, TrainOptions
from oldmaid_training.evaluation.figures import LAST_RATE, leading
from oldmaid_training.evaluation.results import table_title
from oldmaid_training.reports import terminal
from oldmaid_training.trainer import plan, run_folder
from oldmaid_training.trainer.checkpoint import Checkpoint
from oldmaid_training.trainer.conclusion import conclude
from oldmaid_training.trainer.plan import RunRequest
from oldmaid_training.trainer.progress import Progress
from oldmaid_training.trainer.ranks import Ranks, join_ranks
from oldmaid_training.trainer.teacher import Teacher

if TYPE_CHECKING:
    from oldmaid_training.trainer.run import Run

ECHO_SECONDS = 1  # a launcher may pass on a signal that the terminal has sent too

Callback = Callable[[Progress], object]


class TrainedRun(NamedTuple):
    """What `train` returns.

    Attributes:
        agent: The agent as training left it.
        folder: The run's folder. Under `torchrun` it is None in every process but the first.
        progress: The `updates`, `steps` and `seconds` so far, and the logged `points` and
            `validations`.
    """

    agent: Agent
    folder: Path | None
    progress: Progress


def train(
    config: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    network: Callable[[Layout], Any] | str | None = None,
    callback: Callback | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **settings: Unpack[TrainOptions],
) -> TrainedRun:
    """Train an agent, save it, and compare it with the bots, as `oldmaid train` does.

    Args:
        config: A TOML file of settings.
        out: The run's folder. The default is a new one under `runs/`.
        network: A torch module's class. It is made as `network(layout)`, and its
            `forward(observations, masks)` returns the logits and the values.
        callback: Is called with the progress after each update. Returning False ends the run.
        resume: Whether to go on from the last checkpoint in `out`.
        overwrite: Whether to replace a run that is already in `out`.
        **settings: Any config key, which overrides the file's. In `vs`, agents can be objects.

    Raises:
        InputError: A setting is wrong, `out` is taken, or training fails.
        KeyboardInterrupt: After Ctrl-C, once the run has been saved.
    """
    if resume and overwrite:
        raise InputError("--resume goes on with a run and --overwrite replaces it: give one")
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function, not {short_repr(callback)}")
    file, folder = (None if path is None else Path(path) for path in (config, out))
    given = layered(gather(file, None), normalise_keys(settings))
    network = given.get("network") if network is None else network
    with using_networks(*filter(None, [network])), join_ranks() as ranks:
        given = with_own_network(given, network)
        return _run(RunRequest(given, file, folder, overwrite, resume), ranks, callback)


def with_own_network(settings: dict[str, Any], network: object = None) -> dict[str, Any]:
    """The settings, with any parts of the observation that the network's class asks for."""
    if not (network := network or settings.get("network")):
        return settings
    module = users_module(network)
    usual = NetworkConfig.model_fields["hidden_sizes"].default
    if as_plain(settings.get("hidden_sizes", usual)) != usual:
        terminal.say(f"hidden_sizes has no effect on {module.name}, which builds its own layers.")
    asked = extras_of(module.declarer)._asdict().items()
    return {part: size for part, size in asked if size} | settings | {"network": module.name}


def _run(request: RunRequest, ranks: Ranks, callback: Callback | None) -> TrainedRun:
    # Everything that can be refused is, before any file is touched.
    start = _agreed_start(request, ranks)
    opponents = checked_opponents(start.config, ranks)
    with terminal.progress_bar("Loading the engine, which compiles on first use"):
        from oldmaid_training.trainer.run import Run  # loads torch

        training = Run(start, opponents, ranks)
    title = table_title(start.config.table.game(), opponents)
    if start.config.mix:
        title += f"; and at {len(start.config.mix)} more kinds of table"
    after_update = _Calling(callback, training)
    if not ranks.writes:
        with _stopping_gently(training):
            for _ in training.checkpoints(after_update):
                pass  # rank 0 has been given this rank's part
        after_update.raise_failure()
        return TrainedRun(training.agent("trained"), None, training.progress)

    out = request.folder() or run_folder.new_folder(request.name)
    with run_folder.lock(out), _stopping_gently(training):
        given = request.reads_config_in(out)
        run_folder.check_free(out, request.overwrite or request.resume, given)
        working = run_folder.working_folder(out, request.resume, given)
        terminal.say(f"Training at {title}. {_opening(training, request.resume)}")
        for name in training.edited_opponents:
            terminal.say(f"The code of {name} has changed since the checkpoint.")
        _train(training, working, start, request, after_update)
        if not training.progress.finished:
            terminal.say(f"Stopped. To go on: {_way_to_resume(start.config, out)}")
        else:
            # A replacement may have been begun from the folder's config, and resumed without.
            stands = request.resume and plan.config_stands(out, start.config)
            run_folder.move_in(working, out, given or stands)
            working = out
    conclude(training, working, title)
    after_update.raise_failure()
    if training.stopping and not after_update.called_off:
        raise KeyboardInterrupt
    return TrainedRun(training.agent(str(working / AGENT_FILE)), working, training.progress)


def _way_to_resume(config: TrainConfig, out: Path) -> str:
    stored = config.as_toml()
    has_no_name = re.search("[(<]", config.network.network or "")  # a partial, or a local class
    if OBJECT in stored or '"__main__:' in stored or has_no_name:
        return f"call train again, with resume=True and out={str(out)!r}"
    return f"oldmaid train --resume --out {shlex.quote(str(out))}"


def _agreed_start(request: RunRequest, ranks: Ranks) -> Checkpoint:
    """The start as rank 0 finds it. Agents that are objects stay in their own processes."""
    if ranks.count == 1:
        return plan.starting_point(request)
    ranks.check_alike(as_stored(request.settings), "were not all given the same settings")

    def found() -> tuple[Any, ...]:
        config, *rest = plan.starting_point(request)
        return config.as_keywords(), *rest

    keywords, *rest = ranks.broadcast(found)
    local = {key: request.settings[key] for key in ("vs", "mix") if key in request.settings}
    return Checkpoint(TrainConfig(**keywords | local), *rest)


class _Calling:
    """A callback is called between updates, so however it ends the run, that can be saved whole."""

    def __init__(self, callback: Callback | None, training: "Run") -> None:
        self.callback, self.training = callback, training
        self.called_off = False
        self.failure: BaseException | None = None

    def __call__(self) -> None:
        if self.callback is None:
            return
        try:
            ends = _is_false(self.callback(self.training.progress.model_copy(deep=True)))
        except BaseException as error:
            ends, self.failure = True, error
        if any(self.training.ranks.all_gather(ends)):
            self.training.stopping = self.called_off = True

    def raise_failure(self) -> None:
        if isinstance(error := self.failure, Exception):
            name = getattr(self.callback, "__name__", type(self.callback).__name__)
            raise AgentError(f"the callback {name} raised {described(error)}") from error
        if error:
            raise error


def _is_false(answer: Any) -> bool:
    """Whether it is False, alone or in an array or tensor. None and 0 mean nothing."""
    in_array = hasattr(answer, "item") and math.prod(getattr(answer, "shape", ())) == 1
    return (answer.item() if in_array else answer) is False


def checked_opponents(config: TrainConfig, ranks: Ranks) -> list[Pool]:
    opponents = config.table.opponents_in_training()
    Seating(config.table.game(), [None, *opponents])  # refuses an agent that does not fit
    pools = [pool for table, _ in config.tables()[1:] for pool in table.opponents_in_training()]
    refuse_slow(itertools.chain(*opponents, *pools), "training would ask it millions of times")
    if config.ppo.algorithm == "sb3" and (stand_ins.any_among(opponents) or ranks.count > 1):
        raise InputError("self, past and several processes need the native algorithm, not sb3")
    if config.ppo.teacher:
        with terminal.busy("Teacher") as show:
            for table, _ in config.tables():  # it refuses a table that has no costs
                seats = table.opponents_in_training()
                Teacher(table.game(), seats, lambda share: show(share, "solving"))
    return opponents


def _opening(training: "Run", resume: bool) -> str:
    if steps := training.progress.steps:
        return f"Resuming after {steps:,} steps."
    if resume:
        return "There is no checkpoint yet, so it starts from the beginning."
    return "Ctrl-C keeps the agent so far."


def _train(
    training: "Run",
    folder: Path,
    start: Checkpoint,
    request: RunRequest,
    after_update: Callable[[], None],
) -> None:
    from oldmaid_training.trainer.event_log import event_log
    from oldmaid_training.trainer.run_writer import RunWriter

    def report() -> None:
        writer.note_progress()
        writer.keep_snapshots()
        show(progress.spent, f"{_latest_figure(training)}, {progress.steps:,} steps")
        after_update()

    progress, untrained = training.progress, training.progress.model_copy(deep=True)
    kept = progress.steps  # in the checkpoint
    try:
        with event_log(folder / run_folder.EVENTS, progress) as log_events:
            writer = RunWriter(folder, training, log_events)
            with terminal.progress_bar("Training", keep=True) as show:
                for checkpoint in training.checkpoints(report):
                    writer.save(checkpoint)
                    kept = progress.steps
    except Exception as error:
        saved = (folder / run_folder.CHECKPOINT_FILE).exists()
        if isinstance(error, AgentError) and progress.steps and not isinstance(error, NetworkError):
            # An opponent's fault leaves what was learnt sound, but not its tables.
            writer.save(None if saved else start._replace(progress=untrained))
            terminal.say(
                f"Saved {folder / AGENT_FILE} after {progress.steps:,} steps. "
                f"--resume would go on from {kept:,} steps, where the checkpoint is."
            )
        elif not (saved or request.resume):
            run_folder.clear(folder, request.reads_config_in(folder))  # free for another try
        raise
    for name in sorted(writer.held_open):
        terminal.say(f"{folder / name} is out of date: close it, and --resume writes it again.")


def _latest_figure(training: "Run") -> str:
    progress = training.progress
    exploitability = progress.validations[-1].exploitability if progress.validations else None
    if training.validator.in_league and exploitability is not None:
        return f"exploitability {exploitability:.3f}"
    figure = leading(training.config.table.options)
    if (value := figure.of(progress)) is None:
        waiting = f" ({progress.undecided:,} rounds undecided)" if progress.undecided else ""
        return f"{figure.words} ...{waiting}"
    said, row = f"{figure.words} {value:{figure.style(3)}}", progress.points[-1]
    if figure == LAST_RATE and row.undecided:
        said += f" ({row.best_case:.3f} at best, {row.worst_case:.3f} at worst)"
    return said


@contextlib.contextmanager
def _stopping_gently(training: "Run") -> Iterator[None]:
    """Ctrl-C and `kill` end training between updates, or at once if they come again later."""
    asked: list[float] = []
    in_main = threading.current_thread() is threading.main_thread()  # no other hears of signals

    def interrupt(*_: object) -> None:
        training.interrupted = True
        asked.append(time.monotonic())
        if asked[-1] - asked[0] > ECHO_SECONDS:
            raise KeyboardInterrupt

    before = {
        stop: signal.signal(stop, interrupt) for stop in (signal.SIGINT, signal.SIGTERM) if in_main
    }
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
