"""What a finished round pays. Amounts are whole numbers of 1 / (seats - 1), so they sum to zero."""

from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import NONE, PAY_LAST, PAY_PLACES, Game, Table

STAKE = 1
OLD_MAIDS_FINE = 2


@compiled
def amount(game: Game, table: Table, seat: int) -> int:
    others = game.seats - 1
    last = -others if table.places[seat] == game.seats else 1
    if game.reward == PAY_LAST:
        return last
    if game.reward == PAY_PLACES:
        return _for_place(game, table, seat)
    return others * (_for_weddings(game, table, seat) + OLD_MAIDS_FINE * last)


@compiled
def _for_place(game: Game, table: Table, seat: int) -> int:
    """One from each seat that it beat, and one to each that beat it: so tied seats share."""
    total = 0
    for other in range(game.seats):
        total += table.places[other] > table.places[seat]
        total -= table.places[other] < table.places[seat]
    return total


@compiled
def _for_weddings(game: Game, table: Table, seat: int) -> int:
    total = 0
    for other in range(game.seats):
        total += table.pairs[seat] - table.pairs[other]
    if table.sweeper != NONE:  # otherwise the stakes go back
        total += STAKE * (game.seats * (seat == table.sweeper) - 1)
    return total
