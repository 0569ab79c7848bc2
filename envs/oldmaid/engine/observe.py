"""What one seat may know, written into an observation and a mask that start as zeros."""

from oldmaid.engine import actions, cards, moves
from oldmaid.engine.compiler import compiled
from oldmaid.engine.memory import CHANCES, HITS
from oldmaid.engine.records import DRAW, NONE, OVER, PASS, RAISE, WAIT, Array, Game, Memory, Table

# A tally's weight is chances / (chances + HALF_WEIGHT): bounded, however long the match.
HALF_WEIGHT = 8


@compiled
def write_table(game: Game, table: Table, seat: int, out: Array, mask: Array) -> None:
    at, phase = game.offsets, table.phase
    to_act = seat == table.actor
    raising = to_act & (phase == RAISE)

    mask[PASS] = phase == OVER or (to_act and phase != DRAW)
    if to_act and phase == DRAW:
        for slot in range(table.sizes[table.giver]):
            mask[actions.draw_action(game, slot)] = 1

    held = moves.hand(table, seat)
    if game.odd_class != NONE:
        holds_old_maid = cards.has_any(cards.common(held, cards.load(game.old_maids)))
        out[at.old_maid + game.odd_class] = holds_old_maid
    while cards.has_any(held):
        pairing_class = game.class_of[cards.lowest(held)]
        out[at.hand + pairing_class] += 1
        mask[actions.raise_action(pairing_class)] = raising
        held = cards.all_but_lowest(held)

    # A truncated round is shown as it stood, so that a learner can bootstrap from it.
    shown_phase = RAISE if phase == OVER and table.truncated else phase
    if shown_phase <= WAIT:
        out[at.phase + shown_phase] = 1
    if shown_phase <= DRAW:
        out[at.giver + _relative(game, seat, table.giver)] = 1
        out[at.drawer + _relative(game, seat, table.drawer)] = 1
    if table.raised_slot != NONE:
        out[at.raised_slot + table.raised_slot] = 1

    for steps in range(game.seats):
        other = moves.seat_at(game, seat, steps)
        out[at.hand_sizes + steps] = table.sizes[other]
        out[at.places + steps] = table.places[other]
    discards = cards.load(table.discards)
    for pairing_class in range(game.classes):
        pairs = cards.count(moves.of_class(game, discards, pairing_class)) >> 1
        out[at.discards + pairing_class] = pairs


@compiled
def write_memory(game: Game, memory: Memory, whereabouts: Array, seat: int, out: Array) -> None:
    at = game.offsets
    passed = cards.load(memory.passed)
    while cards.has_any(passed):
        face = cards.lowest(passed)
        for other in range(game.seats - 1):
            chance = whereabouts[face, moves.seat_at(game, seat, other + 1)]
            out[at.passed + other * game.classes + game.class_of[face]] += min(chance, 1)
        passed = cards.all_but_lowest(passed)

    for other in range(game.seats - 1):
        watched = moves.seat_at(game, seat, other + 1)
        out[at.latest_offer + 2 * other] = memory.raised[watched]
        out[at.latest_offer + 2 * other + 1] = memory.taken[watched]
        _write_tally(memory.raises[watched], out, at.tallies + 6 * other)
        _write_tally(memory.takes[watched], out, at.tallies + 6 * other + 2)
        _write_tally(memory.honest[watched], out, at.tallies + 6 * other + 4)


@compiled
def _write_tally(tally: Array, out: Array, index: int) -> None:
    out[index] = tally[HITS] / max(tally[CHANCES], 1)
    out[index + 1] = tally[CHANCES] / (tally[CHANCES] + HALF_WEIGHT)


@compiled
def _relative(game: Game, observer: int, seat: int) -> int:
    return seat - observer + game.seats * (seat < observer)
