"""Deal codes, each of which fixes a round."""

import re
from typing import NamedTuple

import numpy as np

from oldmaid.errors import InputError, short_repr, unknown
from oldmaid.limits import MAX_SEATS, MAX_SEED, MIN_SEATS
from oldmaid.rules.rule_sets import OWN_LETTER, RULE_SETS

RULES_BY_LETTER = {rule_set.letter: name for name, rule_set in RULE_SETS.items()}
_CODE = re.compile(r"([A-Z])([0-9A-Z])([0-9A-Z])([0-9]{7,40})")
_LIKE_DIGITS = str.maketrans("OIL", "011")


class DealCode(NamedTuple):
    letter: str
    seats: int
    first: int
    seed: int

    def __str__(self) -> str:
        digits = np.base_repr(self.seats, 36) + np.base_repr(self.first, 36)
        return f"{self.letter}{digits}{self.seed:07d}"

    @classmethod
    def parse(cls, text: object) -> "DealCode":
        typed = text.strip().upper() if isinstance(text, str) else ""
        found = _CODE.fullmatch(typed)
        meant = typed[:1] + typed[1:].translate(_LIKE_DIGITS)
        if meant != typed and _CODE.fullmatch(meant):
            raise InputError(
                f"{short_repr(text)} is not a deal code, as it has a letter for a digit: "
                f"did you mean {meant}?"
            )
        if not found:
            raise InputError(
                f"{short_repr(text)} is not a deal code: that is a rule set's letter, the seats, "
                "the first seat and a seed of at least seven digits, as in J401739204"
            )
        code = cls(found[1], int(found[2], 36), int(found[3], 36), int(found[4]))
        if code.letter not in (letters := [*RULES_BY_LETTER, OWN_LETTER]):
            raise unknown(f"rule set in deal code {found[0]}:", code.letter, letters)
        if not MIN_SEATS <= code.seats <= MAX_SEATS:
            fault = f"has a seat count of {code.seats}, not {MIN_SEATS} to {MAX_SEATS}"
        elif code.first >= code.seats:
            fault = f"starts at seat {code.first}, but its seats are 0 to {code.seats - 1}"
        elif code.seed > MAX_SEED:
            fault = "has a seed of 2^63 or more"
        else:
            return code
        raise InputError(f"deal code {found[0]} {fault}")
