"""Drawing afresh all that one seat cannot know. The result depends on nothing else.

The unseen cards are shuffled into the places that they fill, and then swapped about by Metropolis
steps. Those undo every clash (a pair left in a hand, a passed card where it cannot have gone, or a
hand against a certainty of tracking), and draw each passed card towards where memory thinks it is.
"""

from typing import Any, NamedTuple

from oldmaid.engine.codes import DRAW, NONE
from oldmaid.engine.machine import rng
from oldmaid.engine.machine.bits import bit_count, lowest_bit
from oldmaid.engine.machine.compiler import compiled, compiled_apart, kernel
from oldmaid.engine.playing import matches
from oldmaid.engine.records import Array, BatchData, GameData, Seat, Seats, Table
from oldmaid.engine.round import chance, moves
from oldmaid.engine.seeing import dossiers, history, memory, tracking
from oldmaid.limits import MAX_CARDS, MAX_CLASSES, MAX_SEATS

# Room for each unseen card, its holder, and two numbers for each holder and class.
_HOLDINGS = (MAX_SEATS + 1) * MAX_CLASSES
SCRATCH = 2 * MAX_CARDS + 2 * _HOLDINGS

_SWAPS_PER_CARD = 40
_CLASH = 1e-6  # what a clash multiplies a deal's weight by
_FAINTEST = 1e-3  # the least that any possible place weighs, so that a clash is always worse
_PATIENCE = 10**6  # swaps after which all that is remembered is set aside, so the walk must end


class Unseen(NamedTuple):
    cards: Array
    holders: Array  # the number of seats stands for the card set aside
    held: Array  # by holder and class
    known: Array  # likewise: 1 if the holder is sure to have a card of it, -1 if sure to lack one


@kernel
def redeal(
    arrays: tuple[Any, ...], seat: int, seed: rng.Word, tracked: bool, scratch: Array
) -> None:
    """`scratch` must be zeros. With `tracked`, the deal agrees with the seat's certainties."""
    batch = BatchData(*arrays)
    game, table, seats, key = batch.games[0], batch.tables[0], batch.seats[0], rng.mix(seed)
    if table.phase <= DRAW or table.truncated:  # a decided round lies open
        unseen = _gather(game, table, seats, seat, scratch)
        if tracked:
            _note_certainties(game, batch.counts[0, game.count_of[seat]], seat, unseen.known)
        _shuffle(unseen.cards, key)
        _settle(batch, seat, unseen, key)
        _hand_out(game, table, seats, unseen)
        if table.raised_slot != NONE and table.giver != seat:
            table.raised_card = _raised_card(game, table, seats[table.giver], key)

    table.seed, table.matches = rng.word(key, rng.RESEED, 0), 0
    table.deal_seed = rng.as_seed(rng.word(key, rng.RESEED, 1))
    table.key, table.habits = rng.mix(table.deal_seed), 0
    table.chosen_hands, table.drawn_card = True, NONE
    for number in range(game.seats):
        matches.fill_seat(batch, table, seats[number], number, table.key)
        if number != seat and game.memory_of[number] != NONE:
            _forget_secrets(seats[number], batch.notes[0, game.memory_of[number]])
        if number != seat and game.dossiers_of[number] != NONE:
            first = dossiers.index_of(game, number, 0)
            dossiers.forget(batch.dossiers[0, first : first + game.seats])
    _recount_others(batch, seat)
    history.keep_only_what_was_seen(batch.events[0], seat)
    table.asked &= 1 << seat  # the other seats' agents begin afresh


@kernel
def recount(arrays: tuple[Any, ...], seat: int) -> None:
    _recount_others(BatchData(*arrays), seat)


@compiled
def _recount_others(batch: BatchData, seat: int) -> None:
    """Let every other seat count the cards afresh, from the hand that it has now."""
    game, table, seats = batch.games[0], batch.tables[0], batch.seats[0]
    for index in range(batch.counts.shape[1]):
        if game.tracking[index] != seat:
            tracking.begin(game, table, seats, game.tracking[index], batch.counts[0, index])


@compiled
def _gather(game: GameData, table: Table, seats: Seats, seat: int, scratch: Array) -> Unseen:
    """Take up the unseen cards in pack order, which hides who held them."""
    cards, holders, count = scratch[:MAX_CARDS], scratch[MAX_CARDS : 2 * MAX_CARDS], 0
    for card in range(bit_count(game.first_copies)):
        copies = int(card == table.aside)
        for other in range(game.seats):
            copies += moves.count(seats[other], 1 << card) * (other != seat)
        for _ in range(copies):
            cards[count] = card
            count += 1
    place = 0
    for other in range(game.seats):
        if other != seat:
            seats[other].hand = seats[other].twice = seats[other].classes = 0
            for _ in range(table.sizes[other]):
                holders[place] = other
                place += 1
    if table.aside != NONE:
        holders[place] = game.seats
    held = scratch[2 * MAX_CARDS : -_HOLDINGS]
    return Unseen(cards[:count], holders[:count], held, scratch[-_HOLDINGS:])


@compiled
def _note_certainties(game: GameData, count: Array, seat: int, known: Array) -> None:
    for steps in range(1, game.seats):
        at = moves.seat_at(game, seat, steps) * MAX_CLASSES
        for number in range(game.classes):
            known[at + number] = int(count[steps, number] == 1) - int(count[steps, number] == 0)


