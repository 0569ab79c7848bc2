"""The action space: pass, then one raise for each class, then one draw for each slot."""

from oldmaid.engine.codes import DRAW, NONE, PASS, RAISE
from oldmaid.engine.machine.bits import lowest_bit
from oldmaid.engine.machine.compiler import compiled
from oldmaid.engine.records import GameData, Seat, Table
from oldmaid.engine.round import chance, moves


@compiled
def raise_action(pairing_class: int) -> int:
    return 1 + pairing_class


@compiled
def draw_action(game: GameData, slot: int) -> int:
    classes: int = game.classes
    return 1 + classes + slot


@compiled
def is_legal(game: GameData, table: Table, giver: Seat, action: int) -> bool:
    if table.phase == DRAW:
        return 0 <= action - draw_action(game, 0) < table.sizes[table.giver]
    if table.phase != RAISE or action >= draw_action(game, 0):
        return action == PASS
    raisable: int = _named_cards(game, giver, max(action, 1)) & game.raisable
    return (action == PASS) | (raisable != 0)


@compiled
def play_raise(game: GameData, table: Table, giver: Seat, action: int) -> None:
    if action == PASS:
        moves.offer(table, NONE, NONE)
    else:
        card = lowest_bit(_named_cards(game, giver, action))
        moves.offer(table, card, chance.slot_of_raised(game, table, giver, card))


@compiled
def _named_cards(game: GameData, giver: Seat, action: int) -> int:
    cards: int = giver.hand & game.class_cards[action - raise_action(0)]
    return cards
