"""A habit's moves.

Each is the first action whose running total of probability passes the seat's random number, so a
bot makes the same moves whether the engine plays it or Python calls it as an agent.
"""

from oldmaid.engine.codes import DRAW, NONE, PASS
from oldmaid.engine.machine import rng
from oldmaid.engine.machine.bits import lowest_bit
from oldmaid.engine.machine.compiler import compiled
from oldmaid.engine.playing import styles
from oldmaid.engine.records import Array, BatchData, GameData, HabitData, PlayerData, Seat, Table
from oldmaid.engine.round import actions, chance, moves

_TINY = 2.0**-60


@compiled
def choose(batch: BatchData, row: int, player: PlayerData, raising: bool) -> int:
    """The move of a habit or a style, for the seat to act."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    habit = player.triggered if is_triggered(batch, batch.notes, row, player) else player.usual
    if raising:
        return _choose_raise(game, table, seats[table.giver], habit)
    return _choose_draw(game, table, table.sizes[table.giver], habit)


@compiled
def write_probs(batch: BatchData, row: int, player: PlayerData, out: Array) -> None:
    """The chances behind `choose`: of every raise, or of each slot of a fan with a raised card."""
    game, table = batch.games[0], batch.tables[row]
    giver, size = batch.seats[row, table.giver], table.sizes[table.giver]
    habit = player.triggered if is_triggered(batch, batch.notes, row, player) else player.usual
    if table.phase == DRAW:
        take = 1 / size if size == 1 or habit.take_raised == NONE else habit.take_raised
        for slot in range(size):
            out[actions.draw_action(game, slot)] = (1 - take) / max(size - 1, 1)
        out[actions.draw_action(game, table.raised_slot)] = take
        return
    old_maids = moves.count(giver, game.old_maids)
    out[PASS], old_maid, each_plain = raise_probs(habit, old_maids, size - old_maids)
    for pairing_class in range(game.classes):
        held = moves.count(giver, game.class_cards[pairing_class])
        prob = old_maid if pairing_class == game.odd_class else each_plain * held
        out[actions.raise_action(pairing_class)] = prob


@compiled
def is_triggered(batch: BatchData, notes: Array | None, row: int, player: PlayerData) -> bool:
    if notes is None:
        return False
    game, table = batch.games[0], batch.tables[row]
    seat_data, kept = batch.seats[row, table.actor], batch.dossiers[row]
    return player.trigger != 0 and styles.is_triggered(game, table, seat_data, kept, player)


@compiled
def raise_probs(habit: HabitData, old_maids: int, plain_cards: int) -> tuple[float, float, float]:
    """The chance of raising nothing, the Old Maid, and each plain card."""
    if old_maids == 0:
        return 1.0 - habit.raise_otherwise, 0.0, habit.raise_otherwise / plain_cards
    if plain_cards == 0:
        return 1.0 - habit.raise_old_maid, habit.raise_old_maid, 0.0
    nothing = max(0.0, 1.0 - habit.raise_old_maid - habit.raise_plain)
    return nothing, habit.raise_old_maid, habit.raise_plain / plain_cards


@compiled
def _choose_raise(game: GameData, table: Table, giver: Seat, habit: HabitData) -> int:
    old_maids = moves.count(giver, game.old_maids)
    nothing, old_maid, each_plain = raise_probs(
        habit, old_maids, table.sizes[table.giver] - old_maids
    )
    left = rng.fraction(chance.seats_word(table, table.giver)) - nothing
    if left < 0:
        return PASS
    if each_plain == 0:
        return actions.raise_action(game.odd_class)
    action, classes = PASS, moves.classes_held(game, table, giver)
    while classes and left >= 0:
        pairing_class = lowest_bit(classes)
        classes &= classes - 1
        held = moves.count(giver, game.class_cards[pairing_class])
        prob = old_maid if pairing_class == game.odd_class else each_plain * held
        action = actions.raise_action(pairing_class) if prob > 0 else action
        left -= prob
    return action


@compiled
def _choose_draw(game: GameData, table: Table, slots: int, habit: HabitData) -> int:
    bits = chance.seats_word(table, table.drawer)
    if table.raised_slot == NONE or slots == 1 or habit.take_raised == NONE:
        return actions.draw_action(game, rng.fraction_of(bits, slots))
    raised, each_other = habit.take_raised, (1.0 - habit.take_raised) / (slots - 1)
    fraction, start = rng.fraction(bits), table.raised_slot * each_other
    # The other slots are alike, so a division finds the slot where a loop would be mispredicted.
    reached, passed = fraction >= start, fraction >= start + raised
    other = int((fraction - raised * passed) / max(each_other, _TINY)) + passed
    slot = table.raised_slot if reached and not passed else min(other, slots - 1)
    return actions.draw_action(game, slot)