@compiled
def _shuffle(cards: Array, key: rng.Word) -> None:
    for index in range(1, len(cards)):
        other = rng.high_below(rng.word(key, rng.DEAL, index), index + 1)
        cards[index], cards[other] = cards[other], cards[index]


@compiled
def _settle(batch: BatchData, seat: int, unseen: Unseen, key: rng.Word) -> None:
    cards, holders, passed = unseen.cards, unseen.holders, batch.seats[0, seat].passed
    # Of two copies of a passed card, one is followed: it is marked by adding MAX_CARDS.
    for index in range(len(cards)):
        card = cards[index]
        cards[index] += MAX_CARDS * (passed >> card & 1)
        passed &= ~(1 << card)

    swaps, clashes = 0, _count_clashes(batch, seat, unseen)
    while clashes or swaps < _SWAPS_PER_CARD * len(cards):
        swaps += 1
        if swaps == _PATIENCE:
            for index in range(len(cards)):
                cards[index] %= MAX_CARDS
            for index in range(len(unseen.known)):
                unseen.known[index] = 0
            clashes = _count_clashes(batch, seat, unseen)
        bits = rng.word(key, rng.REDEAL, 2 * swaps)
        first, second = rng.high_below(bits, len(cards)), rng.low_below(bits, len(cards))
        if holders[first] == holders[second]:
            continue
        ratio, change = _swap(batch, seat, unseen, first, second)
        if rng.fraction(rng.word(key, rng.REDEAL, 2 * swaps + 1)) < ratio:
            clashes += change
        else:
            _swap(batch, seat, unseen, first, second)


@compiled_apart
def _count_clashes(batch: BatchData, seat: int, unseen: Unseen) -> int:
    game, table, clashes = batch.games[0], batch.tables[0], 0
    for index in range(len(unseen.held)):
        unseen.held[index] = 0
        clashes += unseen.known[index] > 0
    for index in range(len(unseen.cards)):
        card, holder = unseen.cards[index], unseen.holders[index]
        clashes += _put(game, table, unseen, holder, card, 1)
        clashes += _weight(batch, seat, card, holder) == _CLASH
    return clashes


@compiled
def _swap(
    batch: BatchData, seat: int, unseen: Unseen, first: int, second: int
) -> tuple[float, int]:
    """Swap two cards. Returns the factor on the deal's weight, and the clashes that it adds."""
    game, table, cards, holders = batch.games[0], batch.tables[0], unseen.cards, unseen.holders
    ratio, pairs, strays = 1.0, 0, 0
    for here, there in ((first, second), (second, first)):
        card, source, target = cards[here], holders[here], holders[there]
        pairs += _put(game, table, unseen, source, card, -1)
        pairs += _put(game, table, unseen, target, card, 1)
        before, after = _weight(batch, seat, card, source), _weight(batch, seat, card, target)
        ratio *= after / before
        strays += int(after == _CLASH) - int(before == _CLASH)
    cards[first], cards[second] = cards[second], cards[first]
    for _ in range(abs(pairs)):
        ratio *= _CLASH if pairs > 0 else 1 / _CLASH
    return ratio, pairs + strays


@compiled
def _put(game: GameData, table: Table, unseen: Unseen, holder: int, card: int, step: int) -> int:
    """Count a card into a hand, or out of it. Returns the change in clashes."""
    at = holder * MAX_CLASSES + game.class_of[card % MAX_CARDS]
    before = unseen.held[at]
    unseen.held[at] += step
    if min(before, unseen.held[at]) == 0:
        return int(-step * unseen.known[at])
    return step if table.discarding else 0


@compiled
def _weight(batch: BatchData, seat: int, card: int, holder: int) -> float:
    """How much each of this holder's places draws the card."""
    game, table = batch.games[0], batch.tables[0]
    if card < MAX_CARDS:
        return 1.0
    if holder == game.seats:
        return _CLASH
    likelihood = batch.whereabouts[0, game.memory_of[seat], card - MAX_CARDS, holder]
    return max(likelihood / table.sizes[holder], _FAINTEST) if likelihood > 0 else _CLASH


@compiled
def _hand_out(game: GameData, table: Table, seats: Seats, unseen: Unseen) -> None:
    for index in range(len(unseen.cards)):
        card, holder = unseen.cards[index] % MAX_CARDS, unseen.holders[index]
        if holder == game.seats:
            table.aside = card
        else:
            moves.give(seats[holder], 1 << card)
            seats[holder].classes |= game.class_bit[card] * table.discarding


@compiled
def _raised_card(game: GameData, table: Table, giver: Seat, key: rng.Word) -> int:
    if game.sorted_fan:
        return chance.card_at(giver, table.raised_slot)
    position = rng.high_below(rng.word(key, rng.FAN, 0), table.sizes[table.giver])
    return lowest_bit(giver.hand & game.mates[chance.card_at(giver, position)])


@compiled
def _forget_secrets(seat: Seat, notes: Array) -> None:
    """Forget what another seat alone had seen, which would give the true deal away."""
    seat.passed = 0
    for watched in notes:
        memory.clear_tally(watched, memory.HONEST)
