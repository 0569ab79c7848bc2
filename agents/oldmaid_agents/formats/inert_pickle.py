"""The data in a pickle, read without importing or calling anything that it names."""

import io
import pickle
import pickletools
from typing import Any

import numpy as np

from oldmaid.engine.records import Array


class Inert(dict[Any, Any]):
    """Stands for every class and function. It only keeps what it is given."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Inert]:
        return Inert


def parse(data: bytes) -> Any:
    # The unpickler allocates whatever sizes a file declares. This pass holds them to its length.
    for code, argument, _ in pickletools.genops(data):
        if code.name.endswith("PUT") and int(argument or 0) > len(data):
            raise pickle.UnpicklingError("its memo is larger than it is")
    return _Reader(io.BytesIO(data)).load()


def numbers(stored: Any) -> Array:
    """A number, or a NumPy scalar or array in any protocol, as a flat array."""
    if not isinstance(stored, Inert):
        return np.array([float(stored)])
    parts = [*stored.arguments, *(stored.state or ())]
    content = [part for part in parts if isinstance(part, bytes | bytearray)][-1]
    (kind,) = (part for part in parts if isinstance(part, Inert))
    return np.frombuffer(content, np.dtype(kind.state[1] + kind.arguments[0])).astype(np.float64)
