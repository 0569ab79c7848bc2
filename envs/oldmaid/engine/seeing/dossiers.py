"""Dossiers: what a seat has noted of the tricks between itself and each other seat.

A *trick* is a draw from a fan of two or more with a card raised. It is *at risk*, for the drawer,
unless the drawer holds the Old Maid; and for the giver, if the giver does. Each knows that itself.
"""

from oldmaid.engine import codes
from oldmaid.engine.machine import simd
from oldmaid.engine.machine.compiler import compiled, compiled_apart
from oldmaid.engine.records import Array, BatchData, GameData, Table
from oldmaid.engine.round import moves

TRICKS, TAKEN, TAKEN_BY_CHANCE, TAKEN_AT_RISK, OLD_MAID_TAKEN = range(5)
PASSED_AT_RISK, OLD_MAID_PASSED, OLD_MAID_BY_CHANCE, SUMS = range(5, 9)
GIVING, DRAWING = range(2)

# A direction's cells: one for each span, and then those that each take only some tricks. Styles
# need only the spans, so a batch keeps the rest only if an observation asks for them.
SPAN_CELLS, BY_FAN, BY_HAND, BY_PREVIOUS, ALL_CELLS = 4, 4, 9, 14, 18
_SPANS = tuple(range(SPAN_CELLS))
_KEPT = (0.0, 0.7, 0.92, 1.0)  # what is left of each span's sums after a further trick
_TIE = 2.0**-10  # so that rounding does not decide between equal sums


@compiled
def forget(dossiers: Array) -> None:
    for index in range(len(dossiers)):
        for direction in (GIVING, DRAWING):
            for cell in range(dossiers.shape[2]):
                simd.write_zeros(dossiers[index, direction, cell], 0, SUMS)


@compiled
def index_of(game: GameData, seat: int, other: int) -> int:
    """Where a table keeps this seat's dossier on the other."""
    first: int = game.dossiers_of[seat] * game.seats
    return first + other


@compiled
def note(batch: BatchData, row: int, card: int, slot: int) -> None:
    """Note a trick that is about to be played, for those of the two that keep dossiers."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    giver, drawer = int(table.giver), int(table.drawer)
    fan, hand = table.sizes[giver], table.sizes[drawer]
    taken, old_maid = 1.0 * (slot == table.raised_slot), 1.0 * (game.old_maids >> card & 1)
    for direction in (GIVING, DRAWING):
        seat, other = (drawer, giver) if direction == GIVING else (giver, drawer)
        player = batch.players[seats[seat].player]
        unread = (player.moved_by == codes.HABIT) & (player.trigger < codes.READ)
        if unread | (game.dossiers_of[seat] == codes.NONE):
            continue
        holds = seats[seat].hand & game.old_maids != 0
        at_risk = 1.0 * ((holds == (direction == DRAWING)) & (game.old_maids != 0))
        took, passed = at_risk * taken, at_risk * (1 - taken)
        # A card passed over weighs as much as the chance that the draw would expose a bluff.
        trick = 1.0, taken, 1 / fan, took, took * old_maid
        sums = trick + (passed / (fan - 1), passed * old_maid, at_risk / fan)  # noqa: RUF005
        cells = batch.dossiers[row, index_of(game, seat, other), direction]
        if len(cells) == ALL_CELLS:
            for cell in _like(cells, fan, hand):
                _add(cells[cell], 1.0, sums)
        for span in range(SPAN_CELLS):
            _add(cells[span], _KEPT[span], sums)


@compiled
def _add(sums: Array, kept: float, trick: tuple[float, ...]) -> None:
    for index, added in enumerate(trick):
        sums[index] = kept * sums[index] + added


@compiled
def _like(cells: Array, fan: int, hand: int) -> tuple[int, int, int]:
    """The cells of the tricks that are like the next: by fan, drawer's hand and trick before."""
    latest = cells[0]
    previous = 2 * (latest[TAKEN] > 0) + (latest[OLD_MAID_TAKEN] + latest[OLD_MAID_PASSED] > 0)
    return BY_FAN + _band(fan), BY_HAND + _band(hand + 1), BY_PREVIOUS + previous


@compiled
def _band(size: int) -> int:
    """The band of a size. The bands are up to 2, 3, 4, 5 or 6, and more."""
    return int(size > 2) + int(size > 3) + int(size > 4) + int(size > 6)


@compiled_apart
def write(game: GameData, table: Table, dossiers: Array, seat: int, out: Array, at: int) -> None:
    for steps in range(1, game.seats):
        other = moves.seat_at(game, seat, steps)
        for direction in (GIVING, DRAWING):
            giver, drawer = (other, seat) if direction == GIVING else (seat, other)
            cells = dossiers[index_of(game, seat, other), direction]
            like = _like(cells, table.sizes[giver], table.sizes[drawer])
            for cell in _SPANS + like:
                scale = 1 / (cells[cell, TRICKS] + codes.DOSSIER_PRIOR)
                simd.write_scaled(out, at, cells[cell], scale)  # the sums are one group
                at += SUMS


@compiled
def seems_to_take(sums: Array) -> bool:
    """Whether raised cards were taken more often than by chance."""
    return bool(sums[TAKEN] > sums[TAKEN_BY_CHANCE] + _TIE)


@compiled
def seems_honest(sums: Array, fan: int) -> bool:
    """Whether the raised card was the Old Maid more often than a card of this fan would be."""
    honest = sums[OLD_MAID_TAKEN] + sums[PASSED_AT_RISK] - sums[OLD_MAID_PASSED]
    return bool(honest * fan > sums[TAKEN_AT_RISK] + sums[PASSED_AT_RISK] + _TIE)
