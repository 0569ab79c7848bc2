"""A network that the game's symmetries cannot change.

Two classes are *alike* when they have the same size, the same number of pairs out, and neither
sweeps the pool. (The Old Maid's class is the one of odd size.) The network sees only sums over
alike classes, and gives them one logit. It sees whether a card is raised but not in which slot,
and has one logit for the raised slot and one for the others.
"""

from functools import reduce

import torch
from torch import Tensor

from oldmaid_agents.networks.perceptron import Perceptron
from oldmaid_agents.networks.spec import FIRST_RAISE, SMALL_HANDS, UNRAISED, NetworkSpec

_EVEN_CHANCE = 0.5


class SymmetricNetwork(Perceptron):
    first_kind: Tensor
    last_kind: Tensor
    class_sizes: Tensor
    small_hands: Tensor
    copies: Tensor
    scale: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        layout, kinds = self.layout, spec.kinds()
        self.kinds = spec.kind_count()
        self._register_constants(
            first_kind=torch.tensor([float(own[0]) for own in kinds]),
            last_kind=torch.tensor([float(own[-1]) for own in kinds]),
            class_sizes=torch.tensor(layout.class_sizes, dtype=torch.float32),
            small_hands=torch.arange(SMALL_HANDS).repeat_interleave(layout.seats).float(),
            copies=torch.eye(layout.seats).repeat(1, SMALL_HANDS),  # faster than `repeat` each time
            scale=torch.from_numpy(layout.high).rsqrt(),
        )

    def encode(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        layout, parts = self.layout, self.layout.parts
        hand, discards, raised, sizes = (
            observations[:, parts[name]]
            for name in ("hand", "discards", "raised_slot", "hand_sizes")
        )
        kinds = (self.first_kind + discards).minimum(self.last_kind).long()
        blank = torch.zeros_like(observations[:, :1])

        def by_kind(amounts: Tensor) -> Tensor:
            return blank.expand(-1, self.kinds).scatter_add(1, kinds, amounts)

        by_seat = slice(parts["hand_sizes"].start, parts["places"].stop)
        features = [
            observations[:, parts["phase"]],
            raised.sum(dim=1, keepdim=True),
            observations[:, by_seat] * self.scale[by_seat],
            # One card more or less matters most in a small hand.
            (sizes @ self.copies - self.small_hands).clamp_(0, 1),
            by_kind(hand).sqrt_(),
            by_kind(self.class_sizes.sub(discards, alpha=2) - hand).sqrt_() / 2,
        ]
        raises = kinds + FIRST_RAISE
        if layout.memory:
            passed = observations[:, parts["passed"]].split(len(layout.classes), dim=1)
            held = hand.clamp(max=1)
            features += [by_kind(chances) for chances in passed]
            features += [by_kind(chances * held) for chances in passed]
            # A class is also set apart if the drawer, or another seat, probably has a card of it.
            drawer = observations[:, parts["drawer"]][:, 1:].split(1, dim=1)
            with_drawer = reduce(torch.add, map(torch.mul, passed, drawer))
            known = (reduce(torch.add, passed) > _EVEN_CHANCE).long() + (with_drawer > _EVEN_CHANCE)
            raises = raises.add(known, alpha=self.kinds)
        if (rest := self.spec.unsummed()) < layout.size:
            features.append(observations[:, rest : layout.size] * self.scale[rest:])
        choices = torch.cat([blank.long(), raises, raised.long() + UNRAISED], dim=1)
        return torch.cat(features, dim=1), choices
