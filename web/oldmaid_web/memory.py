"""All that the seats carry from round to round of a sitting, as text that the page keeps.

It is the tallies, then a tilde, then the rest: the dossiers, the history and the agents' states,
compressed. Its size is fixed, so a move costs the same in a sitting's first round and its
thousandth. Game links hold it, so its order can never change. Older ones end with the tallies.
What follows a second tilde is `keeping`'s.
"""

import base64
import io
import re
import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from oldmaid import InputError
from oldmaid.agents.seated import Seated
from oldmaid.engine.records import Array
from oldmaid.tables.lone_batch import LoneBatch

_COUNTS = re.compile(r"[0-9]{1,12}(\.[0-9]{1,12})*")
MAX_BYTES = 2**19  # of the rest, so that it fits in a request


def views(batch: LoneBatch, seated: Mapping[int, Seated]) -> list[Array]:
    """The arrays that hold all but the tallies. Seat 0 always keeps dossiers, for a coach."""
    extras = {seat: agent.layout.extras for seat, agent in seated.items()}
    keeping = {0, *(s for s in seated if extras[s].dossiers or seated[s].reads_dossiers)}
    arrays = batch.match_so_far(sorted(keeping), any(asked.history for asked in extras.values()))
    for seat, agent in seated.items():
        arrays += batch.states.arrays_of(agent, seat) if agent.has_state else ()
    if sum(array.nbytes for array in arrays) > MAX_BYTES:
        raise InputError(f"these agents' states are over the page's limit of {MAX_BYTES >> 10} kB")
    return arrays


def as_text(batch: LoneBatch, rest: Sequence[Array]) -> str:
    packed = zlib.compress(b"".join(array.tobytes() for array in rest))
    tallies = ".".join(map(str, batch.tallies.ravel().tolist()))
    return f"{tallies}~{base64.urlsafe_b64encode(packed).decode()}"


def restore(text: str, batch: LoneBatch, rest: Sequence[Array]) -> None:
    """Put back what `as_text` gave. The text is empty in a sitting that has just begun."""
    counts, tilde, packed = text.partition("~")
    try:
        if text:
            batch.tallies = _tallies(counts, batch.tallies.shape)
        if tilde:
            _fill(rest, base64.urlsafe_b64decode(packed.partition("~")[0]))
    except (ValueError, zlib.error):
        raise InputError(
            "the agents' memory is cut short, or is not that of these players at a table of "
            f"{batch.game.seats}"
        ) from None


def _tallies(text: str, shape: tuple[int, ...]) -> Array:
    if not _COUNTS.fullmatch(text):
        raise ValueError
    tallies = np.array(text.split("."), np.int64).reshape(shape)
    if (tallies[..., 0] > tallies[..., 1]).any():
        raise ValueError
    return tallies


def _fill(arrays: Sequence[Array], packed: bytes) -> None:
    size, unpacker = sum(array.nbytes for array in arrays), zlib.decompressobj()
    data = io.BytesIO(raw := unpacker.decompress(packed, size + 1))
    if len(raw) != size or not unpacker.eof:
        raise ValueError
    for array in arrays:
        array[...] = np.frombuffer(data.read(array.nbytes), array.dtype).reshape(array.shape)
