"""Playing a network: from an observation to its logits, its probabilities and its move."""

import math
from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine import codes
from oldmaid.engine.codes import DRAW, FIRST_RAISE, NONE
from oldmaid.engine.machine import rng, simd
from oldmaid.engine.machine.compiler import compiled, kernel, unsigned
from oldmaid.engine.machine.simd import BLOCK
from oldmaid.engine.networks import features
from oldmaid.engine.records import Array, BatchData, NetworkData
from oldmaid.engine.round import actions, chance
from oldmaid.engine.seeing import observe

SHARED_LOGITS = 3  # of the plain network: for raising the Old Maid, raising, and the raised slot


class Scratch(NamedTuple):
    """Room for one decision. Each thread has its own."""

    seen: Array
    features: Array
    hidden: Array
    outputs: Array  # in the end, each choice's logit and then the value
    probs: Array
    legal: Array
    choices: Array
    mask: Array

    @staticmethod
    def blank(width: int) -> tuple[Array, ...]:
        """Arrays for networks with no more numbers than this in an observation or a layer."""
        width += 3 * BLOCK
        floats, legal = np.empty((5, width), np.float32), np.empty(width, np.uint32)
        return *floats, legal, np.empty(width, np.int64), np.empty(width, np.int8)


@kernel
def evaluate(
    seated: Array,
    weights: Array,
    scratch: tuple[Any, ...],
    observations: Array,
    found: Array,
    choices: Array,
    outputs: Array,
) -> None:
    """Each row's features, each action's choice, and, unless `outputs` is empty, the outputs."""
    network, work = seated[0], Scratch(*scratch)
    for row in range(len(observations)):
        features.write(network, weights, observations[row], work.features, choices[row])
        simd.copy(work.features, found[row])
        if len(outputs):
            _forward(network, weights, work)
            simd.copy(work.outputs, outputs[row])


@kernel
def probabilities(
    seated: Array,
    weights: Array,
    scratch: tuple[Any, ...],
    observations: Array,
    masks: Array,
    out: Array,
) -> None:
    work = Scratch(*scratch)
    for row in range(len(observations)):
        _write_probs(seated[0], weights, work, observations[row], masks[row], out[row])


@compiled
def choose(batch: BatchData, row: int, network: NetworkData, weights: Array, work: Scratch) -> int:
    """The move that sampling its probabilities would give, or NONE if they are not numbers."""
    game, table = batch.games[0], batch.tables[row]
    seat, fan = table.actor, table.sizes[table.giver]
    bits = chance.seats_word(table, seat)
    blind = table.raised_slot == NONE and network.architecture != codes.MLP
    if table.phase == DRAW and (blind or fan == 1):
        return actions.draw_action(game, rng.fraction_of(bits, fan))

    extras = network.memory, network.dossiers, network.history, network.tracking, network.size
    observe.write(batch, row, seat, extras, work.seen, work.mask)
    layers = weights[network.weights_at :]
    legal = work.legal[: _write_probs(network, layers, work, work.seen, work.mask, work.probs)]
    total, chosen = 0.0, NONE
    for action in legal:
        total += work.probs[action]
    left = rng.fraction(bits) * total
    for action in legal:
        chosen = action if (work.probs[action] > 0) & (left >= 0) else chosen
        left -= work.probs[action]
    return chosen


@compiled
def _write_probs(
    network: NetworkData, weights: Array, work: Scratch, seen: Array, mask: Array, out: Array
) -> int:
    """Write each action's chance. Returns how many are legal, which `work.legal` lists."""
    features.write(network, weights, seen, work.features, work.choices)
    _forward(network, weights, work)
    legal, count = work.legal, 0
    for action in range(1 + network.classes + network.slots):
        out[action], legal[unsigned(count)] = 0, action
        count += mask[action] != 0
    highest, total = np.float32(-math.inf), np.float32(0)
    for action in legal[:count]:
        out[action] = logit = work.outputs[unsigned(work.choices[action])]
        highest = logit if logit > highest else highest
    for action in legal[:count]:
        out[action] = weight = math.exp(out[action] - highest)
        total += weight
    for action in legal[:count]:
        out[action] /= total
    return count


@compiled
def _forward(network: NetworkData, weights: Array, work: Scratch) -> None:
    """Turn `work.features` into `work.outputs`. Most inputs are zero, and are passed over."""
    inputs, count, at = work.features, network.features, _padded(network.size)
    floor, layers = np.float32(-math.inf), network.layers
    for layer in range(layers):
        out, width = (
            work.outputs if (layers - layer) & 1 else work.hidden,
            _padded(network.widths[layer]),
        )
        simd.write_run(out, 0, weights, at, width)
        for first in range(0, count, 64):
            live = simd.live_bits(inputs, first, floor) & ~(-2 << min(count - first - 1, 63))
            for start in range(0, width - BLOCK, 2 * BLOCK):
                simd.add_two_blocks(
                    out, start, weights, at + width + start, width, inputs, first, live
                )
            if width & BLOCK:
                start = width - BLOCK
                simd.add_one_block(
                    out, start, weights, at + width + start, width, inputs, first, live
                )
        at += (count + 1) * width
        inputs, count, floor = out, network.widths[layer], np.float32(0)  # which is the ReLU
    if network.architecture == codes.MLP:
        _share_logits(network, work.features, work.outputs)
    elif network.traits:
        _score_cards(network, work.features, work.hidden, work.outputs)


@compiled
def _padded(width: int) -> int:
    return (width + BLOCK - 1) & -BLOCK


@compiled
def _score_cards(network: NetworkData, found: Array, scores: Array, outputs: Array) -> None:
    """The outputs have a score for each trait. A raise's logit weighs them by its card's traits."""
    simd.write_run(scores, 0, outputs, FIRST_RAISE, network.traits + 1)
    for number in range(network.classes):
        logit, traits = np.float32(0), network.features + number * network.traits
        for trait in range(network.traits):
            logit += scores[unsigned(trait)] * found[unsigned(traits + trait)]
        outputs[FIRST_RAISE + number] = logit
    outputs[network.choices] = scores[network.traits]


@compiled
def _share_logits(network: NetworkData, found: Array, outputs: Array) -> None:
    at, last = network.offsets, network.choices
    old_maid, any_card, raised = outputs[last], outputs[last + 1], outputs[last + 2]
    for number in range(network.classes):
        outputs[1 + number] += any_card + old_maid * found[at.old_maid + number]
    for slot in range(network.slots):
        outputs[1 + network.classes + slot] += raised * found[at.raised_slot + slot]
    outputs[last] = outputs[last + SHARED_LOGITS]
