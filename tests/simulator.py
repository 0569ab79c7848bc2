"""Old Maid played literally and slowly, with lists of named cards. It imports nothing of oldmaid.

The rules follow docs/rules.md, and the random streams docs/architecture.md.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from fractions import Fraction

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
COLOURS = {"♣": "black", "♦": "red", "♥": "red", "♠": "black"}
ANIMALS = "Badger Bear Cat Cow Dog Duck Fox Frog Goat Hare Hen Horse Mouse Owl Pig Sheep Stork Wolf"
COUPLES = [
    "Tommy Tucker & Goody Two-Shoes",
    "Little Jack Horner & Miss Muffet",
    "Father Christmas & Mrs Bond",
    "Jack & Jill",
    "Little Boy Blue & Little Bo Peep",
    "The Prince & Cinderella",
    "Dr Faustus & Dame Darden",
    "The Man all tattered and torn & The Maiden all forlorn",
    "Simple Simon & Lucy Locket",
    "Father William & Old Mother Hubbard",
    "Little Red Riding Hood & Tom the Piper's Son",
    *(f"Groom {number} & Bride {number}" for number in (12, 13, 14, 15)),
]
RULE_SETS = {
    "joker": {"joker": True},
    "hidden": {"removed": "random"},
    "classic": {"removed": "Q♥", "opens": "offer"},
    "scabby-queen": {"removed": "Q♣", "pairs_by": "colour", "opens": "offer"},
    "black-peter": {"pictures": [[name] * 2 for name in ANIMALS.split()[:15]] + [["Peter"]]},
    "black-peter-37": {"pictures": [[name] * 2 for name in ANIMALS.split()] + [["Peter"]]},
    "black-peter-32": {"ranks": ["A", *RANKS[6:]], "removed": "J♣", "pairs_by": "colour"},
    "merry-matches": {
        "pictures": [couple.split(" & ") for couple in COUPLES] + [["Mistress Mary"]],
        "sweep": "Father Christmas",
    },
    "jackass": {"removed": "J♦", "pairs_by": "colour"},
    "papaz-kacti": {"removed": "K♣", "opens": "offer"},
}
BOTS = {"bruno": (0.75, 0, 0.5), "rusty": (0, 0.75, 0), "mochi": (0, 0, None)}
DEAL, FAN, NEXT_DEAL, SEAT = 0, 1, 2, 16
SPANS = ["latest", "few", "many", "match"]
WORD = 2**64


def random_word(seed, stream, counter):
    key = (seed ^ seed >> 30) * 0xBF58476D1CE4E5B9 % WORD
    key = (key ^ key >> 27) * 0x94D049BB133111EB % WORD
    key ^= key >> 31
    state = (key + (32 * counter + stream + 1) * 0xA0761D6478BD642F) % WORD
    high, low = divmod(state * (state ^ 0xE7037ED1A0B428DB), WORD)
    return high ^ low


def below(half_word, limit):
    return half_word * limit // 2**32


def make_pack(rules, seats):
    """The cards in pack order, and each card's pairing class."""
    if "pictures" in rules:
        groups = rules["pictures"]
        class_of = {card: " & ".join(dict.fromkeys(group)) for group in groups for card in group}
        return [card for group in groups for card in group], class_of
    ranks = rules.get("ranks", RANKS)
    copies = rules.get("packs") or (2 if len(ranks) == 13 and seats > 6 else 1)
    by_colour = rules.get("pairs_by") == "colour"
    class_of = {
        rank + suit: f"{colour} {rank}" if by_colour else rank
        for rank in ranks
        for suit, colour in COLOURS.items()
    }
    pack = [card for card in class_of for _ in range(copies)]
    if rules.get("joker"):
        pack.append("Joker")
        class_of["Joker"] = "Joker"
    if rules.get("removed") not in (None, "random"):
        pack.remove(rules["removed"])
    return pack, class_of


