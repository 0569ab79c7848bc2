"""What a network makes of an observation before any weight: its features, and each action's choice.

The symmetric network is one that the game's symmetries cannot change. Two classes are of one *kind*
when they have the same size, the same number of pairs out, and neither sweeps the pool. (The Old
Maid's class is the one of odd size.) It sees only sums by kind, and gives each kind one logit. It
sees whether a card is raised but not in which slot, and has one logit for the raised slot and one
for the others. The plain network sees every number, scaled.

With tracking, no two cards are alike, so each class is a choice. The features then end with the
*traits* of each class in the hand: its kind, and the chance that each other seat has its mate. No
layer reads those. The network gives a score to each trait, and a raise's logit is their sum.
"""

import math

import numpy as np

from oldmaid.engine import codes
from oldmaid.engine.codes import EVEN_CHANCE, FIRST_RAISE, PHASE_FLAGS, SMALL_HANDS, UNRAISED
from oldmaid.engine.machine import simd
from oldmaid.engine.machine.compiler import compiled, unsigned
from oldmaid.engine.networks import general_features
from oldmaid.engine.records import Array, NetworkData


@compiled
def write(network: NetworkData, scale: Array, seen: Array, out: Array, choices: Array) -> None:
    """Write the features, and each action's choice. `out` needs SLACK entries to spare."""
    if network.architecture == codes.MLP:
        _scaled(seen, scale, 0, network.size, out, 0)
        for action in range(network.choices):
            choices[action] = action
        return
    simd.write_zeros(out, 0, network.features + network.classes * network.traits)
    choices[codes.PASS], raised = 0, 0
    for slot in range(network.slots):
        flag = seen[unsigned(network.offsets.raised_slot + slot)] > 0
        choices[unsigned(1 + network.classes + slot)] = UNRAISED + flag
        raised += flag
    if network.architecture >= codes.GENERAL:
        general_features.write(network, seen, raised, out, choices)
    else:
        _symmetric(network, scale, seen, raised, out, choices)
    if network.traits:
        for number in range(network.classes):
            choices[1 + number] = FIRST_RAISE + number


@compiled
def _symmetric(
    network: NetworkData, scale: Array, seen: Array, raised: int, out: Array, choices: Array
) -> None:
    at, seats, kinds, classes = network.offsets, network.seats, network.kinds, network.classes
    for phase in range(PHASE_FLAGS):
        out[phase] = seen[phase]
    out[PHASE_FLAGS] = raised
    small = _scaled(seen, scale, at.hand_sizes, at.discards, out, PHASE_FLAGS + 1)
    # One card more or less matters most in a small hand.
    for seat in range(seats):
        for step in range(SMALL_HANDS):
            out[unsigned(small + step * seats + seat)] = seen[unsigned(at.hand_sizes + seat)] > step

    by_kind, others = small + SMALL_HANDS * seats, (seats - 1) * network.memory
    tracked, trackers = by_kind + 2 * (1 + others) * kinds, (seats - 1) * network.tracking
    for number in range(classes):
        held, pairs = seen[unsigned(at.hand + number)], seen[unsigned(at.discards + number)]
        gone = np.int64(pairs) if 0 < pairs < 128 else 0  # so that no input can go out of bounds
        kind = min(network.first_kind[number] + gone, network.last_kind[number])
        mine, unseen = unsigned(by_kind + kind), unsigned(by_kind + kinds + kind)
        out[mine] += held
        # All in float32: a whole number, even a 2, would widen it to float64, which is slower.
        out[unseen] += np.float32(network.class_sizes[number]) - pairs - pairs - held
        anywhere = with_drawer = np.float32(0)
        for other in range(others):
            chance = seen[unsigned(at.passed + other * classes + number)]
            if chance:
                out[by_kind + (2 + other) * kinds + kind] += chance
                out[by_kind + (2 + others + other) * kinds + kind] += chance * (held > 0)
                anywhere += chance
                with_drawer += chance * seen[at.drawer + 1 + other]
        # A class is also set apart if the drawer, or another seat, probably has a card of it.
        known = (anywhere > EVEN_CHANCE) + (with_drawer > EVEN_CHANCE)
        choices[1 + number] = FIRST_RAISE + kind + kinds * known
        traits, is_held = network.features + number * network.traits, np.float32(held > 0)
        for other in range(trackers):
            chance = seen[unsigned(at.tracking + other * classes + number)]
            out[unsigned(tracked + other * kinds + kind)] += chance
            out[unsigned(tracked + (trackers + other) * kinds + kind)] += chance * is_held
            out[unsigned(traits + kind)] = is_held
            out[unsigned(traits + kinds + other)] = chance * is_held
    for kind in range(kinds):
        mine, unseen = unsigned(by_kind + kind), unsigned(by_kind + kinds + kind)
        out[mine], out[unseen] = math.sqrt(out[mine]), math.sqrt(out[unseen]) / 2
    rest = _scaled(seen, scale, network.unsummed, at.tracking, out, tracked + 2 * trackers * kinds)
    _scaled(seen, scale, at.history, network.size, out, rest)


@compiled
def _scaled(seen: Array, scale: Array, start: int, stop: int, out: Array, at: int) -> int:
    """Copy a run of the observation, scaled. Returns where the next feature goes."""
    for index in range(stop - start):
        source = unsigned(start + index)
        out[unsigned(at + index)] = seen[source] * scale[source]
    return at + stop - start
