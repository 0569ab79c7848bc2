"""A sweep's summary: every final agent on the same fresh deals, and the settings compared."""

import dataclasses
import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import oldmaid_agents
from oldmaid import Agent, InputError
from oldmaid.agents.lots import Pool
from oldmaid.agents.origin import origin_of
from oldmaid.agents.seating import Seating
from oldmaid.game import Game
from oldmaid.layout import Extras
from oldmaid_agents.networks.spec import GENERAL
from oldmaid_agents.solver import questioning, solve
from oldmaid_agents.solver.costs import MoveCosts, quick_costs
from oldmaid_agents.solver.shape import BeyondSolverError
from oldmaid_training import seeds
from oldmaid_training.config import stand_ins
from oldmaid_training.config.table import TableConfig, as_stored
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.evaluation.core import Sampling, result_of
from oldmaid_training.evaluation.figures import (
    AGGREGATE,
    EXPLOITABILITY,
    MEAN_REWARD,
    Figure,
    leading,
)
from oldmaid_training.evaluation.intervals import Interval
from oldmaid_training.evaluation.scorecards import aggregate_of
from oldmaid_training.sweep import over_seeds
from oldmaid_training.sweep.folder import Plan, Setting, check_same_agents, is_finished
from oldmaid_training.trainer import fingerprints

FORMAT = 1
WITH_OWN_OPPONENTS = EXPLOITABILITY, AGGREGATE
_ALL_PAIRS = 12  # with more settings than this, only the best is compared with the others


@dataclass(frozen=True)
class SettingSummary:
    setting: str
    values: dict[str, Any]
    runs: int  # that finished
    iqm: float | None  # the interquartile mean of their scores
    iqm_ci95: Interval | None
    scores: dict[int, float]  # by seed
    unfinished: list[int]
    scored_vs: list[str]  # empty where the figure has opponents of its own
    trained_on_test_pool: bool
    rests_on_cap: bool  # whether a cap on draws decides any of the scores


@dataclass(frozen=True)
class Pairing:
    setting: str
    other: str
    chance: float  # that a run of the setting beats a run of the other
    chance_ci95: Interval | None
    verdict: str


@dataclass(frozen=True)
class Summary:
    figure: str
    rounds: int
    seed: int
    settings: list[SettingSummary]
    comparisons: list[Pairing]
    too_few_seeds: bool
    same_table: bool
    expected: "Summary | None" = None  # the same by luck-free scores, if every run has one


