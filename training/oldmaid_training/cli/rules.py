"""`oldmaid rules`."""

from typing import Any

from oldmaid.rules.rule_sets import ALIASES, RULE_SETS, resolve
from oldmaid_training.reports import terminal

_HEADINGS = ("name", "letter", "cards", "pairs by", "removed", "old maid", "opens", "origin")


def describe(name: str) -> dict[str, Any]:
    rules = resolve(name)
    pack = rules.pack(seats=4)
    old_maid = "the last of its rank"
    for odd in pack.odd_classes:
        size = pack.class_sizes[odd]
        old_maid = (
            pack.cards[pack.class_of.index(odd)] if size == 1 else f"the last {pack.classes[odd]}"
        )
    return {
        "name": name,
        "aliases": [alias for alias, target in ALIASES.items() if target == name],
        "letter": RULE_SETS[name].letter,
        "cards": len(pack.cards) - (not pack.odd_classes),
        "pairs_by": "picture" if rules.pictures else rules.pairs_by,
        "removed": rules.removed,
        "old_maid": old_maid,
        "opens": rules.opens,
        "origin": RULE_SETS[name].origin,
    }


def run(as_json: bool) -> None:
    described = [describe(name) for name in RULE_SETS]
    if as_json:
        terminal.print_json({"rule_sets": described})
        return
    keys = [heading.replace(" ", "_") for heading in _HEADINGS]
    rows = [[str(rule_set[key] or "-") for key in keys] for rule_set in described]
    terminal.print_table(_HEADINGS, rows, words=len(_HEADINGS))
    terminal.say("\nCards are those dealt. A 52-card pack is doubled above six seats.")
