"""Styles: which of its two habits a player follows now, from what its own seat has seen."""

from oldmaid.engine import codes
from oldmaid.engine.machine.compiler import compiled, compiled_apart
from oldmaid.engine.records import Array, GameData, PlayerData, Seat, Table
from oldmaid.engine.seeing import dossiers

Role = tuple[int, int, bool]  # a seat, its partner in a draw, and whether it is the giver


@compiled_apart
def is_triggered(
    game: GameData, table: Table, seat_data: Seat, kept: Array, player: PlayerData
) -> bool:
    """Whether the trigger holds for the seat to act. `kept` are its table's dossiers."""
    raising = table.phase == codes.RAISE
    role = table.actor, table.drawer if raising else table.giver, raising
    return holds(game, table, seat_data, kept, player, role)


@compiled
def holds(
    game: GameData, table: Table, seat_data: Seat, kept: Array, player: PlayerData, role: Role
) -> bool:
    seat, other, raising = role
    trigger, at = player.trigger, player.at
    fan = table.sizes[seat] if raising else table.sizes[other]
    if trigger <= codes.SMALL_FAN:
        return bool((table.sizes[seat] if trigger == codes.SMALL_HAND else fan) <= at)
    if trigger == codes.LATE:
        return bool(table.round >= at)
    if trigger <= codes.LOSS:
        return bool((table.round if trigger == codes.CYCLE else seat_data.lasts) // at % 2)

    # A reader looks at what the other did in its present role, and a copier at what the other did
    # in the opposite one. A second-guesser looks at what it has itself done in its present role.
    direction = dossiers.DRAWING if raising != (trigger == codes.COPY) else dossiers.GIVING
    sums = kept[dossiers.index_of(game, seat, other), direction, player.span]
    if raising == (trigger == codes.READ):
        return dossiers.seems_to_take(sums)
    return dossiers.seems_honest(sums, fan)
