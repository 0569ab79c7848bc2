"""The benchmark suites, as data.

People cite their scores. A change to a suite's tables or to their order needs a new version.
"""

import itertools
from typing import Any, NamedTuple

from oldmaid.agents import BOTS, pools
from oldmaid_training.evaluation.figures import AGGREGATE, LAST_RATE, Figure

MATCH_ROUNDS = 20
MIXED, THE_BOTS = "mixed", "bots"  # beside the families: all of test-pool, and the three bots
REPLY = "local-reply"
STAKES = 0, 0.1


class SuiteTable(NamedTuple):
    settings: dict[str, Any]
    control: bool = False  # there is nothing to win, so it shows leaks and is not scored
    family: str | None = None  # of its opponents. A family's tables are also scored by themselves


class Suite(NamedTuple):
    version: int
    tables: dict[str, SuiteTable]
    figure: Figure
    rounds: int  # at each table, unless the user says
    match_rounds: int | None = None  # where every table has the same
    solved: bool = False  # whether each table is shown, beside the solver's figures


_AGAINST_BOTS = {
    "bruno": SuiteTable({"vs": "bruno"}),
    "rusty": SuiteTable({"vs": "rusty"}),
    "mochi": SuiteTable({"vs": "mochi"}, control=True),
    "three-seats": SuiteTable({"vs": "bruno,rusty"}),
    "headline": SuiteTable({"vs": "bruno,rusty,mochi"}),
    "hidden": SuiteTable({"vs": "bruno,rusty,mochi", "rules": "hidden"}),
    "all-mochi": SuiteTable({"vs": "mochi,mochi,mochi"}, control=True),
    "unknown-bot": SuiteTable({"vs": "bruno/rusty/mochi", "match_rounds": MATCH_ROUNDS}),
}

_MATCHES = {"match_rounds": MATCH_ROUNDS}
_FAMILIES = {family: f"{pools.TEST_POOL}.{family}" for family in pools.families(pools.TEST_POOL)}
_STRANGERS = {MIXED: pools.TEST_POOL, **_FAMILIES}
_GAMES = (
    *(("joker", seats) for seats in range(2, 7)),
    ("classic", 4),
    ("black-peter", 3),
    ("scabby-queen", 2),
)
_AGAINST_STRANGERS = {
    **{
        f"{rules}-{seats}/{family}": SuiteTable(
            {"rules": rules, "vs": [pool] * (seats - 1)} | _MATCHES, family=family
        )
        for (rules, seats), (family, pool) in itertools.product(_GAMES, _STRANGERS.items())
    },
    **{
        ",".join(order): SuiteTable({"vs": order} | _MATCHES, family=THE_BOTS)
        for order in itertools.permutations(BOTS)
    },
    "mochi": SuiteTable({"vs": ["mochi"]} | _MATCHES, control=True),
    "all-mochi": SuiteTable({"vs": ["mochi"] * 3} | _MATCHES, control=True),
}

_DUELLISTS = [
    *((name, pool, name) for name, pool in _FAMILIES.items()),
    *((name, name, THE_BOTS) for name in BOTS),
    (REPLY, "mochi", REPLY),  # whose seat goes to a local reply to each agent
]
_DUELS = {
    f"stake-{stake}/{name}": SuiteTable({"vs": [vs], "stake": stake} | _MATCHES, family=family)
    for stake, (name, vs, family) in itertools.product(STAKES, _DUELLISTS)
}

SUITES = {
    1: Suite(1, _AGAINST_BOTS, LAST_RATE, 200_000, solved=True),
    2: Suite(2, _AGAINST_STRANGERS, LAST_RATE, 10_000, MATCH_ROUNDS),
    3: Suite(3, _DUELS, AGGREGATE, 20_000, MATCH_ROUNDS),
}
