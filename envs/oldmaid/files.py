"""Reading and writing users' files."""

import contextlib
import os
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from oldmaid.errors import InputError

PICTURE_FORMATS = ".png", ".svg", ".pdf"
# Seconds. Windows does not replace a file that is open, and most readers soon close it.
_WAITS_FOR_A_READER = (0.01, 0.05, 0.2)


def read_bytes(path: Path, kind: str, most: int) -> bytes:
    """A whole file, unless it is longer than `most` bytes."""
    try:
        with path.open("rb") as file:
            # A pipe has no size until it is read.
            too_long = os.fstat(file.fileno()).st_size > most
            data = b"" if too_long else file.read(most + 1)
    except OSError as error:
        raise InputError(f"cannot read the {kind} {path}: {error.strerror}") from None
    if too_long or len(data) > most:
        raise InputError(f"the {kind} {path} is over the limit of {most / 2**20:g} MB")
    return data


def read_text(path: Path, kind: str, most: int) -> str:
    try:
        return read_bytes(path, kind, most).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"the {kind} {path} is not UTF-8 text; save it as UTF-8") from None


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether it is one of these files, under any name or link."""
    for other in others:
        with contextlib.suppress(OSError):
            if path.samefile(other):
                return True
    return False


def check_output(
    flag: str, path: Path | None, suffix: str | tuple[str, ...], inputs: Iterable[Path] = ()
) -> None:
    """Refuse, before the work, a file that cannot or must not be written after it."""
    if path is None:
        return
    endings = (suffix,) if isinstance(suffix, str) else suffix
    if path.suffix.lower() not in endings:  # so that a slip replaces no other kind of file
        raise InputError(
            f"{flag} takes a file name that ends in {' or '.join(endings)}, not {path}"
        )
    if not path.parent.is_dir():
        raise InputError(f"{flag} {path}: there is no folder {path.parent}")
    if is_among(path, inputs):
        raise InputError(f"{flag} {path} would replace a file that this command reads")
    try:
        target = _behind_links(path)
        if not _is_stream(target):
            if target.exists():
                target.open("ab").close()
            (trial := _partial_beside(target)).touch()
            trial.unlink()
    except OSError as error:
        raise InputError(f"{flag} {path} cannot be written: {error.strerror}") from None


def write_atomic(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that will hold all that was written, or else what it held before. Its links and
    its mode stay."""
    try:
        target = _behind_links(path)
        with target.open("wb") if _is_stream(target) else _replacement(target) as file:
            yield file
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextlib.contextmanager
def _replacement(target: Path) -> Iterator[BinaryIO]:
    partial = _partial_beside(target)
    try:
        with partial.open("xb") as file:
            with contextlib.suppress(OSError):  # a new file, or a disk that has no modes
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        for wait in _WAITS_FOR_A_READER:
            with contextlib.suppress(PermissionError):
                partial.replace(target)
                return
            time.sleep(wait)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _behind_links(path: Path) -> Path:
    try:
        path.stat()  # raises for a loop of links
    except FileNotFoundError:
        return path.resolve()
    return path if _is_stream(path) else path.resolve()


def _is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which is written to and never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _partial_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.partial")
