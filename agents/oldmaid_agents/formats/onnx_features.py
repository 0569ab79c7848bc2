"""The built-in networks' features as torch operations, which an ONNX model needs for its graph.

Nothing plays or trains with these. The engine's `features` say what they mean, and every export is
checked against them.
"""

from functools import reduce

import torch
from torch import Tensor

from oldmaid.engine import codes
from oldmaid.engine.seeing.dossiers import (
    OLD_MAID_BY_CHANCE,
    OLD_MAID_PASSED,
    OLD_MAID_TAKEN,
    PASSED_AT_RISK,
    TAKEN,
    TAKEN_AT_RISK,
    TAKEN_BY_CHANCE,
    TRICKS,
)
from oldmaid_agents.networks.spec import GENERAL, NetworkSpec

_DOSSIER_SHAPE = 2, len(codes.DOSSIER_SELECTIONS), len(codes.DOSSIER_SUMS)


def features_in_torch(spec: NetworkSpec) -> "_Features":
    """A function from observations to features and each action's choice."""
    kinds = {"symmetric": _Symmetric, "mlp": _Features} | dict.fromkeys(GENERAL, _General)
    return kinds[spec.architecture](spec)


class _Features:
    """The features of the `mlp` network, on which the others build."""

    def __init__(self, spec: NetworkSpec) -> None:
        self.spec, self.layout = spec, spec.layout
        self.scale = torch.from_numpy(self.layout.high).rsqrt()
        self.each_class = torch.arange(len(self.layout.classes)) + codes.FIRST_RAISE  # as a choice

    def __call__(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        choices = torch.arange(self.layout.actions).expand(observations.shape[0], -1)
        return observations * self.scale, choices


class _Symmetric(_Features):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        layout, kinds = self.layout, spec.kinds()
        self.kinds = spec.kind_count()
        self.first_kind = torch.tensor([float(span[0]) for span in kinds])
        self.last_kind = torch.tensor([float(span[-1]) for span in kinds])
        self.class_sizes = torch.tensor(layout.class_sizes, dtype=torch.float32)
        self.small_hands = torch.arange(codes.SMALL_HANDS).repeat_interleave(layout.seats).float()
        self.copies = torch.eye(layout.seats).repeat(1, codes.SMALL_HANDS)

    def __call__(self, observations: Tensor) -> tuple[Tensor, Tensor]:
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
            (sizes @ self.copies - self.small_hands).clamp_(0, 1),
            by_kind(hand).sqrt_(),
            by_kind(self.class_sizes.sub(discards, alpha=2) - hand).sqrt_() / 2,
        ]
        raises, held = kinds + codes.FIRST_RAISE, hand.clamp(max=1)
        if layout.memory:
            passed = observations[:, parts["passed"]].split(len(layout.classes), dim=1)
            features += [by_kind(chances) for chances in passed]
            features += [by_kind(chances * held) for chances in passed]
            drawer = observations[:, parts["drawer"]][:, 1:].split(1, dim=1)
            with_drawer = reduce(torch.add, map(torch.mul, passed, drawer))
            raises = raises + self.kinds * _whereabouts(reduce(torch.add, passed), with_drawer)
        if layout.tracking:
            tracked = observations[:, parts["tracking"]].split(len(layout.classes), dim=1)
            features += [by_kind(chances) for chances in tracked]
            features += [by_kind(chances * held) for chances in tracked]
        for name, where in parts.items():
            if where.start >= self.spec.unsummed() and name != "tracking":
                features.append(observations[:, where] * self.scale[where])
        if layout.tracking:
            traits = [*((kinds == kind).float() for kind in range(self.kinds)), *tracked]
            features.append((torch.stack(traits, dim=2) * held[..., None]).flatten(1))
            raises = blank.long() + self.each_class
        choices = torch.cat([blank.long(), raises, raised.long() + codes.UNRAISED], dim=1)
        return torch.cat(features, dim=1), choices


