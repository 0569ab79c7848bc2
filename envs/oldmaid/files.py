"""Reading and writing users' files."""

import os
import uuid
from pathlib import Path

from oldmaid.errors import InputError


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


def check_output(flag: str, path: Path | None, suffix: str) -> None:
    """The suffix keeps a slip of the keys from replacing some other file."""
    if path and path.suffix.lower() != suffix:
        raise InputError(f"{flag} takes a file name that ends in {suffix}, not {path}")
    if path and not path.parent.is_dir():
        raise InputError(f"{flag} {path}: there is no folder {path.parent}")


def write_atomic(path: Path, data: bytes) -> None:
    """Afterwards the file holds all of `data`, or what it held before."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
