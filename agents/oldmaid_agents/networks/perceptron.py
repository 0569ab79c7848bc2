"""What the built-in networks share: a multilayer perceptron between two fixed steps."""

import itertools
import math

import torch
from torch import Tensor, nn

from oldmaid_agents.networks.base import Network
from oldmaid_agents.networks.spec import NetworkSpec


class Perceptron(Network):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        # Left blank, so that loading an agent draws nothing from torch's global generator.
        widths = itertools.pairwise(spec.widths())
        layers = [nn.utils.skip_init(nn.Linear, *width) for width in widths]
        self.trunk, self.head = nn.ModuleList(layers[:-1]), layers[-1]

    def randomise(self, generator: torch.Generator | None = None) -> "Network":
        """Starting weights, with which every legal action is about equally likely."""
        for layer in (*self.trunk, self.head):
            gain = 0.01 if layer is self.head else math.sqrt(2)
            nn.init.orthogonal_(layer.weight, gain, generator)
            nn.init.zeros_(layer.bias)
        return self

    @torch.no_grad()
    def is_finite(self) -> bool:
        """Weights can be finite, and yet so large that the outputs are not."""
        first = self.get_parameter("trunk.0.weight")
        probes = torch.ones_like(first[:1]), -torch.ones_like(first[:1])
        outputs = self.logits_and_value(torch.cat(probes))
        return all(tensor.isfinite().all() for tensor in (*outputs, *self.parameters()))

    def logits_and_value(self, features: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self._hidden(features)
        outputs = torch.addmm(self.head.bias[:, None], self.head.weight, hidden.T)
        logits, values = outputs.split([self.head.out_features - 1, 1])
        return logits, values[0]

    def _hidden(self, features: Tensor) -> Tensor:
        for layer in self.trunk:
            features = layer(features).relu_()
        return features

    def _register_constants(self, **constants: Tensor) -> None:
        """Tensors that follow the network to its device, but are not stored with it."""
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)
