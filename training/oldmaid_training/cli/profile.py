"""`oldmaid profile`."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oldmaid.agents.seating import pool_name
from oldmaid.files import PICTURE_FORMATS, check_output, write_atomic
from oldmaid.rendering.scene import seat_labels
from oldmaid_training.cli.own_table import seats_or_advice
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import files_of, load_entrants
from oldmaid_training.evaluation.profiles import RAISES, TAKE, MoveRate, move_rates
from oldmaid_training.evaluation.results import pool_title, table_title
from oldmaid_training.reports import csv_output, terminal, text_tables


def run(
    source: str,
    settings: dict[str, Any],
    rounds: int,
    as_json: bool,
    csv: Path | None,
    plot: Path | None,
    inputs: Sequence[Path],
) -> None:
    config = TableConfig(**settings)
    with terminal.busy("Profile") as show:
        (entrant,), game, opponents = load_entrants([source]), config.game(), config.opponents()
        inputs = [*inputs, *files_of([entrant.agents, *opponents])]
        check_output("--csv", csv, ".csv", inputs)
        check_output("--plot", plot, PICTURE_FORMATS, inputs)
        seats_or_advice(entrant, game, opponents)
        rates = move_rates(entrant, game, opponents, Sampling(rounds, config.seed, None, show))
    title = f"{entrant.name} at {table_title(game, opponents)}"
    names = seat_labels(["", *map(pool_title, opponents)])
    if as_json:
        table = {"options": game.options.as_keywords(), "vs": [*map(pool_name, opponents)]}
        played = {"agent": entrant.name, "seed": config.seed, "rounds": rounds}
        terminal.print_json(played | table | {"rates": [*map(dataclasses.asdict, rates)]})
    else:
        terminal.say(f"{title}; {rounds:,} rounds. Each rate has its 95% interval.")
        terminal.print_parts(text_tables.profile(rates, names))
    if csv:
        write_atomic(csv, csv_output.of_profile(entrant.name, rates, opponents))
    if plot:
        write_atomic(plot, _picture(rates, title, names, plot.suffix))


def _picture(rates: Sequence[MoveRate], title: str, names: Sequence[str], suffix: str) -> bytes:
    from oldmaid_training.reports import curve

    def panel(move: str, holding: bool) -> curve.Panel:
        own = [r for r in rates if (r.move, r.holding_old_maid) == (move, holding) and r.hand_size]
        curves = []
        for seat in range(1, len(names)):
            if points := [r for r in own if (r.opponent or 1) == seat and (r.opponent or two)]:
                sizes, values = [r.hand_size or 0 for r in points], [r.rate for r in points]
                band = [r.rate_ci95 for r in points]
                curves.append(curve.Curve(f"against {names[seat]}", sizes, values, True, band))
        if exact := {r.hand_size or 0: r.equilibrium for r in own if r.equilibrium is not None}:
            curves.append(curve.Curve("equilibrium", [*exact], [*exact.values()], joined=False))
        heading = f"{text_tables.MOVES[move]},\n{text_tables.SITUATIONS[holding]}"
        return curve.Panel(heading, curves, scale="share")

    two = len(names) == 2
    cases = [(RAISES[0], True), (RAISES[1], True), (TAKE, False), (RAISES[1], False), (TAKE, True)]
    panels = [one for one in itertools.starmap(panel, cases) if one.curves] or [panel(*cases[0])]
    return curve.draw(panels, title, "cards in the giver's hand", "Shaded: 95% interval", suffix)
