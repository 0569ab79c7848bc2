"""Policy and value networks: what they all do, and the plain one."""

import itertools
import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from oldmaid import InputError
from oldmaid.errors import brief
from oldmaid_agents.blueprint import Blueprint
from oldmaid_agents.tensor_file import Arrays

MASKED_LOGIT = -1e9


class Network(nn.Module, ABC):
    """A multilayer perceptron between two fixed steps, which a subclass supplies.

    Actions that a network cannot tell apart make one *choice*, and share a logit.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint, self.layout = blueprint, blueprint.layout
        # Left blank, so that loading an agent draws nothing from torch's global generator.
        widths = itertools.pairwise(blueprint.widths())
        layers = [nn.utils.skip_init(nn.Linear, *width) for width in widths]
        self.trunk, self.head = nn.ModuleList(layers[:-1]), layers[-1]

    def randomised(self, generator: torch.Generator | None = None) -> "Network":
        """Starting weights, with which every legal action is about equally likely."""
        for layer in (*self.trunk, self.head):
            gain = 0.01 if layer is self.head else math.sqrt(2)
            nn.init.orthogonal_(layer.weight, gain, generator)
            nn.init.zeros_(layer.bias)
        return self

    def weights(self) -> Arrays:
        """A copy, which later training does not change."""
        return {name: tensor.numpy(force=True).copy() for name, tensor in self.state_dict().items()}

    def with_weights(self, weights: Arrays) -> "Network":
        try:
            self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        except RuntimeError as error:
            raise InputError(f"its weights do not fit its header: {brief(str(error))}") from None
        return self

    def frozen(self) -> "Network":
        """A copy on the CPU."""
        return self.blueprint.build().with_weights(self.weights())

    @torch.no_grad()
    def is_sound(self) -> bool:
        """Weights can be finite, and yet so large that the outputs are not."""
        first = self.get_parameter("trunk.0.weight")
        probes = torch.ones_like(first[:1]), -torch.ones_like(first[:1])
        outputs = self.judge(torch.cat(probes))
        return all(tensor.isfinite().all() for tensor in (*outputs, *self.parameters()))

    @abstractmethod
    def read(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's features, and the choice that each action belongs to. It uses no weights."""

    @abstractmethod
    def judge(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits as [choice, row], over which a softmax is ten times faster, and values."""

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's log-probabilities and value.

        For probabilities take their softmax, not `exp`, which is ten times slower on underflow.
        """
        features, choices = self.read(observations)
        logits, values = self.judge(features)
        by_action = logits.T.gather(1, choices).masked_fill(masks == 0, MASKED_LOGIT)
        return by_action.log_softmax(dim=1), values

    def _hidden(self, features: Tensor) -> Tensor:
        for layer in self.trunk:
            features = layer(features).relu_()
        return features

    def _fixed(self, **constants: Tensor) -> None:
        """Tensors that follow the network to its device, but are not stored with it."""
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)


class PlainNetwork(Network):
    """Reads the whole observation. It has a logit for each action, and three that actions share.

    The shared logits are added to whichever action raises the Old Maid, raises any card, or takes
    the raised slot. Without them, what is learnt about one slot or class would have to be learnt
    again for every other.
    """

    scale: Tensor
    actions: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self._fixed(
            scale=torch.from_numpy(self.layout.high).rsqrt(),
            actions=torch.arange(self.layout.actions),
        )

    def read(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        return observations * self.scale, self.actions.expand(observations.shape[0], -1)

    def judge(self, features: Tensor) -> tuple[Tensor, Tensor]:
        parts, classes, slots = self.layout.parts, len(self.layout.classes), self.layout.slots
        outputs = self.head(self._hidden(features))
        nothing, raises, draws, old_maid, any_card, raised, value = outputs.split(
            [1, classes, slots, 1, 1, 1, 1], dim=1
        )
        raises = raises + any_card + old_maid * features[:, parts["old_maid"]]
        draws = draws + raised * features[:, parts["raised_slot"]]
        return torch.cat([nothing, raises, draws], dim=1).T, value[:, 0]
