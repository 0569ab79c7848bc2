"""What rank 0 writes while a run goes on."""

import contextlib
import csv
import io
from collections.abc import Callable, Sequence
from pathlib import Path

from oldmaid.files import write_atomic
from oldmaid_agents.formats import agent_file
from oldmaid_agents.loading import AGENT_FILE
from oldmaid_training.trainer import checkpoint, run_folder
from oldmaid_training.trainer.checkpoint import Checkpoint
from oldmaid_training.trainer.progress import ProgressRow, ValidationRow
from oldmaid_training.trainer.run import Run


class RunWriter:
    """Every file can be written again from the checkpoint, so a kill between two loses nothing."""

    def __init__(self, folder: Path, run: Run, log_events: Callable[[], None]) -> None:
        self.folder, self.run, self._log_events = folder, run, log_events
        if not (listed := folder / run_folder.CONFIG_FILE).exists():  # it may be the user's own
            write_atomic(listed, run.config.as_toml().encode())
        with contextlib.suppress(PermissionError):
            (folder / run_folder.CURVE_FILE).unlink(missing_ok=True)
        self.held_open: set[str] = set()  # files that another program keeps out of date
        self._noted: dict[str, object] = {}
        self.note_progress()

    def note_progress(self, retry: bool = False) -> None:
        progress = self.run.progress
        logged = progress.own_losses
        names = [*dict.fromkeys(name for losses in logged.values() for name in losses)]
        points = [(*row, *map(logged.get(row.steps, {}).get, names)) for row in progress.points]
        for name, fields, rows in (
            (run_folder.PROGRESS_FILE, [*ProgressRow._fields, *names], points),
            (run_folder.VALIDATION_FILE, ValidationRow._fields, progress.validations),
        ):
            if self._noted.get(name) != rows[-1:] or (retry and name in self.held_open):
                try:
                    write_atomic(self.folder / name, _as_csv(fields, rows))
                    self.held_open.discard(name)
                except PermissionError:  # on Windows, for as long as a spreadsheet shows it
                    self.held_open.add(name)
                self._log_events()
                self._noted[name] = rows[-1:]

    def keep_snapshots(self) -> None:
        """Write the due snapshots. This precedes the checkpoint, so a resumed run lacks none."""
        run, digits = self.run, len(str(self.run.config.run.snapshots))
        for number in run.snapshots_due:
            path = self.folder / run_folder.SNAPSHOTS / f"snapshot-{number:0{digits}}.safetensors"
            path.parent.mkdir(exist_ok=True)
            agent_file.write(run.network, path, run.training_record)

    def save(self, state: Checkpoint | None) -> None:
        """Write the agents as they are now, after the checkpoint if one is given."""
        if state:
            checkpoint.write(state, self.folder / run_folder.CHECKPOINT_FILE)
        agent_file.write(self.run.network, self.folder / AGENT_FILE, self.run.training_record)
        if best := self.run.validator.best:
            agent_file.write(best, self.folder / run_folder.BEST_FILE, self.run.training_record)
        self.note_progress(retry=True)


def _as_csv(fields: Sequence[str], rows: Sequence[Sequence[object]]) -> bytes:
    """A figure that is not known is written as nan, so that every cell reads as a number."""
    text, rows = io.StringIO(), [["nan" if cell is None else cell for cell in row] for row in rows]
    csv.writer(text, lineterminator="\n").writerows([fields, *rows])
    return text.getvalue().encode()
