"""Episodes: who sits down for a match, its rounds, waiting and scoring."""

import numpy as np

from oldmaid.engine.codes import HABIT, NONE, OVER, SCORING, WAIT
from oldmaid.engine.machine import rng
from oldmaid.engine.machine.bits import lowest_bit
from oldmaid.engine.machine.compiler import compiled, compiled_apart
from oldmaid.engine.records import Array, BatchData, GameData, HabitData, Seat, Seats, Table
from oldmaid.engine.round import chance, moves, pay
from oldmaid.engine.seeing import dossiers, history, memory, tracking


@compiled
def next_match(game: GameData, table: Table) -> tuple[int, int]:
    """The seed and first seat of this table's next match. The first seat goes round."""
    key, number = rng.mix(table.seed), table.matches
    table.matches += 1
    first = game.first
    if first == NONE:
        offset = rng.high_below(rng.word(key, rng.FIRST_SEAT, 0), game.seats)
        first = (offset + number) % game.seats
    return rng.as_seed(rng.word(key, rng.MATCHES, number)), first


@compiled
def next_round(game: GameData, table: Table) -> tuple[int, int]:
    """The seed and first seat of the round after this one, so one code fixes a whole match."""
    seed = rng.as_seed(rng.word(table.key, rng.NEXT_DEAL, 0))
    return seed, moves.seat_at(game, table.first, 1)


@compiled_apart
def seat_players(batch: BatchData, row: int, deal_seed: int) -> None:
    """Begin a match: fill each seat from its pool, and forget the one before."""
    game, table, key = batch.games[0], batch.tables[row], rng.mix(deal_seed)
    table.round = table.finished = table.habits = table.acted = table.illegal = table.asked = 0
    table.stakes = 0
    for number in range(game.seats):
        seat = batch.seats[row, number]
        fill_seat(batch, table, seat, number, key)
        seat.owed = seat.stakes = seat.lasts = seat.latest_place = 0
    _forget(batch, batch.notes, row, True)
    for index in range(batch.results.shape[1]):
        batch.results[row, index].played = False


@compiled
def fill_seat(batch: BatchData, table: Table, seat: Seat, number: int, key: rng.Word) -> None:
    """Draw a player from the seat's pool. Its bit of `table.habits` must be clear."""
    game = batch.games[0]
    low, size = np.int64(game.pool_start[number]), np.int64(game.pool_size[number])
    if size > 1:
        lot = np.int64(rng.word(key, rng.POOL, number) >> np.uint64(32))
        while size > 1:
            half = size >> 1
            low, size = low + half * (batch.players[low + half - 1].lot_end <= lot), size - half
    seat.player = low
    player = batch.players[seat.player]
    table.habits |= (player.moved_by == HABIT) << number
    seat.raises_on = _raises_on(game, player.usual) | _raises_on(game, player.triggered)
    seat.raises_on &= game.raisable


@compiled
def _raises_on(game: GameData, habit: HabitData) -> int:
    if habit.raise_otherwise > 0:
        return moves.EVERY_CARD
    return int(game.old_maids * (habit.raise_old_maid + habit.raise_plain > 0))


@compiled
def clear_table(batch: BatchData, row: int, deal_seed: int, first: int) -> None:
    game, table = batch.games[0], batch.tables[row]
    table.deal_seed, table.key = deal_seed, rng.mix(deal_seed)
    moves.clear(game, table, batch.seats[row], first)
    _forget(batch, batch.notes, row, False)


@compiled
def _forget(batch: BatchData, notes: Array | None, row: int, whole_match: bool) -> None:
    if notes is not None:
        memory.forget(notes[row], whole_match)
        if whole_match and batch.games[0].keeps_records:
            history.forget(batch.events[row])
            dossiers.forget(batch.dossiers[row])


@compiled
def lay_out(game: GameData, table: Table, seats: Seats, held: Array) -> None:
    """Deal chosen hands: each seat's count of each card, then that of the card set aside."""
    table.chosen_hands = True
    for card in range(held.shape[1]):
        for seat in range(game.seats):
            for _ in range(held[seat, card]):
                moves.give(seats[seat], 1 << card)
        if held[game.seats, card]:
            table.aside = card
    for pairing_class in range(game.classes):
        cards, out = game.class_cards[pairing_class], game.class_sizes[pairing_class]
        for holder in seats:
            out -= moves.count(holder, cards)
        table.pairs_out[pairing_class] = out >> 1


@compiled_apart
def deal_round(batch: BatchData, row: int, deal_seed: int, first: int) -> None:
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    clear_table(batch, row, deal_seed, first)
    chance.deal(game, table, seats)
    open_round(batch, batch.counts, row)


@compiled
def open_round(batch: BatchData, counts: Array | None, row: int) -> None:
    """Go from dealt hands to the first offer, and let the seats count the cards."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    moves.open_round(game, table, seats)
    if counts is not None:
        for index in range(counts.shape[1]):
            tracking.begin(game, table, seats, game.tracking[index], counts[row, index])


@compiled_apart
def begin_next_match(batch: BatchData, row: int) -> None:
    deal_seed, first = next_match(batch.games[0], batch.tables[row])
    seat_players(batch, row, deal_seed)
    deal_round(batch, row, deal_seed, first)


@compiled_apart
def close_rounds(batch: BatchData, row: int) -> None:
    """Pay the round that has ended, and deal on until one is in play or the match is over."""
    game, table = batch.games[0], batch.tables[row]
    while table.phase == SCORING and _close_round(batch, row):
        deal_seed, first = next_round(game, table)
        deal_round(batch, row, deal_seed, first)


@compiled
def _close_round(batch: BatchData, row: int) -> bool:
    """Pay a round that has ended, once nobody has to wait. Says whether another follows."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    ends_match = table.truncated or table.round + 1 >= game.match_rounds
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
        _keep_result(table, seats[0], batch.results[row, table.round])
    table.round += 1
    table.phase, table.actor = OVER, NONE
    return not ends_match


@compiled
def _keep_result(table: Table, seat_data: Seat, result: Table) -> None:
    result.owed, result.stakes = seat_data.owed, seat_data.stakes
    result.played, result.truncated = True, table.truncated
    result.deal_seed, result.first = table.deal_seed, table.first
    result.draws, result.opening_pairs = table.draws, table.opening_pairs
    for seat in range(len(table.places)):
        result.places[seat] = table.places[seat]
