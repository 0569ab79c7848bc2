"""The rules of one round. Nothing here is random: moves take their chance outcomes as arguments."""

from oldmaid.engine import cards
from oldmaid.engine.cards import Cards
from oldmaid.engine.compiler import compiled
from oldmaid.engine.records import DRAW, NONE, RAISE, SCORING, Array, Game, Table


@compiled
def hand(table: Table, seat: int) -> Cards:
    return cards.load(table.hands[seat])


@compiled
def of_class(game: Game, some: Cards, pairing_class: int) -> Cards:
    return cards.common(some, cards.load(game.class_cards[pairing_class]))


@compiled
def seat_at(game: Game, seat: int, steps: int) -> int:
    """The seat that many places on, for fewer steps than there are seats."""
    return seat + steps - game.seats * (seat + steps >= game.seats)


@compiled
def next_in(table: Table, seat: int) -> int:
    """The nearest seat after this one that holds cards."""
    later = table.holding >> (seat + 1) << (seat + 1)
    return cards.lowest_bit(later if later else table.holding)


@compiled
def previous_in(table: Table, seat: int) -> int:
    """The nearest seat before this one that holds cards."""
    earlier = table.holding & ((1 << seat) - 1)
    return cards.highest_bit(earlier if earlier else table.holding)


@compiled
def dealer(game: Game, table: Table) -> int:
    return seat_at(game, table.first, game.seats - 1)


@compiled
def clear(game: Game, table: Table, first: int) -> None:
    for seat in range(game.seats):
        cards.store(table.hands[seat], (0, 0))
        table.places[seat] = table.pairs[seat] = 0
    cards.store(table.discards, (0, 0))
    table.holding = (1 << game.seats) - 1
    table.first = first
    table.draws = table.placed = 0
    table.aside = table.sweeper = table.raised_card = table.raised_slot = NONE
    table.discarding = table.truncated = table.chosen_hands = False


@compiled
def give(table: Table, seat: int, card: int) -> None:
    table.hands[seat, card >> 6] |= 1 << (card & 63)


@compiled
def deal(game: Game, table: Table, deck: Array) -> None:
    """Deal singly from the first seat. Where a card is set aside, it is the deck's last."""
    dealt = game.cards
    if game.odd_class == NONE:
        dealt -= 1
        table.aside = deck[dealt]
    for turn in range(game.seats):
        seat = seat_at(game, table.first, turn)
        for index in range(turn, dealt, game.seats):
            give(table, seat, deck[index])


@compiled
def open_round(game: Game, table: Table) -> None:
    """Go from dealt hands to the first offer."""
    for seat in range(game.seats):
        table.sizes[seat] = cards.count(hand(table, seat))
    _settle_hands(game, table, not game.late_discard)
    table.opening_pairs = 0
    for seat in range(game.seats):
        table.opening_pairs += table.pairs[seat]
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
def draw(game: Game, table: Table, card: int) -> bool:
    """The drawer takes `card` from the giver. Says whether it was discarded with a mate at once."""
    giver, drawer = table.giver, table.drawer
    drawn, pairing_class = cards.only(card), game.class_of[card]
    cards.store(table.hands[giver], cards.without(hand(table, giver), drawn))
    table.sizes[giver] -= 1
    mate = of_class(game, hand(table, drawer), pairing_class)
    give(table, drawer, card)
    table.sizes[drawer] += 1
    paired = table.discarding and cards.has_any(mate)
    if paired:
        _discard(game, table, drawer, pairing_class, cards.union(drawn, mate))
    table.draws += 1
    table.raised_card = table.raised_slot = NONE

    _place_if_out(table, giver)
    _place_if_out(table, drawer)
    if not table.discarding:
        _settle_hands(game, table, drawer == dealer(game, table))
    if not _decided(table):
        _start_turn(game, table, next_in(table, drawer))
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
    table.drawer = drawer
    table.giver = next_in(table, drawer) if game.give_first else previous_in(table, drawer)
    table.phase, table.actor = RAISE, table.giver


@compiled
def _discard(game: Game, table: Table, seat: int, pairing_class: int, pairs: Cards) -> None:
    cards.store(table.hands[seat], cards.without(hand(table, seat), pairs))
    cards.store(table.discards, cards.union(cards.load(table.discards), pairs))
    table.sizes[seat] -= cards.count(pairs)
    table.pairs[seat] += cards.count(pairs) >> 1
    if pairing_class == game.sweep_class and cards.has_any(pairs):
        table.sweeper = seat


@compiled
def _settle_hands(game: Game, table: Table, discard_now: bool) -> None:
    """Everyone discards, if the time for it has come. Empty hands place in dealing order."""
    dealer_size = table.sizes[dealer(game, table)]
    nobody_to_draw_from = dealer_size == _cards_in_play(game, table)
    table.discarding = discard_now or dealer_size == 0 or nobody_to_draw_from
    for turn in range(game.seats):
        seat = seat_at(game, table.first, turn)
        if table.discarding:
            _discard_all_pairs(game, table, seat)
        if table.places[seat] == 0:
            _place_if_out(table, seat)


@compiled
def _cards_in_play(game: Game, table: Table) -> int:
    total = 0
    for seat in range(game.seats):
        total += table.sizes[seat]
    return total


@compiled
def _discard_all_pairs(game: Game, table: Table, seat: int) -> None:
    held = hand(table, seat)
    for pairing_class in range(game.classes):
        group = of_class(game, held, pairing_class)
        pairs = cards.all_but_lowest(group) if cards.count(group) & 1 else group
        _discard(game, table, seat, pairing_class, pairs)


@compiled
def _place_if_out(table: Table, seat: int) -> None:
    if table.sizes[seat] == 0:
        table.placed += 1
        table.places[seat] = table.placed
        table.holding &= ~(1 << seat)


@compiled
def _decided(table: Table) -> bool:
    """End the round if one seat alone holds cards."""
    if table.holding & (table.holding - 1):
        return False
    table.placed += 1
    table.places[cards.lowest_bit(table.holding)] = table.placed
    table.phase = SCORING
    return True