class _General(_Features):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        self.class_sizes = torch.tensor(self.layout.class_sizes, dtype=torch.float32)[:, None]
        self.odd, self.stakes = self.class_sizes % 2, spec.stake_features()
        self.steps = torch.arange(float(codes.SMALL_HANDS))[:, None]
        self.others = torch.arange(self.layout.seats - 1.0)[:, None]

    def __call__(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        # Rows are the last axis here.
        parts, others = self.layout.parts, self.layout.seats - 1
        columns = observations[:, : parts["dossiers"].start].T.contiguous()
        part = {name: columns[where] for name, where in parts.items() if where.stop <= len(columns)}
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
            return blank.expand(codes.GENERAL_KINDS, -1).scatter_add(0, kinds, amounts)

        live, theirs = sizes[1:].clamp(max=1), (sizes[1:] * partner).sum(dim=0)
        seats, roles = self._seats(part, partner, passed, dossiers), [*_roles(live), partner]

        def by_role(of_seats: Tensor) -> list[Tensor]:
            return [(role[:, None] * of_seats).sum(dim=0) for role in roles]

        features = [
            part["phase"][:2],
            raised.sum(dim=0, keepdim=True),
            blank + self.odd.sum(),
            *(self._size(size) for size in (sizes[:1], live.sum(dim=0, keepdim=True))),
            by_kind(hand).sqrt_(),
            by_kind((left - hand).clamp_(min=0)).sqrt_() / 2,
            *by_role(seats),
            *_estimates(dossier, torch.stack([theirs, sizes[0]])),
            *(blank + stake for stake in self.stakes),
        ]
        with_drawer = (part["drawer"][1:, None] * passed).sum(dim=0)
        known = _whereabouts(passed.sum(dim=0), with_drawer)
        raises = kinds.add(known, alpha=codes.GENERAL_KINDS) + codes.FIRST_RAISE
        if self.layout.tracking:
            tracked = observations[:, parts["tracking"]].T.unflatten(0, (others, -1))
            held = hand.clamp(max=1)
            old_maid, mates = ((tracked * among).sum(dim=1) for among in (self.odd, held))
            features += by_role(torch.stack([old_maid, mates / 2, mates / sizes[1:].clamp(1)], 1))
            traits = [(kinds == kind).float() for kind in range(codes.GENERAL_KINDS)]
            traits += by_role(tracked)
            features.append((torch.stack(traits, dim=1) * held[:, None]).flatten(0, 1))
            raises = blank.long() + self.each_class[:, None]
        choices = torch.cat([blank.long(), raises, raised.long() + codes.UNRAISED])
        return torch.cat(features).T, choices.T

    def _size(self, size: Tensor) -> Tensor:
        return torch.cat([(size - self.steps).clamp_(0, 1), size.sqrt() / 2], dim=-2)

    def _seats(
        self, part: dict[str, Tensor], partner: Tensor, passed: Tensor, dossiers: Tensor
    ) -> Tensor:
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


def _whereabouts(with_anyone: Tensor, with_drawer: Tensor) -> Tensor:
    return (with_anyone > codes.EVEN_CHANCE).long() + (with_drawer > codes.EVEN_CHANCE)


def _roles(live: Tensor) -> list[Tensor]:
    """Each other seat's share in being the next, the one after, the previous, and the rest."""
    rank, count = live.cumsum(dim=0) * live, live.sum(dim=0)
    between = rank < count
    rest = ((rank > 2) & between) / (count - 3).clamp(min=1)
    roles = rank == 1, (rank == 2) & between, (rank == count) & (count > 1)
    return [*(role.float() for role in roles), rest]


def _luck(sums: Tensor) -> Tensor:
    return sums[OLD_MAID_TAKEN] + sums[OLD_MAID_PASSED] - sums[OLD_MAID_BY_CHANCE]


def _estimates(dossier: Tensor, fans: Tensor) -> list[Tensor]:
    shares = dossier.unflatten(0, _DOSSIER_SHAPE).permute(2, 0, 1, 3)
    sums = shares * (codes.DOSSIER_PRIOR / (1 - shares[TRICKS]).clamp_(min=1e-4))
    chance, tricks = 1 / fans.clamp(min=2)[:, None], sums[TRICKS] + codes.PRIOR_TRICKS
    evidence = sums[TAKEN_AT_RISK] + sums[PASSED_AT_RISK]
    honest = sums[OLD_MAID_TAKEN] + sums[PASSED_AT_RISK] - sums[OLD_MAID_PASSED]
    estimates = [
        shares[TRICKS],
        3 * (sums[TAKEN] - chance * sums[TRICKS]) / tricks,
        3 * (sums[TAKEN] - sums[TAKEN_BY_CHANCE]) / tricks,
        evidence / (evidence + 3),
        3 * (honest - chance * evidence) / (evidence + codes.PRIOR_TRICKS),
        (_luck(sums) * (sums[OLD_MAID_BY_CHANCE] + 1).rsqrt()).clamp_(-4, 4),
    ]
    return [estimate.flatten(0, 1) for estimate in estimates]
