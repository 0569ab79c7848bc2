"""How large a network may be. Configs are checked against this before torch is loaded."""

import itertools
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from oldmaid import InputError, Layout
from oldmaid.limits import MAX_AGENT_BYTES

HiddenSizes = Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=16)]
SHARED_OUTPUTS = 4  # three logits that actions share, and the value
_HEADER_ROOM = 2**16


def layer_widths(layout: Layout, hidden_sizes: Sequence[int]) -> list[int]:
    """From the observation to the outputs. A network over the limit is refused."""
    widths = [layout.size, *hidden_sizes, layout.actions + SHARED_OUTPUTS]
    size = 4 * sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(widths))
    if size + _HEADER_ROOM > MAX_AGENT_BYTES:
        raise InputError(
            f"hidden_sizes {list(hidden_sizes)} make a network of {size >> 20:,} MB, "
            f"over the limit of {MAX_AGENT_BYTES >> 20} MB"
        )
    return widths
