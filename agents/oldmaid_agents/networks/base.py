"""What every policy and value network does."""

import itertools
import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from oldmaid import InputError
from oldmaid.engine.records import NamedArrays
from oldmaid.errors import short_repr
from oldmaid_agents.networks.spec import NetworkSpec

MASKED_LOGIT = -1e9


class Network(nn.Module, ABC):
    """A multilayer perceptron between two fixed steps, which a subclass supplies.

    Actions that a network cannot tell apart make one *choice*, and share a logit.
    """

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.spec, self.layout = spec, spec.layout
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

    def weights(self) -> NamedArrays:
        """A copy, which later training does not change."""
        return {name: tensor.numpy(force=True).copy() for name, tensor in self.state_dict().items()}

    def load_weights(self, weights: NamedArrays) -> "Network":
        try:
            self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        except RuntimeError as error:
            raise InputError(
                f"its weights do not fit its header: {short_repr(str(error))}"
            ) from None
        return self

    def frozen_copy(self) -> "Network":
        """A copy on the CPU."""
        return type(self)(self.spec).load_weights(self.weights())

    @torch.no_grad()
    def is_finite(self) -> bool:
        """Weights can be finite, and yet so large that the outputs are not."""
        first = self.get_parameter("trunk.0.weight")
        probes = torch.ones_like(first[:1]), -torch.ones_like(first[:1])
        outputs = self.logits_and_value(torch.cat(probes))
        return all(tensor.isfinite().all() for tensor in (*outputs, *self.parameters()))

    @abstractmethod
    def encode(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's features, and the choice that each action belongs to. It uses no weights."""

    @abstractmethod
    def logits_and_value(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits as [choice, row], over which a softmax is ten times faster, and values."""

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's log-probabilities and value.

        For probabilities take their softmax, not `exp`, which is ten times slower on underflow.
        """
        features, choices = self.encode(observations)
        logits, values = self.logits_and_value(features)
        by_action = logits.T.gather(1, choices).masked_fill(masks == 0, MASKED_LOGIT)
        return by_action.log_softmax(dim=1), values

    def _hidden(self, features: Tensor) -> Tensor:
        for layer in self.trunk:
            features = layer(features).relu_()
        return features

    def _register_constants(self, **constants: Tensor) -> None:
        """Tensors that follow the network to its device, but are not stored with it."""
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)
