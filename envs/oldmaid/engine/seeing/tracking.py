"""Tracking: a seat's count of the cards, as the chance that each other seat holds each class.

It is worked out from what the tracking seat saw, as if every draw were blind. A count is an array
by holder and class. The holders are the other seats, counted on from the tracking seat, and then
the card that is set aside. The chances are kept apart, so they are near the exact belief and not
equal to it. But a chance is exactly 0 or 1 only where that is certain.
"""

from oldmaid.engine.codes import NONE, SHOWN_OLD_MAID
from oldmaid.engine.machine import lanes, simd
from oldmaid.engine.machine.compiler import compiled, compiled_apart
from oldmaid.engine.machine.lanes import Lanes, where
from oldmaid.engine.machine.simd import LANES
from oldmaid.engine.records import Array, GameData, Seat, Seats, Table
from oldmaid.engine.round import moves
from oldmaid.engine.seeing.memory import SeenDraw

# The row that would be the seat's own has how many cards of each class it cannot see.
UNSEEN = 0
FAINTEST = 1e-4  # a chance that is in doubt stays this far from 0 and 1, whatever the rounding
_LONGEST_STEP = 0.9  # a step of 1 could take a chance all the way to 0 or 1


@compiled_apart
def begin(game: GameData, table: Table, seats: Seats, seat: int, count: Array) -> None:
    """Start a count from what the seat sees now, as if the rest had just been dealt."""
    for number in range(game.classes):
        count[UNSEEN, number] = unseen = _unseen(game, table, seats[seat], number)
        for holder in _holders(game):
            count[holder, number] = _if_just_dealt(game, table, seat, holder, unseen)
    _fit(game, table, seat, count)


@compiled_apart
def follow(
    game: GameData, table: Table, seats: Seats, seat: int, count: Array, draw: SeenDraw
) -> None:
    """Bring a count up to date with a draw that has just been made."""
    giver = moves.steps_to(game.seats, seat, draw.giver)
    drawer = moves.steps_to(game.seats, seat, draw.drawer)
    if draw.paired or not giver or not drawer:
        number = game.class_of[draw.card]
        count[UNSEEN, number] += int(not giver) - (2 * draw.paired if drawer else 1)
        if giver:
            # Until pairs are discarded, the giver may have another card of the class.
            left = 0 if draw.discarding else int(count[UNSEEN, number])
            count[giver, number] = _if_just_dealt(game, table, seat, giver, left)
        if drawer:
            count[drawer, number] = not draw.paired
    else:
        _follow_unseen_card(game, count[giver], count[drawer], draw)
    if draw.shown == SHOWN_OLD_MAID and giver:
        count[giver, game.odd_class] = 1
    if table.discarding and not draw.discarding:
        _follow_late_discard(game, table, seats[seat], seat, count)
    _fit(game, table, seat, count)


@compiled
def write(game: GameData, count: Array, out: Array, at: int) -> None:
    for other in range(game.seats - 1):
        simd.write_run(out, at + other * game.classes, count[other + 1], 0, game.classes)


@compiled
def _holders(game: GameData) -> range:
    return range(1, game.seats + (game.odd_class == NONE))


@compiled
def _cards_with(game: GameData, table: Table, seat: int, holder: int) -> int:
    return 1 if holder == game.seats else int(table.sizes[moves.seat_at(game, seat, holder)])


@compiled
def _unseen(game: GameData, table: Table, seat_data: Seat, number: int) -> int:
    in_play: int = game.class_sizes[number] - 2 * table.pairs_out[number]
    return in_play - moves.count(seat_data, game.class_cards[number])


@compiled
def _if_just_dealt(game: GameData, table: Table, seat: int, holder: int, cards: int) -> float:
    """The chance that a holder has any of so many cards, if all that is unseen lay at random."""
    if cards == 0:
        return 0.0
    places, none = 0, 1.0
    for other in _holders(game):
        places += _cards_with(game, table, seat, other)
    elsewhere = places - _cards_with(game, table, seat, holder)
    if elsewhere < cards:
        return 1.0
    for card in range(cards):
        none *= (elsewhere - card) / (places - card)
    return 1 - max(none, FAINTEST)


