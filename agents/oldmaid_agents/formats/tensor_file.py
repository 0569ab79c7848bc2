"""Arrays in a safetensors file, under a JSON header and a checksum. Such a file holds no code."""

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from oldmaid import InputError
from oldmaid.engine.records import Array, NamedArrays
from oldmaid.files import write_atomic
from oldmaid.settings import check_format

_CHECKSUM = "sha256"
_LENGTH_BYTES = 8  # a file opens with the length of its JSON index


def write(path: Path, header_key: str, header: str, arrays: Mapping[str, Array]) -> None:
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    metadata = {header_key: header, _CHECKSUM: checksum(header, packed)}
    write_atomic(path, _in_fixed_order(safetensors.numpy.save(packed, metadata)))


def _in_fixed_order(stored: bytes) -> bytes:
    """Safetensors writes the metadata in a random order, so equal files would differ in bytes."""
    end = _LENGTH_BYTES + int.from_bytes(stored[:_LENGTH_BYTES], "little")
    index = json.dumps(json.loads(stored[_LENGTH_BYTES:end]), sort_keys=True, separators=(",", ":"))
    index += " " * (-len(index) % _LENGTH_BYTES)  # keeps the arrays aligned
    return len(index).to_bytes(_LENGTH_BYTES, "little") + index.encode() + stored[end:]


def read(path: Path, header_key: str, newest_format: int) -> tuple[dict[str, Any], NamedArrays]:
    with safetensors.safe_open(path, "np") as file:
        metadata = file.metadata() or {}
        if header_key not in metadata:
            raise InputError("it is a safetensors file, but oldmaid did not write it as one")
        header = check_format(json.loads(metadata[header_key]), newest_format)
        try:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)
        except (TypeError, AttributeError):
            raise InputError("it is damaged: it holds a type of number that is not used") from None
    if metadata.get(_CHECKSUM) != checksum(metadata[header_key], arrays):
        raise InputError("it is damaged: its contents do not match their checksum")
    return header, arrays


@contextlib.contextmanager
def naming_faults(kind: str, path: Path) -> Iterator[None]:
    """Any fault of the file becomes one line that names it."""
    article = "an" if kind[0] in "aeiou" else "a"
    try:
        yield
    except (safetensors.SafetensorError, json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not {article} {kind} file: {error}") from None
    except (InputError, OSError) as error:
        raise InputError(f"cannot load the {kind} {path}: {error}") from None


def checksum(header: str, arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()
