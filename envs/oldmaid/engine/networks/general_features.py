"""The features of the general network, which plays every seat count and rule set.

It sees classes only as sums by *kind*: whether a class is the Old Maid's, and how many of its cards
are left. It sees the other seats only as sums by *role*: the next seat with cards, the one after
that, the previous one, the rest, and its partner in this draw. Of the partner it also reads the
dossier. So no weight belongs to a class, a slot or a seat. The staked network is this one, with
its table's stake as one more feature. With tracking, each role has a few more features at the end,
and a card's traits are its kind and the chance that each role has its mate.
"""

import math
from typing import Any

from oldmaid.engine import codes
from oldmaid.engine.codes import EVEN_CHANCE, FIRST_RAISE, GENERAL_KINDS, PRIOR_TRICKS
from oldmaid.engine.machine.compiler import compiled, compiled_apart
from oldmaid.engine.records import Array, NetworkData
from oldmaid.engine.seeing import dossiers

_SELECTIONS, _WHOLE_MATCH = len(codes.DOSSIER_SELECTIONS), codes.SPANS.index("match")
_SIZE, _SEAT, _CELLS = 5, 18, 2 * _SELECTIONS  # features of a size, of a seat, and of an estimate
_OWN_HAND = 4 + 2 * _SIZE
_UNSEEN, _ROLES = _OWN_HAND + GENERAL_KINDS, _OWN_HAND + 2 * GENERAL_KINDS
_NEXT, _AFTER_NEXT, _PREVIOUS, _REST, _PARTNER, _ROLE_COUNT = range(6)
_ESTIMATES = _ROLES + _ROLE_COUNT * _SEAT
COUNT = _ESTIMATES + 6 * _CELLS
_TRACKED_SEAT = 3
TRACKED, TRAITS = _ROLE_COUNT * _TRACKED_SEAT, GENERAL_KINDS + _ROLE_COUNT


@compiled_apart
def write(network: NetworkData, seen: Array, raised: int, out: Array, choices: Array) -> None:
    """Write the features, and each raise's choice. `out` must be zeros."""
    at, sizes = network.offsets, network.class_sizes[: network.classes]
    out[0], out[1], out[2] = seen[codes.RAISE], seen[codes.DRAW], raised
    _classes(network, sizes, seen, out, choices)
    live, rank, partner = 0, 0, 0
    for other in range(network.seats - 1):
        live += seen[at.hand_sizes + 1 + other] > 0
    _add_size(out, 4, seen[at.hand_sizes], 1.0)
    _add_size(out, 4 + _SIZE, live, 1.0)
    for other in range(network.seats - 1):
        if seen[at.hand_sizes + 1 + other] > 0:
            rank += 1
            role = _NEXT if rank == 1 else _PREVIOUS if rank == live else _AFTER_NEXT
            role = _REST if 2 < rank < live else role
            _add_seat(network, seen, other, out, role, 1 / (live - 3) if role == _REST else 1.0)
        if seen[at.giver + 1 + other] + seen[at.drawer + 1 + other] > 0:
            _add_seat(network, seen, other, out, _PARTNER, 1.0)
            partner = other
    _estimates(at, seen, partner, out)
    if network.architecture == codes.STAKED:
        out[COUNT] = network.stake


@compiled
def _classes(network: NetworkData, sizes: Array, seen: Array, out: Array, choices: Array) -> None:
    at = network.offsets
    for number in range(len(sizes)):
        left, held = sizes[number] - 2 * seen[at.discards + number], seen[at.hand + number]
        odd = sizes[number] % 2
        kind = int(left > 1) if odd else 2 + int(left >= 4) + int(left >= 6)
        out[3] += odd
        out[_OWN_HAND + kind] += held
        out[_UNSEEN + kind] += max(left - held, 0)
        if network.tracking:
            out[network.features + number * TRAITS + kind] = held > 0
        anywhere = with_drawer = 0.0
        for other in range(at.giver - at.hand_sizes - 1):
            chance = seen[at.passed + other * len(sizes) + number]
            anywhere, with_drawer = (
                anywhere + chance,
                with_drawer + chance * seen[at.drawer + 1 + other],
            )
        known = int(anywhere > EVEN_CHANCE) + int(with_drawer > EVEN_CHANCE)
        choices[1 + number] = FIRST_RAISE + kind + GENERAL_KINDS * known
    for kind in range(GENERAL_KINDS):
        out[_OWN_HAND + kind] = math.sqrt(out[_OWN_HAND + kind])
        out[_UNSEEN + kind] = math.sqrt(out[_UNSEEN + kind]) / 2


