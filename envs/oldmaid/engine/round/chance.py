"""Chance outcomes, read from a round's streams: the deal, the fan, and a seat's next random number.

Only one slot of a fan is ever turned over. So a fan is the raised card in a uniformly random slot
and the rest in pack order, cut at a uniformly random point. No seat can tell that from a full
shuffle, and it costs one random word.
"""

from oldmaid.engine.codes import NONE
from oldmaid.engine.machine import rng
from oldmaid.engine.machine.bits import bit_count, drop_lowest_bits, lowest_bit
from oldmaid.engine.machine.compiler import compiled
from oldmaid.engine.records import GameData, Seat, Seats, Table
from oldmaid.engine.round import moves


@compiled
def deal(game: GameData, table: Table, seats: Seats) -> None:
    """Deal each seat its share at random, from the first on. Any card left over is set aside."""
    key, left = table.key, game.cards
    firsts, seconds = game.first_copies, game.second_copies
    for turn in range(game.seats):
        firsts_before, seconds_before = firsts, seconds
        share = moves.share_of_pack(game, turn)
        if share == left:
            firsts = seconds = 0
        else:
            for _ in range(share):
                index = rng.high_below(rng.word(key, rng.DEAL, left), left)
                if index < bit_count(firsts):
                    firsts = _without(firsts, index)
                else:
                    seconds = _without(seconds, index - bit_count(firsts))
                left -= 1
        seat = seats[moves.seat_at(game, table.first, turn)]
        moves.give(seat, firsts_before ^ firsts)
        moves.give(seat, seconds_before ^ seconds)
    if firsts | seconds:
        table.aside = lowest_bit(firsts | seconds)


@compiled
def _without(cards: int, index: int) -> int:
    rest = drop_lowest_bits(cards, index)
    return cards ^ (rest & -rest)


@compiled
def slot_of_raised(game: GameData, table: Table, giver: Seat, card: int) -> int:
    if game.sorted_fan:
        return _position(giver, card)
    return rng.high_below(_fan_word(table), table.sizes[table.giver])


@compiled
def card_in_slot(game: GameData, table: Table, giver: Seat, slot: int) -> int:
    if game.sorted_fan:
        return card_at(giver, slot)
    size, bits = table.sizes[table.giver], _fan_word(table)
    if table.raised_slot == NONE:
        return card_at(giver, _cut(slot, size, bits))
    raised = _position(giver, table.raised_card)
    other = _cut(slot - (slot > table.raised_slot), size - 1, bits)
    return card_at(giver, raised if slot == table.raised_slot else other + (other >= raised))


@compiled
def seats_word(table: Table, seat: int) -> rng.Word:
    """The random word that settles this seat's decision in the current draw."""
    return rng.word(table.key, rng.SEAT + seat, table.draws)


@compiled
def _fan_word(table: Table) -> rng.Word:
    return rng.word(table.key, rng.FAN, table.draws)


@compiled
def _cut(index: int, size: int, bits: rng.Word) -> int:
    index += rng.low_below(bits, size)
    return index - size * (index >= size)


@compiled
def _position(seat: Seat, card: int) -> int:
    """Where a card lies in its hand, in pack order."""
    return moves.count(seat, (1 << card) - 1)


@compiled
def card_at(seat: Seat, position: int) -> int:
    if not seat.twice:
        return lowest_bit(drop_lowest_bits(seat.hand, position)) & 63
    cards = seat.hand
    while moves.count(seat, cards ^ (cards - 1)) <= position:
        cards &= cards - 1
    return lowest_bit(cards) & 63
