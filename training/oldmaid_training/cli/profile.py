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
from oldmaid_training.reports import csv_output, terminal
from oldmaid_training.reports.text_tables import TextTable, number, span

_SITUATIONS = {True: "holding the Old Maid", False: "not known to hold it"}
_MOVES = {
    RAISES[0]: "raises the Old Maid",
    RAISES[1]: "raises a plain card",
    RAISES[2]: "raises nothing",
    TAKE: "takes the raised card",
}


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
        for holding, moves in itertools.product(_SITUATIONS, (RAISES[:2], [TAKE])):
            terminal.print_rows(_table(rates, holding, moves, names))
    if csv:
        write_atomic(csv, csv_output.of_profile(entrant.name, rates, opponents))
    if plot:
        write_atomic(plot, _picture(rates, title, names, plot.suffix))


def _table(
    rates: Sequence[MoveRate], holding: bool, moves: Sequence[str], names: Sequence[str]
) -> TextTable:
    """By opponent, and by hand size. The JSON and the CSV have the two crossed as well."""
    rates = [one for one in rates if one.holding_old_maid == holding and one.move in moves]
    rates = [one for one in rates if not (one.opponent and one.hand_size)]
    rates.sort(key=lambda one: (one.hand_size or 0, one.opponent or 0))
    exact, rows = any(one.equilibrium is not None for one in rates), []
    for (opponent, size), own in itertools.groupby(rates, lambda r: (r.opponent, r.hand_size)):
        first, *rest = own
        cells = [f"{one.rate:.3f} ({span(one.rate_ci95, '.3f')})" for one in (first, *rest)]
        cells[1:1] = [number(first.equilibrium, ".3f")] * exact
        case = names[opponent] if opponent else f"giver has {size}" if size else "all"
        rows.append([case, *cells, f"{first.cases:,}"])
    headings = [_MOVES[move] for move in dict.fromkeys(one.move for one in rates)]
    headings[1:1] = ["equilibrium"] * exact
    return TextTable([_SITUATIONS[holding], *headings, "cases"], rows)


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
        heading = f"{_MOVES[move]},\n{_SITUATIONS[holding]}"
        return curve.Panel(heading, curves, scale="share")

    two = len(names) == 2
    cases = [(RAISES[0], True), (RAISES[1], True), (TAKE, False), (RAISES[1], False), (TAKE, True)]
    panels = [one for one in itertools.starmap(panel, cases) if one.curves] or [panel(*cases[0])]
    return curve.draw(panels, title, "cards in the giver's hand", "Shaded: 95% interval", suffix)
