"""The built-in networks as torch trains them: a perceptron over the engine's features."""

import math
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from oldmaid import Layout
from oldmaid.agents.network import CompiledNetwork
from oldmaid.engine.codes import FIRST_RAISE
from oldmaid_agents.networks.base import Network, NetworkOutputs
from oldmaid_agents.networks.spec import NetworkSpec


class Perceptron(Network):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        # Left blank, so that loading an agent draws nothing from torch's global generator.
        layers = [nn.utils.skip_init(nn.Linear, *shape) for shape in spec.layers().values()]
        self.trunk, self.head = nn.ModuleList(layers[:-1]), layers[-1]

    @cached_property
    def _encoder(self) -> CompiledNetwork:
        return self.spec.compiled()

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
        outputs = self.step(torch.cat(probes))[:2]
        return all(tensor.isfinite().all() for tensor in (*outputs, *self.parameters()))

    def at(self, layout: Layout) -> "Network | None":
        if (spec := self.spec.at(layout)) is None or spec is self.spec:
            return super().at(layout)
        twin = Perceptron(spec)
        twin.trunk, twin.head = self.trunk, self.head
        return twin

    def encode(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        seen = observations.float().contiguous().numpy(force=True)
        assert (seen.shape[1], masks.shape[1]) == (self.layout.size, self.layout.actions)
        features = np.empty((len(seen), self.spec.feature_count()), np.float32)
        choices = np.empty(masks.shape, np.int64)
        self._encoder.evaluate(seen, features, choices, features[:0])
        return torch.from_numpy(features).to(self.device), torch.from_numpy(choices).to(self.device)

    def step(self, features: Tensor, state: Tensor | None = None) -> NetworkOutputs:
        summed, traits = features.tensor_split([self.spec.widths()[0]], dim=1)
        first, *later = self.trunk
        hidden = first(summed)
        for layer in later:
            hidden = layer(hidden.relu_())
        extras, hidden = {"last_layer": hidden}, hidden.relu()
        if self.spec.architecture == "mlp":
            return self._with_shared_logits(features, self.head(hidden))._replace(extras=extras)
        outputs = torch.addmm(self.head.bias[:, None], self.head.weight, hidden.T)
        logits, values = outputs.split([self.head.out_features - 1, 1])
        if count := self.spec.trait_count():
            others, scores = logits.split([FIRST_RAISE, count])
            raises = scores.T[:, None] @ traits.unflatten(1, (-1, count)).mT
            logits = torch.cat([others, raises[:, 0].T])
        return NetworkOutputs(logits, values[0], None, extras)

    def _with_shared_logits(self, features: Tensor, outputs: Tensor) -> NetworkOutputs:
        """The plain network has a logit for each action, and three that are added to whichever
        action raises the Old Maid, raises any card, or takes the raised slot. Without them, what is
        learnt about one slot or class would have to be learnt again for every other."""
        parts, classes, slots = self.layout.parts, len(self.layout.classes), self.layout.slots
        nothing, raises, draws, old_maid, any_card, raised, value = outputs.split(
            [1, classes, slots, 1, 1, 1, 1], dim=1
        )
        raises = raises + any_card + old_maid * features[:, parts["old_maid"]]
        draws = draws + raised * features[:, parts["raised_slot"]]
        return NetworkOutputs(torch.cat([nothing, raises, draws], dim=1).T, value[:, 0])
