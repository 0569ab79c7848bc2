"""What a seat remembers: where the cards that it gave away may be, and the others' habits.

Everything here is worked out from what the remembering seat saw.
"""

from typing import NamedTuple

from oldmaid.engine import moves
from oldmaid.engine.bits import lowest_bit, unsigned
from oldmaid.engine.compiler import compiled, compiled_apart
from oldmaid.engine.records import NONE, Array, Game, Memory, Seats, Table

HITS, CHANCES = range(2)


class Draw(NamedTuple):
    giver: int
    drawer: int
    card: int
    raised_card: int
    slots: int
    discarding: bool  # as the draw began
    discarded: int
    paired: bool  # the drawn card was shown, and discarded with its mate
    someone_went_out: bool


@compiled
def forget_round(game: Game, memory: Memory) -> None:
    memory.passed = 0
    for seat in range(game.seats):
        memory.raised[seat] = memory.taken[seat] = False


@compiled
def forget_match(game: Game, memory: Memory) -> None:
    for seat in range(game.seats):
        for column in (HITS, CHANCES):
            memory.raises[seat, column] = memory.takes[seat, column] = 0
            memory.honest[seat, column] = 0


@compiled_apart
def watched_draw(
    game: Game, table: Table, seats: Seats, memories: Array, whereabouts: Array, row: int, card: int
) -> None:
    """Make a draw, and let each remembering seat note what it saw."""
    before = table.giver, table.drawer, card, table.raised_card, table.sizes[table.giver]
    discarding, placed = table.discarding, table.placed
    discarded = moves.draw(game, table, seats, unsigned(card))
    draw = Draw(*before, discarding, discarded, discarding & (discarded != 0), table.placed > placed)
    for index in range(memories.shape[1]):
        seat, memory = game.remembering[index], memories[unsigned(row), index]
        _tally(game, memory, seat, draw)
        _follow_cards(game, table, memory, whereabouts[unsigned(row), index], seat, draw)


@compiled
def _count(tally: Array, hit: bool) -> None:
    tally[HITS] += hit
    tally[CHANCES] += 1


@compiled
def _tally(game: Game, memory: Memory, seat: int, draw: Draw) -> None:
    raised, taken = draw.raised_card != NONE, draw.raised_card == draw.card
    memory.raised[draw.giver], memory.taken[draw.giver] = raised, taken
    _count(memory.raises[draw.giver], raised)
    if not raised:
        return
    if draw.slots > 1:
        _count(memory.takes[draw.drawer], taken)
    if game.odd_class != NONE and (draw.paired or seat == draw.drawer):
        drew_old_maid = game.class_of[draw.card] == game.odd_class
        # Once pairs are out, a hand that gave up an Old Maid unraised had raised a plain card.
        if taken or (drew_old_maid and draw.discarding):
            _count(memory.honest[draw.giver], taken and drew_old_maid)


@compiled
def _follow_cards(
    game: Game, table: Table, memory: Memory, chances: Array, seat: int, draw: Draw
) -> None:
    passed, giver, drawer = memory.passed, draw.giver, draw.drawer
    if seat == giver:
        passed |= 1 << draw.card
        for holder in range(game.seats):
            chances[unsigned(draw.card), holder] = 0
        chances[unsigned(draw.card), drawer] = 1
    elif seat == drawer:
        passed &= ~(1 << draw.card)
    memory.passed = passed = passed & ~draw.discarded

    unseen = not draw.paired and seat != giver and seat != drawer
    while passed and (unseen or draw.someone_went_out):
        holders = chances[lowest_bit(passed)]
        passed &= passed - 1
        if unseen:
            moved = holders[giver] / draw.slots
            holders[giver] -= moved
            holders[drawer] += moved
        if draw.someone_went_out:
            _rule_out_empty_hands(game, table, holders)


@compiled
def _rule_out_empty_hands(game: Game, table: Table, holders: Array) -> None:
    total = 0.0
    for seat in range(game.seats):
        holders[seat] *= table.sizes[seat] > 0
        total += holders[seat]
    if 0 < total < 1:
        for seat in range(game.seats):
            holders[seat] /= total
