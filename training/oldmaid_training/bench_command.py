"""`oldmaid bench` and `oldmaid tournament`."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from oldmaid import InputError
from oldmaid.files import check_output, write_whole
from oldmaid.game import Game
from oldmaid.seating import pool_name
from oldmaid_training import csv_output, suite, tables_of_results, terminal
from oldmaid_training.bench import Benchmark, Effort, Show, bench
from oldmaid_training.dealing import matches_for
from oldmaid_training.entrants import BOT_ENTRANTS, Entrant, load_entrants, with_bots
from oldmaid_training.suite import Score, Sitting
from oldmaid_training.table_config import TableConfig
from oldmaid_training.tournament import round_robin

REPORT_ROUNDS = 20_000  # at most, for each bluff profile and each meeting of the report's matrix


class Outputs(NamedTuple):
    as_json: bool
    csv: Path | None = None
    report: Path | None = None

    def check(self) -> None:
        """Before the work, so that none is wasted."""
        check_output("--csv", self.csv, ".csv")
        check_output("--report", self.report, ".html")


def effort_of(rounds: int, seed: int, threads: int | None, show: Show) -> Effort:
    return Effort(rounds, seed, min(os.cpu_count() or 1, 16) if threads is None else threads, show)


def run(
    sources: Sequence[str],
    config: TableConfig,
    flags: list[str] | None,
    rounds: int,
    threads: int | None,
    outputs: Outputs,
) -> None:
    """`flags` are those that chose the table, or None for the suite."""
    outputs.check()
    scores: list[Score] = []
    with terminal.working("Benchmark") as show:
        entrants, effort = load_entrants(sources), effort_of(rounds, config.seed, threads, show)
        if flags is None:
            sittings, scores = suite.run(entrants, effort)
        else:
            benchmark = bench(entrants, config.game(), config.opponents(), effort)
            sittings = [Sitting("", entrants, benchmark)]
        if outputs.report:
            write_whole(outputs.report, _report(entrants, sittings, scores, flags, effort))
    if outputs.csv:
        write_whole(outputs.csv, csv_output.of_sittings(sittings, scores))
    if outputs.as_json:
        terminal.print_json(
            _suite_json(sittings, scores) if scores else _json(sittings[0].benchmark)
        )
    elif scores:
        _print_suite(sittings, scores)
    else:
        print_benchmark(sittings[0].benchmark)
        _print_rows(tables_of_results.differences(sittings[0].benchmark))


def run_tournament(
    sources: Sequence[str], config: TableConfig, seats: int | None, rounds: int, outputs: Outputs
) -> None:
    outputs.check()
    with terminal.working("Tournament") as show:
        if config.first is not None:
            raise InputError("a tournament spreads the first seat evenly, so it takes no first")
        implied = len(config.vs) + 1 if "vs" in config.model_fields_set else 2
        game = Game(config.game_options(), implied if seats is None else seats)
        matches_for(game, rounds)
        entrants = with_bots(load_entrants(sources))
        for entrant in entrants:  # one that cannot even meet a bot was made for another table
            entrant.seats(game, [BOT_ENTRANTS[0].agents] * (game.seats - 1))
        tournament = round_robin(entrants, game, effort_of(rounds, config.seed, None, show))
    if outputs.csv:
        write_whole(outputs.csv, csv_output.of_tournament(tournament))
    if outputs.as_json:
        terminal.print_json(dataclasses.asdict(tournament) | {"wins": tournament.wins})
    else:
        terminal.say(tables_of_results.matrix_key(tournament))
        _print_rows(tables_of_results.matrix(tournament))


def print_benchmark(benchmark: Benchmark, places: bool = True) -> None:
    terminal.say(benchmark.title)
    _print_rows(tables_of_results.rates(benchmark))
    terminal.say(f"\n{tables_of_results.reference(benchmark)}")
    if places:
        _print_rows(tables_of_results.places(benchmark))


def _print_rows(rows: tables_of_results.Rows) -> None:
    if rows.rows:
        terminal.say()
        terminal.print_table(*rows)


def _print_suite(sittings: Sequence[Sitting], scores: Sequence[Score]) -> None:
    for sitting in sittings:
        terminal.say(f"{sitting.name}{' (control)' * suite.TABLES[sitting.name].control}: ", end="")
        print_benchmark(sitting.benchmark, places=False)
        terminal.say()
    terminal.say(f"Suite {suite.VERSION}: the mean of seats times last rate. 1 is chance.")
    _print_rows(tables_of_results.scores(scores))
    for score in scores:
        if score.void:
            terminal.say(f"{score.agent} has no score: {score.void}.")


def _json(benchmark: Benchmark) -> dict[str, Any]:
    return {
        "options": benchmark.game.options.as_keywords(),
        "vs": [pool_name(pool) for pool in benchmark.opponents],
        "seed": benchmark.seed,
        "results": [dataclasses.asdict(result) for result in benchmark.results],
        "differences": [dataclasses.asdict(one) for one in benchmark.differences],
        "reference": benchmark.reference and dataclasses.asdict(benchmark.reference),
        "beyond_solver": benchmark.beyond_solver,
    }


def _suite_json(sittings: Sequence[Sitting], scores: Sequence[Score]) -> dict[str, Any]:
    return {
        "suite": suite.VERSION,
        "scores": [dataclasses.asdict(score) for score in scores],
        "tables": [
            {"name": one.name, "control": suite.TABLES[one.name].control} | _json(one.benchmark)
            for one in sittings
        ],
    }


def _report(
    entrants: Sequence[Entrant],
    sittings: Sequence[Sitting],
    scores: Sequence[Score],
    flags: list[str] | None,
    effort: Effort,
) -> bytes:
    from oldmaid_training import report  # loads Jinja and matplotlib

    effort = dataclasses.replace(effort, rounds=min(effort.rounds, REPORT_ROUNDS))
    sections = [
        report.section(one, suite.TABLES[one.name].flags if flags is None else flags, effort)
        for one in sittings
    ]
    tournament = round_robin(with_bots(entrants), sittings[0].benchmark.game, effort)
    return report.page(sections, scores, tournament)
