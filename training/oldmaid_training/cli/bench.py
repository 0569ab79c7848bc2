"""`oldmaid bench` and `oldmaid suite`."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from oldmaid import InputError
from oldmaid.agents.origin import files_of
from oldmaid.errors import check_integer
from oldmaid.files import PICTURE_FORMATS, check_output, write_atomic
from oldmaid.settings import normalise
from oldmaid_training.cli.models import Models
from oldmaid_training.cli.own_table import seats_or_advice
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import load_entrants
from oldmaid_training.evaluation.figures import AGGREGATE
from oldmaid_training.evaluation.matches import FEW_ROUNDS, usual_rounds
from oldmaid_training.evaluation.scorecards import PlayedSuite, play_suite
from oldmaid_training.evaluation.suites import MATCH_ROUNDS, SUITES, Suite
from oldmaid_training.reports import csv_output, json_output, suite_tables, terminal, text_tables

REPORT_ROUNDS = 20_000  # at most, for each bluff profile and each meeting of the report's matrix
YARDSTICKS = "equilibrium", "bruno", "rusty", "mochi"


class Outputs(NamedTuple):
    as_json: bool
    csv: Path | None = None
    report: Path | None = None
    inputs: Sequence[Path] = ()  # which they must not replace
    flags: Sequence[str] = ()  # that chose the table and the networks, which a replay needs too
    plot: Path | None = None


def run(
    sources: Sequence[str],
    settings: dict[str, Any],
    version: int | None,
    rounds: int | None,
    threads: int | None,
    outputs: Outputs,
    models: Models,
) -> None:
    """Plays the suite of that version, or else the table that the settings choose."""
    suite = None if version is None else SUITES[check_integer("--version", version, 1, len(SUITES))]
    config = TableConfig(**settings)
    with terminal.busy("Suite" if suite else "Benchmark") as show:
        entrants, game, opponents = load_entrants(sources), config.game(), config.opponents()
        models.prepare(
            everyone := [*map(tuple, opponents), *(entrant.agents for entrant in entrants)]
        )
        if rounds is None:
            few = MATCH_ROUNDS if suite else FEW_ROUNDS
            rounds = usual_rounds(everyone, SUITES[version or 1].rounds, few)
        sampling = Sampling(rounds, config.seed, threads, show)
        inputs = [*outputs.inputs, *files_of(everyone)]
        check_output("--csv", outputs.csv, ".csv", inputs)
        check_output("--report", outputs.report, ".html", inputs)
        check_output("--plot", outputs.plot, PICTURE_FORMATS, inputs)
        if outputs.plot and not (suite and suite.figure == AGGREGATE):
            raise InputError(
                "--plot draws gain against what a reply takes, so it needs --version 3"
            )
        if suite:
            played = play_suite(suite, entrants, sampling)
        else:
            benchmark = evaluate(entrants, game, opponents, sampling, seat=seats_or_advice)
            played = PlayedSuite(entrants, {"": benchmark}, sampling)
    with contextlib.ExitStack() as afterwards:  # so that one output's failure costs no other
        if outputs.report:
            afterwards.callback(_write_report, outputs.report, played, outputs.flags)
        if outputs.plot and suite:
            afterwards.callback(_write_plot, outputs.plot, suite, played)
        if outputs.csv:
            afterwards.callback(write_atomic, outputs.csv, csv_output.of_benchmarks(played))
        if outputs.as_json:
            terminal.print_json(json_output.of_played(played))
        else:
            _print(played)
            if not suite and "vs" not in settings:
                terminal.say("For the 2 seats that exploit has by default, add --vs bruno.")


def _print(played: PlayedSuite) -> None:
    if not (suite := played.suite):
        terminal.print_benchmark(played.benchmarks[""])
        terminal.print_parts([text_tables.differences(played.benchmarks[""])])
        return
    for name, benchmark in played.benchmarks.items() if suite.solved else ():
        terminal.say(f"{name}{' (control)' * suite.tables[name].control}: ", end="")
        terminal.print_parts([benchmark.title, *text_tables.summary(benchmark), ""])
    terminal.print_parts(suite_tables.summary(suite, played))


def _write_plot(path: Path, suite: Suite, played: PlayedSuite) -> None:
    from oldmaid_training.reports import trade_off  # loads matplotlib

    with terminal.busy("The equilibrium and the bots") as show:
        sampling = dataclasses.replace(played.sampling, show=show)
        yardsticks = play_suite(suite, load_entrants(YARDSTICKS), sampling).scorecards
    cards = [card for card in played.scorecards if normalise(card.agent) not in YARDSTICKS]
    key = f"Mean reward a round in suite {suite.version}, with 95% intervals"
    write_atomic(path, trade_off.draw(cards, yardsticks, key, path.suffix))


def _write_report(path: Path, played: PlayedSuite, flags: Sequence[str]) -> None:
    from oldmaid_training.reports import web_page  # loads Jinja and matplotlib

    with terminal.busy("Report") as show:
        rounds = min(played.sampling.rounds, REPORT_ROUNDS)
        sampling = dataclasses.replace(played.sampling, rounds=rounds, show=show)
        page = web_page.page(played, flags, sampling)
    write_atomic(path, page)
