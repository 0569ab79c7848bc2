"""The folder that a training run leaves."""

import csv
import io
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

from oldmaid import InputError
from oldmaid.files import write_whole
from oldmaid_agents.loading import AGENT_FILE
from oldmaid_training.config import TrainConfig
from oldmaid_training.progress import Point

RUNS = Path("runs")
CONFIG_FILE, PROGRESS_FILE, CURVE_FILE = "config.toml", "progress.csv", "learning-curve.png"
RUN_FILES = (AGENT_FILE, CONFIG_FILE, PROGRESS_FILE, CURVE_FILE)


def check_free(out: Path, overwrite: bool) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file, not a folder")
    held = [name for name in RUN_FILES if (out / name).exists()]
    if held and not overwrite:
        raise InputError(
            f"{out} already holds a run ({held[0]}): choose another --out, or add --overwrite"
        )


class RunFolder:
    """Takes `out`, or else the first free one of runs/NAME, runs/NAME-2 and so on.

    A run that is being replaced stays whole until the new agent has been saved.
    """

    def __init__(self, out: Path | None, name: str, overwrite: bool, config: TrainConfig) -> None:
        self.path, self._config = _new_folder(name) if out is None else out, config
        check_free(self.path, overwrite)
        self.replacing = any((self.path / name).exists() for name in RUN_FILES)
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.replacing:
            # Of two runs that start together, only one can make this file.
            (self.path / PROGRESS_FILE).touch(exist_ok=False)
            self._write_config()
            self.note_progress([])

    def note_progress(self, points: Sequence[Point]) -> None:
        if not self.replacing:
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows([Point._fields, *points])
            write_whole(self.path / PROGRESS_FILE, text.getvalue().encode())

    def keep(self, write_agent: Callable[[Path], None], points: Sequence[Point]) -> Path:
        write_agent(self.path / AGENT_FILE)
        self.replacing = False
        (self.path / CURVE_FILE).unlink(missing_ok=True)
        self._write_config()
        self.note_progress(points)
        return self.path / AGENT_FILE

    def give_up(self) -> None:
        """Leave the folder free for another try."""
        if not self.replacing:
            for name in (CONFIG_FILE, PROGRESS_FILE):
                (self.path / name).unlink(missing_ok=True)

    def _write_config(self) -> None:
        write_whole(self.path / CONFIG_FILE, self._config.as_toml().encode())


def _new_folder(name: str) -> Path:
    RUNS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = RUNS / (name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder
