"""Playing a suite, and working out each agent's scorecard."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from oldmaid import Agent, InputError
from oldmaid.agents.at_once import for_each_row
from oldmaid.agents.lots import Pool
from oldmaid.agents.origin import digest_of, origin_of
from oldmaid.agents.protocol import concurrency_of, refuse_slow
from oldmaid.game import Game
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.caps import CAP_DECIDES
from oldmaid_training.evaluation.core import Sampling, evaluate, local_reply_to
from oldmaid_training.evaluation.entrants import Entrant, LineUp
from oldmaid_training.evaluation.figures import AGGREGATE
from oldmaid_training.evaluation.intervals import UPPER, Interval, Z
from oldmaid_training.evaluation.results import Benchmark
from oldmaid_training.evaluation.suites import MIXED, REPLY, STAKES, SUITES, THE_BOTS, Suite

_MAX_LISTED = 8
Estimate = tuple[float, Interval | None]


@dataclass(frozen=True)
class Score:
    """A mean over some tables. None where it is void."""

    score: float | None = None
    score_ci95: Interval | None = None


@dataclass(frozen=True)
class Duel:
    """An agent's mean rewards at one stake, and a local reply's against it."""

    stake: float
    pool_reward: float
    pool_reward_ci95: Interval | None
    bots_reward: float
    bots_reward_ci95: Interval | None
    reply_reward: float
    reply_reward_ci95: Interval | None
    aggregate: float | None  # the pool's figure less the reply's, unless a cap decides either
    aggregate_ci95: Interval | None
    families: dict[str, Score]
    upper_bound: float | None  # on any reply's reward, which a guard promises
    rests_on_cap: list[str]  # the families, "bots" or "local-reply", whose figures a cap decides
    reply_is_lower_bound: bool = True  # a stronger reply may exist, and would lower the aggregate


@dataclass(frozen=True)
class Scorecard:
    """One agent's results, with what is needed to cite them."""

    agent: str
    sha256: str | None
    training_steps: int | None
    trained_on_test_pool: bool
    void: str | None = None  # why there is no score
    score: float | None = None
    score_ci95: Interval | None = None
    worst: float | None = None  # the score against the family that does it most harm
    worst_ci95: Interval | None = None
    worst_family: str | None = None
    families: dict[str, Score] = field(default_factory=dict)
    by_round: list[Score] = field(default_factory=list)
    stakes: list[Duel] = field(default_factory=list)
    unguarded: str | None = None  # its name without any guard


class PlayedSuite(NamedTuple):
    """A suite's tables that any entrant could play. With no suite, it is one nameless table."""

    entrants: Sequence[Entrant]
    benchmarks: dict[str, Benchmark]
    sampling: Sampling
    suite: Suite | None = None
    scorecards: Sequence[Scorecard] = ()


