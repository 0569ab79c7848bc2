"""`oldmaid plot`: several runs' learning curves, with the solver's line."""

import csv
import math
from collections.abc import Callable, Sequence
from pathlib import Path

from oldmaid import InputError
from oldmaid.agents.seating import Pool, pool_name
from oldmaid.errors import reraise_agent_error, unknown
from oldmaid.files import check_output, read_text, write_atomic
from oldmaid.limits import MAX_CONFIG_BYTES
from oldmaid.settings import normalise, normalise_keys
from oldmaid_agents.solver import solve
from oldmaid_training.config import stand_ins
from oldmaid_training.config.sources import table_settings
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import ShowProgress
from oldmaid_training.evaluation.results import pool_title, table_title
from oldmaid_training.reports import curve, terminal
from oldmaid_training.trainer import run_folder

ACROSS = ("steps", "seconds")
MAX_RUNS = 10  # each has a colour of its own


def run(folders: Sequence[Path], out: Path, across: str) -> None:
    read = run_folder.CONFIG_FILE, run_folder.PROGRESS_FILE
    check_output("--out", out, ".png", [folder / name for folder in folders for name in read])
    if (across := normalise(across)) not in ACROSS:
        raise unknown("axis", across, ACROSS)
    if len(folders) > MAX_RUNS:
        raise InputError(f"plot at most {MAX_RUNS} runs, not {len(folders)}")
    tables = [TableConfig(**table_settings(f / run_folder.CONFIG_FILE, None)) for f in folders]
    curves = [_curve(folder, across) for folder in folders]
    titles = [_title(table, pool_name) for table in tables]  # in full, to be compared
    for folder, title in zip(folders, titles, strict=True):
        if title != titles[0]:
            raise InputError(
                f"the runs must share a table, but {folders[0]} trained at {titles[0]}, "
                f"and {folder} at {title}"
            )
    with terminal.busy("Solving") as show:
        lines, remark = _solvers_line(tables[0], show)
    write_atomic(out, curve.draw(curves, lines, _title(tables[0], pool_title), across))
    terminal.say(f"Wrote {out}.{remark}")


def _title(table: TableConfig, name: Callable[[Pool], str]) -> str:
    try:
        opponents = table.opponents_in_training()
    except InputError:  # an opponent's file has gone since, but its name will do
        opponents = [(stand_ins.StandIn(str(entry)),) for entry in table.vs]
    return table_title(table.game(), opponents, name)


def _solvers_line(table: TableConfig, show: ShowProgress) -> tuple[dict[str, float], str]:
    try:
        if stand_ins.any_among(table.opponents_in_training()):
            raise InputError("a league's opponents change")
        best = solve.best(table.game(), table.opponents(), lambda share: show(share, ""))
    except InputError as refusal:
        reraise_agent_error(refusal)
        return {}, f" It has no solver's line: {refusal}."
    return {"best" if best.exact else "floor": best.last_rate}, ""


def _curve(folder: Path, across: str) -> curve.Curve:
    path = folder / run_folder.PROGRESS_FILE
    lines = read_text(path, "progress file", MAX_CONFIG_BYTES).splitlines()
    try:
        rows = [normalise_keys(row) for row in csv.DictReader(filter(str.strip, lines))]
        columns = [[float(row[name]) for row in rows] for name in (across, "last_rate")]
        for case in ("best_case", "worst_case"):  # which an older run lacks
            columns.append([float(row.get(case) or row["last_rate"]) for row in rows])
    except (KeyError, TypeError, ValueError, csv.Error):
        columns = [[math.nan]]
    if not all(math.isfinite(number) for column in columns for number in column):
        raise InputError(f"{path} must have a number under {across} and last_rate in every row")
    if not rows:
        raise InputError(f"{path} has no rows yet")
    cases = list(zip(columns[2], columns[3], strict=True))
    return curve.Curve(str(folder), columns[0], columns[1], cases=cases)
