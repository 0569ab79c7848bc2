"""The action space: pass, then one raise for each class, then one draw for each slot."""

from oldmaid.engine import cards, chance, memory, moves
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import DRAW, NONE, PASS, RAISE, Batch, Game, Table


@compiled
def raise_action(pairing_class: int) -> int:
    return 1 + pairing_class


@compiled
def draw_action(game: Game, slot: int) -> int:
    return 1 + game.classes + slot


@compiled
def is_legal(game: Game, table: Table, action: int) -> bool:
    if table.phase == DRAW:
        return 0 <= action - draw_action(game, 0) < table.sizes[table.giver]
    if action == PASS:
        return True
    if table.phase != RAISE or action >= draw_action(game, 0):
        return False
    return cards.has_any(_named_cards(game, table, action))


@compiled
def play(batch: Batch, row: int, action: int) -> None:
    """Make a legal raise or draw."""
    game, table = batch.games[0], batch.tables[row]
    if table.phase == DRAW:
        card = chance.card_in_slot(game, table, action - draw_action(game, 0))
        before = memory.before_draw(table, card)
        paired = moves.draw(game, table, card)
        if batch.memories.shape[1]:
            memory.watch_draw(batch, row, before, paired)
    elif action == PASS:
        moves.offer(table, NONE, NONE)
    else:
        card = cards.lowest(_named_cards(game, table, action))
        moves.offer(table, card, chance.slot_of_raised(game, table, card))


@compiled
def _named_cards(game: Game, table: Table, action: int) -> cards.Cards:
    return moves.of_class(game, moves.hand(table, table.giver), action - raise_action(0))
