"""Playing a suite, and scoring each agent as a whole, by family, and by round of the match."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from oldmaid import InputError
from oldmaid_agents.provenance import training_of
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import Entrant, digest_of
from oldmaid_training.evaluation.intervals import UPPER, Interval, Z
from oldmaid_training.evaluation.results import Benchmark
from oldmaid_training.evaluation.suites import MIXED, Suite

_MAX_LISTED = 8


@dataclass(frozen=True)
class Score:
    """A mean of seats times last rate, so that 1 is chance. None where it is void."""

    score: float | None = None
    score_ci95: Interval | None = None


@dataclass(frozen=True)
class Scorecard:
    """One agent's results, with what is needed to cite them."""

    agent: str
    score: float | None
    score_ci95: Interval | None
    worst: float | None  # the score against the family that does it most harm
    worst_ci95: Interval | None
    worst_family: str | None
    void: str | None  # why there is no score
    families: dict[str, Score]
    by_round: list[Score]
    sha256: str | None
    training_steps: int | None
    trained_on_test_pool: bool


class Played(NamedTuple):
    """A suite's tables that any entrant could play. With no suite, it is one nameless table."""

    entrants: Sequence[Entrant]
    benchmarks: dict[str, Benchmark]
    sampling: Sampling
    suite: Suite | None = None
    scorecards: Sequence[Scorecard] = ()


def play_suite(suite: Suite, entrants: Sequence[Entrant], sampling: Sampling) -> Played:
    benchmarks, count = {}, len(suite.tables)
    for number, (name, table) in enumerate(suite.tables.items()):
        # Each table has deals of its own, so that their errors are independent.
        config = TableConfig(**table.settings, seed=(sampling.seed * count + number) % 2**63)
        game, opponents = config.game(), config.opponents()
        if fitting := [entrant for entrant in entrants if entrant.fits(game, opponents)]:
            own = replace(sampling.part(number, count, name), seed=config.seed)
            benchmarks[name] = evaluate(fitting, game, opponents, own, suite.solved)
    if not benchmarks:
        raise InputError("no agent named can play any table of the suite")
    cards = [_card(one, suite, benchmarks) for one in entrants]
    return Played(entrants, benchmarks, sampling, suite, cards)


def _card(entrant: Entrant, suite: Suite, benchmarks: Mapping[str, Benchmark]) -> Scorecard:
    def score(names: Sequence[str]) -> Score:
        if _void(entrant, names, benchmarks):
            return Score()
        return _mean(entrant, [benchmarks[name] for name in names])

    scored = [name for name, table in suite.tables.items() if not table.control]
    void = _void(entrant, [*suite.tables], benchmarks)
    families = {
        family: score([name for name in scored if suite.tables[name].family == family])
        for family in filter(None, dict.fromkeys(one.family for one in suite.tables.values()))
    }
    whole = Score() if void else score(scored)
    worst_family, worst = _worst(families) if families and not void else (None, Score())
    in_matches = suite.match_rounds and not void
    records = [training_of(agent) for agent in entrant.agents]
    steps = [record.steps for record in records if record.steps is not None]
    return Scorecard(
        agent=entrant.name,
        score=whole.score,
        score_ci95=whole.score_ci95,
        worst=worst.score,
        worst_ci95=worst.score_ci95,
        worst_family=worst_family,
        void=void,
        families=families,
        by_round=_by_round(entrant, [benchmarks[name] for name in scored]) if in_matches else [],
        sha256=digest_of(entrant.agents),
        training_steps=sum(steps) if len(steps) == len(records) else None,
        trained_on_test_pool=any(record.met_test_pool for record in records),
    )


def _void(entrant: Entrant, names: Sequence[str], played: Mapping[str, Benchmark]) -> str | None:
    """Why these tables give it no score."""
    if missed := [n for n in names if n not in played or entrant not in played[n].entrants]:
        return f"it cannot play {_listed(missed)}"
    if cut := [name for name in names if played[name].result_of(entrant).undecided]:
        return f"rounds were truncated at {_listed(cut)}"
    return None


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + f" and {more} more" * (more > 0)


def _mean(entrant: Entrant, benchmarks: Sequence[Benchmark]) -> Score:
    rates, reaches = [], []
    for benchmark in benchmarks:
        seats, result = benchmark.game.seats, benchmark.result_of(entrant)
        low, high = result.last_rate_ci95 or (0, 1)
        rates.append(seats * result.worst_case)
        reaches.append(seats * (high - low) / 2)
    return _within(sum(rates) / len(rates), math.hypot(*reaches) / len(rates))


def _within(score: float, reach: float) -> Score:
    return Score(score, (max(0.0, score - reach), score + reach))


def _worst(families: Mapping[str, Score]) -> tuple[str, Score]:
    """The highest of several is a little unlucky, so the interval's lower end allows for that."""
    scored = {
        name: (one.score, *one.score_ci95)
        for name, one in families.items()
        if name != MIXED and one.score is not None and one.score_ci95
    }
    widening = float(ndtri(1 - (1 - UPPER) / len(scored))) / Z  # Bonferroni's
    low = max(score - widening * (high - score) for score, _, high in scored.values())
    family, high = max(scored, key=scored.__getitem__), max(high for *_, high in scored.values())
    return family, Score(scored[family][0], (max(0.0, low), high))


def _by_round(entrant: Entrant, benchmarks: Sequence[Benchmark]) -> list[Score]:
    """A match has just one round of each number, so those are independent."""
    seats = np.array([[one.game.seats] for one in benchmarks])
    lasts, rounds = np.stack([one.by_round[one.entrants.index(entrant)] for one in benchmarks], 1)
    if not rounds.all():  # truncated rounds have ended every match at a table early
        return []
    scores, shrunk = (seats * lasts / rounds).mean(axis=0), (lasts + 0.5) / (rounds + 1)
    reaches = Z * np.sqrt((seats**2 * shrunk * (1 - shrunk) / rounds).sum(axis=0)) / len(seats)
    return [*map(_within, scores.tolist(), reaches.tolist())]
