"""`oldmaid plot`: the logged figures of runs or of a sweep, with the solver's line."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

from oldmaid import InputError
from oldmaid.agents.lots import Pool
from oldmaid.errors import reraise_agent_error
from oldmaid.files import PICTURE_FORMATS, check_output, write_atomic
from oldmaid.settings import one_of
from oldmaid_agents.loading import importing_nothing
from oldmaid_agents.solver import solve
from oldmaid_training.config import stand_ins
from oldmaid_training.config.sources import table_settings
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import ShowProgress
from oldmaid_training.evaluation.figures import FIGURES, LAST_RATE, Figure, leading
from oldmaid_training.evaluation.results import pool_title, table_title
from oldmaid_training.reports import curve, learning, terminal
from oldmaid_training.reports.planner_line import planners_line
from oldmaid_training.sweep import over_seeds
from oldmaid_training.sweep.folder import Plan, check_same_agents, saved_in
from oldmaid_training.trainer import fingerprints, run_folder
from oldmaid_training.trainer.progress import BEHAVIOUR_RATES, ProgressRow, ValidationRow

ACROSS = ("steps", "seconds")
_SEEDS_KEY = (
    "Lines: the interquartile mean over seeds. "
    f"Shaded: its 95% interval, or the range of fewer than {over_seeds.ENOUGH_SEEDS} seeds"
)


@importing_nothing()
def run(folders: Sequence[Path], out: Path, across: str, asked: Sequence[str]) -> None:
    groups, swept = _groups(folders)
    names = run_folder.CONFIG_FILE, run_folder.PROGRESS_FILE, run_folder.VALIDATION_FILE
    read = [folder / name for runs in groups.values() for folder in runs for name in names]
    check_output("--out", out, PICTURE_FORMATS, read)
    across = one_of("axis", across, ACROSS)
    if len(groups) > curve.MAX_CURVES:
        raise InputError(f"plot at most {curve.MAX_CURVES} runs or settings, not {len(groups)}")
    firsts = [runs[0] for runs in groups.values()]
    tables = [TableConfig(**table_settings(run / run_folder.CONFIG_FILE, None)) for run in firsts]
    logs = {label: [_figures(run, across) for run in runs] for label, runs in groups.items()}
    titles = [_title(table, lambda pool: pool.name) for table in tables]  # in full, to be compared
    for label, title in zip(groups, titles, strict=True):
        if title != titles[0] and not swept:
            raise InputError(
                f"the runs must share a table, but {folders[0]} trained at {titles[0]}, "
                f"and {label} at {title}"
            )
    shared = len(set(titles)) == 1
    lead, remark, panels = leading(tables[0].options).name, "", []
    for figure in _chosen(asked, lead, [*itertools.chain(*logs.values())]):
        levels: dict[str, float] = {}
        if shared and figure in ("last_rate", "mean_reward"):
            with terminal.busy("Solving") as show:
                levels, remark = _solvers_line(tables[0], firsts, FIGURES[figure], show)
        having = {
            label: [log[figure] for log in runs if figure in log] for label, runs in logs.items()
        }
        curves = [_over_seeds(label, seeds, swept) for label, seeds in having.items() if seeds]
        panels.append(learning.panel(figure, curves, levels))
    title = _title(tables[0], pool_title) if shared else ", ".join(map(str, folders))
    key = _SEEDS_KEY if swept else learning.UNDECIDED_KEY
    write_atomic(out, curve.draw(panels, title, across, key, out.suffix))
    terminal.say(f"Wrote {out}.{remark}")


def _groups(folders: Sequence[Path]) -> tuple[dict[str, list[Path]], bool]:
    """The runs behind each curve, and whether any are a sweep's."""
    groups, swept = {}, False
    for folder in folders:
        settings = Plan(folder).settings()
        swept |= bool(settings)
        for setting in settings:
            label = f"{folder}: {setting.label}" if len(folders) > 1 else setting.label
            if begun := [run for run in setting.runs.values() if _has_rows(run)]:
                groups[label if setting.values else str(folder)] = begun
            if len(begun) < len(setting.seeds):
                terminal.say(f"{label}: {len(begun)} of {len(setting.seeds)} runs have a log.")
        if not settings:
            groups[str(folder)] = [folder]
    if not groups:
        raise InputError(f"no run in {folders[0]} has logged anything yet")
    return groups, swept


def _has_rows(run: Path) -> bool:
    path = run / run_folder.PROGRESS_FILE
    return path.exists() and bool(learning.read_rows(path, "steps"))


def _over_seeds(label: str, curves: Sequence[curve.Curve], swept: bool) -> curve.Curve:
    if not swept:
        return curves[0]._replace(label=label)
    across, mean, band = over_seeds.mean_curve([(seed.across, seed.values) for seed in curves])
    return curve.Curve(label, across, mean, band=band)


def _figures(folder: Path, across: str) -> dict[str, curve.Curve]:
    """Every figure that the run has logged."""
    if not (points := learning.read_rows(path := folder / run_folder.PROGRESS_FILE, across)):
        raise InputError(f"{path} has no rows yet")
    curves = {name: learning.curve_of("", points, name, across) for name in points[0]}
    if (path := folder / run_folder.VALIDATION_FILE).exists():
        rows = learning.read_rows(path, across)
        for name in rows[0] if rows else ():
            figure = name if name == "exploitability" else f"validation_{name}"
            curves[figure] = learning.curve_of("", rows, name, across)
    return {name: line for name, line in curves.items() if line.values}


def _chosen(asked: Sequence[str], lead: str, runs: Sequence[dict[str, curve.Curve]]) -> list[str]:
    logged = dict.fromkeys(itertools.chain(*runs))
    names = [one_of("figure", name, logged) for text in asked for name in text.split(",")]
    usual = (lead if lead in logged else "last_rate", "exploitability", *BEHAVIOUR_RATES)
    known = *ProgressRow._fields, *(f"validation_{name}" for name in ValidationRow._fields)
    own_losses = [name for name in logged if name not in (*usual, *known)]
    return [*dict.fromkeys(names)] or [name for name in usual if name in logged] + own_losses


def _title(table: TableConfig, name: Callable[[Pool], str]) -> str:
    try:
        opponents = table.opponents_in_training()
    except InputError:  # an opponent's file has gone since, but its name will do
        opponents = [Pool.of(stand_ins.StandIn(str(entry))) for entry in table.vs]
    return table_title(table.game(), opponents, name)


def _solvers_line(
    table: TableConfig, runs: Sequence[Path], figure: Figure, show: ShowProgress
) -> tuple[dict[str, float], str]:
    try:
        if stand_ins.any_among(opponents := table.opponents_in_training()):
            raise InputError("a league's opponents change")
        now = fingerprints.of_opponents(opponents, table.game())
        for saved in filter(None, map(saved_in, runs)):
            check_same_agents(now, saved.opponents)
        best = solve.best(table.game(), opponents, lambda share: show(share, ""))
    except InputError as refusal:
        reraise_agent_error(refusal)
        return {}, f" It has no solver's line: {refusal}."
    level = figure.of(best)
    levels = {} if level is None else {"best" if best.exact else figure.bound: level}
    if figure == LAST_RATE and LAST_RATE.bound in levels:
        levels |= planners_line(table.game(), opponents)
    return levels, ""
