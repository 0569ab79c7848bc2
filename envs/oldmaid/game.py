"""A game: the options, fixed to a number of seats, and turned into data for the engine."""

import math

import numpy as np

from oldmaid import rule_sets
from oldmaid.engine.records import GAME, NONE, REWARDS, Array
from oldmaid.errors import whole_number
from oldmaid.layout import Layout
from oldmaid.limits import MAX_SEATS, MIN_SEATS
from oldmaid.options import Options


def seat_count(players: object) -> int:
    return whole_number("the number of seats", players, MIN_SEATS, MAX_SEATS)


class Game:
    def __init__(self, options: Options, seats: int) -> None:
        self.options, self.rules, self.seats = options, options.rules, seat_count(seats)
        if options.first is not None:
            whole_number("first", options.first, 0, self.seats - 1)
        self.letter = rule_sets.letter(self.rules)
        self.pack = self.rules.pack(self.seats)
        # A hand holds one card of a class at most, except before a late discard: then it holds
        # what it was dealt and one drawn card.
        slots = len(self.pack.classes)
        if self.rules.late_discard:
            slots = max(slots, math.ceil(len(self.pack.cards) / self.seats) + 1)
        plain = Layout(
            self.seats, self.pack.classes, self.pack.class_sizes, slots, rules=self.rules.name
        )
        self.layouts = {False: plain, True: plain.with_memory()}
        self.layout = self.layouts[options.memory]

    def one_round(self) -> "Game":
        """This game without its matches, in which a masked-out action forfeits."""
        return self.changed(match_rounds=1, illegal="forfeit")

    def changed(self, **changes: object) -> "Game":
        return Game(Options(**self.options.game_keywords() | changes), self.seats)

    def record(self) -> Array:
        """The engine's GAME record, but for who sits where."""
        options, rules, pack = self.options, self.rules, self.pack
        games = np.zeros(1, GAME)
        game = games[0]
        game["seats"], game["cards"] = self.seats, len(pack.cards)
        game["classes"], game["slots"] = len(pack.classes), self.layout.slots
        game["max_draws"], game["match_rounds"] = options.max_draws, options.match_rounds
        game["first"] = NONE if options.first is None else options.first
        game["reward"] = REWARDS.index(options.reward)
        game["give_first"] = rules.order == "give-first"
        game["opens_with_offer"] = rules.opens == "offer"
        game["late_discard"], game["sorted_fan"] = rules.late_discard, rules.fan == "sorted"
        game["sweep_class"] = pack.class_of[pack.copies(rules.sweep)[0]] if rules.sweep else NONE
        for name, part in self.layouts[True].parts.items():
            game["offsets"][name] = part.start

        classes = np.array(pack.face_classes)
        bits = np.int64(1) << np.arange(len(classes))
        game["first_copies"] = bits.sum()
        game["second_copies"] = bits.sum(where=np.array(pack.face_copies) == 2)
        np.bitwise_or.at(game["class_cards"], classes, bits)
        game["class_of"][: len(classes)] = classes
        game["class_bit"][: len(classes)] = bits[classes]
        game["mates"] = game["class_cards"][game["class_of"]]
        odd_class = self.layout.odd_class
        game["odd_class"] = NONE if odd_class is None else odd_class
        if odd_class is not None:
            game["old_maids"], game["odd_class_bit"] = (
                game["class_cards"][odd_class],
                bits[odd_class],
            )
        return games
