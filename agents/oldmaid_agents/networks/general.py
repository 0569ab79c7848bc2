"""One network for every seat count and every rule set with a shuffled fan.

It sees classes only as sums by *kind*: whether a class is the Old Maid's, and how many of its cards
are left. It sees the other seats only as sums by *role*: the next seat with cards, the one after
that, the previous one, the rest, and its partner in this draw. Of the partner it also reads the
dossier. So no weight belongs to a class, a slot or a seat.
"""

import dataclasses

import torch
from torch import Tensor

from oldmaid import Layout
from oldmaid.engine import codes
from oldmaid.engine.dossiers import (
    OLD_MAID_BY_CHANCE,
    OLD_MAID_PASSED,
    OLD_MAID_TAKEN,
    PASSED_AT_STAKE,
    TAKEN,
    TAKEN_AT_STAKE,
    TAKEN_BY_CHANCE,
    TRICKS,
)
from oldmaid_agents.networks.perceptron import Perceptron
from oldmaid_agents.networks.spec import FIRST_RAISE, GENERAL_KINDS, UNRAISED, NetworkSpec

_EVEN_CHANCE = 0.5
_PRIOR_TRICKS = 1.5  # by which an estimate leans towards chance


class GeneralNetwork(Perceptron):
    class_sizes: Tensor
    odd: Tensor
    steps: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        sizes = torch.tensor(self.layout.class_sizes, dtype=torch.float32)
        self._register_constants(class_sizes=sizes, odd=sizes % 2, steps=torch.arange(4.0))

    def at(self, layout: Layout) -> "GeneralNetwork | None":
        if layout.extras != self.layout.extras:
            return None
        twin = GeneralNetwork(dataclasses.replace(self.spec, layout=layout)).to(self.device)
        twin.trunk, twin.head = self.trunk, self.head
        return twin

    def encode(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        part = {name: observations[:, where] for name, where in self.layout.parts.items()}
        hand, sizes, raised = part["hand"], part["hand_sizes"], part["raised_slot"]
        others, blank = self.layout.seats - 1, torch.zeros_like(hand[:, :1])
        partner = (part["giver"] + part["drawer"])[:, 1:]
        passed = part["passed"].unflatten(1, (others, -1))
        dossiers = part["dossiers"].unflatten(1, (others, -1))

        left = self.class_sizes.sub(part["discards"], alpha=2)
        odd_kind, plain_kind = (left > 1).float(), 1 + (left / 2).clamp(1, 3)
        kinds = torch.lerp(plain_kind, odd_kind, self.odd).long()

        def by_kind(amounts: Tensor) -> Tensor:
            return blank.expand(-1, GENERAL_KINDS).scatter_add(1, kinds, amounts)

        live = (sizes[:, 1:] > 0).float()
        own, theirs = sizes[:, :1], (sizes[:, 1:] * partner).sum(dim=1, keepdim=True)
        dossier = (partner[:, None] @ dossiers)[:, 0]
        features = [
            part["phase"][:, :2],
            raised.sum(dim=1, keepdim=True),
            blank + self.odd.sum(),
            *(self._size(size) for size in (own, live.sum(dim=1, keepdim=True))),
            by_kind(hand).sqrt_(),
            by_kind((left - hand).clamp(min=0)).sqrt_() / 2,
            (_roles(live, partner) @ self._seats(part, passed, dossiers)).flatten(1),
            _estimates(dossier, torch.cat([theirs, own], dim=1)),
        ]
        # A class is also set apart if the drawer, or another seat, probably has a card of it.
        with_drawer = (part["drawer"][:, None, 1:] @ passed)[:, 0]
        known = (passed.sum(dim=1) > _EVEN_CHANCE).long() + (with_drawer > _EVEN_CHANCE)
        raises = kinds.add(known, alpha=GENERAL_KINDS) + FIRST_RAISE
        choices = torch.cat([blank.long(), raises, raised.long() + UNRAISED], dim=1)
        return torch.cat(features, dim=1), choices

    def _size(self, size: Tensor) -> Tensor:
        """One card more or less matters most in a small hand."""
        return torch.cat([(size - self.steps).clamp_(0, 1), size.sqrt() / 2], dim=-1)

    def _seats(self, part: dict[str, Tensor], passed: Tensor, dossiers: Tensor) -> Tensor:
        """By row and other seat: what it holds, and what it has been seen to do."""
        by_seat = passed.shape[1], -1
        held = part["hand"].clamp(max=1)[:, :, None]
        sums = dossiers.unflatten(2, (2, len(codes.DOSSIER_SELECTIONS), -1))[
            :, :, :, len(codes.SPANS) - 1
        ]
        luck = (
            sums[..., OLD_MAID_TAKEN] + sums[..., OLD_MAID_PASSED] - sums[..., OLD_MAID_BY_CHANCE]
        )
        features = [
            self._size(part["hand_sizes"][:, 1:, None]),
            (part["giver"] + part["drawer"])[:, 1:, None],
            passed @ self.odd[:, None],
            passed @ held,
            part["latest_offer"].unflatten(1, by_seat),
            part["tallies"].unflatten(1, by_seat),
            4 * luck,
        ]
        return torch.cat(features, dim=2)


def _roles(live: Tensor, partner: Tensor) -> Tensor:
    """By row, role and other seat: its share in that role."""
    rank, count = live.cumsum(dim=1) * live, live.sum(dim=1, keepdim=True)
    between = rank < count
    rest = ((rank > 2) & between) / (count - 3).clamp(min=1)
    roles = [rank == 1, (rank == 2) & between, (rank == count) & (count > 1)]
    return torch.stack([*(role.float() for role in roles), rest, partner], dim=1)


def _estimates(dossier: Tensor, fans: Tensor) -> Tensor:
    """For each selection of tricks: how far the raised card was from chance in being taken and in
    being the Old Maid, how much evidence there is, and who has had the luck."""
    shares = (
        dossier.unflatten(1, (2, len(codes.DOSSIER_SELECTIONS), -1))
        .permute(3, 0, 1, 2)
        .contiguous()
    )
    sums = shares * (codes.DOSSIER_PRIOR / (1 - shares[TRICKS]).clamp(min=1e-4))
    chance = 1 / fans.clamp(min=2)[:, :, None]
    evidence = sums[TAKEN_AT_STAKE] + sums[PASSED_AT_STAKE]
    honest = sums[OLD_MAID_TAKEN] + sums[PASSED_AT_STAKE] - sums[OLD_MAID_PASSED]
    luck = sums[OLD_MAID_TAKEN] + sums[OLD_MAID_PASSED] - sums[OLD_MAID_BY_CHANCE]
    tricks = sums[TRICKS] + _PRIOR_TRICKS
    estimates = [
        shares[TRICKS],
        3 * (sums[TAKEN] - chance * sums[TRICKS]) / tricks,
        3 * (sums[TAKEN] - sums[TAKEN_BY_CHANCE]) / tricks,
        evidence / (evidence + 3),
        3 * (honest - chance * evidence) / (evidence + _PRIOR_TRICKS),
        (luck * (sums[OLD_MAID_BY_CHANCE] + 1).rsqrt()).clamp_(-4, 4),
    ]
    return torch.cat([estimate.flatten(1) for estimate in estimates], dim=1)
