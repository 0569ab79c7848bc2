"""A network as an agent. A built-in one that is read from a file plays without torch."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import numpy as np
from numpy.typing import NDArray

from oldmaid import InputError, Layout
from oldmaid.agents.network import Compilable, CompiledNetwork
from oldmaid.agents.origin import Origin, TrainingRecord
from oldmaid.agents.protocol import as_batch, ask_for_parts
from oldmaid.agents.simple_view import simple_masks, spread_choices
from oldmaid.engine.records import Array, NamedArrays
from oldmaid_agents.networks.spec import NetworkSpec

if TYPE_CHECKING:
    from torch import Tensor

    from oldmaid_agents.networks.base import Network

ROWS_AT_ONCE = 4096  # keeps the hidden layers in cache, however large the batch


class StoredNetwork:
    """Weights that never change, of a network that the engine plays."""

    def __init__(self, spec: NetworkSpec, weights: NamedArrays) -> None:
        shapes: dict[str, tuple[int, ...]] = {}
        for name, (ins, outs) in spec.layers().items():
            shapes |= {f"{name}.weight": (outs, ins), f"{name}.bias": (outs,)}
        if {name: array.shape for name, array in weights.items()} != shapes:
            raise InputError("its weights do not fit its header")
        self.spec, self._weights = spec, weights
        self._compiled: CompiledNetwork | None = None
        self._twins: dict[object, StoredNetwork] = {}

    def at(self, layout: Layout) -> "StoredNetwork | None":
        table = layout, self.spec.stake_at(layout)
        if table not in self._twins and (spec := self.spec.at(layout)):
            self._twins[table] = StoredNetwork(spec, self._weights)
        return self._twins.get(table)

    def compiled(self) -> CompiledNetwork:
        self._compiled = self._compiled or self.spec.compiled(self._weights)
        return self._compiled

    @cached_property
    def in_torch(self) -> "Network":
        from oldmaid_agents.networks.factory import build_network

        return build_network(self.spec).load_weights(self._weights)


class NeuralAgent(Compilable):
    def __init__(
        self, network: "Network | StoredNetwork", name: str, training: TrainingRecord | None = None
    ) -> None:
        self._source, self.name, self.training = network, name, training or TrainingRecord()
        self.origin = Origin(training=self.training)
        spec = network.spec
        self.layout = spec.layout
        ask_for_parts(self, self.layout.extras)
        self.is_symmetric = spec.architecture == "symmetric" and spec.sweep_class is None

    @property
    def network(self) -> "Network":
        return self._source.in_torch if isinstance(self._source, StoredNetwork) else self._source

    def compiled(self) -> CompiledNetwork | None:
        return self._source.compiled()

    def at_table(self, layout: Layout) -> "NeuralAgent":
        if self._source.spec.at(layout) is self._source.spec:
            return self
        if (network := self._source.at(layout)) is None:
            raise InputError(f"agent {self.name} was made for {self.layout}, not for {layout}")
        return type(self)(network, self.name, self.training)

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float32]:
        seen, legal = as_batch(observations, masks)
        self.layout.check_widths(self.name, seen, legal)
        if compiled := self.compiled():
            return compiled.probabilities(seen, legal)
        probs = probs_in_chunks(lambda *row: self.network(*row)[0], *self._inputs(seen, legal))
        return self._by_action(probs, seen, legal)

    def _inputs(self, seen: Array, legal: Array) -> tuple[Array, Array]:
        simple = self.network.spec.is_simple
        return seen[:, : self.layout.size], simple_masks(len(seen)) if simple else legal

    def _by_action(self, probs: Array, seen: Array, legal: Array) -> Array:
        simple = self.network.spec.is_simple
        return spread_choices(self.layout, seen, legal, probs) if simple else probs


class RecurrentAgent(NeuralAgent):
    def probabilities(self, observations: Array, masks: Array) -> NoReturn:
        raise InputError(f"agent {self.name} has a state: call initial_state, and then step")

    def initial_state(self, count: int) -> Array:
        return self.network.initial_state(count).numpy(force=True).copy()

    def step(self, observations: Array, masks: Array, state: Array) -> tuple[Array, Array]:
        import torch

        seen, legal = as_batch(observations, masks)
        self.layout.check_widths(self.name, seen, legal)
        with torch.inference_mode():
            rows, allowed = map(torch.tensor, self._inputs(seen, legal))
            outputs = self.network.step(self.network.encode(rows, allowed)[0], torch.tensor(state))
            probs = outputs.logits.T.masked_fill(allowed == 0, -torch.inf).softmax(dim=1)
        return self._by_action(probs.numpy(), seen, legal), outputs.state.numpy(force=True)


def agent_of(network: "Network", name: str, training: TrainingRecord | None = None) -> NeuralAgent:
    return (RecurrentAgent if network.has_state else NeuralAgent)(network, name, training)


def probs_in_chunks(
    logits: Callable[["Tensor", "Tensor"], "Tensor"],
    seen: NDArray[np.float32],
    legal: NDArray[np.int8],
) -> NDArray[np.float32]:
    """The probabilities that a torch network's logits give."""
    import torch

    out = np.empty(legal.shape, np.float32)
    with torch.inference_mode():
        for start in range(0, len(seen), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            out[rows] = (
                logits(torch.tensor(seen[rows]), torch.tensor(legal[rows])).softmax(1).numpy()
            )
    return out
