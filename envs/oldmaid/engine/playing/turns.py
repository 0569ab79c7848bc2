"""Playing a table up to the next decision that Python has to make."""

from oldmaid.engine.codes import DRAW, NONE, OVER, PASS, RAISE, SCORING, WAIT
from oldmaid.engine.machine.compiler import compiled
from oldmaid.engine.playing import habits, matches
from oldmaid.engine.records import Array, BatchData, GameData, Seats, Table
from oldmaid.engine.round import actions, chance, moves, pay
from oldmaid.engine.seeing import dossiers, history, memory, tracking


@compiled
def play(
    batch: BatchData, players: Array | None, row: int, action: int, max_turns: int
) -> tuple[bool, bool]:
    """Play `action`, unless it is NONE, then the habits' turns.

    Says whether the action was a forfeit, and whether play paused after `max_turns`. `players`
    are the batch's, or None where the caller has every seat, so that no habit is compiled.
    """
    game, table = batch.games[0], batch.tables[row]
    forfeited = False
    if table.phase == OVER:
        matches.begin_next_match(batch, row)
        action = NONE
    elif action != NONE:
        forfeited = _accept(game, table, batch.seats[row], action)
    while True:
        if table.phase == SCORING:
            matches.close_rounds(batch, row)
            action = NONE
        if table.phase > DRAW or not _play_turn(batch, players, row, action):
            return forfeited, False
        action, max_turns = NONE, max_turns - 1
        if max_turns <= 0 and table.phase == RAISE:
            return forfeited, True


@compiled
def _accept(game: GameData, table: Table, seats: Seats, action: int) -> bool:
    """Note that the seat to act has chosen. Says whether its action was masked out."""
    bit, legal = 1 << table.actor, actions.is_legal(game, table, seats[table.giver], action)
    table.acted |= game.callers & bit
    table.illegal &= ~bit
    if not legal:
        table.illegal |= bit
        if not table.truncated:  # that has no places to lose
            moves.forfeit(game, table, table.actor)
    if table.phase == WAIT:
        table.phase = SCORING
    return not legal


@compiled
def _play_turn(batch: BatchData, players: Array | None, row: int, action: int) -> bool:
    """Play through one draw. Says False if it stopped at a decision that is not a habit's."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    giver = seats[table.giver]
    if table.phase == RAISE:
        if action == NONE:
            if not table.habits >> table.giver & 1:
                return False
            action = PASS
            if players is not None:  # noqa: SIM102 (numba leaves out only a whole branch)
                if giver.hand & giver.raises_on:
                    action = habits.choose(batch, row, players[giver.player], True)
        actions.play_raise(game, table, giver, action)
        action = NONE
    if action == NONE:
        if not table.habits >> table.drawer & 1:
            return False
        if players is not None:
            action = habits.choose(batch, row, players[seats[table.drawer].player], False)
    _play_draw(batch, row, action)
    return True


@compiled
def _play_draw(batch: BatchData, row: int, action: int) -> None:
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    slot = action - actions.draw_action(game, 0)
    card = chance.card_in_slot(game, table, seats[table.giver], slot)
    take_card(batch, batch.notes, row, card, slot)


@compiled
def take_card(batch: BatchData, notes: Array | None, row: int, card: int, slot: int) -> None:
    """Make the draw, and let the seats note what they saw of it."""
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    if notes is not None:
        if game.keeps_records:
            _record(batch, row, card, slot)
        if notes.shape[1] or batch.counts.shape[1]:
            draw = memory.watched_draw(game, table, seats, card, slot)
            memory.remember(batch, row, draw)
            for index in range(batch.counts.shape[1]):
                seat, count = game.tracking[index], batch.counts[row, index]
                tracking.follow(game, table, seats, seat, count, draw)
            return
    moves.draw(game, table, seats, card)


@compiled
def _record(batch: BatchData, row: int, card: int, slot: int) -> None:
    game, table, seats = batch.games[0], batch.tables[row], batch.seats[row]
    if game.stake:
        pay.settle_stake(game, table, seats, slot)
    if batch.events.shape[1]:
        history.record(game, table, seats[table.drawer], batch.events[row], card, slot)
    if batch.dossiers.shape[1] and table.raised_slot != NONE and table.sizes[table.giver] > 1:
        dossiers.note(batch, row, card, slot)
