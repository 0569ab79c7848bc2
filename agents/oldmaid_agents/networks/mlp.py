"""A multilayer perceptron over the whole observation."""

import torch
from torch import Tensor

from oldmaid_agents.networks.perceptron import Perceptron
from oldmaid_agents.networks.spec import NetworkSpec


class MlpNetwork(Perceptron):
    """Reads the whole observation. It has a logit for each action, and three that actions share.

    The shared logits are added to whichever action raises the Old Maid, raises any card, or takes
    the raised slot. Without them, what is learnt about one slot or class would have to be learnt
    again for every other.
    """

    scale: Tensor
    actions: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        self._register_constants(
            scale=torch.from_numpy(self.layout.high).rsqrt(),
            actions=torch.arange(self.layout.actions),
        )

    def encode(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        return observations * self.scale, self.actions.expand(observations.shape[0], -1)

    def logits_and_value(self, features: Tensor) -> tuple[Tensor, Tensor]:
        parts, classes, slots = self.layout.parts, len(self.layout.classes), self.layout.slots
        outputs = self.head(self._hidden(features))
        nothing, raises, draws, old_maid, any_card, raised, value = outputs.split(
            [1, classes, slots, 1, 1, 1, 1], dim=1
        )
        raises = raises + any_card + old_maid * features[:, parts["old_maid"]]
        draws = draws + raised * features[:, parts["raised_slot"]]
        return torch.cat([nothing, raises, draws], dim=1).T, value[:, 0]
