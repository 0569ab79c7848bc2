"""The simple view's five choices, and the legal action that each comes to.

Where a choice leaves a card or slot open, the seat's own stream picks it, just as it samples for
an agent. So a policy plays the same round inside the simple view as it does as a `SimpleAgent`.
"""

from typing import Any

from oldmaid.engine import codes
from oldmaid.engine.codes import DRAW, NONE, PASS, RAISE
from oldmaid.engine.machine import rng
from oldmaid.engine.machine.bits import lowest_bit
from oldmaid.engine.machine.compiler import compiled, kernel
from oldmaid.engine.records import Array, BatchData, GameData, Seat, Table
from oldmaid.engine.round import actions, chance, moves


@kernel
def as_actions(arrays: tuple[Any, ...], chosen: Array) -> None:
    """Replace each table's choice with its action."""
    batch = BatchData(*arrays)
    game = batch.games[0]
    for row in range(len(chosen)):
        table, choice = batch.tables[row], chosen[row]
        if table.phase == RAISE:
            chosen[row] = _raise(game, table, batch.seats[row, table.giver], choice)
        elif table.phase == DRAW:
            chosen[row] = actions.draw_action(game, _slot(table, choice))
        else:
            chosen[row] = PASS


@compiled
def _raise(game: GameData, table: Table, giver: Seat, choice: int) -> int:
    if not game.raisable:
        return PASS
    if choice == codes.RAISE_OLD_MAID and giver.hand & game.old_maids:
        return actions.raise_action(game.odd_class)
    plain = moves.count(giver, ~game.old_maids)
    if choice != codes.RAISE_PLAIN or plain == 0:
        return PASS
    left = rng.fraction_of(chance.seats_word(table, table.giver), plain)
    classes = moves.classes_held(game, table, giver) & ~game.odd_class_bit
    while True:
        pairing_class = lowest_bit(classes)
        left -= moves.count(giver, game.class_cards[pairing_class])
        if left < 0:
            return actions.raise_action(pairing_class)
        classes &= classes - 1


@compiled
def _slot(table: Table, choice: int) -> int:
    slots, bits = table.sizes[table.giver], chance.seats_word(table, table.drawer)
    raised: int = table.raised_slot
    if raised == NONE or slots == 1 or choice < codes.TAKE_RAISED:
        return rng.fraction_of(bits, slots)
    if choice == codes.TAKE_RAISED:
        return raised
    other = rng.fraction_of(bits, slots - 1)
    return other + (other >= raised)