@compiled
def _follow_unseen_card(game: GameData, givers: Array, drawers: Array, draw: SeenDraw) -> None:
    """A card that made no pair is of a class that the giver had, and that the drawer lacked."""
    sums = lanes.zeros()
    for at in range(0, game.classes, LANES):
        sums += min(lanes.load(givers, at), 1 - lanes.load(drawers, at))
    total = max(lanes.total(sums), FAINTEST)
    for at in range(0, game.classes, LANES):
        giver, drawer = lanes.load(givers, at), lanes.load(drawers, at)
        if draw.discarding:
            lost = gained = min(giver, 1 - drawer) / total
        else:  # no card could have made a pair
            lost, gained = (giver > 0) / draw.slots, giver / draw.slots
        lanes.store(givers, at, _perhaps(giver, 0, lost))
        lanes.store(drawers, at, _perhaps(drawer, 1, gained))


@compiled
def _perhaps(chances: Lanes, outcome: int, likelihood: Lanes) -> Lanes:
    """The chances, once they have become `outcome` with this likelihood."""
    gap = outcome - chances
    moved = where(likelihood < 1, _kept_in_doubt(chances + likelihood * gap), outcome)
    return where(likelihood * gap, moved, chances)


@compiled
def _follow_late_discard(
    game: GameData, table: Table, seat_data: Seat, seat: int, count: Array
) -> None:
    """A pair that another seat has discarded may have come from any that had a card of it."""
    for number in range(game.classes):
        unseen = _unseen(game, table, seat_data, number)
        if unseen != count[UNSEEN, number]:
            count[UNSEEN, number] = unseen
            for holder in _holders(game):
                if count[holder, number]:
                    count[holder, number] = _if_just_dealt(game, table, seat, holder, unseen)


@compiled_apart
def _fit(game: GameData, table: Table, seat: int, count: Array) -> None:
    """Make the chances agree with the number of cards in each class, and in each hand."""
    _fit_classes(game, count, table.discarding)
    for holder in _holders(game):
        size = _cards_with(game, table, seat, holder)
        if table.discarding or size == 0:
            _fit_hand(game, count[holder], size)
    _fit_classes(game, count, table.discarding)


@compiled
def _fit_classes(game: GameData, count: Array, one_each: bool) -> None:
    """Scale each class's chances to its cards. `one_each` says that no hand has two of them."""
    for at in range(0, game.classes, LANES):
        unplaced = unseen = lanes.load(count[UNSEEN], at)
        doubts = expected = lanes.zeros()
        for holder in _holders(game):
            chances = lanes.load(count[holder], at)
            doubtful = _in_doubt(chances)
            unplaced = unplaced - where(doubtful, 0, chances)
            doubts, expected = doubts + doubtful, expected + doubtful * chances
        # It scales the chances of holding a card, or of lacking one if that is the rarer. So it is
        # exact where one holder alone has the class, or one alone lacks it.
        is_rare = unplaced + expected < doubts
        scale = where(is_rare, unplaced / expected, (doubts - unplaced) / (doubts - expected))
        shift = where(is_rare, 0, 1 - scale)
        for holder in _holders(game):
            fitted = chances = lanes.load(count[holder], at)
            if one_each:
                fitted = where(unplaced < doubts, _kept_in_doubt(shift + scale * chances), 1)
            fitted = where(_in_doubt(chances), fitted * (unplaced > 0), chances * (unseen > 0))
            lanes.store(count[holder], at, fitted)


@compiled
def _fit_hand(game: GameData, hand: Array, size: int) -> None:
    """Move a hand's chances to add up to its size, each as far as it is in doubt."""
    expected = variances = certain = possible = lanes.zeros()
    for at in range(0, game.classes, LANES):
        chances = lanes.load(hand, at)
        expected, variances = expected + chances, variances + chances * (1 - chances)
        certain, possible = certain + 1 - (chances < 1), possible + (chances > 0)
    step = (size - lanes.total(expected)) / lanes.total(variances)
    step = min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
    for at in range(0, game.classes, LANES):
        chances = lanes.load(hand, at)
        if lanes.total(certain) >= size:
            fitted: Lanes = where(chances < 1, 0, min(size, 1))
        elif lanes.total(possible) <= size:
            fitted = chances > 0
        else:
            fitted = chances + step * chances * (1 - chances)
        lanes.store(hand, at, fitted)


@compiled
def _in_doubt(chances: Lanes) -> Lanes:
    return chances * (1 - chances) > 0


@compiled
def _kept_in_doubt(chances: Lanes) -> Lanes:
    return min(max(chances, FAINTEST), 1 - FAINTEST)
