"""Episodes: a match's rounds, the bots' turns between a caller's moves, waiting and scoring."""

from oldmaid.engine import actions, chance, habits, memory, moves, pay, streams
from oldmaid.engine.bits import lowest_bit
from oldmaid.engine.compiler import compiled, compiled_apart
from oldmaid.engine.records import (
    HABIT,
    NONE,
    OVER,
    RAISE,
    SCORING,
    WAIT,
    Array,
    Batch,
    Game,
    Seats,
    Table,
)


@compiled
def next_match(game: Game, table: Table) -> tuple[int, int]:
    """The seed and first seat of this table's next match. The first seat goes round."""
    key, number = streams.mix(table.seed), table.matches
    table.matches += 1
    first = game.first
    if first == NONE:
        offset = streams.high_below(streams.word(key, streams.FIRST_SEAT, 0), game.seats)
        first = (offset + number) % game.seats
    return streams.as_seed(streams.word(key, streams.MATCHES, number)), first


@compiled
def next_round(game: Game, table: Table) -> tuple[int, int]:
    """The seed and first seat of the round after this one, so one code fixes a whole match."""
    seed = streams.as_seed(streams.word(table.key, streams.NEXT_DEAL, 0))
    return seed, moves.seat_at(game, table.first, 1)


@compiled_apart
def seat_players(batch: Batch, row: int, deal_seed: int) -> None:
    """Begin a match: fill each seat from its pool, and forget the one before."""
    game, table, key = batch.games[0], batch.tables[row], streams.mix(deal_seed)
    table.round = table.finished = table.habits = table.acted = table.illegal = 0
    for number in range(game.seats):
        seat = batch.seats[row, number]
        pick = streams.high_below(streams.word(key, streams.POOL, number), game.pool_size[number])
        seat.player = game.pool_start[number] + pick
        seat.owed = seat.lasts = seat.latest_place = 0
        player = batch.players[seat.player]
        table.habits |= (player.moved_by == HABIT) << number
        seat.raises_on = game.old_maids * (player.raise_old_maid + player.raise_plain > 0)
    for index in range(batch.memories.shape[1]):
        memory.forget_match(game, batch.memories[row, index])
    for index in range(batch.results.shape[1]):
        batch.results[row, index].played = False


@compiled
def clear_table(batch: Batch, row: int, deal_seed: int, first: int) -> None:
    game, table = batch.games[0], batch.tables[row]
    table.deal_seed, table.key = deal_seed, streams.mix(deal_seed)
    moves.clear(game, table, batch.seats[row], first)
    for index in range(batch.memories.shape[1]):
        memory.forget_round(game, batch.memories[row, index])


@compiled
def lay_out(game: Game, table: Table, seats: Seats, holders: Array) -> None:
    """Put each card with its holder: a seat, `game.seats` for aside, or NONE for the discards."""
    table.chosen_hands = True
    for card in range(game.cards):
        if holders[card] == game.seats:
            table.aside = game.pack[card]
        elif holders[card] != NONE:
            moves.give(game, seats[holders[card]], game.pack[card])


@compiled_apart
def deal_round(batch: Batch, row: int, deal_seed: int, first: int) -> None:
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    clear_table(batch, row, deal_seed, first)
    chance.deal(game, table, seats)
    moves.open_round(game, table, seats)


@compiled
def take_turn(game: Game, table: Table, seats: Seats, action: int) -> bool:
    """Note that the seat to act has chosen. Says whether it forfeited."""
    bit, legal = 1 << table.actor, actions.is_legal(game, table, seats[table.giver], action)
    table.acted |= game.callers & bit
    table.illegal &= ~bit
    if not legal:
        table.illegal |= bit
        moves.forfeit(game, table, table.actor)
    elif table.phase == WAIT:
        table.phase = SCORING
    return not legal


@compiled
def play_until_called(batch: Batch, row: int, action: int) -> None:
    """Play `action`, unless it is NONE, then the habits' turns, until Python has to decide."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    while table.phase != SCORING:
        giver = seats[table.giver]
        if table.phase == RAISE:
            if action == NONE:
                if not table.habits >> table.giver & 1:
                    return
                action = habits.choose_raise(game, table, giver, batch.players[giver.player])
            actions.play_raise(game, table, giver, action)
            action = NONE
        if action == NONE:
            if not table.habits >> table.drawer & 1:
                return
            habit = batch.players[seats[table.drawer].player]
            action = habits.choose_draw(game, table, table.sizes[table.giver], habit)
        actions.play_draw(batch, row, action)
        action = NONE


@compiled_apart
def close_round(batch: Batch, row: int) -> bool:
    """Pay a round that has ended, once nobody has to wait. Says whether another follows."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    ends_match = table.truncated or table.round + 1 == game.match_rounds
    idle = game.callers & ~table.acted
    if ends_match and idle:
        table.phase, table.actor = WAIT, lowest_bit(idle)
        return False

    for number in range(game.seats):
        seat = seats[number]
        seat.latest_place = table.places[number]
        if not table.truncated:
            seat.owed += pay.amount(game, table, seats, number)
            seat.lasts += table.places[number] == game.seats
    table.finished += not table.truncated
    if batch.results.shape[1]:
        _keep_result(table, batch.results[row, table.round])
    table.round += 1
    table.phase, table.actor = OVER, NONE
    return not ends_match


@compiled
def _keep_result(table: Table, result: Table) -> None:
    result.played, result.truncated = True, table.truncated
    result.deal_seed, result.first = table.deal_seed, table.first
    result.draws, result.opening_pairs = table.draws, table.opening_pairs
    for seat in range(len(table.places)):
        result.places[seat] = table.places[seat]
