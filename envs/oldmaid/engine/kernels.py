"""The engine's entry points: loops over the chosen rows of a batch.

Each takes the batch as a plain tuple, which numba unpacks much faster than a named one. Several
threads may run one at once, over different rows.
"""

from typing import Any

from oldmaid.engine import codes
from oldmaid.engine.codes import (
    CALLER,
    DRAW,
    NONE,
    OVER,
    PASS,
    PAUSED,
)
from oldmaid.engine.machine import rng, simd
from oldmaid.engine.machine.bits import lowest_bit
from oldmaid.engine.machine.compiler import compiled, kernel, unsigned
from oldmaid.engine.networks import sums
from oldmaid.engine.playing import habits, matches, styles, turns
from oldmaid.engine.records import Array, BatchData, Table
from oldmaid.engine.round import actions, chance, moves, pay
from oldmaid.engine.seeing import observe
from oldmaid.engine.seeing.observe import ExtraParts

Arrays = tuple[Any, ...]
Turn = tuple[int, int, int, int, bool]  # the seat to act, and all that the outcomes depend on

_BLOCK = 32  # tables that fit in the processor's cache together
_NO_PAUSE = 2**62  # turns
_TURNS_A_DECISION = 16  # a network takes about as long over one as habits do over so many


@kernel
def draw_deals(arrays: Arrays, rows: Array, deal_seeds: Array, firsts: Array) -> None:
    """Take each table's next match from its own seed."""
    batch = BatchData(*arrays)
    for index in range(len(rows)):
        table = batch.tables[rows[index]]
        deal_seeds[index], firsts[index] = matches.next_match(batch.games[0], table)


@kernel
def start(
    arrays: Arrays, rows: Array, deal_seeds: Array, firsts: Array, hands: Array, new_match: bool
) -> None:
    """Deal a round at these tables, from the chosen hands in `hands` unless that is empty."""
    batch = BatchData(*arrays)
    game = batch.games[0]
    for index in range(len(rows)):
        row = rows[index]
        table, seats = batch.tables[row], batch.seats[row]
        if new_match:
            matches.seat_players(batch, row, deal_seeds[index])
        table.acted = table.illegal = 0
        matches.clear_table(batch, row, deal_seeds[index], firsts[index])
        if len(hands):
            matches.lay_out(game, table, seats, hands[index])
        else:
            chance.deal(game, table, seats)
        matches.open_round(batch, batch.counts, row)


@kernel
def advance(
    arrays: Arrays, rows: Array, chosen: Array, movers: Array, max_turns: int
) -> tuple[int, bool, bool]:
    """Play each row's chosen action, or none for NONE, then on until Python has to decide.

    A table whose match was over begins the next instead. `movers` gets the agent that each row
    waits for, CALLER, or PAUSED if it paused after `max_turns`. Returns how many rows wait for an
    agent, whether anyone forfeited, and whether any table paused.
    """
    batch = BatchData(*arrays)
    waiting, forfeited, paused = 0, False, False
    for index in range(len(rows)):
        row = rows[index]
        forfeit, pause = turns.play(batch, batch.players, row, chosen[index], max_turns)
        movers[index] = mover = PAUSED if pause else _mover(batch, row)
        waiting, forfeited, paused = waiting + (mover >= 0), forfeited | forfeit, paused | pause
    return waiting, forfeited, paused


@kernel
def advance_among_networks(
    arrays: Arrays,
    rows: Array,
    chosen: Array,
    movers: Array,
    max_turns: int,
    seated: Array,
    weights: Array,
    scratch: Arrays,
) -> tuple[int, bool, bool]:
    """`advance`, which also plays each agent that is a network in `seated`."""
    batch, work = BatchData(*arrays), sums.Scratch(*scratch)
    waiting, forfeited, paused = 0, False, False
    for index in range(len(rows)):
        row, action, left = rows[index], chosen[index], max_turns
        while True:
            forfeit, pause = turns.play(batch, batch.players, row, action, max_turns)
            forfeited, left = forfeited | forfeit, left - _TURNS_A_DECISION
            mover = _mover(batch, row)
            if pause or (left < 0 and mover != CALLER):
                mover, paused = PAUSED, True
            if mover < 0 or not seated[mover].architecture:
                break
            action = sums.choose(batch, row, seated[mover], weights, work)
            if action == NONE:  # it has failed, and Python will say how
                break
        movers[index], waiting = mover, waiting + (mover >= 0)
    return waiting, forfeited, paused


