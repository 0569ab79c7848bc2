"""What one seat may know, written into an observation and a mask."""

from oldmaid.engine import codes
from oldmaid.engine.codes import DRAW, NONE, OVER, PASS, PHASE_FLAGS, RAISE
from oldmaid.engine.machine import simd
from oldmaid.engine.machine.bits import lowest_bit
from oldmaid.engine.machine.compiler import compiled, unsigned
from oldmaid.engine.records import TALLIES, Array, BatchData, GameData, Seat, Seats, Table
from oldmaid.engine.round import actions, moves
from oldmaid.engine.seeing import dossiers, history, tracking

# An observation's `Extras`, and its size. It is None for the plain one, so that the code for the
# rest is not compiled.
ExtraParts = tuple[int, ...] | None


@compiled
def write(
    batch: BatchData, row: int, seat: int, extras: ExtraParts, out: Array, mask: Array
) -> None:
    game, table, seat_data = batch.games[0], batch.tables[row], batch.seats[row, unsigned(seat)]
    write_mask(game, table, seat_data, seat, mask)
    write_table(game, table, seat_data, seat, out)
    if extras is not None:
        with_memory, with_dossiers, events, with_tracking, size = extras
        events_at = size - events * codes.EVENT_SIZE
        tracking_at = events_at - with_tracking * (game.seats - 1) * game.classes
        if with_memory:
            index = game.memory_of[seat]
            notes, whereabouts = batch.notes[row, index], batch.whereabouts[row, index]
            write_memory(game, seat_data.passed, notes, whereabouts, seat, out)
        if with_dossiers:
            dossiers_at = tracking_at - (game.seats - 1) * codes.DOSSIER_SIZE
            dossiers.write(game, table, batch.dossiers[row], seat, out, dossiers_at)
        if with_tracking:
            tracking.write(game, batch.counts[row, game.count_of[seat]], out, tracking_at)
        if events:
            history.write(game, table, batch.events[row], seat, out, events_at, events)


@compiled
def write_mask(game: GameData, table: Table, seat_data: Seat, seat: int, mask: Array) -> None:
    # Flags are multiplied, not tested: each table of a batch is in a phase of its own, so the
    # processor would guess a branch wrong half the time.
    to_act, phase = seat == table.actor, table.phase
    raising, drawing = to_act & (phase == RAISE), to_act & (phase == DRAW)
    classes, slots = moves.classes_held(game, table, seat_data), table.sizes[table.giver]
    mask[PASS] = (phase == OVER) | (to_act ^ drawing)
    simd.write_bits(mask, actions.raise_action(0), classes * raising & game.raisable, game.classes)
    simd.write_ones(mask, actions.draw_action(game, 0), slots * drawing, game.slots)


@compiled
def write_table(game: GameData, table: Table, seat_data: Seat, seat: int, out: Array) -> None:
    at, seats, classes = game.offsets, game.seats, game.classes
    # A truncated round is shown as it stood, so that a learner can bootstrap from it.
    phase = RAISE if table.truncated and table.phase == OVER else table.phase
    held = moves.classes_held(game, table, seat_data)
    simd.write_one(out, 0, phase, PHASE_FLAGS)
    simd.write_bits(out, PHASE_FLAGS, held & game.odd_class_bit, classes)
    simd.write_one(out, at.raised_slot, table.raised_slot, game.slots)
    simd.write_bits(out, at.hand, held, classes)
    if not table.discarding:
        _count_duplicates(game, seat_data, out, at.hand)
    _write_from_seat(out, at.hand_sizes, table.sizes, seat, seats)
    roles = 1 << moves.steps_to(seats, seat, table.giver)
    roles |= 1 << (seats + moves.steps_to(seats, seat, table.drawer))
    simd.write_bits(out, at.giver, roles * (phase <= DRAW), 2 * seats)
    _write_from_seat(out, at.places, table.places, seat, seats)
    simd.write_run(out, at.discards, table.pairs_out, 0, classes)


@compiled
def write_state(game: GameData, table: Table, seats: Seats, out: Array) -> None:
    """Write seat 0's plain observation, and then all the cards that it cannot see."""
    write_table(game, table, seats[0], 0, out)
    at = game.offsets.discards + game.classes
    for seat_data in seats[1:]:
        simd.write_bits(out, at, moves.classes_held(game, table, seat_data), game.classes)
        if not table.discarding:
            _count_duplicates(game, seat_data, out, at)
        at += game.classes
    for card in (table.raised_card, table.aside):
        simd.write_one(out, at, NONE if card == NONE else game.class_of[card], game.classes)
        at += game.classes


@compiled
def _count_duplicates(game: GameData, seat_data: Seat, out: Array, at: int) -> None:
    for pairing_class in range(game.classes):
        out[at + pairing_class] = moves.count(seat_data, game.class_cards[pairing_class])


@compiled
def _write_from_seat(out: Array, at: int, by_seat: Array, seat: int, seats: int) -> None:
    """Write the observer's value, then the others' in turn."""
    simd.write_run(out, at, by_seat, seat, seats - seat)
    simd.write_run(out, at + seats - seat, by_seat, 0, seat)


@compiled
def write_memory(
    game: GameData, passed: int, notes: Array, whereabouts: Array, seat: int, out: Array
) -> None:
    at, others, classes = game.offsets, game.seats - 1, game.classes
    for other in range(others):  # one long run would become a call of memset, which is slower
        simd.write_one(out, at.passed + other * classes, NONE, classes)
    while passed:
        card, holder = lowest_bit(passed) & 63, seat
        index = at.passed + game.class_of[card]
        for _ in range(others):
            holder = moves.seat_at(game, holder, 1)
            out[unsigned(index)] += whereabouts[card, unsigned(holder)]
            index += classes
        passed &= passed - 1
    offers, tallies = at.latest_offer, at.tallies
    for other in range(others):
        watched = notes[moves.seat_at(game, seat, other + 1)]
        out[offers + 2 * other] = watched.latest_offer[0]
        out[offers + 2 * other + 1] = watched.latest_offer[1]
        simd.write_run(out, tallies + 2 * TALLIES * other, watched.tallies, 0, 2 * TALLIES)
