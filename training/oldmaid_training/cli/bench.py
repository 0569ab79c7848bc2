"""`oldmaid bench`."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from oldmaid.files import check_output, write_atomic
from oldmaid_training.cli.own_table import seats_or_advice
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation import suite
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import Entrant, files_of, load_entrants, with_bots
from oldmaid_training.evaluation.suite import Score, Sitting
from oldmaid_training.evaluation.tournament import round_robin
from oldmaid_training.reports import csv_output, json_output, terminal, text_tables

REPORT_ROUNDS = 20_000  # at most, for each bluff profile and each meeting of the report's matrix


class OutputFiles(NamedTuple):
    as_json: bool
    csv: Path | None = None
    report: Path | None = None
    inputs: Sequence[Path] = ()  # which they must not replace


def run(
    sources: Sequence[str],
    settings: dict[str, Any],
    plays_suite: bool,
    flags: list[str],
    rounds: int,
    threads: int | None,
    outputs: OutputFiles,
) -> None:
    """`flags` are those that chose the table and the networks, which a replay needs too."""
    config = TableConfig(**settings)
    scores: list[Score] = []
    with terminal.busy("Benchmark") as show:
        entrants, sampling = load_entrants(sources), Sampling(rounds, config.seed, threads, show)
        game, opponents = config.game(), config.opponents()
        inputs = [*outputs.inputs, *files_of([*opponents, *(one.agents for one in entrants)])]
        check_output("--csv", outputs.csv, ".csv", inputs)
        check_output("--report", outputs.report, ".html", inputs)
        if plays_suite:
            sittings, scores = suite.run(entrants, sampling)
        else:
            for entrant in entrants:
                seats_or_advice(entrant, game, opponents)
            sittings = [Sitting("", entrants, evaluate(entrants, game, opponents, sampling))]
    with contextlib.ExitStack() as afterwards:  # so that one output's failure costs no other
        if outputs.report:
            parts = entrants, sittings, scores, flags, sampling
            afterwards.callback(_write_report, outputs.report, *parts)
        if outputs.csv:
            rows = csv_output.of_sittings(sittings, scores, config.seed)
            afterwards.callback(write_atomic, outputs.csv, rows)
        if outputs.as_json:
            terminal.print_json(
                json_output.of_suite_1(sittings, scores, config.seed)
                if scores
                else json_output.of_benchmark(sittings[0].benchmark)
            )
        elif scores:
            _print_suite(sittings, scores)
        else:
            terminal.print_benchmark(sittings[0].benchmark)
            terminal.print_rows(text_tables.differences(sittings[0].benchmark))


def _print_suite(sittings: Sequence[Sitting], scores: Sequence[Score]) -> None:
    for sitting in sittings:
        terminal.say(f"{sitting.name}{' (control)' * suite.TABLES[sitting.name].control}: ", end="")
        terminal.print_benchmark(sitting.benchmark, places=False)
        terminal.say()
    terminal.say(f"Suite {suite.VERSION}: the mean of seats times last rate. 1 is chance.")
    terminal.print_rows(text_tables.scores(scores))
    for score in scores:
        if score.void:
            terminal.say(f"{score.agent} has no score: {score.void}.")


def _write_report(
    path: Path,
    entrants: Sequence[Entrant],
    sittings: Sequence[Sitting],
    scores: Sequence[Score],
    flags: list[str],
    sampling: Sampling,
) -> None:
    from oldmaid_training.reports import web_page  # loads Jinja and matplotlib

    with terminal.busy("Report") as show:
        rounds = min(sampling.rounds, REPORT_ROUNDS)
        sampling = dataclasses.replace(sampling, rounds=rounds, show=show)
        sections = [
            web_page.section(
                one, [*(suite.TABLES[one.name].flags if scores else ()), *flags], sampling
            )
            for one in sittings
        ]
        tournament = round_robin(with_bots(entrants), sittings[0].benchmark.game, sampling)
    write_atomic(path, web_page.page(sections, scores, tournament, sampling.seed))
