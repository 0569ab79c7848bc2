"""A run's figures for TensorBoard."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from oldmaid_training.trainer.progress import (
    BEHAVIOUR_RATES,
    PPO_FIGURES,
    Progress,
    ProgressRow,
    ValidationRow,
)
from oldmaid_training.trainer.run_folder import EVENT_FILES, EVENT_SUFFIX


@contextlib.contextmanager
def event_log(folder: Path, progress: Progress) -> Iterator[Callable[[], None]]:
    """Gives a function that logs what is new in `progress`."""
    # Earlier logs may run past the checkpoint, which has all that still holds.
    for earlier in folder.glob(EVENT_FILES):
        with contextlib.suppress(PermissionError):  # open on Windows; `purge_step` hides it
            earlier.unlink()
    written, began = set[ProgressRow | ValidationRow](), time.time() - progress.seconds

    def update() -> None:
        # Until the run ends, its latest point may yet take in the last few rounds.
        settled = progress.points if progress.finished else progress.points[:-1]
        rows: set[ProgressRow | ValidationRow] = {*settled, *progress.validations}
        for row in sorted(rows - written, key=lambda row: row.steps):
            for tag, value in _scalars(row, progress).items():
                writer.add_scalar(tag, value, row.steps, began + row.seconds)
            written.add(row)
        writer.flush()

    # The writer's thread hands a full disk on to `flush`, so it need not print it too.
    hook = threading.excepthook
    threading.excepthook = lambda f: None if isinstance(f.exc_value, OSError) else hook(f)
    writer = SummaryWriter(str(folder), purge_step=0, filename_suffix=EVENT_SUFFIX)
    try:
        yield update
    finally:
        with contextlib.suppress(OSError):  # `update` has raised it
            writer.close()
        threading.excepthook = hook


def _scalars(row: ProgressRow | ValidationRow, progress: Progress) -> dict[str, float]:
    names = ["last_rate", "mean_reward"]
    if row.undecided:
        names += ["undecided", "best_case", "worst_case"]
    if isinstance(row, ValidationRow):
        names += ["exploitability", "expected_last_rate", "expected_mean_reward"]
        figures = {f"validation/{name}": getattr(row, name) for name in names}
    else:
        names += [*PPO_FIGURES, *BEHAVIOUR_RATES]
        figures = {f"train/{name}": getattr(row, name) for name in names}
        figures |= {f"train/{k}": v for k, v in progress.own_losses.get(row.steps, {}).items()}
        figures["train/steps_per_second"] = row.steps / max(row.seconds, 1e-3)
    return {tag: value for tag, value in figures.items() if value is not None}
