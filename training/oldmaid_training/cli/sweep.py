"""`oldmaid sweep`."""

import contextlib
import itertools
import json
import shlex
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from oldmaid import InputError
from oldmaid.errors import check_integer
from oldmaid.files import check_output, write_atomic
from oldmaid.limits import MAX_THREADS
from oldmaid.settings import one_of
from oldmaid_agents.loading import importing_nothing
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.figures import AGGREGATE, EXPLOITABILITY, FIGURES
from oldmaid_training.evaluation.matches import MAX_ROUNDS
from oldmaid_training.evaluation.suites import SUITES
from oldmaid_training.reports import csv_output, terminal
from oldmaid_training.reports.text_tables import TextTable, number, span
from oldmaid_training.sweep import summary
from oldmaid_training.sweep.folder import Plan, Setting, is_finished
from oldmaid_training.sweep.grid import Request, plan_sweep
from oldmaid_training.sweep.jobs import jobs_of, run_jobs
from oldmaid_training.sweep.over_seeds import ENOUGH_SEEDS
from oldmaid_training.sweep.summary import Scoring, SettingSummary, Summary
from oldmaid_training.trainer import footprint, run_folder

SOME_FAILED = 1
ROUNDS = 100_000
_HOW_TO_NAME = ": name it yourself, with --network or --score-vs, or give the sweep's whole command"


class Output(NamedTuple):
    rounds: int | None
    as_json: bool
    csv: Path | None


def scoring_by(name: str | None, vs: str | None) -> Scoring:
    figure = None if name is None else FIGURES[one_of("figure", name, FIGURES)]
    if vs is not None and figure in summary.WITH_OWN_OPPONENTS:
        raise InputError(f"{name} has opponents of its own, so it takes no --score-vs")
    with terminal.busy("Checking"):
        opponents = () if vs is None else TableConfig(vs=vs).opponents()
    return Scoring(figure, opponents)


def print_commands(request: Request, scoring: Scoring, fixes_plan: bool) -> None:
    settings = _checked(request, scoring)
    with run_folder.lock(request.out) if fixes_plan else contextlib.nullcontext():
        planned = jobs_of((plan := Plan(request.out)).add(settings))
        if fixes_plan:
            plan.write()
        for job in planned:
            config = job.write_config() if fixes_plan else request.config
            terminal.say(shlex.join(["oldmaid", *job.arguments(config)]))


def run(request: Request, at_once: int | None, scoring: Scoring, output: Output) -> int:
    """Train the runs that are missing, and summarise them all. Returns the exit status."""
    _check(output, request.out)
    if at_once is not None:
        check_integer("--jobs", at_once, 1, MAX_THREADS)
    settings = _checked(request, scoring)
    at_once = at_once or footprint.runs_at_once(setting.config for setting in settings)
    with run_folder.lock(request.out):
        settings = (plan := Plan(request.out)).add(settings)
        plan.write()
        waiting = [job for job in jobs_of(settings) if not is_finished(job.folder)]
        with terminal.busy("Sweep") as show:
            failures = run_jobs(plan, waiting, at_once, show)
    _report(Plan(request.out), settings, scoring, output)  # read again, to check the new runs
    return SOME_FAILED if failures else 0


def summarise(request: Request, scoring: Scoring, output: Output) -> None:
    _check(output, request.out)
    plan = Plan(request.out)
    if request.seeds is not None:
        _report(plan, plan.add(_checked(request, scoring)), scoring, output)
    elif request.config or request.assignments or request.grid:
        raise InputError(
            "--summary scores the runs as they were trained. For other opponents, use --score-vs. "
            "To check the runs against a config or settings, give --seeds too"
        )
    elif settings := plan.settings():
        with importing_nothing(_HOW_TO_NAME):
            _report(plan, settings, scoring, output)
    else:
        raise InputError(f"{request.out} holds no runs of a sweep")


def _check(output: Output, out: Path) -> None:
    if output.rounds is not None:
        check_integer("--rounds", output.rounds, 1, MAX_ROUNDS)
    if output.csv and (out.exists() or output.csv.parent != out):
        check_output("--csv", output.csv, ".csv")