class Round:
    def __init__(self, rules, seats, first, seed, max_draws=5000, hands=None):
        self.rules, self.seats, self.first, self.seed = rules, seats, first, seed
        self.max_draws = max_draws
        self.pack, self.class_of = make_pack(rules, seats)
        self.classes = list(dict.fromkeys(self.class_of.values()))
        sizes = Counter(self.class_of[card] for card in self.pack)
        self.odd_class = next((name for name in sizes if sizes[name] % 2), None)
        self.dealing_order = [(first + turn) % seats for turn in range(seats)]
        self.dealer = self.dealing_order[-1]
        self.hands = [self.in_order(hand) for hand in hands or self.dealt()]
        self.out, self.pairs, self.events = [], [], []
        self.stakes = [0] * seats
        self.draws, self.truncated, self.discarding = 0, False, False
        self.phase = self.giver = self.drawer = self.raised_card = self.raised_slot = None

        self.everyone_discards_if(not rules.get("late_discard"))
        self.opening_pairs = len(self.pairs)
        if not self.decided():
            opener = self.neighbour(self.dealer, 1)
            if rules.get("opens") == "offer":
                opener = self.neighbour(opener, -self.towards_giver)
            self.start_turn(opener)

    def in_order(self, cards):
        return sorted(cards, key=self.pack.index)

    def dealt(self):
        faces = list(dict.fromkeys(self.pack))
        left = faces + [face for face in faces if self.pack.count(face) == 2]
        to_deal = len(left) - (self.rules.get("removed") == "random")
        hands = [[] for _ in range(self.seats)]
        for turn, seat in enumerate(self.dealing_order):
            for _ in range(turn, to_deal, self.seats):
                word = random_word(self.seed, DEAL, len(left))
                hands[seat].append(left.pop(below(word >> 32, len(left))))
        return hands

    @property
    def towards_giver(self):
        return 1 if self.rules.get("order") == "give-first" else -1

    @property
    def actor(self):
        return {"raise": self.giver, "draw": self.drawer}.get(self.phase)

    def neighbour(self, seat, direction):
        seat = (seat + direction) % self.seats
        return seat if self.hands[seat] else self.neighbour(seat, direction)

    def start_turn(self, drawer):
        self.phase, self.drawer = "raise", drawer
        self.giver = self.neighbour(drawer, self.towards_giver)

    def of_class(self, seat, name):
        return [card for card in self.hands[seat] if self.class_of[card] == name]

    def discard_pairs(self, seat):
        for name in self.classes:
            while len(group := self.of_class(seat, name)) >= 2:
                self.pairs.append((seat, *group[-2:]))
                for card in group[-2:]:
                    self.hands[seat].remove(card)

    def place_empty_hands(self, seats):
        self.out += [seat for seat in seats if not self.hands[seat] and seat not in self.out]

    def everyone_discards_if(self, due):
        holding = [seat for seat in range(self.seats) if self.hands[seat]]
        if due or self.dealer not in holding or len(holding) == 1:
            self.discarding = True
            for seat in self.dealing_order:
                self.discard_pairs(seat)
        self.place_empty_hands(self.dealing_order)

    def decided(self):
        if len(self.out) == self.seats - 1:
            self.out += [seat for seat in range(self.seats) if self.hands[seat]]
            self.phase = self.giver = self.drawer = None
        return len(self.out) == self.seats

    def legal_actions(self):
        if self.phase == "raise":
            held = [name for name in self.classes if self.of_class(self.giver, name)]
            held *= self.rules.get("raising", True)
            return [0] + [1 + self.classes.index(name) for name in held]
        return [1 + len(self.classes) + slot for slot in range(len(self.hands[self.giver]))]

    def play(self, action):
        assert action in self.legal_actions()
        if self.phase == "raise":
            self.offer(self.of_class(self.giver, self.classes[action - 1])[0] if action else None)
        else:
            self.draw(action - 1 - len(self.classes))

    def offer(self, raised):
        fan, slot = list(self.hands[self.giver]), None
        if raised:
            slot = fan.index(raised)
        if self.rules.get("fan") != "sorted":
            high, low = divmod(random_word(self.seed, FAN, self.draws), 2**32)
            if raised:
                slot = below(high, len(fan))
                fan.remove(raised)
            cut = below(low, len(fan))
            fan = fan[cut:] + fan[:cut]
            if raised:
                fan.insert(slot, raised)
        self.phase, self.fan, self.raised_card, self.raised_slot = "draw", fan, raised, slot

    def draw(self, slot):
        card, giver, drawer, pairs = self.fan[slot], self.giver, self.drawer, len(self.pairs)
        event = {
            "giver": giver,
            "drawer": drawer,
            "card": card,
            "slots": len(self.fan),
            "raised": self.raised_slot is not None,
            "taken": slot == self.raised_slot,
            "discarding": self.discarding,
            "round_began": self.draws == 0,
            "raised_card": self.raised_card,
            "drawers_hand": len(self.hands[drawer]),
            "holds": {s: bool(self.of_class(s, self.odd_class)) for s in (giver, drawer)},
        }
        event["shown"] = None
        if self.rules.get("stake") and event["raised"] and not event["taken"]:
            plain = self.class_of[self.raised_card] != self.odd_class
            event["shown"] = "plain" if plain else "old-maid"
            self.stakes[giver] += self.rules["stake"] * plain
            self.stakes[drawer] -= self.rules["stake"] * plain
        self.hands[giver].remove(card)
        self.hands[drawer] = self.in_order([*self.hands[drawer], card])
        if self.discarding:
            self.discard_pairs(drawer)
        event["paired"] = len(self.pairs) > pairs
        self.draws += 1
        self.raised_card = self.raised_slot = None
        self.place_empty_hands([giver, drawer])
        if not self.discarding:
            self.everyone_discards_if(drawer == self.dealer)
        event["discarded"] = [card for _, *pair in self.pairs[pairs:] for card in pair]
        event["sizes"] = [len(hand) for hand in self.hands]
        self.events.append(event)
        if not self.decided():
            self.start_turn(self.neighbour(drawer, 1))
            self.truncated = self.draws == self.max_draws

    @property
    def over(self):
        return self.phase is None or self.truncated

    def habit_odds(self, habit):
        raise_old_maid, raise_plain, take_raised, otherwise = (
            p and Fraction(p) for p in (*habit, 0)[:4]
        )
        odds = dict.fromkeys(self.legal_actions(), Fraction(0))
        if self.phase == "draw":
            slots = len(odds)
            heeds = take_raised is not None and self.raised_slot is not None and slots > 1
            for slot, action in enumerate(odds):
                if not heeds:
                    odds[action] = Fraction(1, slots)
                elif slot == self.raised_slot:
                    odds[action] = take_raised
                else:
                    odds[action] = Fraction(1 - take_raised) / (slots - 1)
            return odds
        if len(odds) == 1:
            return {0: Fraction(1)}
        if self.of_class(self.giver, self.odd_class):
            odds[1 + self.classes.index(self.odd_class)] = raise_old_maid
            plain = [c for c in self.hands[self.giver] if self.class_of[c] != self.odd_class]
            for card in plain:
                odds[1 + self.classes.index(self.class_of[card])] += Fraction(raise_plain) / len(
                    plain
                )
        else:
            for card in (hand := self.hands[self.giver]):
                odds[1 + self.classes.index(self.class_of[card])] += Fraction(otherwise) / len(hand)
        odds[0] = 1 - sum(odds.values())
        return odds

    def habit_action(self, habit):
        word = random_word(self.seed, SEAT + self.actor, self.draws)
        left = Fraction(2 * (word >> 32) + 1, 2**33)
        for action, chance in self.habit_odds(habit).items():
            left -= chance
            if left < 0:
                return action
        raise AssertionError("the odds do not sum to 1")

    def places(self):
        return [self.out.index(seat) + 1 if seat in self.out else 0 for seat in range(self.seats)]

    def rewards(self, scheme):
        seats, places = self.seats, self.places()
        if self.truncated:
            return [0] * seats
        if scheme == "last":
            return [-1 if place == seats else 1 / (seats - 1) for place in places]
        if scheme == "places":
            return [1 - 2 * (place - 1) / (seats - 1) for place in places]
        counters, pool = [-1] * seats, seats
        for seat, *couple in self.pairs:
            for other in range(seats):
                counters[other] -= 1
                counters[seat] += 1
            if self.rules["sweep"] in couple:
                counters[seat], pool = counters[seat] + pool, 0
        for other in range(seats):
            counters[self.out[-1]] -= 2
            counters[other] += 2 + pool // seats
        return counters

    def next_round(self):
        seed = random_word(self.seed, NEXT_DEAL, 0) >> 1
        return Round(self.rules, self.seats, (self.first + 1) % self.seats, seed, self.max_draws)

    def seen_by(self, seat, slots):
        """The parts of an observation, made of nothing but what this seat may know."""
        around = [(seat + steps) % self.seats for steps in range(self.seats)]
        held = [len(self.of_class(seat, name)) for name in self.classes]
        discarded = Counter(self.class_of[card] for _, card, _ in self.pairs)
        return {
            "phase": [self.phase == "raise", self.phase == "draw", False],
            "old_maid": [
                n > 0 and c == self.odd_class for c, n in zip(self.classes, held, strict=True)
            ],
            "raised_slot": [slot == self.raised_slot for slot in range(slots)],
            "hand": held,
            "hand_sizes": [len(self.hands[other]) for other in around],
            "giver": [other == self.giver for other in around],
            "drawer": [other == self.drawer for other in around],
            "places": [self.places()[other] for other in around],
            "discards": [discarded[name] for name in self.classes],
        }


