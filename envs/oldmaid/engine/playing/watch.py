"""Playing a decision at a time, with a note of each and of what its seat saw."""

from typing import Any

from oldmaid.engine.codes import DRAW, HABIT, NONE, OVER, PASS, RAISE, WAIT
from oldmaid.engine.machine.compiler import compiled, kernel
from oldmaid.engine.playing import habits, labels, turns
from oldmaid.engine.records import Array, BatchData
from oldmaid.engine.round import pay
from oldmaid.engine.seeing import observe


@kernel
def play(
    arrays: tuple[Any, ...], latest: Array, players: Array, seen: tuple[Any, ...], notes: Array
) -> int:
    """Play each table's `latest` decision, and note those that follow. Says how many there were.

    A table stops when its share of `notes` is full, or where the action is NONE: at an agent that
    `players` does not hold as a habit or style, or at the match's end, with a note for each seat.
    """
    batch, (extras, observations, masks), count = BatchData(*arrays), seen, 0
    seats = batch.games[0].seats
    for before in latest:
        row, action, table = before.table, before.action, batch.tables[before.table]
        for step in range(1, len(notes) // len(latest) - seats + 1):
            turns.play(batch, None, row, action, 1)
            for seat in range(seats):
                if seat == table.actor or table.phase == OVER:
                    observe.write(batch, row, seat, extras, observations[count], masks[count])
                    note, count = notes[count], count + 1
                    note.table, note.step, note.seat = row, before.step + step, seat
                    labels.write(batch, row, seat, players, note.labels)
                    action = note.action = _decide(batch, players, note)
            if action == NONE:
                break
    return count


@compiled
def _decide(batch: BatchData, players: Array, note: Any) -> int:
    game, table, seat_data = (
        batch.games[0],
        batch.tables[note.table],
        batch.seats[note.table, note.seat],
    )
    note.round, note.phase, note.raised_card = table.round, table.phase, table.raised_card
    note.raised_slot = table.raised_slot
    for seat in range(game.seats):
        note.classes[seat] = batch.seats[note.table, seat].classes
    note.player, note.truncated = batch.players[seat_data.player].moved_by, table.truncated
    # As in the environments, what a seat won before its first decision counts towards that.
    note.paid = pay.collect(game, seat_data) if table.acted >> note.seat & 1 else 0.0
    player = players[note.player]
    if table.phase == WAIT:
        return PASS
    if table.phase == OVER or player.moved_by != HABIT:
        return NONE
    note.triggered = habits.is_triggered(batch, batch.notes, note.table, player)
    if table.phase == DRAW or game.raisable:
        return habits.choose(batch, note.table, player, table.phase == RAISE)
    return PASS