@compiled
def _add_size(out: Array, start: int, size: float, share: float) -> None:
    for step in range(_SIZE - 1):
        out[start + step] += share * (size > step)
    out[start + _SIZE - 1] += share * math.sqrt(size) / 2


@compiled_apart
def _add_seat(
    network: NetworkData, seen: Array, other: int, features: Array, role: int, share: float
) -> None:
    """What another seat holds, and what it has been seen to do."""
    at, sizes = network.offsets, network.class_sizes[: network.classes]
    if network.tracking:
        _add_tracked(network, seen, other, features, role, share)
    out, old_maid, mates = features[_ROLES + role * _SEAT :], 0.0, 0.0
    _add_size(out, 0, seen[at.hand_sizes + 1 + other], share)
    for number in range(len(sizes)):
        chance = seen[at.passed + other * len(sizes) + number]
        old_maid += chance * (sizes[number] & 1)
        mates += chance * (seen[at.hand + number] > 0)
    out[5] += share * (seen[at.giver + 1 + other] + seen[at.drawer + 1 + other])
    out[6] += share * old_maid
    out[7] += share * mates
    for index in range(2):
        out[8 + index] += share * seen[at.latest_offer + 2 * other + index]
        cell = index * _SELECTIONS + _WHOLE_MATCH
        out[16 + index] += (
            share
            * 4
            * _luck(seen[at.dossiers + other * codes.DOSSIER_SIZE + cell * dossiers.SUMS :])
        )
    for index in range(6):
        out[10 + index] += share * seen[at.tallies + 6 * other + index]


@compiled
def _add_tracked(
    network: NetworkData, seen: Array, other: int, features: Array, role: int, share: float
) -> None:
    """Add a seat's chance of having the Old Maid, and how many of this hand's mates it has."""
    at, old_maid, mates = network.offsets, 0.0, 0.0
    for number in range(network.classes):
        chance = seen[at.tracking + other * network.classes + number]
        mate = chance * (seen[at.hand + number] > 0)
        old_maid, mates = old_maid + chance * (network.class_sizes[number] & 1), mates + mate
        features[network.features + number * TRAITS + GENERAL_KINDS + role] += share * mate
    out = features[network.features - TRACKED + role * _TRACKED_SEAT :]
    out[0] += share * old_maid
    out[1] += share * mates / 2
    out[2] += share * mates / max(seen[at.hand_sizes + 1 + other], 1)


@compiled
def _luck(sums: Array) -> float:
    """How much more often than by chance the Old Maid was drawn."""
    drawn = sums[dossiers.OLD_MAID_TAKEN] + sums[dossiers.OLD_MAID_PASSED]
    return float(drawn - sums[dossiers.OLD_MAID_BY_CHANCE])


@compiled
def _estimates(at: Any, seen: Array, partner: int, features: Array) -> None:
    """Write, for each selection of tricks, how far the raised card was from chance in being taken
    and in being the Old Maid, how much evidence there is, and who has had the luck."""
    theirs = seen[at.hand_sizes + 1 + partner] * (
        seen[at.giver + 1 + partner] + seen[at.drawer + 1 + partner]
    )
    for cell in range(_CELLS):
        shares = seen[at.dossiers + partner * codes.DOSSIER_SIZE + cell * dossiers.SUMS :]
        scale = codes.DOSSIER_PRIOR / max(1 - shares[dossiers.TRICKS], 1e-4)
        chance = 1 / max(theirs if cell < _SELECTIONS else seen[at.hand_sizes], 2)
        tricks, taken = scale * shares[dossiers.TRICKS], scale * shares[dossiers.TAKEN]
        passed = shares[dossiers.PASSED_AT_RISK]
        evidence = scale * (shares[dossiers.TAKEN_AT_RISK] + passed)
        honest = scale * (
            shares[dossiers.OLD_MAID_TAKEN] + passed - shares[dossiers.OLD_MAID_PASSED]
        )
        luck = scale * _luck(shares) / math.sqrt(scale * shares[dossiers.OLD_MAID_BY_CHANCE] + 1)
        out, per_trick = features[_ESTIMATES + cell :], 3 / (tricks + PRIOR_TRICKS)
        out[0] = shares[dossiers.TRICKS]
        out[_CELLS] = (taken - chance * tricks) * per_trick
        out[2 * _CELLS] = (taken - scale * shares[dossiers.TAKEN_BY_CHANCE]) * per_trick
        out[3 * _CELLS] = evidence / (evidence + 3)
        out[4 * _CELLS] = 3 * (honest - chance * evidence) / (evidence + PRIOR_TRICKS)
        out[5 * _CELLS] = min(max(luck, -4), 4)