@compiled
def _mover(batch: BatchData, row: int) -> int:
    table = batch.tables[row]
    if not batch.games[0].has_agents or table.phase == OVER:
        return CALLER
    mover: int = batch.players[batch.seats[row, table.actor].player].moved_by
    return mover


@kernel
def play_alone(arrays: Arrays, action: int) -> tuple[bool, Turn]:
    """`advance` and `turn`, for one table at which the caller has every seat."""
    batch = BatchData(*arrays)
    return turns.play(batch, None, 0, action, 1)[0], _turn(batch.tables[0])


@kernel
def force_draw(arrays: Arrays, slot: int, card: int) -> None:
    """Make the first table's draw, with the caller and not the fan saying which card it is."""
    batch = BatchData(*arrays)
    turns.take_card(batch, batch.notes, 0, card, slot)


@kernel
def first_refused(arrays: Arrays, chosen: Array, space: int, strict: bool) -> int:
    """The first row whose action is outside the space or, if `strict`, masked out; or NONE."""
    batch = BatchData(*arrays)
    outside = 0
    for row in range(len(chosen)):  # with no branch, so that it takes many actions at a time
        outside |= chosen[row] | (space - 1 - chosen[row])
    for row in range(len(chosen) * (strict | (outside < 0))):
        if not 0 <= chosen[row] < space:
            return row
        if strict and batch.tables[row].phase != OVER and not _is_legal(batch, row, chosen[row]):
            return row
    return NONE


@kernel
def observations(
    arrays: Arrays, rows: Array, seat: int, extras: ExtraParts, out: Array, masks: Array
) -> None:
    """What `seat`, or for NONE the seat to act, sees."""
    batch = BatchData(*arrays)
    for index in range(len(rows)):
        row = rows[index]
        observer = moves.seat_to_act(batch.tables[row]) if seat == NONE else seat
        observe.write(batch, row, observer, extras, out[index], masks[index])


@kernel
def states(arrays: Arrays, out: Array) -> None:
    """Write every table's state."""
    batch = BatchData(*arrays)
    for row in range(len(out)):
        observe.write_state(batch.games[0], batch.tables[row], batch.seats[row], out[row])


@kernel
def observe_alone(arrays: Arrays, seat: int, extras: ExtraParts, out: Array, mask: Array) -> None:
    """Write what `observations` would, for the first table."""
    observe.write(BatchData(*arrays), 0, seat, extras, out, mask)


@kernel
def turn(arrays: Arrays) -> Turn:
    """The seat to act at the first table, and what its latest moves have come to."""
    return _turn(BatchData(*arrays).tables[0])


@compiled
def _turn(table: Table) -> Turn:
    return (
        table.actor,
        table.round,
        table.illegal,
        table.stakes,
        (table.acted != 0) & (table.round > 0),
    )


@kernel
def next_round(arrays: Arrays) -> tuple[int, int]:
    """The seed and first seat that follow the first table's round in a match."""
    batch = BatchData(*arrays)
    return matches.next_round(batch.games[0], batch.tables[0])


@kernel
def collect(arrays: Arrays, rows: Array, seat: int, outputs: Arrays) -> None:
    """Collect what each row owes this seat, and say how its match stands.

    For NONE, the first row is for seat 0, the next for seat 1, and so on.
    """
    batch = BatchData(*arrays)
    for index in range(len(rows)):
        _collect(batch, rows[index], index if seat == NONE else seat, outputs, index)


