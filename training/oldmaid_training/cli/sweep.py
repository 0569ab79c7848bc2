"""`oldmaid sweep`."""

import contextlib
import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from oldmaid import InputError
from oldmaid.errors import check_integer, printable
from oldmaid.files import check_output, write_atomic
from oldmaid.limits import MAX_THREADS
from oldmaid.threads import thread_count
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.figures import (
    FIGURES,
)
from oldmaid_training.evaluation.matches import MAX_ROUNDS
from oldmaid_training.reports import csv_output, terminal
from oldmaid_training.reports.text_tables import TextTable, number, span
from oldmaid_training.study import grid, jobs, summary
from oldmaid_training.study.over_seeds import ENOUGH_SEEDS
from oldmaid_training.study.summary import Summary
from oldmaid_training.trainer import run_folder

SOME_FAILED = 1


class Request(NamedTuple):
    config: Path | None
    assignments: Sequence[str]
    grid: Sequence[str]
    seeds: int | None
    out: Path
    networks: Sequence[str]


class Scoring(NamedTuple):
    figure: str | None
    rounds: int
    as_json: bool
    csv: Path | None


def print_commands(request: Request) -> None:
    for job in _planned(request)[1]:
        terminal.say(shlex.join(["oldmaid", *job.arguments]))


def run(request: Request, at_once: int | None, trains: bool, scoring: Scoring) -> int:
    """Returns the exit status."""
    figure, out, failures = summary.figure_named(scoring.figure), request.out, 0
    check_integer("--rounds", scoring.rounds, 1, MAX_ROUNDS)
    at_once = (
        thread_count(None) if at_once is None else check_integer("--jobs", at_once, 1, MAX_THREADS)
    )
    if scoring.csv and (out.exists() or scoring.csv.parent != out):
        check_output("--csv", scoring.csv, ".csv")
    if trains or request.seeds is not None:
        settings, planned = _planned(request, figure)
    elif not (settings := grid.settings_in(out)):
        raise InputError(f"{out} holds no runs of a sweep")
    if trains:
        with run_folder.lock(out):
            failures = _train([job for job in planned if not grid.is_finished(job.folder)], at_once)
    with terminal.busy("Scoring") as show:
        found = summary.summarise(settings, figure, Sampling(scoring.rounds, 0, None, show))
    if scoring.as_json:
        terminal.print_json(summary.as_json(found))
    else:
        _print(found)
    write_atomic(out / "summary.json", json.dumps(summary.as_json(found), indent=2).encode())
    for path in filter(None, (out / "summary.csv", scoring.csv)):
        write_atomic(path, _as_csv(found))
    return SOME_FAILED if failures else 0


def _planned(
    request: Request, figure: str | None = None
) -> tuple[list[grid.Setting], list[grid.Job]]:
    config, assignments, axes, seeds, out, networks = request
    if seeds is None:
        raise InputError("say how many seeds each setting gets, as in --seeds 5")
    with terminal.busy("Checking"):
        settings, planned = grid.plan_sweep(config, assignments, axes, seeds, out, figure)
    for job in planned:
        job.arguments.extend(f"--network={name}" for name in networks)
    return settings, planned


def _train(waiting: Sequence[grid.Job], at_once: int) -> int:
    failures = 0
    with (
        terminal.progress_bar("Sweep") as show,
        contextlib.closing(jobs.run_jobs(waiting, at_once)) as ended,
    ):
        for done, (job, failure) in enumerate(ended, 1):
            show(done / len(waiting), f"{done} of {len(waiting)} runs")
            if failure:
                failures += 1
                said = f"oldmaid: {job.folder} failed: {failure} (see {jobs.log_of(job)})"
                print(printable(said), file=sys.stderr, flush=True)
    return failures


def _print(found: Summary) -> None:
    played = (
        "exactly" if found.figure == "exploitability" else f"over {found.rounds:,} fresh rounds"
    )
    figure = FIGURES[found.figure]
    terminal.say(f"Each final agent's {figure.words}, {played}; {figure.better} is better.")
    rows = [
        [
            one.setting,
            f"{one.runs} of {one.runs + len(one.unfinished)}",
            number(one.iqm),
            span(one.iqm_ci95),
        ]
        for one in found.settings
    ]
    terminal.print_rows(TextTable(["setting", "runs", "interquartile mean", "95% interval"], rows))
    rows = [
        [
            one.setting,
            one.other,
            one.verdict,
            number(one.chance, ".2f"),
            span(one.chance_ci95, ".2f"),
        ]
        for one in found.comparisons
    ]
    headings = ["setting", "against", "verdict", "chance that it wins", "95% interval"]
    terminal.print_rows(TextTable(headings, rows, words=3))
    if found.too_few_seeds:
        terminal.say(
            f"\nThe seeds are too few to trust these intervals: use {ENOUGH_SEEDS} or more."
        )
    if not found.same_table:
        terminal.say("\nThe settings play at different tables, and each is scored at its own.")


def _as_csv(found: Summary) -> bytes:
    """A row for each setting, with the chance that it beats each that it was compared with."""
    keys = dict.fromkeys(key for one in found.settings for key in one.values)
    chances = {(one.other, one.setting): 1 - one.chance for one in found.comparisons}
    others = dict.fromkeys(one.setting for one in found.comparisons)
    if len(others) > 1 or len(found.settings) == 2:
        chances |= {(one.setting, one.other): one.chance for one in found.comparisons}
        others = dict.fromkeys(one.setting for one in found.settings)
    headings = ["setting", *keys, "figure", "runs", "iqm", "iqm_low", "iqm_high"]
    rows: list[list[object]] = [[*headings, *(f"beats {other}" for other in others)]]
    for one in found.settings:
        values = [
            v if isinstance(v, str | float | int) else json.dumps(v)
            for v in map(one.values.get, keys)
        ]
        figures = found.figure, one.runs, one.iqm, *(one.iqm_ci95 or (None, None))
        rows.append(
            [one.setting, *values, *figures, *(chances.get((one.setting, o)) for o in others)]
        )
    return csv_output.of_rows(rows)
