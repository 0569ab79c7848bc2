"""What a finished round pays. Amounts are whole numbers of 1 / (seats - 1), so they sum to zero."""

from oldmaid.engine.codes import PAY_LAST, PAY_PLACES
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import GameData, Seats, Table

ANTE = 1
OLD_MAIDS_FINE = 2


@compiled
def amount(game: GameData, table: Table, seats: Seats, seat: int) -> int:
    others: int = game.seats - 1
    last = -others if table.places[seat] == game.seats else 1
    if game.reward == PAY_LAST:
        return last
    if game.reward == PAY_PLACES:
        return _for_place(game, table, seat)
    return others * (_for_weddings(seats, seat) + OLD_MAIDS_FINE * last)


@compiled
def _for_place(game: GameData, table: Table, seat: int) -> int:
    """One from each seat that it beat, and one to each that beat it: so tied seats share."""
    total = 0
    for other in range(game.seats):
        total += table.places[other] > table.places[seat]
        total -= table.places[other] < table.places[seat]
    return total


@compiled
def _for_weddings(seats: Seats, seat: int) -> int:
    """From each other seat, one for a wedding and its ante for the sweep."""
    own, total = seats[seat], 0
    for other in seats:
        total += own.weddings - other.weddings + ANTE * (int(own.swept) - int(other.swept))
    return total
