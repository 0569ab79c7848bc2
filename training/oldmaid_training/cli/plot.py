"""`oldmaid plot`: several runs' learning curves, with the solver's line."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

from oldmaid import InputError
from oldmaid.agents.seating import Pool, pool_name
from oldmaid.errors import reraise_agent_error, unknown
from oldmaid.files import PICTURE_FORMATS, check_output, write_atomic
from oldmaid.settings import normalise
from oldmaid_agents.solver import solve
from oldmaid_training.config import stand_ins
from oldmaid_training.config.sources import table_settings
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import ShowProgress
from oldmaid_training.evaluation.results import pool_title, table_title
from oldmaid_training.reports import curve, learning, terminal
from oldmaid_training.trainer import run_folder
from oldmaid_training.trainer.progress import BEHAVIOUR_RATES

ACROSS = ("steps", "seconds")


def run(folders: Sequence[Path], out: Path, across: str, asked: Sequence[str]) -> None:
    logs = run_folder.PROGRESS_FILE, run_folder.VALIDATION_FILE
    read = [folder / name for folder in folders for name in (run_folder.CONFIG_FILE, *logs)]
    check_output("--out", out, PICTURE_FORMATS, read)
    if (across := normalise(across)) not in ACROSS:
        raise unknown("axis", across, ACROSS)
    if len(folders) > curve.MAX_CURVES:
        raise InputError(f"plot at most {curve.MAX_CURVES} runs, not {len(folders)}")
    tables = [TableConfig(**table_settings(f / run_folder.CONFIG_FILE, None)) for f in folders]
    runs = {str(folder): _figures(folder, across) for folder in folders}
    titles = [_title(table, pool_name) for table in tables]  # in full, to be compared
    for folder, title in zip(folders, titles, strict=True):
        if title != titles[0]:
            raise InputError(
                f"the runs must share a table, but {folders[0]} trained at {titles[0]}, "
                f"and {folder} at {title}"
            )
    lead, remark, panels = learning.leading_figure(tables[0].options), "", []
    for figure in _chosen(asked, lead, [*runs.values()]):
        levels: dict[str, float] = {}
        if figure in ("last_rate", "mean_reward"):
            with terminal.busy("Solving") as show:
                levels, remark = _solvers_line(tables[0], figure, show)
        curves = [own[figure]._replace(label=name) for name, own in runs.items() if figure in own]
        panels.append(learning.panel(figure, curves, levels))
    title, key = _title(tables[0], pool_title), learning.UNDECIDED_KEY
    write_atomic(out, curve.draw(panels, title, across, key, out.suffix))
    terminal.say(f"Wrote {out}.{remark}")


def _figures(folder: Path, across: str) -> dict[str, curve.Curve]:
    """Every figure that the run has logged."""
    if not (points := learning.read_rows(path := folder / run_folder.PROGRESS_FILE, across)):
        raise InputError(f"{path} has no rows yet")
    curves = {name: learning.curve_of("", points, name, across) for name in points[0]}
    if (path := folder / run_folder.VALIDATION_FILE).exists():
        rows = learning.read_rows(path, across)
        for name in rows[0] if rows else ():
            own = name if name == "exploitability" else f"validation_{name}"
            curves[own] = learning.curve_of("", rows, name, across)
    return {name: one for name, one in curves.items() if one.values}


def _chosen(asked: Sequence[str], lead: str, runs: Sequence[dict[str, curve.Curve]]) -> list[str]:
    logged = dict.fromkeys(itertools.chain(*runs))
    names = [normalise(name).replace("-", "_") for text in asked for name in text.split(",")]
    for name in names:
        if name not in logged:
            raise unknown("figure", name, logged)
    usual = (lead if lead in logged else "last_rate", "exploitability", *BEHAVIOUR_RATES)
    return [*dict.fromkeys(names)] or [name for name in usual if name in logged]


def _title(table: TableConfig, name: Callable[[Pool], str]) -> str:
    try:
        opponents = table.opponents_in_training()
    except InputError:  # an opponent's file has gone since, but its name will do
        opponents = [(stand_ins.StandIn(str(entry)),) for entry in table.vs]
    return table_title(table.game(), opponents, name)


def _solvers_line(
    table: TableConfig, figure: str, show: ShowProgress
) -> tuple[dict[str, float], str]:
    try:
        if stand_ins.any_among(table.opponents_in_training()):
            raise InputError("a league's opponents change")
        best = solve.best(table.game(), table.opponents(), lambda share: show(share, ""))
    except InputError as refusal:
        reraise_agent_error(refusal)
        return {}, f" It has no solver's line: {refusal}."
    level = best.last_rate if figure == "last_rate" else best.mean_reward
    return {} if level is None else {"best" if best.exact else "floor": level}, ""
