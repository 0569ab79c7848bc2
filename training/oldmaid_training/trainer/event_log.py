"""A run's figures for TensorBoard."""

import contextlib
import threading
import time
from pathlib import Path
from typing import Self

from torch.utils.tensorboard import SummaryWriter

from oldmaid_training.trainer.progress import (
    BEHAVIOUR_RATES,
    Losses,
    Progress,
    ProgressRow,
    ValidationRow,
)
from oldmaid_training.trainer.run_folder import EVENT_FILES, EVENT_SUFFIX


class EventLog:
    def __init__(self, folder: Path) -> None:
        """Earlier logs go: they may run past the checkpoint, which has all that still holds."""
        for earlier in folder.glob(EVENT_FILES):
            with contextlib.suppress(PermissionError):  # open on Windows; `purge_step` hides it
                earlier.unlink()
        self._folder, self._written = folder, set[ProgressRow | ValidationRow]()
        self._began: float | None = None

    def update(self, progress: Progress) -> None:
        self._began = self._began or time.time() - progress.seconds
        # Until the run ends, its latest point may yet take in the last few rounds.
        settled = progress.points if progress.finished else progress.points[:-1]
        rows: set[ProgressRow | ValidationRow] = {*settled, *progress.validations}
        for row in sorted(rows - self._written, key=lambda row: row.steps):
            for tag, value in _scalars(row).items():
                self._writer.add_scalar(tag, value, row.steps, self._began + row.seconds)
            self._written.add(row)
        self._writer.flush()

    def __enter__(self) -> Self:
        # The writer's thread hands a full disk on to `flush`, so it need not print it too.
        self._hook = hook = threading.excepthook
        threading.excepthook = lambda f: None if isinstance(f.exc_value, OSError) else hook(f)
        self._writer = SummaryWriter(str(self._folder), purge_step=0, filename_suffix=EVENT_SUFFIX)
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):  # `update` has raised it
            self._writer.close()
        threading.excepthook = self._hook


def _scalars(row: ProgressRow | ValidationRow) -> dict[str, float]:
    names = ["last_rate", "mean_reward"]
    names += ["undecided", "best_case", "worst_case"] * bool(row.undecided)
    if isinstance(row, ValidationRow):
        figures = {f"validation/{name}": getattr(row, name) for name in [*names, "exploitability"]}
    else:
        names += [*Losses._fields, *BEHAVIOUR_RATES]
        figures = {f"train/{name}": getattr(row, name) for name in names}
        figures["train/steps_per_second"] = row.steps / max(row.seconds, 1e-3)
    return {tag: value for tag, value in figures.items() if value is not None}
