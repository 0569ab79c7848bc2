"""A habit's odds, and the two ways they are used: in the engine, and on observations.

Both pick the first action whose running total of probability passes the seat's random number, so
a bot makes the same moves whether the engine plays it or Python calls it as an agent.
"""

from oldmaid.engine import actions, chance, moves, streams
from oldmaid.engine.bits import lowest_bit
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import DRAW, NONE, PASS, RAISE, Array, Game, Player, Seat, Table

# The phase flags open every observation. The Old Maid's class and the raised slot follow, lined up
# with actions 1 onward, and then the hand. So a bot can read any table without knowing its rules.
PHASE_FLAGS = 3

_TINY = 2.0**-60


@compiled
def raise_odds(habit: Player, plain_cards: int) -> tuple[float, float, float]:
    """While holding the Old Maid: the chance of raising nothing, it, and each plain card."""
    if plain_cards == 0:
        return 1.0 - habit.raise_old_maid, habit.raise_old_maid, 0.0
    nothing = max(0.0, 1.0 - habit.raise_old_maid - habit.raise_plain)
    return nothing, habit.raise_old_maid, habit.raise_plain / plain_cards


@compiled
def heeds_raise(habit: Player, slots: int, raised: bool) -> bool:
    return raised and slots > 1 and habit.take_raised != NONE


@compiled
def draw_odds(habit: Player, slots: int, raised: bool) -> tuple[float, float]:
    """The chance of taking the raised slot, and each other slot."""
    if heeds_raise(habit, slots, raised):
        return habit.take_raised, (1.0 - habit.take_raised) / (slots - 1)
    return 1.0 / slots, 1.0 / slots


@compiled
def choose_raise(game: Game, table: Table, giver: Seat, habit: Player) -> int:
    if not giver.hand & giver.raises_on:
        return PASS
    old_maids = moves.count(giver, game.old_maids)
    nothing, old_maid, each_plain = raise_odds(habit, table.sizes[table.giver] - old_maids)
    left = streams.fraction(chance.seats_word(table, table.giver)) - nothing
    if left < 0:
        return PASS
    if each_plain == 0:
        return actions.raise_action(game.odd_class)
    action, classes = PASS, moves.classes_held(game, table, giver)
    while classes and left >= 0:
        pairing_class = lowest_bit(classes)
        classes &= classes - 1
        held = moves.count(giver, game.class_cards[pairing_class])
        odds = old_maid if pairing_class == game.odd_class else each_plain * held
        action = actions.raise_action(pairing_class) if odds > 0 else action
        left -= odds
    return action


@compiled
def choose_draw(game: Game, table: Table, slots: int, habit: Player) -> int:
    bits = chance.seats_word(table, table.drawer)
    if not heeds_raise(habit, slots, table.raised_slot != NONE):
        return actions.draw_action(game, streams.fraction_of(bits, slots))
    raised, each_other = draw_odds(habit, slots, True)
    fraction, start = streams.fraction(bits), table.raised_slot * each_other
    # The other slots are alike, so a division finds the slot where a loop would be mispredicted.
    reached, passed = fraction >= start, fraction >= start + raised
    other = int((fraction - raised * passed) / max(each_other, _TINY)) + passed
    slot = table.raised_slot if reached and not passed else min(other, slots - 1)
    return actions.draw_action(game, slot)


@compiled
def write_probabilities(habit: Player, observation: Array, mask: Array, out: Array) -> None:
    marks = observation[PHASE_FLAGS - 1 :]
    counts = observation[PHASE_FLAGS + len(mask) - 2 :]
    raising, drawing = observation[RAISE] != 0, observation[DRAW] != 0
    marked, unmarked = 0, 0
    for action in range(1, len(mask)):
        if mask[action]:
            if marks[action]:
                marked += 1
            else:
                unmarked += int(counts[action]) if raising else 1

    out[PASS], if_marked, each_unmarked = 1.0, 0.0, 0.0
    if raising and marked:
        out[PASS], if_marked, each_unmarked = raise_odds(habit, unmarked)
    elif drawing and marked + unmarked:
        out[PASS] = 0.0
        if_marked, each_unmarked = draw_odds(habit, marked + unmarked, marked > 0)
    for action in range(1, len(mask)):
        if not mask[action]:
            out[action] = 0.0
        elif marks[action]:
            out[action] = if_marked
        else:
            out[action] = each_unmarked * (counts[action] if raising else 1.0)
