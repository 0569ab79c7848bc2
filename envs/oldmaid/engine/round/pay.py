"""Rewards. They are whole numbers of stakes and of 1 / (seats - 1), so they sum to zero."""

from oldmaid.engine.codes import NONE, PAY_LAST, PAY_PLACES, SHOWN_OLD_MAID, SHOWN_PLAIN
from oldmaid.engine.machine.compiler import compiled
from oldmaid.engine.records import GameData, Seat, Seats, Table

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
def settle_stake(game: GameData, table: Table, seats: Seats, slot: int) -> None:
    """Show a raised card that is about to be passed over. If it is plain, the drawer pays."""
    table.shown = 0
    if table.raised_slot != NONE and table.raised_slot != slot:
        bluffed = not game.old_maids >> table.raised_card & 1
        table.shown = SHOWN_PLAIN if bluffed else SHOWN_OLD_MAID
        table.stakes += bluffed
        seats[table.giver].stakes += bluffed
        seats[table.drawer].stakes -= bluffed


@compiled
def collect(game: GameData, seat: Seat) -> float:
    """All that the seat has won since this was last called."""
    due: float = seat.owed / (game.seats - 1) + game.stake * seat.stakes
    seat.owed = seat.stakes = 0
    return due


@compiled
def _for_place(game: GameData, table: Table, seat: int) -> int:
    """A seat gets one from each that it beat, and pays one to each that beat it, so ties share."""
    total = 0
    for other in range(game.seats):
        total += table.places[other] > table.places[seat]
        total -= table.places[other] < table.places[seat]
    return total


@compiled
def _for_weddings(seats: Seats, seat: int) -> int:
    """A seat gets one from each other seat for a wedding, and their antes for the sweep."""
    seat_data, total = seats[seat], 0
    for other in seats:
        total += (
            seat_data.weddings - other.weddings + ANTE * (int(seat_data.swept) - int(other.swept))
        )
    return total
