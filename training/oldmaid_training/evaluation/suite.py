"""The benchmark suites: fixed tables, and one score. Suite 1 is the tables of the three bots."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from oldmaid import InputError
from oldmaid.errors import reraise_agent_error
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.intervals import Interval
from oldmaid_training.evaluation.results import Benchmark


class SuiteTable(NamedTuple):
    settings: dict[str, Any]
    control: bool = False  # there is nothing to win, so it shows leaks and is not scored
    family: str | None = None  # of its opponents, in suite 2

    @property
    def flags(self) -> list[str]:
        """That seat this table at the command line."""
        return [
            word for key, value in self.settings.items() for word in ("--set", f"{key}={value}")
        ]


_MAX_LISTED = 8

# People cite these scores. A change to the tables or their order needs a new version.
VERSION = 1
TABLES = {
    "bruno": SuiteTable({"vs": "bruno"}),
    "rusty": SuiteTable({"vs": "rusty"}),
    "mochi": SuiteTable({"vs": "mochi"}, control=True),
    "three-seats": SuiteTable({"vs": "bruno,rusty"}),
    "headline": SuiteTable({"vs": "bruno,rusty,mochi"}),
    "hidden": SuiteTable({"vs": "bruno,rusty,mochi", "rules": "hidden"}),
    "all-mochi": SuiteTable({"vs": "mochi,mochi,mochi"}, control=True),
    "unknown-bot": SuiteTable({"vs": "bruno/rusty/mochi", "match_rounds": 20}),
}


@dataclasses.dataclass(frozen=True)
class Score:
    agent: str
    score: float | None
    score_ci95: Interval | None
    void: str | None  # why there is no score


class Sitting(NamedTuple):
    """A table, the entrants that could play it, and how they did."""

    name: str
    entrants: list[Entrant]
    benchmark: Benchmark


def run(entrants: Sequence[Entrant], sampling: Sampling) -> tuple[list[Sitting], list[Score]]:
    sittings = play_tables(TABLES, entrants, sampling, solved=True)
    return sittings, [score_of(entrant, TABLES, sittings) for entrant in entrants]


def play_tables(
    tables: Mapping[str, SuiteTable], entrants: Sequence[Entrant], sampling: Sampling, solved: bool
) -> list[Sitting]:
    sittings = []
    for number, (name, table) in enumerate(tables.items()):
        # Each table has deals of its own, so that their errors are independent.
        config = TableConfig(**table.settings, seed=(sampling.seed * len(tables) + number) % 2**63)
        if fitting := [entrant for entrant in entrants if _fits(entrant, config)]:

            def show(share: float, note: str, name: str = name, done: int = number) -> None:
                sampling.show((done + share) / len(tables), f"{name}: {note}")

            own = dataclasses.replace(sampling, seed=config.seed, show=show)
            benchmark = evaluate(fitting, config.game(), config.opponents(), own, solved)
            sittings.append(Sitting(name, fitting, benchmark))
    if not sittings:
        raise InputError("no agent named can play any table of the suite")
    return sittings


def _fits(entrant: Entrant, config: TableConfig) -> bool:
    try:
        entrant.seats(config.game(), config.opponents())
    except InputError as refusal:
        reraise_agent_error(refusal)
        return False
    return True


def score_of(
    entrant: Entrant, tables: Mapping[str, SuiteTable], sittings: Sequence[Sitting]
) -> Score:
    """The mean of seats times last rate, so that 1 is chance."""
    played = {
        one.name: (one.benchmark.game.seats, one.benchmark.results[one.entrants.index(entrant)])
        for one in sittings
        if entrant in one.entrants and one.name in tables
    }
    if missed := [name for name in tables if name not in played]:
        return Score(entrant.name, None, None, f"it cannot play {_listed(missed)}")
    if cut := [name for name, (_, result) in played.items() if result.undecided]:
        return Score(entrant.name, None, None, f"rounds were truncated at {_listed(cut)}")
    rates, reaches = [], []
    for name, (seats, result) in played.items():
        if not tables[name].control and result.last_rate is not None and result.last_rate_ci95:
            low, high = result.last_rate_ci95
            rates.append(seats * result.last_rate)
            reaches.append(seats * (high - low) / 2)
    score, reach = sum(rates) / len(rates), math.hypot(*reaches) / len(rates)
    return Score(entrant.name, score, (max(0.0, score - reach), score + reach), None)


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + f" and {more} more" * (more > 0)