def _checked(request: Request, scoring: Scoring) -> list[Setting]:
    with terminal.busy("Checking"):
        settings = plan_sweep(request)
        for setting in settings:
            scoring.check(setting.config)
    return settings


def _report(plan: Plan, settings: Sequence[Setting], scoring: Scoring, output: Output) -> None:
    rounds = output.rounds or (SUITES[3].rounds if scoring.figure == AGGREGATE else ROUNDS)
    with terminal.busy("Scoring") as show:
        found = summary.summarise(plan, settings, scoring, Sampling(rounds, 0, None, show))
    if output.as_json:
        terminal.print_json(summary.as_json(found))
    else:
        _print(found)
    write_atomic(plan.out / "summary.json", json.dumps(summary.as_json(found), indent=2).encode())
    for path in filter(None, (plan.out / "summary.csv", output.csv)):
        write_atomic(path, _as_csv(found))


def _print(found: Summary) -> None:
    figure, opponents = FIGURES[found.figure], found.settings[0].scored_vs
    played = "exactly" if figure == EXPLOITABILITY else f"over {found.rounds:,} fresh rounds"
    if figure == AGGREGATE:
        played += " at each table of suite 3"
    if opponents and found.same_table:
        played += f" against {textwrap.shorten(', '.join(opponents), 200)}"
    if found.expected:
        found, figure = found.expected, figure.expected
    terminal.say(f"Each final agent's {figure.words}, {played}; {figure.better} is better.")
    headings, rows = ["setting", "runs", "interquartile mean", "95% interval"], []
    for scores in found.settings:
        runs = f"{scores.runs} of {scores.runs + len(scores.unfinished)}"
        rows.append([scores.setting, runs, number(scores.iqm), span(scores.iqm_ci95)])
    terminal.print_parts([TextTable(headings, rows)])
    headings, rows = ["setting", "against", "verdict", "chance that it wins", "95% interval"], []
    for pair in found.comparisons:
        chance = number(pair.chance, ".2f"), span(pair.chance_ci95, ".2f")
        rows.append([pair.setting, pair.other, pair.verdict, *chance])
    terminal.print_parts([TextTable(headings, rows, words=3)])
    if found.too_few_seeds:
        terminal.say(f"\nAn interval needs {ENOUGH_SEEDS} finished runs of a setting, or more.")
    for scores in found.settings:
        if scores.trained_on_test_pool:
            terminal.say(f"\n{scores.setting} was trained on test-pool, so that is not held out.")
        if scores.rests_on_cap:
            terminal.say(f"\nA cap on draws decides a score of {scores.setting}.")
    if not found.same_table:
        terminal.say("\nThe settings play at different tables, and each is scored at its own.")


def _as_csv(found: Summary) -> bytes:
    """A row for each setting, with the chance that it beats each that it was compared with."""
    keys = dict.fromkeys(key for scores in found.settings for key in scores.values)
    chances = {(pair.other, pair.setting): 1 - pair.chance for pair in found.comparisons}
    others = dict.fromkeys(pair.setting for pair in found.comparisons)
    if len(others) > 1 or len(found.settings) == 2:
        chances |= {(pair.setting, pair.other): pair.chance for pair in found.comparisons}
        others = dict.fromkeys(scores.setting for scores in found.settings)
    headings = ["setting", *keys, "figure", "runs", "iqm", "iqm_low", "iqm_high"]
    headings += [f"beats {other}" for other in others]
    rows: list[list[object]] = [
        [*headings, "expected_iqm", "expected_iqm_low", "expected_iqm_high", "rests_on_cap"]
    ]
    luck_free = found.expected.settings if found.expected else []
    for scores, expected in itertools.zip_longest(found.settings, luck_free):
        values = [
            v if isinstance(v, str | float | int) else json.dumps(v)
            for v in map(scores.values.get, keys)
        ]
        figures = found.figure, scores.runs, *_averages(scores)
        beats = [chances.get((scores.setting, other)) for other in others]
        ending = *_averages(expected), scores.rests_on_cap
        rows.append([scores.setting, *values, *figures, *beats, *ending])
    return csv_output.of_rows(rows)


def _averages(scores: SettingSummary | None) -> tuple[float | None, ...]:
    return (scores.iqm, *(scores.iqm_ci95 or (None, None))) if scores else (None, None, None)
