"""The engine's entry points: loops over the chosen rows of a batch.

Each takes the batch as a plain tuple, which numba unpacks much faster than a named one.
"""

from typing import Any

from oldmaid.engine import actions, chance, habits, matches, moves, observe
from oldmaid.engine.compiler import compiled, kernel
from oldmaid.engine.records import CALLER, NONE, OVER, SCORING, Array, Batch

Arrays = tuple[Any, ...]

# Rows of the arrays that `report` fills.
INFO_KEYS = ("illegal", "place", "rounds", "lasts")
ILLEGAL, PLACE, ROUNDS, LASTS = range(4)
TERMINATED, TRUNCATED = range(2)

# What `sample` can find wrong with an agent's probabilities.
NOT_A_NUMBER, NEGATIVE, ILLEGAL_MOVE, BAD_TOTAL = range(1, 5)
STRAY_TOLERANCE = 1e-6
TOTAL_TOLERANCE = 1e-3


@kernel
def draw_deals(arrays: Arrays, deal_seeds: Array, firsts: Array) -> None:
    """Take each table's next match from its own seed."""
    batch = Batch(*arrays)
    for row in range(len(batch.tables)):
        deal_seeds[row], firsts[row] = matches.next_match(batch.games[0], batch.tables[row])


@kernel
def start(arrays: Arrays, deal_seeds: Array, firsts: Array, holders: Array) -> None:
    """Begin a match at every table, from the chosen hands in `holders` unless that is empty."""
    batch = Batch(*arrays)
    game = batch.games[0]
    for row in range(len(batch.tables)):
        table = batch.tables[row]
        matches.seat_players(batch, row, deal_seeds[row])
        matches.clear_table(batch, row, deal_seeds[row], firsts[row])
        if len(holders):
            matches.lay_out(game, table, holders[row])
        else:
            chance.deal(game, table)
        moves.open_round(game, table)


@kernel
def advance(arrays: Arrays, rows: Array, chosen: Array, movers: Array) -> tuple[int, bool]:
    """Play each row's chosen action, or none for NONE, then on until Python has to decide.

    A table whose match was over begins the next instead. `movers` gets the agent that each row
    waits for, or CALLER. Returns how many rows wait for an agent, and whether anyone forfeited.
    """
    batch = Batch(*arrays)
    game = batch.games[0]
    waiting, forfeited = 0, False
    for index in range(len(rows)):
        row, action = rows[index], chosen[index]
        table = batch.tables[row]
        deal_seed, first = NONE, NONE
        if table.phase == OVER:
            deal_seed, first = matches.next_match(game, table)
            matches.seat_players(batch, row, deal_seed)
            action = NONE
        elif action != NONE:
            seat = table.actor
            if not matches.take_turn(game, table, action):
                action = NONE
            forfeited |= table.illegal >> seat & 1 != 0

        while True:
            if deal_seed != NONE:
                matches.deal_round(batch, row, deal_seed, first)
            matches.play_until_called(batch, row, action)
            if table.phase != SCORING or not matches.close_round(batch, row):
                break
            deal_seed, first = matches.next_round(game, table)
            action = NONE

        movers[index] = CALLER
        if table.phase != OVER:
            movers[index] = batch.players[table.players[table.actor]].moved_by
        waiting += movers[index] != CALLER
    return waiting, forfeited


@kernel
def first_refused(arrays: Arrays, chosen: Array, space: int, strict: bool) -> int:
    """The first row whose action is outside the space or, if `strict`, masked out; or NONE."""
    batch = Batch(*arrays)
    for row in range(len(batch.tables)):
        table, action = batch.tables[row], chosen[row]
        if not 0 <= action < space:
            return row
        if strict and table.phase != OVER and not actions.is_legal(batch.games[0], table, action):
            return row
    return NONE


@kernel
def observations(arrays: Arrays, rows: Array, seat: int, out: Array, masks: Array) -> None:
    """What `seat`, or for NONE the seat to act, sees. Memory is added if `out` has room for it."""
    batch = Batch(*arrays)
    game = batch.games[0]
    for index in range(len(rows)):
        row = rows[index]
        for column in range(out.shape[1]):
            out[index, column] = 0
        for column in range(masks.shape[1]):
            masks[index, column] = 0
        table = batch.tables[row]
        observer = table.actor if seat == NONE else seat
        observe.write_table(game, table, observer, out[index], masks[index])
        if out.shape[1] > game.offsets.passed:
            own = game.memory_of[observer]
            memory, whereabouts = batch.memories[row, own], batch.whereabouts[row, own]
            observe.write_memory(game, memory, whereabouts, observer, out[index])


@kernel
def report(arrays: Arrays, rows: Array, seats: Array, pay: Array, ends: Array, info: Array) -> None:
    """Collect what each row owes its seat, and say how its match stands."""
    batch = Batch(*arrays)
    game = batch.games[0]
    for index in range(len(rows)):
        table, seat = batch.tables[rows[index]], seats[index]
        pay[index] = 0.0
        # A reset cannot pay, so rounds that ended before the caller's first move wait for it.
        if table.acted and table.owed[seat]:
            pay[index] = table.owed[seat] / (game.seats - 1)
            table.owed[seat] = 0
        ends[TERMINATED, index] = table.phase == OVER and not table.truncated
        ends[TRUNCATED, index] = table.phase == OVER and table.truncated
        info[ILLEGAL, index] = table.illegal >> seat & 1
        info[PLACE, index] = table.latest_places[seat]
        info[ROUNDS, index] = table.finished
        info[LASTS, index] = table.lasts[seat]


@kernel
def sample(arrays: Arrays, rows: Array, probabilities: Array, chosen: Array) -> tuple[int, int]:
    """Pick each row's action with the acting seat's stream.

    Returns the index of the first row that is no distribution over the legal actions and what is
    wrong with it, or NONE twice.
    """
    batch = Batch(*arrays)
    game = batch.games[0]
    for index in range(len(rows)):
        table, odds = batch.tables[rows[index]], probabilities[index]
        total, fault = _legal_total(game, table, odds)
        if fault != NONE:
            return index, fault
        left = chance.actors_fraction(table) * total
        for action in range(len(odds)):
            if odds[action] > 0 and actions.is_legal(game, table, action):
                chosen[index] = action
                left -= odds[action]
                if left < 0:
                    break
    return NONE, NONE


@compiled
def _legal_total(game: Any, table: Any, odds: Array) -> tuple[float, int]:
    total, stray = 0.0, 0.0
    for action in range(len(odds)):
        if not odds[action] >= 0:
            return total, NEGATIVE if odds[action] < 0 else NOT_A_NUMBER
        if odds[action] > 0 and actions.is_legal(game, table, action):
            total += odds[action]
        else:
            stray += odds[action]
    if stray > STRAY_TOLERANCE:
        return total, ILLEGAL_MOVE
    return total, BAD_TOTAL if abs(total - 1) > TOTAL_TOLERANCE else NONE


@kernel
def habit_probabilities(players: Array, seen: Array, masks: Array, out: Array) -> None:
    """The first player's probabilities for each observation."""
    for index in range(len(seen)):
        habits.write_probabilities(players[0], seen[index], masks[index], out[index])
