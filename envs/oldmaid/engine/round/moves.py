"""The rules of one round. Nothing here is random: moves take their chance outcomes as arguments."""

from oldmaid.engine.codes import DRAW, NONE, PAY_COUNTERS, RAISE, SCORING
from oldmaid.engine.machine.bits import bit_count, highest_bit, lowest_bit
from oldmaid.engine.machine.compiler import compiled, compiled_apart
from oldmaid.engine.records import GameData, Seat, Seats, Table
from oldmaid.limits import MAX_CLASSES, MAX_SEATS

EVERY_CARD = -1


@compiled
def count(seat: Seat, cards: int) -> int:
    """How many of these cards the seat holds."""
    return bit_count(seat.hand & cards) + bit_count(seat.twice & cards)


@compiled
def classes_held(game: GameData, table: Table, seat: Seat) -> int:
    """One bit for each class in the hand."""
    classes: int = seat.classes
    if not table.discarding:
        cards = seat.hand
        while cards:
            classes |= game.class_bit[lowest_bit(cards)]
            cards &= cards - 1
    return classes


@compiled
def seat_to_act(table: Table) -> int:
    """Seat 0 stands in once the match is over."""
    return max(int(table.actor), 0)


@compiled
def seat_at(game: GameData, seat: int, steps: int) -> int:
    """The seat that many places on, for fewer steps than there are seats."""
    seats: int = game.seats
    return seat + steps - seats * (seat + steps >= seats)


@compiled
def steps_to(seats: int, observer: int, seat: int) -> int:
    """The seat's number, counted on from the observer."""
    return seat - observer + seats * (seat < observer)


@compiled
def next_in(table: Table, seat: int) -> int:
    """The nearest seat after this one that holds cards."""
    twice_round = table.holding & (-2 << seat) | table.holding << 16
    return lowest_bit(twice_round) & 15


@compiled
def previous_in(table: Table, seat: int) -> int:
    """The nearest seat before this one that holds cards."""
    twice_round = (table.holding & ~(-1 << seat)) << 16 | table.holding
    return highest_bit(twice_round) & 15


@compiled
def dealer(game: GameData, table: Table) -> int:
    return seat_at(game, table.first, game.seats - 1)


@compiled
def clear(game: GameData, table: Table, seats: Seats, first: int) -> None:
    for seat in seats:
        seat.hand = seat.twice = seat.classes = seat.passed = seat.weddings = 0
        seat.swept = False
    for number in range(MAX_SEATS):
        table.places[number] = 0
    for pairing_class in range(MAX_CLASSES):
        table.pairs_out[pairing_class] = 0
    table.holding = (1 << game.seats) - 1
    table.first = first
    table.draws = table.placed = 0
    table.aside = table.raised_card = table.raised_slot = NONE
    table.discarding = table.truncated = table.chosen_hands = False


@compiled
def share_of_pack(game: GameData, turn: int) -> int:
    """How many cards the seat `turn` places after the first gets, when they are dealt singly."""
    dealt = game.cards - (game.odd_class == NONE)
    share: int = (dealt + game.seats - 1 - turn) // game.seats
    return share


@compiled
def give(seat: Seat, cards: int) -> None:
    seat.twice |= seat.hand & cards
    seat.hand |= cards


@compiled
def open_round(game: GameData, table: Table, seats: Seats) -> None:
    """Go from dealt hands to the first offer."""
    for seat in range(game.seats):
        table.sizes[seat] = count(seats[seat], EVERY_CARD)
    _settle_hands(game, table, seats, not game.late_discard)
    table.opening_pairs = 0
    for seat in range(game.seats):
        table.opening_pairs += seats[seat].weddings
    if _decided(table):
        return
    opener = next_in(table, dealer(game, table))
    if game.opens_with_offer:
        opener = previous_in(table, opener) if game.give_first else next_in(table, opener)
    _start_turn(game, table, opener)


@compiled
def offer(table: Table, card: int, slot: int) -> None:
    """The giver raises `card`, which lies in `slot` of the fan. NONE for both raises nothing."""
    table.raised_card, table.raised_slot = card, slot
    table.phase, table.actor = DRAW, table.drawer


@compiled
def draw(game: GameData, table: Table, seats: Seats, card: int) -> int:
    """The drawer takes `card` from the giver. Returns the cards that were discarded."""
    giver, drawer = table.giver, table.drawer
    table.draws += 1
    table.drawn_card = card
    table.raised_card = table.raised_slot = NONE
    if table.discarding:
        discarded = _take_and_pair(game, table, seats[giver], seats[drawer], card)
        givers_size = table.sizes[giver] - 1
        drawers_size = table.sizes[drawer] + 1 - 2 * (discarded != 0)
        table.sizes[giver], table.sizes[drawer] = givers_size, drawers_size
        if givers_size * drawers_size == 0:
            _place_if_out(table, giver)
            _place_if_out(table, drawer)
    else:
        discarded = _draw_before_discards(game, table, seats, card)
    if not _decided(table):
        _start_turn(game, table, next_in(table, drawer))
        if table.draws == game.max_draws:
            table.truncated, table.phase = True, SCORING
    return discarded