@compiled
def _collect(batch: BatchData, row: int, number: int, outputs: Arrays, index: int) -> None:
    table, seat = batch.tables[row], batch.seats[row, number]
    rewards, terminated, truncated, info = outputs
    rewards[index] = 0
    if table.round | table.illegal | table.stakes == 0:
        terminated[index] = truncated[index] = False
        for column in range(len(codes.INFO_KEYS)):
            info[index, column] = 0
        return
    # A reset cannot pay, so rounds that ended before the caller's first move wait for it.
    if table.acted:
        rewards[index] = pay.collect(batch.games[0], seat)
    terminated[index] = table.phase == OVER and not table.truncated
    truncated[index] = table.phase == OVER and table.truncated
    info[index, codes.ILLEGAL] = table.illegal >> number & 1
    info[index, codes.PLACE] = seat.latest_place
    info[index, codes.ROUNDS] = table.finished
    info[index, codes.LASTS] = seat.lasts


@kernel
def step_among_habits(
    arrays: Arrays,
    chosen: Array,
    outputs: Arrays,
    extras: ExtraParts,
    out: Array,
    masks: Array,
    first: int,
    stop: int,
) -> bool:
    """`advance`, `collect` and `observations` for seat 0 at these tables, where there are no agents
    to call. A batch is read from memory once, not three times. Says if anyone forfeited."""
    batch, forfeited = BatchData(*arrays), False
    for start in range(first, stop, _BLOCK):
        end = min(start + _BLOCK, stop)
        for row in range(start, end):
            _fetch_ahead(batch, batch.notes, row, stop - 1)
            forfeited |= turns.play(batch, batch.players, row, chosen[row], _NO_PAUSE)[0]
        for row in range(start, end):
            _collect(batch, row, 0, outputs, row)
            observe.write(batch, row, 0, extras, out[row], masks[row])
    return forfeited


@kernel
def step_every_seat(
    arrays: Arrays,
    chosen: Array,
    outputs: Arrays,
    extras: ExtraParts,
    out: Array,
    masks: Array,
    first: int,
    stop: int,
) -> bool:
    """Play one decision at each of these tables, where the caller has every seat, and show the
    table to the seat that is then to act. `outputs` come as zeros. Says if anyone forfeited."""
    batch, forfeited, actors = BatchData(*arrays), False, outputs[0]
    for start in range(first, stop, _BLOCK):
        end = min(start + _BLOCK, stop)
        for number in range(start, end):
            row = unsigned(number)
            forfeit, table = turns.play(batch, None, row, chosen[row], 1)[0], batch.tables[row]
            if forfeit | (table.round | table.stakes != 0):
                _collect_seats(batch, row, forfeit, outputs)
                forfeited |= forfeit
            actors[row] = moves.seat_to_act(table)
        for number in range(start, end):
            row = unsigned(number)
            observe.write(batch, row, actors[row], extras, out[row], masks[row])
    return forfeited


@compiled
def _collect_seats(batch: BatchData, row: int, forfeit: bool, outputs: Arrays) -> None:
    game, table = batch.games[0], batch.tables[row]
    _, rewards, terminated, truncated, illegal = outputs
    if table.acted:  # as in `_collect`, a new match pays after its first move
        for seat in range(game.seats):
            rewards[row, seat] = pay.collect(game, batch.seats[row, seat])
    terminated[row] = table.phase == OVER and not table.truncated
    truncated[row] = table.phase == OVER and table.truncated
    illegal[row] = forfeit


@compiled
def _fetch_ahead(batch: BatchData, notes: Array | None, row: int, last: int) -> None:
    """The cards that seat 0 follows lie too far apart for the processor to fetch them unasked.
    This makes a batch with memory 32% faster."""
    if notes is not None:
        near = min(row + 6, last)
        passed, strides = batch.seats[near, 0].passed, batch.whereabouts.strides
        for _ in range(4):
            card = lowest_bit(passed) & 63
            simd.prefetch(batch.whereabouts, near * strides[0] + card * strides[2])
            passed &= passed - 1


