"""A game: the options, fixed to a number of seats."""

import math

from oldmaid.errors import InputError, check_integer
from oldmaid.layout import Extras, Layout
from oldmaid.limits import MAX_SEATS, MIN_SEATS
from oldmaid.rules import rule_sets
from oldmaid.rules.deal_codes import RULES_BY_LETTER, DealCode
from oldmaid.rules.options import Options


def check_seat_count(players: object) -> int:
    return check_integer("the number of seats", players, MIN_SEATS, MAX_SEATS)


class Game:
    def __init__(self, options: Options, seats: int) -> None:
        self.options, self.rules, self.seats = options, options.rules, check_seat_count(seats)
        if options.first is not None:
            check_integer("first", options.first, 0, self.seats - 1)
        # What a text agent is told. It is None if the rounds go on for as long as a person likes.
        self.match_length: int | None = options.match_rounds
        self.letter = rule_sets.letter(self.rules)
        self.pack = self.rules.pack(self.seats)
        sweep = self.rules.sweep
        self.sweep_class = self.pack.class_of[self.pack.copies(sweep)[0]] if sweep else None
        # A hand holds one card of a class at most, except before a late discard: then it holds
        # what it was dealt and one drawn card.
        slots = len(self.pack.classes)
        if self.rules.late_discard:
            slots = max(slots, math.ceil(len(self.pack.cards) / self.seats) + 1)
        self.plain_layout = Layout(
            self.seats,
            self.pack.classes,
            self.pack.class_sizes,
            slots,
            rules=self.rules.name,
            options=options,
        )
        self._layouts = {Extras(): self.plain_layout}
        self.layout = self.layout_with(Extras._make(getattr(options, p) for p in Extras._fields))

    @classmethod
    def of(cls, layout: Layout) -> "Game":
        """The game that a layout came from. For a file's, it is the rule set with no options."""
        return cls(layout.options or Options(rules=layout.rules), layout.seats)

    def layout_with(self, extras: Extras) -> Layout:
        if extras not in self._layouts:
            self._layouts[extras] = self.plain_layout.with_extras(extras)
        return self._layouts[extras]

    def one_round(self) -> "Game":
        """This game a round at a time, in which a masked-out action forfeits."""
        game = self.changed(match_rounds=1, illegal="forfeit")
        game.match_length = self.match_length
        return game

    def endless(self) -> "Game":
        """This game for a sitting, whose match has no set length."""
        game = self.one_round()
        game.match_length = None
        return game

    def changed(self, **changes: object) -> "Game":
        """This game with other options. `model_fields_set` still says which the user gave."""
        values = dict(Options(**dict(self.options) | changes))
        return Game(Options.model_construct(self.options.model_fields_set, **values), self.seats)

    def parse_code(self, text: object) -> DealCode:
        """A deal code, if it is for this game."""
        code = DealCode.parse(text)
        if (code.letter, code.seats) != (self.letter, self.seats):
            rules = RULES_BY_LETTER.get(code.letter, "a user's own rule set")
            raise InputError(
                f"deal code {code} is for {rules} at {code.seats} seats, "
                f"but this table plays {self.rules.name} at {self.seats} seats"
            )
        return code
