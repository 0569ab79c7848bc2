"""A habit's moves.

Each is the first action whose running total of probability passes the seat's random number, so a
bot makes the same moves whether the engine plays it or Python calls it as an agent.
"""

from oldmaid.engine import actions, chance, moves, rng
from oldmaid.engine.bits import lowest_bit
from oldmaid.engine.codes import NONE, PASS
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import GameData, Player, Seat, Table

_TINY = 2.0**-60


@compiled
def raise_probs(habit: Player, plain_cards: int) -> tuple[float, float, float]:
    """While holding the Old Maid: the chance of raising nothing, it, and each plain card."""
    if plain_cards == 0:
        return 1.0 - habit.raise_old_maid, habit.raise_old_maid, 0.0
    nothing = max(0.0, 1.0 - habit.raise_old_maid - habit.raise_plain)
    return nothing, habit.raise_old_maid, habit.raise_plain / plain_cards


@compiled
def choose_raise(game: GameData, table: Table, giver: Seat, habit: Player) -> int:
    """For a giver that holds the Old Maid."""
    old_maids = moves.count(giver, game.old_maids)
    nothing, old_maid, each_plain = raise_probs(habit, table.sizes[table.giver] - old_maids)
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
def choose_draw(game: GameData, table: Table, slots: int, habit: Player) -> int:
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
