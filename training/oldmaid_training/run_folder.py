"""The folder that a training run leaves."""

import csv
import io
import itertools
from collections.abc import Sequence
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


def claim(out: Path | None, name: str, overwrite: bool, config: TrainConfig) -> Path:
    """Take `out`, or else the first free one of runs/NAME, runs/NAME-2 and so on."""
    folder = _new_folder(name) if out is None else out
    check_free(folder, overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    # Of two runs that start together, only one can make this file.
    (folder / PROGRESS_FILE).touch(exist_ok=overwrite)
    write_whole(folder / CONFIG_FILE, config.as_toml().encode())
    write_progress(folder, [])
    for stale in (AGENT_FILE, CURVE_FILE):
        (folder / stale).unlink(missing_ok=True)
    return folder


def write_progress(folder: Path, points: Sequence[Point]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([Point._fields, *points])
    write_whole(folder / PROGRESS_FILE, text.getvalue().encode())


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