@kernel
def sample(arrays: Arrays, rows: Array, probabilities: Array, chosen: Array) -> tuple[int, int]:
    """Pick each row's action with the acting seat's stream.

    Returns the index of the first row that is no distribution over the legal actions and what is
    wrong with it, or NONE twice.
    """
    batch = BatchData(*arrays)
    for index in range(len(rows)):
        row, probs = rows[index], probabilities[index]
        total, fault = _legal_total(batch, row, probs)
        if fault != NONE:
            return index, fault
        table = batch.tables[row]
        left = rng.fraction(chance.seats_word(table, table.actor)) * total
        for action in range(len(probs)):
            if probs[action] > 0 and _is_legal(batch, row, action):
                chosen[index] = action
                left -= probs[action]
                if left < 0:
                    break
    return NONE, NONE


@compiled
def _is_legal(batch: BatchData, row: int, action: int) -> bool:
    table = batch.tables[row]
    return actions.is_legal(batch.games[0], table, batch.seats[row, table.giver], action)


@compiled
def _legal_total(batch: BatchData, row: int, probs: Array) -> tuple[float, int]:
    total, stray = 0.0, 0.0
    for action in range(len(probs)):
        if not probs[action] >= 0:
            return total, codes.NEGATIVE if probs[action] < 0 else codes.NOT_A_NUMBER
        if probs[action] > 0 and _is_legal(batch, row, action):
            total += probs[action]
        else:
            stray += probs[action]
    if stray > codes.STRAY_TOLERANCE:
        return total, codes.ILLEGAL_MOVE
    return total, codes.BAD_TOTAL if abs(total - 1) > codes.TOTAL_TOLERANCE else NONE


@kernel
def scripted_action(arrays: Arrays, player: Array) -> int:
    """What this one habit or style would do at the first table, for the seat to act."""
    batch = BatchData(*arrays)
    raising = batch.tables[0].phase != DRAW
    if raising and not batch.games[0].raisable:
        return PASS
    return habits.choose(batch, 0, player[0], raising)


@kernel
def triggered(arrays: Arrays, rows: Array, style: Array, out: Array) -> None:
    """Whether this one style would follow its second habit, for the seat to act."""
    batch = BatchData(*arrays)
    for index in range(len(rows)):
        table, row = batch.tables[rows[index]], rows[index]
        seat_data, kept = batch.seats[row, table.actor], batch.dossiers[row]
        out[index] = styles.is_triggered(batch.games[0], table, seat_data, kept, style[0])


@kernel
def collect_rounds(
    arrays: Arrays, rows: Array, rewards: Array, ends: Array
) -> tuple[int, int, int]:
    """Collect every seat's pay at the tables where there has been any since the last call.

    Returns how many such tables there are, their finished rounds, and seat 0's last places.
    """
    batch = BatchData(*arrays)
    found, rounds, lasts = 0, 0, 0
    for row in range(len(batch.tables)):
        table, seats = batch.tables[row], batch.seats[row]
        if table.finished or table.phase == OVER or table.stakes:
            rounds, lasts = rounds + table.finished, lasts + seats[0].lasts
            for number in range(len(seats)):
                rewards[found, number] = pay.collect(batch.games[0], seats[number])
            seats[0].lasts = 0  # the others keep theirs, which a style may go by
            rows[found], end = row, ends[found]
            end[0], end[1], end[2] = table.finished > 0, table.phase == OVER, table.truncated
            table.finished, table.stakes, found = 0, 0, found + 1
    return found, rounds, lasts


@kernel
def unraised_fans(arrays: Arrays, sizes: Array) -> None:
    """The size of each fan that is to be drawn from with nothing raised, and otherwise 0."""
    tables = BatchData(*arrays).tables
    for row in range(len(tables)):
        table = tables[row]
        unraised = (table.phase == DRAW) & (table.raised_slot == NONE)
        sizes[row] = table.sizes[table.giver] * unraised