@compiled
def forfeit(game: GameData, table: Table, offender: int) -> None:
    """The offender comes last. The seats still in tie for the best open place."""
    for seat in range(game.seats):
        if table.places[seat] == 0:
            table.places[seat] = table.placed + 1
    vacated = table.places[offender]
    for seat in range(game.seats):
        table.places[seat] -= table.places[seat] > vacated
    table.places[offender] = game.seats
    table.raised_card = table.raised_slot = NONE
    table.phase = SCORING


@compiled
def _take_and_pair(game: GameData, table: Table, giver: Seat, drawer: Seat, card: int) -> int:
    drawn, pairing_class, class_bit = 1 << card, game.class_of[card], game.class_bit[card]
    mate: int = drawer.hand & game.mates[card]
    paired = mate != 0  # a toss-up, so it is multiplied by and never branched on
    giver.hand ^= drawn
    drawer.hand ^= mate | drawn * (not paired)
    giver.classes ^= class_bit
    drawer.classes ^= class_bit
    table.pairs_out[pairing_class] += paired
    if game.reward == PAY_COUNTERS:
        drawer.weddings += paired
        drawer.swept |= paired & (pairing_class == game.sweep_class)
    return mate | drawn * paired


@compiled_apart
def _draw_before_discards(game: GameData, table: Table, seats: Seats, card: int) -> int:
    giver = seats[table.giver]
    giver.hand &= giver.twice | ~(1 << card)
    giver.twice &= ~(1 << card)
    give(seats[table.drawer], 1 << card)
    table.sizes[table.giver] -= 1
    table.sizes[table.drawer] += 1
    _place_if_out(table, table.giver)
    return _settle_hands(game, table, seats, table.drawer == dealer(game, table))


@compiled
def _start_turn(game: GameData, table: Table, drawer: int) -> None:
    giver = next_in(table, drawer) if game.give_first else previous_in(table, drawer)
    table.drawer, table.giver = drawer, giver
    table.phase, table.actor = RAISE, giver


@compiled_apart
def _settle_hands(game: GameData, table: Table, seats: Seats, discard_now: bool) -> int:
    """Everyone discards, if the time for it has come, and empty hands place in dealing order.
    Returns the cards that were discarded."""
    in_play = 0
    for seat in range(game.seats):
        in_play += table.sizes[seat]
    # A dealer with no cards, or with all of them, will never draw.
    table.discarding = discard_now or table.sizes[dealer(game, table)] in (0, in_play)
    discarded = 0
    for turn in range(game.seats):
        seat = seat_at(game, table.first, turn)
        if table.discarding:
            discarded |= _discard_pairs(game, table, seats[seat])
            table.sizes[seat] = bit_count(seats[seat].hand)
        if table.places[seat] == 0:
            _place_if_out(table, seat)
    return discarded


@compiled
def _discard_pairs(game: GameData, table: Table, seat: Seat) -> int:
    """Keep the lowest card of each odd group."""
    hand, twice, kept, classes = seat.hand, seat.twice, 0, 0
    for pairing_class in range(game.classes):
        cards = game.class_cards[pairing_class]
        group = hand & cards
        size = bit_count(group) + bit_count(twice & cards) if twice else bit_count(group)
        table.pairs_out[pairing_class] += size >> 1
        kept |= group & -group & -(size & 1)
        classes |= (size & 1) << pairing_class
    seat.weddings += (count(seat, EVERY_CARD) - bit_count(kept)) >> 1
    if game.sweep_class != NONE:
        seat.swept = count(seat, game.class_cards[game.sweep_class]) == 2
    seat.hand, seat.twice, seat.classes = kept, 0, classes
    discarded: int = hand & ~kept | twice
    return discarded


@compiled
def _place_if_out(table: Table, seat: int) -> None:
    out = table.sizes[seat] == 0
    table.placed += out
    table.places[seat] = table.placed * out
    table.holding &= ~(out << seat)


@compiled
def _decided(table: Table) -> bool:
    """End the round if one seat alone holds cards."""
    if bit_count(table.holding) > 1:
        return False
    table.placed += 1
    table.places[lowest_bit(table.holding)] = table.placed
    table.phase = SCORING
    return True
