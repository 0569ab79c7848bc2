"""The match's latest draws: one ring for a table, from which each seat reads what it saw."""

from oldmaid.engine import codes
from oldmaid.engine.codes import NONE
from oldmaid.engine.machine import simd
from oldmaid.engine.machine.compiler import compiled, unsigned
from oldmaid.engine.records import Array, GameData, Seat, Table
from oldmaid.engine.round import moves


@compiled
def forget(ring: Array) -> None:
    for index in range(len(ring)):
        simd.write_zeros(ring[index], 0, codes.EVENT_BYTES)


@compiled
def record(game: GameData, table: Table, drawer: Seat, ring: Array, card: int, slot: int) -> None:
    """Note a draw that is about to be made. Classes count from 1, so that 0 is unknown."""
    index = table.latest_event + 1
    table.latest_event = index = index * (index < len(ring))
    event, raised = ring[index], table.raised_slot != NONE
    event[codes.GIVER], event[codes.DRAWER] = table.giver, table.drawer
    event[codes.FAN_SIZE], event[codes.ROUND_BEGAN] = table.sizes[table.giver], table.draws == 0
    event[codes.RAISED], event[codes.TAKEN] = raised, slot == table.raised_slot
    event[codes.PAIRED] = table.discarding & (drawer.hand & game.mates[card] != 0)
    event[codes.CARD], event[codes.OLD_MAID] = game.class_of[card] + 1, game.old_maids >> card & 1
    event[codes.RAISED_CARD] = (game.class_of[table.raised_card & 63] + 1) * raised
    event[codes.SHOWN] = table.shown


@compiled
def _known(event: Array, seat: int) -> tuple[bool, bool]:
    """Whether this seat saw the face of the card drawn, and of the card raised."""
    gave = event[codes.GIVER] == seat
    drawn = gave | (event[codes.DRAWER] == seat) | (event[codes.PAIRED] != 0)
    shown = event[codes.SHOWN] == codes.SHOWN_OLD_MAID
    return drawn, gave | shown | drawn & (event[codes.TAKEN] != 0)


@compiled
def write(
    game: GameData, table: Table, ring: Array, seat: int, out: Array, at: int, count: int
) -> None:
    """Write the events, latest first. Zeros stand for draws that the match has not had."""
    index = int(table.latest_event)
    for age in range(count):
        event = ring[unsigned(index)]
        happened, (drawn, raised) = event[codes.FAN_SIZE] != 0, _known(event, seat)
        simd.write_run(out, at, event, 0, codes.ROUND_BEGAN + 1)
        for role in (codes.GIVER, codes.DRAWER):
            steps = moves.steps_to(game.seats, seat, int(event[unsigned(role)]))
            out[unsigned(at + role)] = steps * happened
        out[unsigned(at + codes.CARD)] = event[codes.CARD] * drawn
        out[unsigned(at + codes.OLD_MAID)] = event[codes.OLD_MAID] * drawn
        out[unsigned(at + codes.RAISED_CARD)] = event[codes.RAISED_CARD] * raised
        out[unsigned(at + codes.THIS_ROUND)] = happened & (age < table.draws)
        out[unsigned(at + codes.SHOWN)] = event[codes.SHOWN]
        index, at = index - 1 + len(ring) * (index == 0), at + codes.EVENT_SIZE


@compiled
def keep_only_what_was_seen(ring: Array, seat: int) -> None:
    for index in range(len(ring)):
        event = ring[index]
        drawn, raised = _known(event, seat)
        event[codes.CARD] *= drawn
        event[codes.OLD_MAID] *= drawn
        event[codes.RAISED_CARD] *= raised
