"""One network for every seat count and every rule set with a shuffled fan.

It sees classes only as sums by *kind*: whether a class is the Old Maid's, and how many of its cards
are left. It sees the other seats only as sums by *role*: the next seat with cards, the one after
that, the previous one, the rest, and its partner in this draw. Of the partner it also reads the
dossier. So no weight belongs to a class, a slot or a seat.
"""

import dataclasses

import numpy as np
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
from oldmaid.limits import MAX_SEATS
from oldmaid_agents.networks import general_features
from oldmaid_agents.networks.general_features import EVEN_CHANCE, PRIOR_TRICKS, Offsets
from oldmaid_agents.networks.perceptron import Perceptron
from oldmaid_agents.networks.spec import (
    FIRST_RAISE,
    GENERAL_FEATURES,
    GENERAL_KINDS,
    UNRAISED,
    NetworkSpec,
)

_DOSSIER_SHAPE = 2, len(codes.DOSSIER_SELECTIONS), len(codes.DOSSIER_SUMS)


class GeneralNetwork(Perceptron):
    class_sizes: Tensor
    odd: Tensor
    steps: Tensor
    others: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        sizes = torch.tensor(self.layout.class_sizes, dtype=torch.float32)[:, None]
        counting = torch.arange(float(MAX_SEATS))[:, None]
        self._register_constants(
            class_sizes=sizes,
            odd=sizes % 2,
            steps=counting[:4],
            others=counting[: self.layout.seats - 1],
        )

        self._offsets = Offsets(*(self.layout.parts[name].start for name in Offsets._fields))
        self._sizes = np.array(self.layout.class_sizes)

    def at(self, layout: Layout) -> "GeneralNetwork | None":
        if layout.extras != self.layout.extras:
            return None
        twin = GeneralNetwork(dataclasses.replace(self.spec, layout=layout)).to(self.device)
        twin.trunk, twin.head = self.trunk, self.head
        return twin

    def encode(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        if observations.device.type != "cpu" or torch.compiler.is_exporting():
            return self.encode_in_torch(observations)
        features = np.zeros((len(masks), GENERAL_FEATURES), np.float32)
        choices, seen = np.empty(masks.shape, np.int64), observations.contiguous().numpy()
        general_features.encode(self._offsets, self._sizes, seen, features, choices)
        return torch.from_numpy(features), torch.from_numpy(choices)

    def encode_in_torch(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        # Rows are the last axis here.
        parts, others = self.layout.parts, self.layout.seats - 1
        columns = observations[:, : parts["dossiers"].start].T.contiguous()
        part = {name: columns[where] for name, where in parts.items() if name != "dossiers"}
        hand, sizes, raised = part["hand"], part["hand_sizes"], part["raised_slot"]
        partner, blank = (part["giver"] + part["drawer"])[1:], torch.zeros_like(hand[:1])
        passed = part["passed"].unflatten(0, (others, -1))
        dossiers = observations[:, parts["dossiers"]].unflatten(1, (others, -1))
        rows = torch.arange(observations.shape[0], device=observations.device)
        dossier = dossiers[rows, (partner * self.others).sum(dim=0).long()].T.contiguous()

        left = self.class_sizes.sub(part["discards"], alpha=2)
        odd_kind, plain_kind = (left - 1).clamp_(0, 1), 1 + (left / 2).clamp_(1, 3)
        kinds = torch.lerp(plain_kind, odd_kind, self.odd).long()

        def by_kind(amounts: Tensor) -> Tensor:
            return blank.expand(GENERAL_KINDS, -1).scatter_add(0, kinds, amounts)

        live, theirs = sizes[1:].clamp(max=1), (sizes[1:] * partner).sum(dim=0)
        seats = self._seats(part, partner, passed, dossiers)
        features = [
            part["phase"][:2],
            raised.sum(dim=0, keepdim=True),
            blank + self.odd.sum(),
            *(self._size(size) for size in (sizes[:1], live.sum(dim=0, keepdim=True))),
            by_kind(hand).sqrt_(),
            by_kind((left - hand).clamp_(min=0)).sqrt_() / 2,
            *((role[:, None] * seats).sum(dim=0) for role in (*_roles(live), partner)),
            *_estimates(dossier, torch.stack([theirs, sizes[0]])),
        ]
        # A class is also set apart if the drawer, or another seat, probably has a card of it.
        with_drawer = (part["drawer"][1:, None] * passed).sum(dim=0)
        known = (passed.sum(dim=0) > EVEN_CHANCE).long() + (with_drawer > EVEN_CHANCE)
        raises = kinds.add(known, alpha=GENERAL_KINDS) + FIRST_RAISE
        choices = torch.cat([blank.long(), raises, raised.long() + UNRAISED])
        return torch.cat(features).T, choices.T

    def _size(self, size: Tensor) -> Tensor:
        """One card more or less matters most in a small hand."""
        return torch.cat([(size - self.steps).clamp_(0, 1), size.sqrt() / 2], dim=-2)

    def _seats(
        self, part: dict[str, Tensor], partner: Tensor, passed: Tensor, dossiers: Tensor
    ) -> Tensor:
        """By other seat: what it holds, and what it has been seen to do."""
        by_seat = len(passed), -1
        whole_match = dossiers.unflatten(2, _DOSSIER_SHAPE)[:, :, :, codes.SPANS.index("match")]
        features = [
            self._size(part["hand_sizes"][1:, None]),
            partner[:, None],
            (passed * self.odd).sum(dim=1, keepdim=True),
            (passed * part["hand"].clamp(max=1)).sum(dim=1, keepdim=True),
            part["latest_offer"].unflatten(0, by_seat),
            part["tallies"].unflatten(0, by_seat),
            4 * _luck(whole_match.permute(3, 1, 2, 0)),
        ]
        return torch.cat(features, dim=1)


def _roles(live: Tensor) -> list[Tensor]:
    """Each other seat's share in being the next, the one after, the previous, and the rest."""
    rank, count = live.cumsum(dim=0) * live, live.sum(dim=0)
    between = rank < count
    rest = ((rank > 2) & between) / (count - 3).clamp(min=1)
    roles = rank == 1, (rank == 2) & between, (rank == count) & (count > 1)
    return [*(role.float() for role in roles), rest]


def _luck(sums: Tensor) -> Tensor:
    """How much more often than by chance the Old Maid was drawn."""
    return sums[OLD_MAID_TAKEN] + sums[OLD_MAID_PASSED] - sums[OLD_MAID_BY_CHANCE]


def _estimates(dossier: Tensor, fans: Tensor) -> list[Tensor]:
    """For each selection of tricks: how far the raised card was from chance in being taken and in
    being the Old Maid, how much evidence there is, and who has had the luck."""
    shares = dossier.unflatten(0, _DOSSIER_SHAPE).permute(2, 0, 1, 3)
    sums = shares * (codes.DOSSIER_PRIOR / (1 - shares[TRICKS]).clamp_(min=1e-4))
    chance, tricks = 1 / fans.clamp(min=2)[:, None], sums[TRICKS] + PRIOR_TRICKS
    evidence = sums[TAKEN_AT_STAKE] + sums[PASSED_AT_STAKE]
    honest = sums[OLD_MAID_TAKEN] + sums[PASSED_AT_STAKE] - sums[OLD_MAID_PASSED]
    estimates = [
        shares[TRICKS],
        3 * (sums[TAKEN] - chance * sums[TRICKS]) / tricks,
        3 * (sums[TAKEN] - sums[TAKEN_BY_CHANCE]) / tricks,
        evidence / (evidence + 3),
        3 * (honest - chance * evidence) / (evidence + PRIOR_TRICKS),
        (_luck(sums) * (sums[OLD_MAID_BY_CHANCE] + 1).rsqrt()).clamp_(-4, 4),
    ]
    return [estimate.flatten(0, 1) for estimate in estimates]
