"""Chance outcomes, read from a round's streams: the deal, the fan, and a seat's next random number.

Only one slot of a fan is ever turned over. So a fan is the raised card in a uniformly random slot
and the rest in pack order, cut at a uniformly random point. No seat can tell that from a full
shuffle, and it costs one random word.
"""

from oldmaid.engine import cards, moves, streams
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import NONE, Game, Table


@compiled
def deal(game: Game, table: Table) -> None:
    """Deal after an inside-out Fisher-Yates shuffle."""
    deck = game.deck
    for card in range(game.cards):
        index = streams.high_below(streams.word(table.key, streams.DEAL, card), card + 1)
        deck[card] = deck[index]
        deck[index] = card
    moves.deal(game, table, deck)


@compiled
def slot_of_raised(game: Game, table: Table, card: int) -> int:
    if game.sorted_fan:
        return cards.position(moves.hand(table, table.giver), card)
    return streams.high_below(_fan_word(table), table.sizes[table.giver])


@compiled
def card_in_slot(game: Game, table: Table, slot: int) -> int:
    index, unraised = slot, table.sizes[table.giver]
    fan = moves.hand(table, table.giver)
    if table.raised_slot != NONE:
        if slot == table.raised_slot:
            return table.raised_card
        fan = cards.without(fan, cards.only(table.raised_card))
        index -= slot > table.raised_slot
        unraised -= 1
    if not game.sorted_fan:
        index += streams.low_below(_fan_word(table), unraised)
        index -= unraised * (index >= unraised)
    return cards.nth(fan, index)


@compiled
def actors_fraction(table: Table) -> float:
    """The number that settles the coming decision, from the stream of the seat that makes it."""
    return streams.fraction(streams.word(table.key, streams.SEAT + table.actor, table.draws))


@compiled
def _fan_word(table: Table) -> streams.Word:
    return streams.word(table.key, streams.FAN, table.draws)
