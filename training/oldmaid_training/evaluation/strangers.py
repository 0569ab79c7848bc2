"""Suite 2: matches against strangers, scored as a whole, by family, and by round of the match."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from scipy.special import ndtri

from oldmaid.agents import pools
from oldmaid.agents.habit import BOTS
from oldmaid_agents.provenance import training_of
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import Entrant, digest_of
from oldmaid_training.evaluation.intervals import UPPER, Interval
from oldmaid_training.evaluation.suite import Sitting, SuiteTable, play_tables, score_of

# People cite these scores. A change to the tables or their order needs a new version.
VERSION = 2
MATCH_ROUNDS = 20
GAMES = (
    *(("joker", seats) for seats in range(2, 7)),
    ("classic", 4),
    ("black-peter", 3),
    ("scabby-queen", 2),
)
MIXED, THE_BOTS = "mixed", "bots"  # beside the families: all of test-pool, and the three bots


@dataclasses.dataclass(frozen=True)
class Figure:
    """A mean of seats times last rate, so that 1 is chance. None where a score would be void."""

    score: float | None
    score_ci95: Interval | None


@dataclasses.dataclass(frozen=True)
class Card:
    """One agent's results, with what is needed to cite them."""

    agent: str
    score: float | None
    score_ci95: Interval | None
    worst: float | None  # the score against the family that does it most harm
    worst_ci95: Interval | None
    worst_family: str | None
    void: str | None  # why there is no score
    families: dict[str, Figure]
    by_round: list[Figure]
    sha256: str | None
    training_steps: int | None
    trained_on_test_pool: bool


@cache
def tables() -> dict[str, SuiteTable]:
    found, matches = {}, {"match_rounds": MATCH_ROUNDS}
    groups = {MIXED: pools.members(pools.TEST_POOL), **pools.families(pools.TEST_POOL)}
    for (rules, seats), (family, members) in itertools.product(GAMES, groups.items()):
        settings = {"rules": rules, "vs": [members] * (seats - 1)} | matches
        found[f"{rules}-{seats}/{family}"] = SuiteTable(settings, family=family)
    for order in itertools.permutations(BOTS):
        found[",".join(order)] = SuiteTable({"vs": order} | matches, family=THE_BOTS)
    for name, seats in ("mochi", 2), ("all-mochi", 4):
        found[name] = SuiteTable({"vs": ["mochi"] * (seats - 1)} | matches, control=True)
    return found


def run(entrants: Sequence[Entrant], sampling: Sampling) -> tuple[list[Sitting], list[Card]]:
    sittings = play_tables(tables(), entrants, sampling, solved=False)
    return sittings, [_card(entrant, sittings) for entrant in entrants]


def _card(entrant: Entrant, sittings: Sequence[Sitting]) -> Card:
    whole, families = score_of(entrant, tables(), sittings), {}
    for family in dict.fromkeys(filter(None, (table.family for table in tables().values()))):
        own = {name: table for name, table in tables().items() if table.family == family}
        score = score_of(entrant, own, sittings)
        families[family] = Figure(score.score, score.score_ci95)
    worst_family, worst = (None, Figure(None, None)) if whole.void else _worst(families)
    records = [training_of(agent) for agent in entrant.agents]
    steps = [record.steps for record in records if record.steps is not None]
    return Card(
        agent=entrant.name,
        score=whole.score,
        score_ci95=whole.score_ci95,
        worst=worst.score,
        worst_ci95=worst.score_ci95,
        worst_family=worst_family,
        void=whole.void,
        families=families,
        by_round=[] if whole.void else _by_round(entrant, sittings),
        sha256=digest_of(entrant.agents),
        training_steps=sum(steps) if len(steps) == len(records) else None,
        trained_on_test_pool=any(record.met_test_pool for record in records),
    )


def _worst(families: Mapping[str, Figure]) -> tuple[str, Figure]:
    """The highest of several is a little unlucky, so the interval's lower end allows for that."""
    scored = {
        name: (one.score, *one.score_ci95)
        for name, one in families.items()
        if name != MIXED and one.score is not None and one.score_ci95
    }
    widening = float(ndtri(1 - (1 - UPPER) / len(scored)) / ndtri(UPPER))  # Bonferroni's
    low = max(score - widening * (high - score) for score, _, high in scored.values())
    family = max(scored, key=scored.__getitem__)
    return family, Figure(
        scored[family][0], (max(0.0, low), max(high for *_, high in scored.values()))
    )


def _by_round(entrant: Entrant, sittings: Sequence[Sitting]) -> list[Figure]:
    """A match has just one round of each number, so those are independent."""
    scored = [one for one in sittings if not tables()[one.name].control]
    seats = np.array([[one.benchmark.game.seats] for one in scored])
    lasts, rounds = np.stack(
        [one.benchmark.by_round[one.entrants.index(entrant)] for one in scored], axis=1
    )
    if not rounds.all():  # truncated rounds have ended every match at a table early
        return []
    scores, shrunk = (seats * lasts / rounds).mean(axis=0), (lasts + 0.5) / (rounds + 1)
    reaches = (
        ndtri(UPPER)
        * np.sqrt((seats**2 * shrunk * (1 - shrunk) / rounds).sum(axis=0))
        / len(scored)
    )
    return [
        Figure(score, (max(0.0, score - reach), score + reach))
        for score, reach in zip(scores.tolist(), reaches.tolist(), strict=True)
    ]
