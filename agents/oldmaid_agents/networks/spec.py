"""What a network is made from. Configs are checked against this before torch is loaded."""

import itertools
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from oldmaid import InputError, Layout
from oldmaid.limits import MAX_AGENT_BYTES

Architecture = Literal["symmetric", "mlp"]
HiddenSizes = Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=16)]

# The symmetric network's choices: pass, an unraised slot, the raised slot, and then the raises.
UNRAISED, FIRST_RAISE = 1, 3
SMALL_HANDS = 4  # it has a flag for each seat's having at least 1, 2, 3 and 4 cards
_WHEREABOUTS = 3  # of a passed card, with memory: unknown, with another seat, with the drawer
_SHARED_LOGITS = 3  # of the plain network
_HEADER_ROOM = 2**16


@dataclass(frozen=True)
class NetworkSpec:
    """A network over the size limit is refused."""

    layout: Layout
    architecture: Architecture
    hidden_sizes: tuple[int, ...]
    sweep_class: int | None = None

    def __post_init__(self) -> None:
        size = 4 * sum((ins + 1) * outs for ins, outs in itertools.pairwise(self.widths()))
        if size + _HEADER_ROOM > MAX_AGENT_BYTES:
            raise InputError(
                f"hidden_sizes {list(self.hidden_sizes)} make a network of {size >> 20:,} MB, "
                f"over the limit of {MAX_AGENT_BYTES >> 20} MB"
            )

    def widths(self) -> list[int]:
        """From the features to the outputs, of which the last is the value."""
        layout = self.layout
        if self.architecture == "mlp":
            return [layout.size, *self.hidden_sizes, self.choices() + _SHARED_LOGITS + 1]
        parts, kinds = layout.parts, self.kind_count()
        features = parts["phase"].stop + 1 + parts["places"].stop - parts["hand_sizes"].start
        features += SMALL_HANDS * layout.seats + 2 * kinds
        if layout.memory:
            features += 2 * kinds * (layout.seats - 1) + layout.size - parts["passed"].stop
        return [features, *self.hidden_sizes, self.choices() + 1]

    def choices(self) -> int:
        if self.architecture == "mlp":
            return self.layout.actions
        return FIRST_RAISE + self.kind_count() * (_WHEREABOUTS if self.layout.memory else 1)

    def kinds(self) -> list[range]:
        """The kinds that each class goes through as its pairs leave. Alike classes are one kind."""
        traits = [(size, c == self.sweep_class) for c, size in enumerate(self.layout.class_sizes)]
        ranges, start = {}, 0
        for size, sweeps in sorted(set(traits)):
            ranges[size, sweeps] = range(start, start := start + (size + 1) // 2)
        return [ranges[own] for own in traits]

    def kind_count(self) -> int:
        return max(own.stop for own in self.kinds())
