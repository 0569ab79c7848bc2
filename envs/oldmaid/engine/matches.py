"""Episodes: a match's rounds, the bots' turns between a caller's moves, waiting and scoring."""

from oldmaid.engine import actions, cards, chance, habits, memory, moves, pay, streams
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import (
    HABIT,
    NONE,
    OVER,
    SCORING,
    WAIT,
    Array,
    Batch,
    Game,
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


@compiled
def seat_players(batch: Batch, row: int, deal_seed: int) -> None:
    """Begin a match: fill each seat from its pool, and forget the one before."""
    game, table = batch.games[0], batch.tables[row]
    key = streams.mix(deal_seed)
    for seat in range(game.seats):
        pick = streams.high_below(streams.word(key, streams.POOL, seat), game.pool_size[seat])
        table.players[seat] = game.pool_start[seat] + pick
        table.owed[seat] = table.lasts[seat] = table.latest_places[seat] = 0
    table.round = table.finished = table.acted = table.illegal = 0
    for index in range(batch.memories.shape[1]):
        memory.forget_match(game, batch.memories[row, index])
    for index in range(batch.results.shape[1]):
        batch.results[row, index].played = False


@compiled
def clear_table(batch: Batch, row: int, deal_seed: int, first: int) -> None:
    game, table = batch.games[0], batch.tables[row]
    table.deal_seed, table.key = deal_seed, streams.mix(deal_seed)
    moves.clear(game, table, first)
    for index in range(batch.memories.shape[1]):
        memory.forget_round(game, batch.memories[row, index])


@compiled
def lay_out(game: Game, table: Table, holders: Array) -> None:
    """Put each card with its holder: a seat, `game.seats` for aside, or NONE for the discards."""
    table.chosen_hands = True
    for card in range(game.cards):
        if holders[card] == game.seats:
            table.aside = card
        elif holders[card] == NONE:
            cards.store(table.discards, cards.union(cards.load(table.discards), cards.only(card)))
        else:
            moves.give(table, holders[card], card)


@compiled
def deal_round(batch: Batch, row: int, deal_seed: int, first: int) -> None:
    game, table = batch.games[0], batch.tables[row]
    clear_table(batch, row, deal_seed, first)
    chance.deal(game, table)
    moves.open_round(game, table)


@compiled
def take_turn(game: Game, table: Table, action: int) -> bool:
    """Note that the seat to act has chosen. Says whether that leaves a move to be played."""
    seat, legal = table.actor, actions.is_legal(game, table, action)
    table.acted |= game.callers & (1 << seat)
    table.illegal = table.illegal & ~(1 << seat) | (not legal) << seat
    if not legal:
        moves.forfeit(game, table, seat)
    elif table.phase == WAIT:
        table.phase = SCORING
    return table.phase != SCORING


@compiled
def play_until_called(batch: Batch, row: int, action: int) -> None:
    """Play `action`, unless it is NONE, then the habits' turns, until Python has to decide."""
    game, table = batch.games[0], batch.tables[row]
    while True:
        if action != NONE:
            actions.play(batch, row, action)
        if table.phase == SCORING:
            return
        player = batch.players[table.players[table.actor]]
        if player.moved_by != HABIT:
            return
        action = habits.choose(game, table, player)


@compiled
def close_round(batch: Batch, row: int) -> bool:
    """Pay a round that has ended, once nobody has to wait. Says whether another follows."""
    game, table = batch.games[0], batch.tables[row]
    ends_match = table.truncated or table.round + 1 == game.match_rounds
    idle = game.callers & ~table.acted
    if ends_match and idle:
        table.phase, table.actor = WAIT, cards.lowest_bit(idle)
        return False

    for seat in range(game.seats):
        table.latest_places[seat] = table.places[seat]
        if not table.truncated:
            table.owed[seat] += pay.amount(game, table, seat)
            table.lasts[seat] += table.places[seat] == game.seats
    table.finished += not table.truncated
    if batch.results.shape[1]:
        _keep_result(game, table, batch.results[row, table.round])
    table.round += 1
    table.phase, table.actor = OVER, NONE
    return not ends_match


@compiled
def _keep_result(game: Game, table: Table, result: Table) -> None:
    result.played, result.truncated = True, table.truncated
    result.deal_seed, result.first = table.deal_seed, table.first
    result.draws, result.opening_pairs = table.draws, table.opening_pairs
    for seat in range(game.seats):
        result.places[seat] = table.places[seat]
