"""What a seat remembers: where the cards that it gave away may be, and the others' habits.

Everything here is worked out from what the remembering seat saw.
"""

from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine.codes import NONE, SHOWN_OLD_MAID
from oldmaid.engine.machine.bits import bit_count, lowest_bit
from oldmaid.engine.machine.compiler import compiled
from oldmaid.engine.records import TALLIES, Array, BatchData, GameData, Notes, Seat, Seats, Table
from oldmaid.engine.round import moves

RAISES, TAKES, HONEST = range(TALLIES)
RAISED, TAKEN = range(2)
# A tally's weight is chances / (chances + HALF_WEIGHT): bounded, however long the match.
HALF_WEIGHT = 8


class SeenDraw(NamedTuple):
    giver: int
    drawer: int
    card: int
    raised: bool
    taken: bool  # by slot: the raised card may have a twin in the fan
    slots: int
    shown: int  # with a stake, what the card passed over was
    discarding: bool  # as the draw began
    discarded: int
    paired: bool  # the drawn card was shown, and discarded with its mate
    someone_went_out: bool


@compiled
def forget(notes: Array, tallies_too: bool) -> None:
    """Clear a table's notes for a new round, or for a new match."""
    for notebook in notes:
        for other in notebook:
            other.latest_offer[RAISED] = other.latest_offer[TAKEN] = 0
            for tally in range(TALLIES * tallies_too):
                clear_tally(other, tally)


@compiled
def clear_tally(notes: Notes, tally: int) -> None:
    notes.hits[tally] = notes.chances[tally] = 0
    notes.tallies[2 * tally] = notes.tallies[2 * tally + 1] = 0


@compiled
def watched_draw(game: GameData, table: Table, seats: Seats, card: int, slot: int) -> SeenDraw:
    """Make a draw, and say what there was to see of it."""
    raised = table.raised_slot != NONE
    before: tuple[Any, Any, int, bool, bool, int, int] = (
        np.int64(table.giver),
        np.int64(table.drawer),
        card,
        raised,
        slot == table.raised_slot,
        table.sizes[table.giver],
        table.shown,
    )
    discarding, placed = table.discarding, table.placed
    discarded = moves.draw(game, table, seats, card)
    return SeenDraw(
        *before, discarding, discarded, discarding & (discarded != 0), table.placed > placed
    )


@compiled
def remember(batch: BatchData, row: int, draw: SeenDraw) -> None:
    """Let each remembering seat note what it saw."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    for index in range(batch.notes.shape[1]):
        seat, notebook = game.remembering[index], batch.notes[row, index]
        _note(game, notebook[draw.giver], notebook[draw.drawer], seat, draw)
        _follow_cards(game, table, seats[seat], batch.whereabouts[row, index], seat, draw)


@compiled
def _count(notes: Notes, tally: int, hit: bool) -> None:
    hits, chances = notes.hits[tally] + hit, notes.chances[tally] + 1
    notes.hits[tally], notes.chances[tally] = hits, chances
    notes.tallies[2 * tally] = np.float32(hits) / np.float32(chances)
    notes.tallies[2 * tally + 1] = np.float32(chances) / np.float32(chances + HALF_WEIGHT)


@compiled
def _note(game: GameData, giver: Notes, drawer: Notes, seat: int, draw: SeenDraw) -> None:
    raised, taken = draw.raised, draw.taken
    giver.latest_offer[RAISED], giver.latest_offer[TAKEN] = raised, taken
    _count(giver, RAISES, raised)
    if not raised:
        return
    if draw.slots > 1:
        _count(drawer, TAKES, taken)
    if draw.shown:
        _count(giver, HONEST, draw.shown == SHOWN_OLD_MAID)
    elif game.odd_class != NONE and (draw.paired | (seat == draw.drawer)):
        drew_old_maid = game.class_of[draw.card] == game.odd_class
        # Once pairs are out, a hand that gave up an Old Maid unraised had raised a plain card.
        if taken | (drew_old_maid & draw.discarding):
            _count(giver, HONEST, taken & drew_old_maid)


@compiled
def _follow_cards(
    game: GameData, table: Table, seat_data: Seat, chances: Array, seat: int, draw: SeenDraw
) -> None:
    passed, giver, drawer = seat_data.passed, draw.giver, draw.drawer
    if seat == giver:
        passed |= 1 << draw.card
        _place(game, chances[draw.card], drawer)
    seat_data.passed = passed = passed & ~(draw.discarded | (seat == drawer) << draw.card)
    # Where the odd class has several faces, a seat is not told which of them was shown.
    if draw.shown == SHOWN_OLD_MAID and seat != giver and bit_count(game.old_maids) == 1:
        seat_data.passed, passed = passed | game.old_maids, passed & ~game.old_maids
        _place(game, chances[lowest_bit(game.old_maids)], giver)

    unseen = (not draw.paired) & (seat != giver) & (seat != drawer)
    passed *= unseen | draw.someone_went_out
    while passed:
        holders = chances[lowest_bit(passed) & 63]
        passed &= passed - 1
        if unseen:
            moved = holders[giver] / draw.slots
            holders[giver] -= moved
            holders[drawer] = min(holders[drawer] + moved, 1)
        if draw.someone_went_out:
            _rule_out_empty_hands(game, table, holders)


@compiled
def _place(game: GameData, holders: Array, holder: int) -> None:
    for seat in range(game.seats):
        holders[seat] = seat == holder


@compiled
def _rule_out_empty_hands(game: GameData, table: Table, holders: Array) -> None:
    total = 0.0
    for seat in range(game.seats):
        holders[seat] *= table.sizes[seat] > 0
        total += holders[seat]
    if total > 0:
        for seat in range(game.seats):
            holders[seat] /= total
