"""What a network is made from. Configs are checked against this before torch is loaded."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from oldmaid import AgentError, InputError, Layout
from oldmaid.errors import short_repr
from oldmaid.limits import MAX_AGENT_BYTES

Architecture = Literal["symmetric", "mlp", "general", "custom"]
HiddenSizes = Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=16)]

# The symmetric network's choices: pass, an unraised slot, the raised slot, and then the raises.
UNRAISED, FIRST_RAISE = 1, 3
SMALL_HANDS = 4  # it has a flag for each seat's having at least 1, 2, 3 and 4 cards
_WHEREABOUTS = 3  # of a passed card, with memory: unknown, with another seat, with the drawer
_SHARED_LOGITS = 3  # of the plain network
_HEADER_ROOM = 2**16
GENERAL_KINDS = 5  # the Old Maid's class with one card left or more; others with two, four or more
GENERAL_FEATURES = 14 + 2 * GENERAL_KINDS + 5 * 18 + 14 * 6  # its own, kinds, roles and a dossier


@dataclass(frozen=True)
class UsersModule:
    """A user's network: what makes it from a layout, and the name that files give it."""

    name: str
    make: Callable[[Layout], Any] = field(compare=False)

    @classmethod
    def of(cls, make: object) -> "UsersModule":
        if not callable(make) or (hasattr(make, "state_dict") and not isinstance(make, type)):
            raise InputError(
                f"network takes a class whose constructor takes a layout, not {short_repr(make)}"
            )
        named = make if hasattr(make, "__qualname__") else getattr(make, "func", type(make))
        return cls(f"{named.__module__}:{named.__qualname__}", make)


@dataclass(frozen=True)
class NetworkSpec:
    """A network over the size limit is refused."""

    layout: Layout
    architecture: Architecture
    hidden_sizes: tuple[int, ...]
    sweep_class: int | None = None
    module: UsersModule | None = None

    def __post_init__(self) -> None:
        if self.architecture == "general" and self.layout.extras != (True, True, 0):
            raise InputError("the general network needs memory and dossiers, and takes no history")
        if (self.architecture == "custom") != (self.module is not None):
            raise InputError("the architecture is custom when a network is given, and only then")
        size = 4 * sum((ins + 1) * outs for ins, outs in itertools.pairwise(self.widths()))
        if size + _HEADER_ROOM > MAX_AGENT_BYTES:
            raise InputError(
                f"hidden_sizes {list(self.hidden_sizes)} make a network of {size >> 20:,} MB, "
                f"over the limit of {MAX_AGENT_BYTES >> 20} MB"
            )

    def widths(self) -> list[int]:
        """From the features to the outputs, of which the last is the value."""
        layout = self.layout
        if self.architecture == "custom":
            return [layout.size + layout.actions, self.choices() + 1]
        if self.architecture == "general":
            return [GENERAL_FEATURES, *self.hidden_sizes, self.choices() + 1]
        if self.architecture == "mlp":
            return [layout.size, *self.hidden_sizes, self.choices() + _SHARED_LOGITS + 1]
        parts, kinds = layout.parts, self.kind_count()
        features = parts["phase"].stop + 1 + parts["places"].stop - parts["hand_sizes"].start
        features += SMALL_HANDS * layout.seats + 2 * kinds
        features += 2 * kinds * (layout.seats - 1) * layout.memory + layout.size - self.unsummed()
        return [features, *self.hidden_sizes, self.choices() + 1]

    def unsummed(self) -> int:
        """Where the end of the observation starts that the symmetric network reads as it is."""
        return int(self.layout.parts["passed" if self.layout.memory else "discards"].stop)

    @property
    def sees_slots(self) -> bool:
        return self.architecture in ("mlp", "custom")

    def choices(self) -> int:
        if self.sees_slots:
            return self.layout.actions
        if self.architecture == "general":
            return FIRST_RAISE + GENERAL_KINDS * _WHEREABOUTS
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


class NetworkError(AgentError):
    """A user's own network failed, so its latest weights are not to be kept."""
