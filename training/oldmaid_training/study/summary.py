"""A sweep's summary: every final agent on the same fresh deals, and the settings compared."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import oldmaid_agents
from oldmaid import InputError
from oldmaid.errors import unknown
from oldmaid.settings import normalise
from oldmaid_agents.solver import solve
from oldmaid_training import seeds
from oldmaid_training.config import stand_ins
from oldmaid_training.config.sources import gather, table_settings
from oldmaid_training.config.table import TableConfig, as_stored
from oldmaid_training.evaluation.core import Sampling, result_of
from oldmaid_training.evaluation.figures import (
    FIGURES,
    leading,
)
from oldmaid_training.evaluation.intervals import Interval
from oldmaid_training.study import over_seeds
from oldmaid_training.study.grid import Setting, is_finished, seed_of
from oldmaid_training.trainer.run_folder import CONFIG_FILE

FORMAT = 1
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


def figure_named(name: str | None) -> str | None:
    if name is not None and (name := normalise(name).replace("-", "_")) not in FIGURES:
        raise unknown("figure", name, FIGURES)
    return name


def table_of(run: Path) -> TableConfig:
    return TableConfig(**table_settings(run / CONFIG_FILE, None))


def summarise(settings: Sequence[Setting], figure: str | None, sampling: Sampling) -> Summary:
    finished = [[run for run in setting.runs if is_finished(run)] for setting in settings]
    tables = [table_of(runs[0]) for runs in finished if runs]
    if not tables:
        raise InputError("no run of the sweep has finished, so there is nothing to summarise")
    figure = figure or leading(*(table.options for table in tables)).name
    fresh = Sampling(sampling.rounds, seeds.for_summary(sampling.seed), sampling.threads)
    rows = []
    for number, (setting, runs) in enumerate(zip(settings, finished, strict=True)):
        sampling.show(number / len(settings), setting.label)
        scores = {seed_of(run): _score(run, figure, fresh) for run in runs}
        iqm, ends = over_seeds.interquartile_mean([*scores.values()]) if runs else (None, None)
        figures = (
            None if iqm is None else float(iqm),
            None if ends is None else (float(ends[0]), float(ends[1])),
        )
        missing = [seed_of(run) for run in setting.runs if seed_of(run) not in scores]
        rows.append(
            SettingSummary(
                setting.label, as_stored(setting.values), len(runs), *figures, scores, missing
            )
        )
    too_few = any(row.runs < over_seeds.ENOUGH_SEEDS for row in rows)
    same = all(_as_scored(table, figure) == _as_scored(tables[0], figure) for table in tables)
    return Summary(
        figure, sampling.rounds, sampling.seed, rows, _pairings(rows, figure), too_few, same
    )


def as_json(summary: Summary) -> Any:
    """JSON has no infinity, so an exploitability with no limit is null."""

    def finite(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: finite(one) for key, one in value.items()}
        if isinstance(value, list | tuple):
            return [finite(one) for one in value]
        return None if value == math.inf else value

    return {"format": FORMAT} | finite(dataclasses.asdict(summary))


def _as_scored(table: TableConfig, figure: str) -> object:
    """Without what only the learner observes. A best reply is the same whoever it trained with."""
    options = table.game().changed(memory=False, dossiers=False, history=0).options
    return options, None if figure == "exploitability" else table.vs


def _score(run: Path, figure: str, sampling: Sampling) -> float:
    network = gather(run / CONFIG_FILE, None).get("network")
    table, agent = table_of(run), oldmaid_agents.load(run, network)
    if figure == "exploitability":
        return solve.exploitability(table.game(), agent)
    opponents = stand_ins.fixed_opponents(table.opponents_in_training())
    return FIGURES[figure].score(result_of(agent, table.game(), opponents, sampling))


def _pairings(rows: Sequence[SettingSummary], figure: str) -> list[Pairing]:
    sign, pairings = FIGURES[figure].sign, []
    ranked = sorted((row for row in rows if row.runs), key=lambda row: -sign * (row.iqm or 0))
    pairs = itertools.combinations(ranked, 2)
    for one, other in itertools.islice(
        pairs, len(ranked) - 1 if len(ranked) > _ALL_PAIRS else None
    ):
        found = over_seeds.compare(
            *([sign * s for s in row.scores.values()] for row in (one, other))
        )
        verdict = "better" if found.chance > 0.5 else "worse"
        verdict = verdict if found.clear else "too few seeds to tell"
        pairings.append(Pairing(one.setting, other.setting, *found[:2], verdict))
    return pairings
