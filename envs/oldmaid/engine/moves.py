"""The rules of one round. Nothing here is random: moves take their chance outcomes as arguments."""

from oldmaid.engine import cards
from oldmaid.engine.bits import bit_count, highest_bit, lowest_bit, unsigned
from oldmaid.engine.cards import Cards
from oldmaid.engine.compiler import compiled, compiled_apart
from oldmaid.engine.records import DRAW, NONE, RAISE, SCORING, Array, Game, Seat, Seats, Table
from oldmaid.limits import MAX_SEATS


@compiled
def hand(seat: Seat) -> Cards:
    return cards.load(seat.hand)


@compiled
def of_class(game: Game, some: Cards, pairing_class: int) -> Cards:
    return cards.common(some, cards.load(game.class_cards[pairing_class]))


@compiled
def old_maids_held(game: Game, seat: Seat) -> Cards:
    """None where the odd class is secret."""
    return cards.common(hand(seat), cards.load(game.old_maids))


@compiled
def classes_held(game: Game, table: Table, seat: Seat) -> int:
    """One bit for each class in the hand."""
    classes = seat.odd_classes
    if not table.discarding:
        held = hand(seat)
        while cards.has_any(held):
            classes |= game.class_bit[cards.lowest(held)]
            held = cards.all_but_lowest(held)
    return classes


@compiled
def in_play(seats: Seats) -> Cards:
    held = (0, 0)
    for seat in seats:
        held = cards.union(held, hand(seat))
    return held


@compiled
def seat_at(game: Game, seat: int, steps: int) -> int:
    """The seat that many places on, for fewer steps than there are seats."""
    return unsigned(seat + steps - game.seats * (seat + steps >= game.seats))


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
def dealer(game: Game, table: Table) -> int:
    return seat_at(game, table.first, game.seats - 1)


@compiled
def clear(game: Game, table: Table, seats: Seats, first: int) -> None:
    for seat in seats:
        cards.store(seat.hand, (0, 0))
        seat.odd_classes, seat.pairs, seat.swept = 0, 0, False
    for number in range(MAX_SEATS):
        table.places[number] = 0
    table.holding = (1 << game.seats) - 1
    table.first = first
    table.draws = table.placed = 0
    table.aside = table.raised_card = table.raised_slot = NONE
    table.discarding = table.truncated = table.chosen_hands = False


@compiled
def give(game: Game, seat: Seat, card: int) -> None:
    seat.hand[card >> 6] |= 1 << (card & 63)
    seat.odd_classes ^= 1 << game.class_of[card]


@compiled
def deal(game: Game, table: Table, seats: Seats, deck: Array) -> None:
    """Deal singly from the first seat. Where a card is set aside, it is the deck's last."""
    dealt = game.cards
    if game.odd_class == NONE:
        dealt -= 1
        table.aside = deck[dealt]
    for turn in range(game.seats):
        held, odd_classes, index = (0, 0), 0, turn
        while index < dealt:
            held = cards.union(held, cards.load(game.alone[deck[index]]))
            odd_classes ^= game.class_bit[deck[index]]
            index = unsigned(index + game.seats)
        seat = seats[seat_at(game, table.first, turn)]
        cards.store(seat.hand, held)
        seat.odd_classes = odd_classes


@compiled
def open_round(game: Game, table: Table, seats: Seats) -> None:
    """Go from dealt hands to the first offer."""
    for seat in range(game.seats):
        table.sizes[seat] = cards.count(hand(seats[seat]))
    _settle_hands(game, table, seats, not game.late_discard)
    table.opening_pairs = 0
    for seat in seats:
        table.opening_pairs += seat.pairs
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
def draw(game: Game, table: Table, seats: Seats, card: int) -> bool:
    """The drawer takes `card` from the giver. Says whether it was discarded with a mate at once."""
    giving, drawing = table.giver, table.drawer
    giver, drawer = seats[giving], seats[drawing]
    drawn, pairing_class, held = cards.load(game.alone[card]), game.class_of[card], hand(drawer)
    mate = cards.common(held, cards.load(game.mates[card])) if table.discarding else (0, 0)
    paired = cards.has_any(mate)

    cards.store(giver.hand, cards.without(hand(giver), drawn))
    cards.store(
        drawer.hand, cards.union(cards.without(held, mate), cards.only_if(drawn, not paired))
    )
    giver.odd_classes ^= game.class_bit[card]
    drawer.odd_classes ^= game.class_bit[card]
    table.sizes[giving] -= 1
    table.sizes[drawing] += 1 - 2 * paired
    drawer.pairs += paired
    table.pairs_out[pairing_class] += paired
    drawer.swept |= paired & (pairing_class == game.sweep_class)
    table.draws += 1
    table.raised_card = table.raised_slot = NONE

    if min(table.sizes[giving], table.sizes[drawing]) == 0 or not table.discarding:
        _place_if_out(table, giving)
        _place_if_out(table, drawing)
        if not table.discarding:
            _settle_hands(game, table, seats, drawing == dealer(game, table))
        if _decided(table):
            return paired
    _start_turn(game, table, next_in(table, drawing))
    if table.draws == game.max_draws:
        table.truncated, table.phase = True, SCORING
    return paired


@compiled
def forfeit(game: Game, table: Table, offender: int) -> None:
    """The offender comes last. The seats still in tie for the best open place."""
    for seat in range(game.seats):
        if table.places[seat] == 0:
            table.places[seat] = table.placed + 1
    vacated = table.places[offender]
    for seat in range(game.seats):
        table.places[seat] -= table.places[seat] > vacated
    table.places[offender] = game.seats
    table.raised_card = table.raised_slot = NONE
    table.truncated, table.phase = False, SCORING


@compiled
def _start_turn(game: Game, table: Table, drawer: int) -> None:
    giver = next_in(table, drawer) if game.give_first else previous_in(table, drawer)
    table.drawer, table.giver = drawer, giver
    table.phase, table.actor = RAISE, giver


@compiled_apart
def _settle_hands(game: Game, table: Table, seats: Seats, discard_now: bool) -> None:
    """Everyone discards, if the time for it has come. Empty hands place in dealing order."""
    # A dealer with no cards, or with all of them, will never draw.
    dealers_size = table.sizes[dealer(game, table)]
    table.discarding = discard_now or dealers_size in (0, cards.count(in_play(seats)))
    for turn in range(game.seats):
        seat = seat_at(game, table.first, turn)
        if table.discarding:
            table.sizes[seat] = _discard_pairs(game, seats[seat])
        if table.places[seat] == 0:
            _place_if_out(table, seat)

    not_out = in_play(seats)
    if table.aside != NONE:
        not_out = cards.union(not_out, cards.only(table.aside))
    for pairing_class in range(game.classes):
        out = cards.without(cards.load(game.class_cards[pairing_class]), not_out)
        table.pairs_out[pairing_class] = cards.count(out) >> 1


@compiled
def _discard_pairs(game: Game, seat: Seat) -> int:
    """Keep the lowest card of each odd group. Returns how many that leaves."""
    held, kept, odd_classes = hand(seat), (0, 0), seat.odd_classes
    while odd_classes:
        group = of_class(game, held, lowest_bit(odd_classes))
        kept = cards.union(kept, cards.without(group, cards.all_but_lowest(group)))
        odd_classes &= odd_classes - 1
    cards.store(seat.hand, kept)
    seat.pairs += cards.count(cards.without(held, kept)) >> 1
    if game.sweep_class != NONE:
        seat.swept = cards.count(of_class(game, held, game.sweep_class)) == 2
    return cards.count(kept)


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
