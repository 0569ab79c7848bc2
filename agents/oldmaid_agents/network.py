"""The policy and value network."""

import itertools
import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from oldmaid import Layout
from oldmaid_agents.sizes import layer_widths

MASKED_LOGIT = -1e9


class Network(nn.Module):
    """A multilayer perceptron with a logit for each action, and three that actions share.

    The shared logits are added to whichever action raises the Old Maid, raises any card, or takes
    the raised slot. Without them, what is learnt about one slot or class would have to be learnt
    again for every other.
    """

    scale: Tensor

    def __init__(self, layout: Layout, hidden_sizes: Sequence[int]) -> None:
        super().__init__()
        self.layout, self.hidden_sizes = layout, tuple(hidden_sizes)
        widths = itertools.pairwise(layer_widths(layout, hidden_sizes))
        # Left blank, so that loading an agent draws nothing from torch's global generator.
        layers = [nn.utils.skip_init(nn.Linear, *width) for width in widths]
        self.trunk, self.head = nn.ModuleList(layers[:-1]), layers[-1]
        self.register_buffer("scale", torch.from_numpy(layout.high).rsqrt(), persistent=False)

    def randomised(self) -> "Network":
        """Starting weights, with which every legal action is about equally likely."""
        for layer in (*self.trunk, self.head):
            nn.init.orthogonal_(layer.weight, 0.01 if layer is self.head else math.sqrt(2))
            nn.init.zeros_(layer.bias)
        return self

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's log-probabilities and value.

        For probabilities take their softmax, not `exp`, which is ten times slower on underflow.
        """
        features = observations * self.scale
        for layer in self.trunk:
            features = torch.relu(layer(features))
        parts, classes, slots = self.layout.parts, len(self.layout.classes), self.layout.slots
        nothing, raises, draws, old_maid, any_card, raised, value = self.head(features).split(
            [1, classes, slots, 1, 1, 1, 1], dim=1
        )
        raises = raises + any_card + old_maid * observations[:, parts["old_maid"]]
        draws = draws + raised * observations[:, parts["raised_slot"]]
        logits = torch.cat([nothing, raises, draws], dim=1).masked_fill(masks == 0, MASKED_LOGIT)
        return logits.log_softmax(dim=1), value[:, 0]
