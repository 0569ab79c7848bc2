"""Labels: what a seat cannot know, for a learner's own losses. No observation holds any of it."""

from typing import Any

from oldmaid.engine.codes import HABIT, NONE
from oldmaid.engine.machine.compiler import compiled, compiled_apart, kernel
from oldmaid.engine.playing import styles
from oldmaid.engine.records import Array, BatchData, PlayerData
from oldmaid.engine.round import moves


@kernel
def of_rows(arrays: tuple[Any, ...], rows: Array, viewer: int, scripts: Array, out: Array) -> None:
    """Write each row's labels for this viewer, or for NONE the seat to act."""
    batch = BatchData(*arrays)
    for index in range(len(rows)):
        seat = moves.seat_to_act(batch.tables[rows[index]]) if viewer == NONE else viewer
        write(batch, rows[index], seat, scripts, out[index])


@compiled_apart
def write(batch: BatchData, row: int, viewer: int, scripts: Array, out: Any) -> None:
    """Write a table's labels. `scripts` has the habit or style, if any, of each agent in Python."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    old_maids = game.old_maids if table.aside == NONE else game.mates[table.aside]
    out.raised_is_old_maid = table.raised_card != NONE and old_maids >> table.raised_card & 1
    out.old_maid_seat = NONE
    for steps in range(game.seats):
        seat = moves.seat_at(game, viewer, steps)
        if out.old_maid_seat == NONE and moves.count(seats[seat], old_maids) & 1:
            out.old_maid_seat = steps
        if steps:
            out.player[steps - 1], player = seats[seat].player, batch.players[seats[seat].player]
            script = scripts[player.moved_by] if player.moved_by >= 0 else player
            _write_habit(batch, row, seat, script, out.habit[steps - 1])


@compiled
def _write_habit(batch: BatchData, row: int, seat: int, player: PlayerData, out: Array) -> None:
    if player.moved_by != HABIT:
        out[0] = out[1] = out[2] = out[3] = NONE
        return
    giving = player.triggered if _triggered(batch, row, seat, player, True) else player.usual
    drawing = player.triggered if _triggered(batch, row, seat, player, False) else player.usual
    out[0], out[1], out[3] = giving.raise_old_maid, giving.raise_plain, giving.raise_otherwise
    out[2] = drawing.take_raised


@compiled_apart
def _triggered(batch: BatchData, row: int, seat: int, player: PlayerData, raising: bool) -> bool:
    """Whether a style would follow its second habit now, with its neighbour in that role."""
    game, table, seat_data = batch.games[0], batch.tables[row], batch.seats[row, seat]
    after = raising != game.give_first
    other = moves.next_in(table, seat) if after else moves.previous_in(table, seat)
    kept, role = batch.dossiers[row], (seat, other, raising)
    return player.trigger != 0 and styles.holds(game, table, seat_data, kept, player, role)
