"""Chance outcomes, read from a round's streams: the deal, the fan, and a seat's next random number.

Only one slot of a fan is ever turned over. So a fan is the raised card in a uniformly random slot
and the rest in pack order, cut at a uniformly random point. No seat can tell that from a full
shuffle, and it costs one random word.
"""

from oldmaid.engine import moves, streams
from oldmaid.engine.bits import drop_lowest_bits, lowest_bit, unsigned
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import NONE, Game, Seat, Seats, Table
from oldmaid.limits import MAX_CARDS


@compiled
def deal(game: Game, table: Table, seats: Seats) -> None:
    """From the first seat on, each takes its share at random. Any card left over is set aside."""
    deck, key, left = game.deck, table.key, game.cards
    for index in range(MAX_CARDS):
        deck[index] = game.pack[index]
    for turn in range(game.seats):
        hand = twice = odd_classes = 0
        for _ in range(moves.share_of_pack(game, turn)):
            index = unsigned(streams.high_below(streams.word(key, streams.DEAL, left), left))
            left = unsigned(left - 1)
            card, deck[index] = deck[index], deck[left]
            twice |= hand & 1 << card
            hand |= 1 << card
            odd_classes ^= game.class_bit[card]
        seat = seats[moves.seat_at(game, table.first, turn)]
        seat.hand, seat.twice, seat.odd_classes = hand, twice, odd_classes
    if left:
        table.aside = deck[0]


@compiled
def slot_of_raised(game: Game, table: Table, giver: Seat, card: int) -> int:
    if game.sorted_fan:
        return _position(giver, card)
    return streams.high_below(_fan_word(table), table.sizes[table.giver])


@compiled
def card_in_slot(game: Game, table: Table, giver: Seat, slot: int) -> int:
    if game.sorted_fan:
        return _card_at(giver, slot)
    size, bits = table.sizes[table.giver], _fan_word(table)
    if table.raised_slot == NONE:
        return _card_at(giver, _cut(slot, size, bits))
    raised = _position(giver, table.raised_card)
    other = _cut(slot - (slot > table.raised_slot), size - 1, bits)
    return _card_at(giver, raised if slot == table.raised_slot else other + (other >= raised))


@compiled
def seats_word(table: Table, seat: int) -> streams.Word:
    """The random word that settles this seat's decision in the current draw."""
    return streams.word(table.key, streams.SEAT + seat, table.draws)


@compiled
def _fan_word(table: Table) -> streams.Word:
    return streams.word(table.key, streams.FAN, table.draws)


@compiled
def _cut(index: int, size: int, bits: streams.Word) -> int:
    index += streams.low_below(bits, size)
    return index - size * (index >= size)


@compiled
def _position(seat: Seat, card: int) -> int:
    """Where a card lies in its hand, in pack order."""
    return moves.count(seat, (1 << card) - 1)


@compiled
def _card_at(seat: Seat, position: int) -> int:
    if not seat.twice:
        return lowest_bit(drop_lowest_bits(seat.hand, position)) & 63
    cards = seat.hand
    while moves.count(seat, cards ^ (cards - 1)) <= position:
        cards &= cards - 1
    return lowest_bit(cards) & 63
