"""Chance outcomes, read from a round's streams: the deal, the fan, and a seat's next random number.

Only one slot of a fan is ever turned over. So a fan is the raised card in a uniformly random slot
and the rest in pack order, cut at a uniformly random point. No seat can tell that from a full
shuffle, and it costs one random word.
"""

from oldmaid.engine import cards, moves, streams
from oldmaid.engine.bits import unsigned
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import NONE, Array, Game, Seat, Seats, Table


@compiled
def deal(game: Game, table: Table, seats: Seats) -> None:
    """Deal after an inside-out Fisher-Yates shuffle, in which each word places two cards."""
    deck, key = game.deck, table.key
    for pair in range((game.cards + 1) >> 1):
        bits, card = streams.word(key, streams.DEAL, pair), 2 * pair
        _insert(deck, card, streams.high_below(bits, card + 1))
        if card + 1 < game.cards:
            _insert(deck, card + 1, streams.low_below(bits, card + 2))
    moves.deal(game, table, seats, deck)


@compiled
def _insert(deck: Array, card: int, index: int) -> None:
    deck[unsigned(card)] = deck[unsigned(index)]
    deck[unsigned(index)] = card


@compiled
def slot_of_raised(game: Game, table: Table, giver: Seat, card: int) -> int:
    if game.sorted_fan:
        return cards.position(moves.hand(giver), card)
    return streams.high_below(_fan_word(table), table.sizes[table.giver])


@compiled
def card_in_slot(game: Game, table: Table, giver: Seat, slot: int) -> int:
    index, unraised, fan = slot, table.sizes[table.giver], moves.hand(giver)
    if table.raised_slot != NONE:
        if slot == table.raised_slot:
            return unsigned(table.raised_card)
        fan = cards.without(fan, cards.only(table.raised_card))
        index -= slot > table.raised_slot
        unraised -= 1
    if not game.sorted_fan:
        index += streams.low_below(_fan_word(table), unraised)
        index -= unraised * (index >= unraised)
    return cards.nth(fan, index)


@compiled
def seats_word(table: Table, seat: int) -> streams.Word:
    """The random word that settles this seat's decision in the current draw."""
    return streams.word(table.key, streams.SEAT + seat, table.draws)


@compiled
def _fan_word(table: Table) -> streams.Word:
    return streams.word(table.key, streams.FAN, table.draws)
