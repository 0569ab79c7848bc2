"""A network as an agent."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from oldmaid import InputError, Layout
from oldmaid.agents.protocol import as_batch
from oldmaid_agents.networks.base import Network
from oldmaid_agents.provenance import TrainingRecord

ROWS_AT_ONCE = 4096  # keeps the hidden layers in cache, however large the batch


class NeuralAgent:
    def __init__(self, network: Network, name: str, training: TrainingRecord | None = None) -> None:
        self.network, self.name, self.training = network, name, training or TrainingRecord()
        self.layout = network.layout
        self.memory, self.dossiers, self.history = self.layout.extras
        spec = network.spec
        self.is_symmetric = spec.architecture == "symmetric" and spec.sweep_class is None

    def at_table(self, layout: Layout) -> "NeuralAgent":
        if layout == self.layout:
            return self
        if (network := self.network.at(layout)) is None:
            raise InputError(f"agent {self.name} was made for {self.layout}, not for {layout}")
        return NeuralAgent(network, self.name, self.training)

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float32]:
        seen, legal = as_batch(observations, masks)
        self.layout.check_widths(self.name, seen, legal)
        return probs_in_chunks(
            lambda *row: self.network(*row)[0], seen[:, : self.layout.size], legal
        )


def probs_in_chunks(
    logits: Callable[[Tensor, Tensor], Tensor], seen: NDArray[np.float32], legal: NDArray[np.int8]
) -> NDArray[np.float32]:
    """The probabilities that a network's logits give."""
    out = np.empty(legal.shape, np.float32)
    with torch.inference_mode():
        for start in range(0, len(seen), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            out[rows] = (
                logits(torch.tensor(seen[rows]), torch.tensor(legal[rows])).softmax(1).numpy()
            )
    return out