class Scoring(NamedTuple):
    figure: Figure | None = None  # None is the one that the tables lead with
    opponents: Sequence[Pool] = ()  # none are each setting's own, and one fills every seat

    def check(self, config: TrainConfig) -> None:
        """Refuses, before any training, a table that cannot be scored so."""
        game = config.table.game()
        if self.figure == AGGREGATE:
            duels = TableConfig(vs="mochi").game().layout
            if config.network.architecture not in GENERAL and game.plain_layout != duels:
                raise InputError(f"the aggregate needs an agent for {duels}, not {game.layout}")
        elif self.figure == EXPLOITABILITY:
            questioning.duel_shape(game)
            if any(game.layout.extras):
                raise BeyondSolverError(
                    "with memory, the position alone does not fix an agent's play"
                )
        elif self.opponents:
            Seating(game, [None, *self.seated(game)])

    def seated(self, game: Game) -> list[Pool]:
        if (count := len(self.opponents)) not in (1, game.seats - 1):
            raise InputError(f"--score-vs fills {count} seats, but an agent has {game.seats - 1}")
        return [*self.opponents] * ((game.seats - 1) // count)


def summarise(
    plan: Plan, settings: Sequence[Setting], scoring: Scoring, sampling: Sampling
) -> Summary:
    figure = scoring.figure or leading(*(setting.config.table.options for setting in settings))
    fresh = dataclasses.replace(sampling, seed=seeds.for_summary(sampling.seed))
    rows, luck_free, tables = [], [], []
    for number, setting in enumerate(settings):
        share = fresh.part(number, len(settings), setting.label)
        table, scores, expected, met_test_pool = setting.config.table, {}, {}, False
        opponents, capped = _opponents(plan, table, scoring), {}
        costs = quick_costs(table.game(), opponents)
        for at, (seed, run) in enumerate(setting.runs.items()):
            (part := share.part(at, len(setting.seeds), "")).show(0, "")
            if is_finished(run):
                agent = oldmaid_agents.load(run, setting.config.network.network)
                scores[seed], expected[seed], capped[seed] = _scores(
                    agent, table.game(), opponents, figure, part, costs
                )
                met_test_pool |= origin_of(agent).training.met_test_pool
        row = SettingSummary(
            setting=setting.label,
            values=as_stored(setting.values),
            runs=len(scores),
            **_averaged(scores, figure),
            unfinished=sorted(setting.seeds - scores.keys()),
            scored_vs=[pool.name for pool in opponents],
            trained_on_test_pool=met_test_pool,
            rests_on_cap=any(capped.values()),
        )
        rows.append(row)
        if None not in expected.values():
            luck_free.append(dataclasses.replace(row, **_averaged(expected, figure)))
        # Without what only the learner observes.
        options = table.game().changed(**Extras()._asdict()).options
        tables.append(None if figure == AGGREGATE else (options, row.scored_vs))
    if not any(row.runs for row in rows):
        raise InputError("no run of the sweep has finished, so there is nothing to summarise")
    too_few = any(row.runs < over_seeds.ENOUGH_SEEDS for row in rows)
    same, pairings = tables.count(tables[0]) == len(tables), _pairings(rows, figure.sign)
    counted = Summary(figure.name, sampling.rounds, sampling.seed, rows, pairings, too_few, same)
    if len(luck_free) < len(rows):
        return counted
    name, pairings = figure.expected.name, _pairings(luck_free, figure.sign)
    sharper = dataclasses.replace(counted, figure=name, settings=luck_free, comparisons=pairings)
    return dataclasses.replace(counted, expected=sharper)


def as_json(summary: Summary) -> Any:
    """JSON has no infinity, so an exploitability with no limit is null."""
    text = json.dumps({"format": FORMAT} | dataclasses.asdict(summary))
    return json.loads(text, parse_constant=lambda _: None)


def _opponents(plan: Plan, table: TableConfig, scoring: Scoring) -> list[Pool]:
    if scoring.figure in WITH_OWN_OPPONENTS:
        return []
    if scoring.opponents:
        return scoring.seated(table.game())
    pools = table.opponents_in_training()
    check_same_agents(plan.agents, fingerprints.of_opponents(pools, table.game()))
    return stand_ins.fixed_opponents(pools)


def _scores(
    agent: Agent,
    game: Game,
    opponents: list[Pool],
    figure: Figure,
    sampling: Sampling,
    costs: MoveCosts | None,
) -> tuple[float, float | None, bool]:
    """The agent's score, its luck-free score if it has one, and whether a cap decides them."""
    if figure == AGGREGATE:
        aggregate = aggregate_of(agent, sampling)
        return aggregate, None, aggregate == -math.inf
    if figure == EXPLOITABILITY:
        reply = solve.best_reply(game, agent)
        return reply.exploitability, None, reply.rests_on_cap
    result = result_of(agent, game, opponents, sampling, costs)
    luck_free = figure.score(result) if figure.sharpest(result) != figure else None
    return figure.counted_score(result), luck_free, figure == MEAN_REWARD and result.rests_on_cap


def _averaged(scores: dict[int, Any], figure: Figure) -> dict[str, Any]:
    """These scores, and the other fields of a setting's summary that follow from them."""
    iqm, ends = over_seeds.interquartile_mean([*scores.values()]) if scores else (None, None)
    least = -math.inf if figure.scale == "free" else 0.0
    return {
        "scores": scores,
        "iqm": None if iqm is None else float(iqm),
        "iqm_ci95": None if ends is None else (max(least, float(ends[0])), float(ends[1])),
    }


def _pairings(rows: Sequence[SettingSummary], sign: int) -> list[Pairing]:
    ranked = sorted((row for row in rows if row.runs), key=lambda row: -sign * (row.iqm or 0))
    pairs = itertools.combinations(ranked, 2)
    wanted = itertools.islice(pairs, len(ranked) - 1 if len(ranked) > _ALL_PAIRS else None)
    return [_pairing(row, other, sign) for row, other in wanted]


def _pairing(row: SettingSummary, other: SettingSummary, sign: int) -> Pairing:
    ours, theirs = ([sign * score for score in side.scores.values()] for side in (row, other))
    chance, ends, verdict = over_seeds.compare(ours, theirs)
    is_capped = row.rests_on_cap or other.rests_on_cap
    return Pairing(row.setting, other.setting, chance, ends, "undecided" if is_capped else verdict)