class Witness:
    """One seat's memory. It is told a drawn card's face only when the seat would see it."""

    def __init__(self, seat, game):
        self.seat, self.seats, self.faces = seat, game.seats, set(game.pack)
        self.classes, self.class_of, self.odd_class = game.classes, game.class_of, game.odd_class
        self.tallies = [{"raises": [], "takes": [], "honest": []} for _ in range(self.seats)]
        self.events, self.tricks = [], defaultdict(list)
        self.new_round()

    def new_round(self):
        self.events_before = len(self.events)
        self.passed, self.latest = {}, [[False, False] for _ in range(self.seats)]

    def watch(self, event):
        visible = event["paired"] or self.seat in (event["giver"], event["drawer"])
        own_raise = self.seat == event["giver"] or (visible and event["taken"])
        own_raise |= event["shown"] == "old-maid"
        seen = event | {
            "card": event["card"] if visible else None,
            "raised_card": event["raised_card"] if own_raise else None,
            "holds": event["holds"].get(self.seat),
        }
        self.events.append(seen)
        self._note(**seen)
        old_maids = [card for card in self.faces if self.is_old_maid(card)]
        if seen["shown"] == "old-maid" and self.seat != seen["giver"] and len(old_maids) == 1:
            self.passed[old_maids[0]] = [float(s == seen["giver"]) for s in range(self.seats)]
        if seen["raised"] and seen["slots"] > 1 and seen["holds"] is not None:
            self.tricks[seen["giver"], seen["drawer"]].append(seen)

    def is_old_maid(self, card):
        return card is not None and self.class_of[card] == self.odd_class

    def history(self, count):
        def number(card):
            return 1 + self.classes.index(self.class_of[card]) if card else 0

        rows = [
            [
                *((event[role] - self.seat) % self.seats for role in ("giver", "drawer")),
                *(event[key] for key in ("slots", "raised", "taken", "paired", "round_began")),
                *(number(event["card"]), self.is_old_maid(event["card"])),
                *(number(event["raised_card"]), age < len(self.events) - self.events_before),
                [None, "plain", "old-maid"].index(event["shown"]),
            ]
            for age, event in enumerate(self.events[::-1][:count])
        ]
        return [value for row in rows for value in row] + [0] * 12 * (count - len(rows))

    def dossier(self, giver, drawer, fan, hand):
        """The sums of each selection of the tricks from this giver to this drawer."""

        def sums(trick):
            stake = self.odd_class is not None and trick["holds"] == (self.seat == giver)
            taken, size, old_maid = trick["taken"], trick["slots"], self.is_old_maid(trick["card"])
            took, passed = stake and taken, stake and not taken
            return (
                *(1, taken, 1 / size, took, took and old_maid),
                *(passed / (size - 1), passed and old_maid, stake / size),
            )

        def total(chosen, kept=1):
            weighted = [[kept**age * x for x in sums(t)] for age, t in enumerate(chosen[::-1])]
            return [sum(column) for column in zip([0] * 8, *weighted, strict=True)]

        def outcome(trick):
            return (
                (trick["taken"], bool(sums(trick)[4] or sums(trick)[6]))
                if trick
                else (False, False)
            )

        def band(size):
            return bisect_left([2, 3, 4, 6], size)

        tricks = self.tricks[giver, drawer]
        before = [None, *tricks]
        return [
            *(total(tricks, kept) for kept in (0, 0.7, 0.92, 1)),
            total([t for t in tricks if band(t["slots"]) == band(fan)]),
            total([t for t in tricks if band(t["drawers_hand"] + 1) == band(hand + 1)]),
            total(
                [
                    t
                    for t, b in zip(tricks, before, strict=False)
                    if outcome(b) == outcome(before[-1])
                ]
            ),
        ]

    def dossiers(self, sizes):
        others = [(self.seat + steps) % self.seats for steps in range(1, self.seats)]
        return [
            value / (sums[0] + 4)
            for other in others
            for giver, drawer in ((other, self.seat), (self.seat, other))
            for sums in self.dossier(giver, drawer, sizes[giver], sizes[drawer])
            for value in sums
        ]

    def is_triggered(self, style, game, rounds, lasts):
        """For this seat's move, after so many rounds of a match and last places in it."""
        fan, raising = len(game.hands[game.giver]), game.phase == "raise"
        other, span = game.giver + game.drawer - self.seat, SPANS.index(style.span)
        mine, theirs = (
            self.dossier(*pair, 0, 0)[span] for pair in ((self.seat, other), (other, self.seat))
        )

        def takes(sums):
            return sums[1] > sums[2] + 2**-10

        def honest(sums):
            return (sums[4] + sums[5] - sums[6]) * fan > sums[3] + sums[5] + 2**-10

        return {
            "small-hand": len(game.hands[self.seat]) <= style.at,
            "small-fan": fan <= style.at,
            "late": rounds >= style.at,
            "cycle": rounds // style.at % 2,
            "loss": lasts // style.at % 2,
            "read": takes(mine) if raising else honest(theirs),
            "second-guess": honest(mine) if raising else takes(theirs),
            "copy": honest(theirs) if raising else takes(mine),
        }[style.trigger]

    def _note(
        self,
        giver,
        drawer,
        card,
        slots,
        raised,
        taken,
        discarding,
        paired,
        discarded,
        sizes,
        **rest,
    ):
        self.latest[giver] = [raised, taken]
        self.tallies[giver]["raises"].append(raised)
        if raised and slots > 1:
            self.tallies[drawer]["takes"].append(taken)
        if rest["shown"]:
            self.tallies[giver]["honest"].append(rest["shown"] == "old-maid")
        elif raised and card and self.odd_class and (paired or self.seat == drawer):
            is_old_maid = self.class_of[card] == self.odd_class
            if taken:
                self.tallies[giver]["honest"].append(is_old_maid)
            elif is_old_maid and discarding:
                self.tallies[giver]["honest"].append(False)

        if self.seat == giver:
            self.passed[card] = [float(other == drawer) for other in range(self.seats)]
        for seen in [*discarded, card if self.seat == drawer else None]:
            self.passed.pop(seen, None)
        for chances in self.passed.values():
            if card is None:
                chances[drawer] += chances[giver] / slots
                chances[giver] *= 1 - 1 / slots
            total = sum(chance for chance, size in zip(chances, sizes, strict=True) if size)
            chances[:] = [c / total if size else 0 for c, size in zip(chances, sizes, strict=True)]

    def parts(self):
        others = [(self.seat + steps) % self.seats for steps in range(1, self.seats)]
        return {
            "passed": [
                sum(
                    odds[other] for card, odds in self.passed.items() if self.class_of[card] == name
                )
                for other in others
                for name in self.classes
            ],
            "latest_offer": [flag for other in others for flag in self.latest[other]],
            "tallies": [
                value
                for other in others
                for seen in self.tallies[other].values()
                for value in (sum(seen) / max(len(seen), 1), len(seen) / (len(seen) + 8))
            ],
        }


