"""A network as an agent."""

import numpy as np
import torch
from numpy.typing import NDArray

from oldmaid import InputError, Layout
from oldmaid.agents import as_batch
from oldmaid_agents.network import Network

ROWS_AT_ONCE = 4096  # keeps the hidden layers in cache, however large the batch


class NeuralAgent:
    def __init__(self, network: Network, name: str) -> None:
        self.network, self.name = network, name
        self.layout = network.layout
        self.memory = self.layout.memory

    def at_table(self, layout: Layout) -> "NeuralAgent":
        if layout != self.layout:
            raise InputError(f"agent {self.name} was made for {self.layout}, not for {layout}")
        return self

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float32]:
        seen, legal = as_batch(observations, masks)
        if seen.shape[1] not in self._widths() or legal.shape[1] != self.layout.actions:
            raise InputError(
                f"agent {self.name} was made for {self.layout}, with {self.layout.size} numbers "
                f"and {self.layout.actions} actions a row, not {seen.shape[1]} and {legal.shape[1]}"
            )
        out = np.empty(legal.shape, np.float32)
        with torch.inference_mode():
            for start in range(0, len(seen), ROWS_AT_ONCE):
                rows = slice(start, start + ROWS_AT_ONCE)
                inputs = torch.tensor(seen[rows, : self.layout.size]), torch.tensor(legal[rows])
                out[rows] = self.network(*inputs)[0].softmax(dim=1).numpy()
        return out

    def _widths(self) -> tuple[int, int]:
        """Memory is appended, so an agent without it can read an observation that has it."""
        return self.layout.size, self.layout.with_memory().size
