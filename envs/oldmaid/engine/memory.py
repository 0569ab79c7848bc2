"""What a seat remembers: where the cards that it gave away may be, and the others' habits.

Everything here is worked out from what the remembering seat saw. Cards are followed by face,
because nobody can tell two copies of a card apart.
"""

from typing import NamedTuple

from oldmaid.engine import cards, moves
from oldmaid.engine.cards import Cards
from oldmaid.engine.compiler import compiled, compiled_apart
from oldmaid.engine.records import NONE, Array, Game, Memory, Seats, Table

HITS, CHANCES = range(2)


class Draw(NamedTuple):
    """A draw, and the table just before it."""

    giver: int
    drawer: int
    card: int
    raised_card: int
    slots: int
    in_play: Cards
    discarding: bool


@compiled
def forget_round(game: Game, memory: Memory) -> None:
    cards.store(memory.passed, (0, 0))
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
    slots, held = table.sizes[table.giver], moves.in_play(seats)
    draw = Draw(table.giver, table.drawer, card, table.raised_card, slots, held, table.discarding)
    paired = moves.draw(game, table, seats, card)
    for seat in range(game.seats):
        index = game.memory_of[seat]
        if index != NONE:
            _tally(game, memories[row, index], seat, draw, paired)
            _follow_cards(
                game,
                table,
                seats,
                memories[row, index],
                whereabouts[row, index],
                seat,
                draw,
                paired,
            )


@compiled
def _count(tally: Array, hit: bool) -> None:
    tally[HITS] += hit
    tally[CHANCES] += 1


@compiled
def _tally(game: Game, memory: Memory, seat: int, draw: Draw, paired: bool) -> None:
    raised, taken = draw.raised_card != NONE, draw.raised_card == draw.card
    memory.raised[draw.giver], memory.taken[draw.giver] = raised, taken
    _count(memory.raises[draw.giver], raised)
    if not raised:
        return
    if draw.slots > 1:
        _count(memory.takes[draw.drawer], taken)
    if game.odd_class != NONE and (paired or seat == draw.drawer):
        drew_old_maid = game.class_of[draw.card] == game.odd_class
        # Once pairs are out, a hand that gave up an Old Maid unraised had raised a plain card.
        if taken or (drew_old_maid and draw.discarding):
            _count(memory.honest[draw.giver], taken and drew_old_maid)


@compiled
def _follow_cards(
    game: Game,
    table: Table,
    seats: Seats,
    memory: Memory,
    chances: Array,
    seat: int,
    draw: Draw,
    paired: bool,
) -> None:
    passed, face = cards.load(memory.passed), game.face_of[draw.card]
    if seat == draw.giver:
        passed = cards.union(passed, cards.only(face))
        for holder in range(game.seats):
            chances[face, holder] = holder == draw.drawer
    elif seat == draw.drawer:
        passed = cards.without(passed, cards.only(face))
    discarded = cards.without(draw.in_play, moves.in_play(seats))
    while cards.has_any(discarded):
        passed = cards.without(passed, cards.only(game.face_of[cards.lowest(discarded)]))
        discarded = cards.all_but_lowest(discarded)
    cards.store(memory.passed, passed)

    unseen = not paired and seat != draw.giver and seat != draw.drawer
    someone_went_out = (
        table.sizes[draw.giver] * table.sizes[draw.drawer] == 0 or not draw.discarding
    )
    while cards.has_any(passed):
        holders = chances[cards.lowest(passed)]
        if unseen:
            moved = holders[draw.giver] / draw.slots
            holders[draw.giver] -= moved
            holders[draw.drawer] += moved
        if someone_went_out:
            _rule_out_empty_hands(game, table, holders)
        passed = cards.all_but_lowest(passed)


@compiled
def _rule_out_empty_hands(game: Game, table: Table, holders: Array) -> None:
    total = 0.0
    for seat in range(game.seats):
        holders[seat] *= table.sizes[seat] > 0
        total += holders[seat]
    if 0 < total < 1:
        for seat in range(game.seats):
            holders[seat] /= total
