"""The folder that a training run leaves."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock

from oldmaid import InputError
from oldmaid.files import is_among, write_atomic
from oldmaid_agents.loading import AGENT_FILE

RUNS = Path("runs")
BEST_FILE, CHECKPOINT_FILE = "best.safetensors", "checkpoint.safetensors"
CONFIG_FILE, CURVE_FILE, EVENTS = "config.toml", "learning-curve.png", "tensorboard"
PROGRESS_FILE, VALIDATION_FILE = "progress.csv", "validation.csv"
SNAPSHOTS = "snapshots"
# The config comes last: while a replacement still has it, its move is not finished.
RUN_FILES = (
    *(AGENT_FILE, BEST_FILE, PROGRESS_FILE, VALIDATION_FILE, CURVE_FILE, EVENTS, SNAPSHOTS),
    *(CHECKPOINT_FILE, CONFIG_FILE),
)
EVENT_SUFFIX = ".oldmaid"  # other programs may log to the same folder
EVENT_FILES = f"events.out.tfevents.*{EVENT_SUFFIX}"
_FOLDERS = {EVENTS: EVENT_FILES, SNAPSHOTS: "snapshot-*.safetensors"}  # and the run's files in each
REPLACEMENT, _LOCK, _MARKER = "replacement", ".lock", ".training"


def check_free(out: Path, overwrite: bool, keep_config: bool = False) -> None:
    """`keep_config` says that the folder's config is the user's, and is to serve the new run."""
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file, not a folder")
    if (held := _held(out, keep_config) or _held(out / REPLACEMENT)) and not overwrite:
        raise InputError(
            f"{out} already holds a run ({held[0].relative_to(out)}): "
            "choose another --out, or add --resume or --overwrite"
        )


def check_inputs_safe(out: Path, inputs: Sequence[Path], keep_config: bool) -> None:
    for path in inputs:
        if is_among(path, [*_held(out, keep_config), *_held(out / REPLACEMENT)]):
            raise InputError(
                f"a new run in {out} would replace {path}, which it reads: choose another --out"
            )


def new_folder(name: str) -> Path:
    """The next of runs/NAME, runs/NAME-2 and so on."""
    RUNS.mkdir(exist_ok=True)
    for number in itertools.count(_highest_number(name) + 1):
        with contextlib.suppress(FileExistsError):
            (folder := _numbered(name, number)).mkdir()
            break
    return folder


def latest_folder(name: str) -> Path:
    """The last folder that `new_folder` made, or else the one that it would make."""
    return _numbered(name, _highest_number(name))


def unfinished_part(out: Path) -> Path:
    """Where the latest run in this folder keeps its files."""
    return out / REPLACEMENT if (out / REPLACEMENT / CONFIG_FILE).exists() else out


@contextlib.contextmanager
def lock(out: Path) -> Iterator[None]:
    """Keep other runs out of the folder. Only on a disk without `flock` does it outlast a kill."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        file_lock = _acquired(out)
    except filelock.Timeout as held:
        advice = f"if none is, remove {held.lock_file}"
        raise InputError(f"another run is training in {out}; {advice}") from None
    try:
        for folder in (out, out / REPLACEMENT, out / SNAPSHOTS, out / REPLACEMENT / SNAPSHOTS):
            for left_by_a_kill in folder.glob(".*.partial"):
                left_by_a_kill.unlink()
        yield
    finally:
        file_lock.release()
        (out / _LOCK).unlink(missing_ok=True)


def _acquired(out: Path) -> filelock.BaseFileLock:
    """Filelock's own way round a missing `flock` would remove a live run's lock."""
    held: filelock.BaseFileLock = filelock.FileLock(out / _LOCK, fallback_to_soft=False)
    try:
        held.acquire(blocking=False)
    except filelock.Timeout:
        raise
    except OSError:
        (held := filelock.SoftFileLock(out / _MARKER)).acquire(blocking=False)
    return held


def working_folder(out: Path, resume: bool, keep_config: bool) -> Path:
    """A run that is being replaced stays whole until the new one has ended."""
    if resume:
        return unfinished_part(out)
    clear(out / REPLACEMENT)
    if not _held(out, keep_config):
        return out
    (out / REPLACEMENT).mkdir(exist_ok=True)
    return out / REPLACEMENT


def move_in(working: Path, out: Path, keep_config: bool) -> None:
    """Make a replacement the folder's run. If this is cut short, `--resume` does it again."""
    if working == out:
        return
    for name in _own_files(keep_config):
        new, old = working / name, out / name
        if name in _FOLDERS or not new.exists():
            _remove(old)
        if new.is_dir():
            old.mkdir(exist_ok=True)
        for file in _files_at(new):  # a copy, for the next try to start from
            write_atomic(out / file.relative_to(working), file.read_bytes())
    (working / CONFIG_FILE).unlink()
    clear(working)


def clear(working: Path, keep_config: bool = False) -> None:
    """Remove a run's own files, and nothing else."""
    for name in _own_files(keep_config):
        _remove(working / name)
    if working.name == REPLACEMENT:
        with contextlib.suppress(OSError):
            working.rmdir()


def _own_files(keep_config: bool) -> list[str]:
    return [name for name in RUN_FILES if not (keep_config and name == CONFIG_FILE)]


def _held(out: Path, keep_config: bool = False) -> list[Path]:
    names = [name for name in _own_files(keep_config) if name != EVENTS]
    return [file for name in names for file in _files_at(out / name)]


def _files_at(path: Path) -> list[Path]:
    if path.name in _FOLDERS:
        return sorted(path.glob(_FOLDERS[path.name]))
    return [path] if path.is_file() else []


def _remove(path: Path) -> None:
    if path.is_dir():
        for file in _files_at(path):
            file.unlink()
        with contextlib.suppress(OSError):  # the user keeps something else there too
            path.rmdir()
    else:
        path.unlink(missing_ok=True)


def _numbered(name: str, number: int) -> Path:
    return RUNS / (name if number <= 1 else f"{name}-{number}")


def _highest_number(name: str) -> int:
    numbered = re.compile(rf"{re.escape(name)}(?:-([1-9]\d*))?")
    found = (numbered.fullmatch(folder.name) for folder in RUNS.glob("*"))
    return max((int(match[1] or 1) for match in found if match), default=0)