class CardCount:
    """One seat's tracking. It is given only that seat's plain observation, and what it saw drawn.

    Holders are counted on from the seat, and the last of them is the card that is set aside.
    """

    FAINTEST = 1e-4

    def __init__(self, seat, game):
        self.seat, self.seats, self.classes = seat, game.seats, game.classes
        self.class_of, self.odd_class = game.class_of, game.odd_class
        self.pack = Counter(game.class_of[card] for card in game.pack)
        self.look(game)
        self.chances = {
            (holder, name): self.if_just_dealt(holder, self.unseen[name])
            for holder in self.sizes
            for name in self.classes
        }
        self.fit()

    def look(self, game):
        seen = game.seen_by(self.seat, 0)
        self.sizes = dict(enumerate([*seen["hand_sizes"][1:], int(self.odd_class is None)], 1))
        self.unseen = {
            name: self.pack[name] - held - 2 * pairs
            for name, held, pairs in zip(self.classes, seen["hand"], seen["discards"], strict=True)
        }
        self.discarding = game.discarding

    def in_doubt(self, chance):
        return min(max(chance, self.FAINTEST), 1 - self.FAINTEST)

    def if_just_dealt(self, holder, cards):
        places = sum(self.sizes.values())
        if cards > places:
            return 1
        none = math.comb(places - self.sizes[holder], cards) / math.comb(places, cards)
        return 1 - max(none, self.FAINTEST) if none else 1

    def watch(self, event, game):
        """`event` is as a `Witness` keeps it, with no card that the seat did not see."""
        giver, drawer = ((event[role] - self.seat) % self.seats for role in ("giver", "drawer"))
        chances, expected = self.chances, self.unseen
        self.look(game)
        if event["card"]:
            name = self.class_of[event["card"]]
            expected[name] += (giver == 0) - (drawer == 0)
            if giver:
                left = 0 if event["discarding"] else expected[name]
                chances[giver, name] = self.if_just_dealt(giver, left)
            if drawer:
                chances[drawer, name] = int(not event["paired"])
        else:
            self.move_unseen_card(giver, drawer, event)
        if event["shown"] == "old-maid" and giver:
            chances[giver, self.odd_class] = 1
        if self.discarding and not event["discarding"]:
            for holder, name in chances:
                if chances[holder, name] and self.unseen[name] != expected[name]:
                    chances[holder, name] = self.if_just_dealt(holder, self.unseen[name])
        self.fit()

    def move_unseen_card(self, giver, drawer, event):
        chances = self.chances
        odds = {name: min(chances[giver, name], 1 - chances[drawer, name]) for name in self.classes}
        for name in self.classes:
            if event["discarding"]:
                lost = gained = odds[name] / sum(odds.values())
            else:
                lost, gained = 1 / event["slots"], chances[giver, name] / event["slots"]
            for holder, outcome, likelihood in ((giver, 0, lost), (drawer, 1, gained)):
                before = chances[holder, name]
                if likelihood == 1:
                    chances[holder, name] = outcome
                elif likelihood and before != outcome:
                    chances[holder, name] = self.in_doubt(before + likelihood * (outcome - before))

    def fit(self):
        for name in self.classes:
            self.fit_class(name)
        for holder, size in self.sizes.items():
            if self.discarding or not size:
                self.fit_hand(holder, size)
        for name in self.classes:
            self.fit_class(name)

    def fit_class(self, name):
        column = {holder: self.chances[holder, name] for holder in self.sizes}
        unplaced = self.unseen[name] - [*column.values()].count(1)
        doubts = {holder: chance for holder, chance in column.items() if 0 < chance < 1}
        held, lacked = sum(doubts.values()), len(doubts) - sum(doubts.values())
        for holder, chance in column.items():
            if not self.unseen[name] or (holder in doubts and unplaced <= 0):
                chance = 0
            elif holder in doubts and self.discarding:
                if unplaced >= len(doubts):
                    chance = 1
                elif unplaced < lacked:
                    chance = self.in_doubt(chance * unplaced / held)
                else:
                    chance = self.in_doubt(1 - (1 - chance) * (len(doubts) - unplaced) / lacked)
            self.chances[holder, name] = chance

    def fit_hand(self, holder, size):
        hand = [self.chances[holder, name] for name in self.classes]
        if not size:
            fitted = [0] * len(hand)
        elif hand.count(1) >= size:
            fitted = [int(chance == 1) for chance in hand]
        elif len(hand) - hand.count(0) <= size:
            fitted = [int(chance > 0) for chance in hand]
        else:
            step = (size - sum(hand)) / sum(chance * (1 - chance) for chance in hand)
            step = min(max(step, -0.9), 0.9)
            fitted = [chance + step * chance * (1 - chance) for chance in hand]
        self.chances |= {(holder, name): p for name, p in zip(self.classes, fitted, strict=True)}

    def part(self):
        return [
            self.chances[other, name] for other in range(1, self.seats) for name in self.classes
        ]