def play_suite(suite: Suite, entrants: Sequence[Entrant], sampling: Sampling) -> PlayedSuite:
    agents = [agent for entrant in entrants for agent in entrant.agents]
    if suite.figure == AGGREGATE:
        refuse_slow(agents, "this suite's reply must ask it about moves that are never played")
    tables, done = [*suite.tables.items()], dict[int, Benchmark]()

    def play_table(number: int) -> None:
        # Each table has deals of its own, so that their errors are independent.
        name, table = tables[number]
        config = TableConfig(**table.settings, seed=(sampling.seed * len(tables) + number) % 2**63)
        game, opponents = config.game(), config.opponents()
        known = [] if table.family == REPLY else opponents
        if fitting := [entrant for entrant in entrants if entrant.fits(game, known)]:
            part = replace(sampling.part(number, len(tables), name), seed=config.seed)
            seat = partial(_facing_local_reply, part) if table.family == REPLY else Entrant.seats
            done[number] = evaluate(fitting, game, opponents, part, suite.solved, seat)

    # A slow agent is asked once a match at a time, so tables of few matches are played together.
    at_once = min(concurrency_of(agent) or 1 for agent in agents)
    matches = math.ceil(max(sampling.rounds, 1) / (suite.match_rounds or 1))
    for_each_row(play_table, len(tables), max(1, at_once // matches))
    benchmarks = {tables[number][0]: done[number] for number in sorted(done)}
    if not benchmarks:
        raise InputError("no agent named can play any table of the suite")
    cards = [_card(entrant, suite, benchmarks) for entrant in entrants]
    return PlayedSuite(entrants, benchmarks, sampling, suite, cards)


def _facing_local_reply(
    sampling: Sampling, entrant: Entrant, game: Game, _: Sequence[Pool]
) -> LineUp:
    reply = local_reply_to(entrant.seats(game, []).agent, game, sampling)
    return LineUp(reply.opponent, [Pool.of(reply)])


def aggregate_of(agent: Agent, sampling: Sampling) -> float:
    """An agent's score in suite 3, which is the mean of its aggregates at the two stakes.

    If a cap on draws voids that, the agent scores worst of all, so that stalling cannot pay.
    """
    (card,) = play_suite(SUITES[3], [Entrant.of(agent)], sampling).scorecards
    if not card.stakes:
        raise InputError(f"{card.agent} has no aggregate: {card.void}")
    return -math.inf if card.score is None else card.score


def _card(entrant: Entrant, suite: Suite, benchmarks: Mapping[str, Benchmark]) -> Scorecard:
    records = [origin_of(agent).training for agent in entrant.agents]
    steps = [record.steps for record in records if record.steps is not None]
    figures = _of_duels if suite.figure == AGGREGATE else _of_last_rates
    return Scorecard(
        agent=entrant.name,
        sha256=digest_of(entrant.agents),
        training_steps=sum(steps) if len(steps) == len(records) else None,
        trained_on_test_pool=any(record.met_test_pool for record in records),
        **figures(entrant, suite, benchmarks),
    )


def _of_duels(entrant: Entrant, suite: Suite, played: Mapping[str, Benchmark]) -> dict[str, Any]:
    """A truncated round has a reward, so it voids these only if such rounds decide a figure."""
    if void := _missed(entrant, [*suite.tables], played):
        return {"void": void}
    duels = []
    for stake in STAKES:
        tables: dict[Any, list[Estimate]] = defaultdict(list)
        capped = set()
        for name, table in suite.tables.items():
            if table.settings["stake"] == stake:
                result = played[name].result_of(entrant)
                risk = played[name].seated[played[name].entrants.index(entrant)].risk
                tables[table.family].append((result.mean_reward, result.mean_reward_ci95))
                if result.rests_on_cap and table.family:
                    capped.add(table.family)
        bots, reply = _average(tables.pop(THE_BOTS)), _sum(tables.pop(REPLY), [-1])
        families = {family: _average(rewards) for family, rewards in tables.items()}
        pool = _average([*families.values()])  # they are all of one size
        scores = {family: Score(*reward) for family, reward in families.items()}
        net, ends = (None, None) if capped - {THE_BOTS} else _sum([pool, reply], [1, -1])
        duels.append(Duel(stake, *pool, *bots, *reply, net, ends, scores, risk, sorted(capped)))
    figures = {"stakes": duels, "unguarded": entrant.unguarded}
    aggregates = [(d.aggregate, d.aggregate_ci95) for d in duels if d.aggregate is not None]
    if len(aggregates) < len(duels):
        against = sorted({family for duel in duels for family in duel.rests_on_cap})
        return figures | {"void": f"{CAP_DECIDES} against {_listed(against)}"}
    return figures | vars(Score(*_average(aggregates)))


def _average(figures: Sequence[Estimate]) -> Estimate:
    return _sum(figures, [1 / len(figures)] * len(figures))


def _sum(figures: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """A weighted sum of figures from different tables, whose errors are independent."""
    values, intervals = zip(*figures, strict=True)
    total = float(np.dot(weights, values))
    if None in intervals:  # a single match has none
        return total, None
    reach = math.hypot(*np.multiply(weights, np.ptp(intervals, axis=1) / 2))
    return total, (total - reach, total + reach)


def _of_last_rates(
    entrant: Entrant, suite: Suite, benchmarks: Mapping[str, Benchmark]
) -> dict[str, Any]:
    """Each score is a mean of seats times last rate, so that 1 is chance."""

    def score(names: Sequence[str]) -> Score:
        if _void(entrant, names, benchmarks):
            return Score()
        return _mean(entrant, [benchmarks[name] for name in names])

    scored = [name for name, table in suite.tables.items() if not table.control]
    void = _void(entrant, [*suite.tables], benchmarks)
    families = {
        family: score([name for name in scored if suite.tables[name].family == family])
        for family in filter(None, dict.fromkeys(table.family for table in suite.tables.values()))
    }
    if void:
        return {"void": void, "families": families}
    figures: dict[str, Any] = vars(score(scored)) | {"families": families}
    if families:
        figures["worst_family"], figures["worst"], figures["worst_ci95"] = _worst(families)
    if suite.match_rounds:
        figures["by_round"] = _by_round(entrant, [benchmarks[name] for name in scored])
    return figures


def _missed(entrant: Entrant, names: Sequence[str], played: Mapping[str, Benchmark]) -> str | None:
    missed = [name for name in names if name not in played or entrant not in played[name].entrants]
    return f"it cannot play {_listed(missed)}" if missed else None


def _void(entrant: Entrant, names: Sequence[str], played: Mapping[str, Benchmark]) -> str | None:
    """Why these tables give it no last rate."""
    if missed := _missed(entrant, names, played):
        return missed
    cut = [name for name in names if played[name].result_of(entrant).undecided]
    return f"rounds were truncated at {_listed(cut)}" if cut else None


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def _mean(entrant: Entrant, benchmarks: Sequence[Benchmark]) -> Score:
    results = [table.result_of(entrant) for table in benchmarks]
    weights = [table.game.seats / len(benchmarks) for table in benchmarks]
    score, ends = _sum([(result.worst_case, result.last_rate_ci95) for result in results], weights)
    return Score(score, ends and (max(0.0, ends[0]), ends[1]))


def _within(score: float, reach: float) -> Score:
    return Score(score, (max(0.0, score - reach), score + reach))


def _worst(families: Mapping[str, Score]) -> tuple[str, float, Interval]:
    """The highest of several is a little unlucky, so the interval's lower end allows for that."""
    scored = {
        name: (family.score, *family.score_ci95)
        for name, family in families.items()
        if name != MIXED and family.score is not None and family.score_ci95
    }
    widening = float(ndtri(1 - (1 - UPPER) / len(scored))) / Z  # Bonferroni's
    low = max(score - widening * (high - score) for score, _, high in scored.values())
    family, high = max(scored, key=scored.__getitem__), max(high for *_, high in scored.values())
    return family, scored[family][0], (max(0.0, low), high)


def _by_round(entrant: Entrant, benchmarks: Sequence[Benchmark]) -> list[Score]:
    """A match has just one round of each number, so those are independent."""
    seats = np.array([[table.game.seats] for table in benchmarks])
    counts = [table.by_round[table.entrants.index(entrant)] for table in benchmarks]
    lasts, rounds = np.stack(counts, 1)
    if not rounds.all():  # truncated rounds have ended every match at a table early
        return []
    scores, shrunk = (seats * lasts / rounds).mean(axis=0), (lasts + 0.5) / (rounds + 1)
    reaches = Z * np.sqrt((seats**2 * shrunk * (1 - shrunk) / rounds).sum(axis=0)) / len(seats)
    return [*map(_within, scores.tolist(), reaches.tolist())]
