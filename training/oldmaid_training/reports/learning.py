"""A run's logged figures, as curves."""

import csv
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from oldmaid import InputError
from oldmaid.files import read_text
from oldmaid.limits import MAX_CONFIG_BYTES
from oldmaid.settings import normalise_keys
from oldmaid_training.evaluation.figures import FIGURES
from oldmaid_training.reports.curve import Curve, Panel

Row = Mapping[str, float | None]
UNDECIDED_KEY = "Shaded: from the best to the worst case of undecided rounds"
_AXES = {
    **{name: (f"{f.words} ({f.better} is better)", f.scale) for name, f in FIGURES.items()},
    "raise_old_maid_rate": ("raises the Old Maid", "share"),
    "bluff_rate": ("bluffs", "share"),
    "take_rate": ("takes a raised card", "share"),
}


def panel(figure: str, curves: Sequence[Curve], levels: Mapping[str, float] = {}) -> Panel:
    heading, scale = _AXES.get(figure, (figure.replace("_", " "), "free"))
    return Panel(heading, [curve for curve in curves if len(curve.values)], levels, scale)


def curve_of(
    label: str, rows: Sequence[Row], figure: str, across: str = "steps", joined: bool = True
) -> Curve:
    """A curve through the rows that have this figure."""
    known = [{name: value for name, value in row.items() if value is not None} for row in rows]
    known = [row for row in known if figure in row]
    cases = [
        (row.get("best_case", row[figure]), row.get("worst_case", row[figure])) for row in known
    ]
    columns = [row[across] for row in known], [row[figure] for row in known]
    return Curve(label, *columns, joined, cases if figure == "last_rate" else ())


def read_rows(path: Path, across: str) -> list[Row]:
    """The rows of progress.csv or validation.csv. A cell that holds no number is None."""
    lines = read_text(path, "progress file", MAX_CONFIG_BYTES).splitlines()
    try:
        cells = [normalise_keys(row) for row in csv.DictReader(filter(str.strip, lines))]
    except csv.Error:
        cells = [{}]
    rows: list[Row] = [{name: _number(text) for name, text in row.items()} for row in cells]
    needed = [row.get(name) for row in rows for name in (across, "last_rate")]
    if not all(number is not None and math.isfinite(number) for number in needed):
        raise InputError(f"{path} must have a number under {across} and last_rate in every row")
    return rows


def _number(text: str) -> float | None:
    try:
        return None if math.isnan(number := float(text)) else number
    except (TypeError, ValueError):
        return None
