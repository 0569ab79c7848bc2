"""The action space: pass, then one raise for each class, then one draw for each slot."""

from oldmaid.engine import chance, dossiers, history, memory, moves, pay
from oldmaid.engine.bits import lowest_bit
from oldmaid.engine.codes import DRAW, NONE, PASS, RAISE
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import Array, BatchData, GameData, Seat, Table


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
def play_draw(batch: BatchData, row: int, action: int) -> None:
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    slot = action - draw_action(game, 0)
    card = chance.card_in_slot(game, table, seats[table.giver], slot)
    take_card(batch, batch.notes, row, card, slot)


@compiled
def take_card(batch: BatchData, notes: Array | None, row: int, card: int, slot: int) -> None:
    """Make the draw, and let the seats note what they saw of it."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    if notes is not None:
        if game.keeps_records:
            _record(batch, row, card, slot)
        if notes.shape[1]:
            memory.watched_draw(game, table, seats, notes, batch.whereabouts, row, card, slot)
            return
    moves.draw(game, table, seats, card)


@compiled
def _named_cards(game: GameData, giver: Seat, action: int) -> int:
    cards: int = giver.hand & game.class_cards[action - raise_action(0)]
    return cards


@compiled
def _record(batch: BatchData, row: int, card: int, slot: int) -> None:
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    if game.stake:
        pay.settle_stake(game, table, seats, slot)
    if batch.events.shape[1]:
        history.record(game, table, seats[table.drawer], batch.events[row], card, slot)
    if batch.dossiers.shape[1] and table.raised_slot != NONE and table.sizes[table.giver] > 1:
        dossiers.note(batch, row, card, slot)
