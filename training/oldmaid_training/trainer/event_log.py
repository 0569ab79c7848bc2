"""A run's figures for TensorBoard."""

import time
import uuid
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from oldmaid_training.trainer.progress import Point, Progress, Validation
from oldmaid_training.trainer.run_folder import EVENT_FILES


class EventLog:
    """Torch's `SummaryWriter` writes from a thread, where a full disk would be a traceback."""

    def __init__(self, folder: Path) -> None:
        """Earlier logs go: they may run past the checkpoint, which has all that still holds."""
        folder.mkdir(exist_ok=True)
        for earlier in folder.glob(EVENT_FILES):
            earlier.unlink()
        self._path = folder / EVENT_FILES.replace("*", f"{time.time():.0f}.{uuid.uuid4().hex[:8]}")
        self._written: set[Point | Validation] = set()
        self._began: float | None = None
        restart = SessionLog(status=SessionLog.START)
        self._append([Event(file_version="brain.Event:2"), Event(step=0, session_log=restart)])

    def update(self, progress: Progress) -> None:
        self._began = self._began or time.time() - progress.seconds
        # Until the run ends, its latest point may yet take in the last few rounds.
        settled = progress.points if progress.finished else progress.points[:-1]
        rows: list[Point | Validation] = [*settled, *progress.validations]
        new = [row for row in rows if row not in self._written]
        self._append(
            [
                Event(wall_time=self._began + row.seconds, step=row.steps, summary=_summary(row))
                for row in sorted(new)
            ]
        )
        self._written.update(new)

    def _append(self, events: list[Event]) -> None:
        try:
            with self._path.open("ab") as file:
                for event in events:
                    RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None


def _summary(row: Point | Validation) -> Summary:
    scalars = {"validation/last_rate": row.last_rate}
    if isinstance(row, Point):
        names = "last_rate", "policy_loss", "value_loss", "entropy"
        scalars = {f"train/{name}": getattr(row, name) for name in names}
        scalars["train/steps_per_second"] = row.steps / max(row.seconds, 1e-3)
    return Summary(value=[Summary.Value(tag=tag, simple_value=v) for tag, v in scalars.items()])
