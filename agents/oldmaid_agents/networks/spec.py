"""What a network is made from. Configs are checked against this before torch is loaded."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from oldmaid import AgentError, InputError, Layout
from oldmaid.agents.network import CompiledNetwork
from oldmaid.agents.protocol import is_simple
from oldmaid.engine.codes import ARCHITECTURES, CHOICES, FIRST_RAISE, GENERAL_KINDS, SMALL_HANDS
from oldmaid.engine.networks import general_features
from oldmaid.engine.networks.sums import SHARED_LOGITS
from oldmaid.engine.records import NETWORK, Array, NamedArrays
from oldmaid.errors import short_repr
from oldmaid.layout import Extras
from oldmaid.limits import MAX_AGENT_BYTES

Architecture = Literal["symmetric", "mlp", "general", "staked", "custom"]
GENERAL = ("general", "staked")  # the second also reads its table's stake
HiddenSizes = Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=16)]

_WHEREABOUTS = 3  # of a passed card, with memory: unknown, with another seat, with the drawer
_HEADER_ROOM = 2**16
_USUAL_STAKE = 0.1
# The engine takes one row at a time, so it beats torch only while the weights fit in a cache.
MAX_COMPILED_WEIGHTS = 2**18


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
        name = f"{named.__module__}:{named.__qualname__}"
        if isinstance(make, partial) and (make.args or make.keywords):
            # With these in its name, a stored config cannot import the class without them.
            given = ["..." for _ in make.args] + [f"{key}=..." for key in make.keywords]
            name += f"({', '.join(given)})"
        return cls(name, make)

    @property
    def declarer(self) -> object:
        """What may set `simple` and ask for parts of the observation: the class, as a rule."""
        return self.make.func if isinstance(self.make, partial) else self.make


@dataclass(frozen=True)
class NetworkSpec:
    """A network's shape, and the table that it is for. One over the size limit is refused."""

    layout: Layout
    architecture: Architecture
    hidden_sizes: tuple[int, ...]
    sweep_class: int | None = None
    module: UsersModule | None = None
    # For a layout that is a file's and not a table's, and so does not give the stake.
    stored_stake: float | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        needed = Extras(memory=True, dossiers=True, tracking=self.layout.tracking)
        if self.architecture in GENERAL and self.layout.extras != needed:
            raise InputError(
                f"the {self.architecture} network needs memory and dossiers, and takes no history"
            )
        if (self.architecture == "custom") != (self.module is not None):
            raise InputError("the architecture is custom when a network is given, and only then")
        size = 4 * self.weight_count
        if size + _HEADER_ROOM > MAX_AGENT_BYTES:
            raise InputError(
                f"hidden_sizes {list(self.hidden_sizes)} make a network of {size >> 20:,} MB, "
                f"over the limit of {MAX_AGENT_BYTES >> 20} MB"
            )

    @cached_property
    def weight_count(self) -> int:
        return sum((ins + 1) * outs for ins, outs in self.layers().values())

    @property
    def is_compiled(self) -> bool:
        """Whether the engine works out its sums, in play and in rollouts."""
        return self.architecture != "custom" and self.weight_count <= MAX_COMPILED_WEIGHTS

    def at(self, layout: Layout) -> "NetworkSpec | None":
        """The spec that plays such a table with the same weights, if there is one."""
        if layout == self.layout and self.stake_at(layout) == self.stake:
            return self
        fits = self.architecture in GENERAL and layout.extras == self.layout.extras
        return replace(self, layout=layout) if fits else None

    @property
    def stake(self) -> float | None:
        """The stake that it plays for, or None if it reads none or its file does not say."""
        return self.stake_at(self.layout)

    def stake_at(self, layout: Layout) -> float | None:
        if not self.reads_stake:
            return None
        return layout.options.stake if layout.options else self.stored_stake

    def stake_features(self) -> list[float]:
        """What it reads of its table's stake: nothing, or a number that is under 2 however high."""
        if not self.reads_stake:
            return []
        if self.stake is None:
            raise InputError(
                "this staked network's file does not say which stake it was made for: "
                "seat it with at_table(env.layout), or export it with --set stake=STAKE"
            )
        return [2 * self.stake / (self.stake + _USUAL_STAKE)]

    def layers(self) -> dict[str, tuple[int, int]]:
        """Each layer's inputs and outputs, under the name of its weights."""
        *trunk, head = itertools.pairwise(self.widths())
        return {f"trunk.{number}": layer for number, layer in enumerate(trunk)} | {"head": head}

    def compiled(self, weights: NamedArrays | None = None) -> CompiledNetwork:
        """The network as the engine runs it. Without weights, it gives only features."""
        layers = [
            np.vstack([weights[f"{name}.bias"], weights[f"{name}.weight"].T])
            for name in self.layers()
            if weights
        ]
        return CompiledNetwork.of(self._record, 1 / np.sqrt(self.layout.high), layers)

    @cached_property
    def _record(self) -> Array:
        layout, kinds, record = self.layout, self.kinds(), np.zeros(1, NETWORK)
        numbers = layout.extras._asdict() | {
            "architecture": ARCHITECTURES.index(self.architecture),
            "stake": sum(self.stake_features()),
            "seats": layout.seats,
            "classes": len(kinds),
            "slots": layout.slots,
            "size": layout.size,
            "unsummed": self.unsummed(),
            "kinds": self.kind_count(),
            "traits": self.trait_count(),
            "features": self.widths()[0],
            "choices": self.choices(),
        }
        for name, number in numbers.items():
            record[name] = number
        # A part that is not there is empty, and starts where the next one does.
        start = layout.size
        for name in reversed(NETWORK["offsets"].names or ()):
            start = layout.parts[name].start if name in layout.parts else start
            record["offsets"][name] = start
        record["class_sizes"][0, : len(kinds)] = layout.class_sizes
        record["first_kind"][0, : len(kinds)] = [span[0] for span in kinds]
        record["last_kind"][0, : len(kinds)] = [span[-1] for span in kinds]
        return record

    def widths(self) -> list[int]:
        """The layers' widths, from the features to the outputs, of which the last is the value."""
        layout = self.layout
        if self.architecture == "custom":
            return [layout.size + self.choices(), self.choices() + 1]
        if self.architecture == "mlp":
            return [layout.size, *self.hidden_sizes, self.choices() + SHARED_LOGITS + 1]
        if self.architecture in GENERAL:
            features = general_features.COUNT + self.reads_stake
            features += general_features.TRACKED if layout.tracking else 0
        else:
            parts, kinds, others = layout.parts, self.kind_count(), layout.seats - 1
            features = parts["phase"].stop + 1 + parts["places"].stop - parts["hand_sizes"].start
            features += SMALL_HANDS * layout.seats + 2 * kinds + layout.size - self.unsummed()
            features += 2 * kinds * others if layout.memory else 0
            features += (2 * kinds - len(layout.classes)) * others if layout.tracking else 0
        scores = FIRST_RAISE + self.trait_count() if layout.tracking else self.choices()
        return [features, *self.hidden_sizes, scores + 1]

    def trait_count(self) -> int:
        """How many traits a card has, by which a network with tracking chooses what to raise."""
        if self.sees_slots or not self.layout.tracking:
            return 0
        if self.architecture in GENERAL:
            return general_features.TRAITS
        return self.kind_count() + self.layout.seats - 1

    def feature_count(self) -> int:
        """What the first layer reads, and then each class's traits."""
        return self.widths()[0] + len(self.layout.classes) * self.trait_count()

    def unsummed(self) -> int:
        """Where the end of the observation starts that the symmetric network reads as it is."""
        return int(self.layout.parts["passed" if self.layout.memory else "discards"].stop)

    @property
    def reads_stake(self) -> bool:
        return self.architecture == "staked"

    @property
    def sees_slots(self) -> bool:
        return self.architecture in ("mlp", "custom")

    @property
    def is_simple(self) -> bool:
        return self.module is not None and is_simple(self.module.declarer)

    def choices(self) -> int:
        if self.is_simple:
            return CHOICES
        if self.sees_slots:
            return self.layout.actions
        if self.layout.tracking:
            return FIRST_RAISE + len(self.layout.classes)
        if self.architecture in GENERAL:
            return FIRST_RAISE + GENERAL_KINDS * _WHEREABOUTS
        return FIRST_RAISE + self.kind_count() * (_WHEREABOUTS if self.layout.memory else 1)

    def kinds(self) -> list[range]:
        """The kinds that each class goes through as its pairs leave. Alike classes are one kind."""
        traits = [(size, c == self.sweep_class) for c, size in enumerate(self.layout.class_sizes)]
        ranges, start = {}, 0
        for size, sweeps in sorted(set(traits)):
            ranges[size, sweeps] = range(start, start := start + (size + 1) // 2)
        return [ranges[trait] for trait in traits]

    def kind_count(self) -> int:
        return max(span.stop for span in self.kinds())


class NetworkError(AgentError):
    """A user's own network failed, so its latest weights are not to be kept."""
