"""The named rule sets."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from oldmaid.errors import InputError, short_repr, unknown
from oldmaid.rules.definition import SWITCHES, Rules
from oldmaid.settings import normalise

OWN_LETTER = "X"

_ANIMALS = (
    *("Badger", "Bear", "Cat", "Cow", "Dog", "Duck", "Fox", "Frog", "Goat"),
    *("Hare", "Hen", "Horse", "Mouse", "Owl", "Pig", "Sheep", "Stork", "Wolf"),
)
_COUPLES = (
    ("Tommy Tucker", "Goody Two-Shoes"),
    ("Little Jack Horner", "Miss Muffet"),
    ("Father Christmas", "Mrs Bond"),
    ("Jack", "Jill"),
    ("Little Boy Blue", "Little Bo Peep"),
    ("The Prince", "Cinderella"),
    ("Dr Faustus", "Dame Darden"),
    ("The Man all tattered and torn", "The Maiden all forlorn"),
    ("Simple Simon", "Lucy Locket"),
    ("Father William", "Old Mother Hubbard"),
    ("Little Red Riding Hood", "Tom the Piper's Son"),
    *((f"Groom {number}", f"Bride {number}") for number in range(12, 16)),  # not recorded
)


class RuleSet(NamedTuple):
    letter: str
    origin: str
    settings: dict[str, Any]


def _black_peter(pairs: int) -> dict[str, Any]:
    return {"pictures": [*((animal, animal) for animal in _ANIMALS[:pairs]), ("Peter",)]}


_COLOUR = {"pairs_by": "colour"}
_OFFER = {"opens": "offer"}
_PIQUET = {"ranks": ("A", "7", "8", "9", "10", "J", "Q", "K")}
_MERRY = {"pictures": [*_COUPLES, ("Mistress Mary",)], "sweep": "Father Christmas"}

RULE_SETS = {
    "joker": RuleSet("J", "the default", {"joker": True}),
    "hidden": RuleSet("H", "Japan's jiji-nuki", {"removed": "random"}),
    "classic": RuleSet("Q", "Leslie, 1831", {"removed": "QH"} | _OFFER),
    "scabby-queen": RuleSet("S", "Scabby Queen", {"removed": "QC"} | _COLOUR | _OFFER),
    "black-peter": RuleSet("P", "Black Peter", _black_peter(15)),
    "black-peter-37": RuleSet("R", "Black Peter", _black_peter(18)),
    "black-peter-32": RuleSet("B", "Black Peter", {"removed": "JC", **_COLOUR, **_PIQUET}),
    "merry-matches": RuleSet("M", "Merry Matches, 1883", _MERRY),
    "jackass": RuleSet("T", "Trinidad", {"removed": "JD"} | _COLOUR),
    "papaz-kacti": RuleSet("K", "Turkey", {"removed": "KC"} | _OFFER),
}
ALIASES = {"jiji-nuki": "hidden"}


@cache
def _built(name: str) -> Rules:
    return Rules(name=name, **RULE_SETS[name].settings)


def resolve(rules: object) -> Rules:
    """A rule set from its name, from a table of its fields, or as it is."""
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        return Rules(**rules)
    if not isinstance(rules, str):
        raise InputError(
            f"rules must be a rule set's name or a Rules value, not {short_repr(rules)}"
        )
    name = ALIASES.get(normalise(rules), normalise(rules))
    if name not in RULE_SETS:
        raise unknown("rule set", rules, RULE_SETS)
    return _built(name)


def _parent(rules: Rules) -> Rules | None:
    """The named rule set that this one is, but for its switches."""
    if normalise(rules.name) not in RULE_SETS:
        return None
    named, switches = _built(normalise(rules.name)), {"name", *SWITCHES}
    same = named.model_dump(exclude=switches) == rules.model_dump(exclude=switches)
    return named if same else None


def letter(rules: Rules) -> str:
    return RULE_SETS[normalise(rules.name)].letter if _parent(rules) else OWN_LETTER


def as_keywords(rules: Rules) -> dict[str, Any]:
    """The shortest options that give these rules again, fit for JSON or TOML."""
    parent = _parent(rules)
    if parent is None:
        return {"rules": rules.model_dump(mode="json", exclude_defaults=True)}
    changed = {
        switch: "none" if getattr(rules, switch) is None else getattr(rules, switch)
        for switch in SWITCHES
        if getattr(rules, switch) != getattr(parent, switch)
    }
    return {"rules": parent.name} | changed
