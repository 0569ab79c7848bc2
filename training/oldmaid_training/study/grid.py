"""A sweep's runs: every combination of the grid's values, for each seed, and their folders."""

import hashlib
import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from oldmaid import InputError
from oldmaid.agents.seating import Seating
from oldmaid.errors import check_integer, short_repr
from oldmaid.limits import MAX_SEED, MAX_SWEEP_RUNS
from oldmaid.settings import normalise_keys
from oldmaid_agents.loading import users_module
from oldmaid_agents.solver import duel
from oldmaid_agents.solver.shape import BeyondSolverError
from oldmaid_training.config.sources import gather, layered, parse_value
from oldmaid_training.config.table import TableConfig, split_keys
from oldmaid_training.config.training import TRAINING_KEYS, TrainConfig
from oldmaid_training.trainer import api, checkpoint, footprint, plan, run_folder
from oldmaid_training.trainer.ranks import Ranks

_SEED_FOLDER = re.compile(r"seed-(\d+)")
_LONGEST_NAME = 100


class Setting(NamedTuple):
    """One combination of values, and the folder of its run for each seed."""

    values: dict[str, Any]
    runs: list[Path]

    @property
    def label(self) -> str:
        return ", ".join(f"{k}={_in_words(one)}" for k, one in self.values.items()) or "default"


class Job(NamedTuple):
    folder: Path
    arguments: list[str]  # of `oldmaid`
    takes_threads: bool  # it names no number of them, and its weights do not depend on that


def plan_sweep(
    config: Path | None,
    assignments: Sequence[str],
    grid: Sequence[str],
    seeds: int,
    out: Path,
    figure: str | None = None,
) -> tuple[list[Setting], list[Job]]:
    """Everything that a run would refuse at its start is refused here. Nothing is written."""
    axes, fixed = _axes(grid), gather(None, assignments)
    for key in axes.keys() & {"seed", *fixed}:
        cause = "is set by --seeds" if key == "seed" else "has a value outside the grid too"
        raise InputError(f"--grid {key} {cause}")
    count = check_integer("--seeds", seeds, 1, MAX_SWEEP_RUNS) * math.prod(map(len, axes.values()))
    if count > MAX_SWEEP_RUNS:
        raise InputError(f"that is {count:,} runs, and a sweep has at most {MAX_SWEEP_RUNS:,}")
    if out.exists() and (not out.is_dir() or (out / run_folder.PROGRESS_FILE).exists()):
        raise InputError(
            f"--out {out} is a {'run' if out.is_dir() else 'file'}, not a sweep's folder"
        )

    settings, jobs, base = [], [], gather(config, assignments)
    first = check_integer("seed", base.get("seed", 0), 0, MAX_SEED - seeds)
    # The summary scores each agent, so a run need not.
    shared = [*assignments, *["eval_rounds=0"] * ("eval_rounds" not in base | axes)]
    for texts in itertools.product(*axes.values()):
        own = [f"{key}={text}" for key, text in zip(axes, texts, strict=True)]
        setting = Setting(gather(None, own), [])
        values = layered(gather(config, shared), setting.values)
        flags = [word for assignment in (*shared, *own) for word in ("--set", assignment)]
        try:
            if values.get("network"):
                values = api.with_own_network(values, users_module(values["network"]))
            checked = _checked(values, figure)
            free = checked.run.threads is None and not checked.uses_torchs_threads
            for seed in range(first, first + seeds):
                setting.runs.append(folder := out / _folder_name(setting.values) / f"seed-{seed}")
                if folder.exists():
                    plan.starting_point(
                        plan.Request(values | {"seed": seed}, config, folder, False, True)
                    )
                place = ["--seed", str(seed), f"--out={folder}", "--resume"]
                given = [_as_argument(config)] if config else []
                jobs.append(Job(folder, ["train", *given, *flags, *place], free))
        except InputError as refusal:
            raise InputError(f"with {setting.label}: {refusal}" if own else refusal) from None
        settings.append(setting)
    return settings, jobs


def settings_in(out: Path) -> list[Setting]:
    """Those of the runs that a folder holds, by how their configs differ. Empty if it has none."""
    found: dict[Path, list[Path]] = {}
    for config in out.glob(f"*/seed-*/{run_folder.CONFIG_FILE}"):
        if _SEED_FOLDER.fullmatch(config.parent.name):
            found.setdefault(config.parents[1], []).append(config.parent)
    groups = [sorted(found[name], key=seed_of) for name in sorted(found)]
    configs = [gather(runs[0] / run_folder.CONFIG_FILE, None) for runs in groups]
    keys = dict.fromkeys(key for one in configs for key in one if key != "seed")
    varied = [key for key in keys if any(one.get(key) != configs[0].get(key) for one in configs)]
    # Runs can differ in such keys as `threads` by chance, so those count only if they must.
    meant = [key for key in varied if key not in plan.FREE_ON_RESUME]
    if len({str([*map(one.get, meant)]) for one in configs}) == len(configs):
        varied = meant
    return [
        Setting({key: one.get(key, "default") for key in varied}, runs)
        for one, runs in zip(configs, groups, strict=True)
    ]


def seed_of(run: Path) -> int:
    return int(run.name.removeprefix("seed-"))


def is_finished(run: Path) -> bool:
    """The curve is the last thing that a run writes, and a stopped run writes one too."""
    try:
        drawn = (run / run_folder.CURVE_FILE).exists()
        return drawn and checkpoint.read(run / run_folder.CHECKPOINT_FILE).progress.finished
    except InputError:
        return False


def _axes(grid: Sequence[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for axis in grid:
        name, equals, text = axis.partition("=")
        (key,), texts = normalise_keys({name: None}), _split(text)
        if not equals or not all(texts):
            raise InputError(f"--grid takes KEY=A,B, not {short_repr(axis)}")
        if key in axes:
            raise InputError(f"--grid {key} is given twice")
        values = [str(parse_value(one)).lower() for one in texts]
        if len(set(values)) < len(values):
            raise InputError(f"--grid {key} has a value twice: {short_repr(text)}")
        axes[key] = texts
    return axes


def _split(text: str) -> list[str]:
    """At each comma that is outside brackets and quotes."""
    values, depth = [""], 0
    for token in re.findall(r"\"[^\"]*\"|'[^']*'|.", text, re.S):
        depth += (token in "[({") - (token in "])}")
        if token == "," and not depth:
            values.append("")
        else:
            values[-1] += token
    return [value.strip() for value in values]


def _checked(values: dict[str, Any], figure: str | None) -> TrainConfig:
    config: TrainConfig = plan.new_run(
        *split_keys(values, (*TableConfig.KEYS, *TRAINING_KEYS))
    ).config
    api.checked_opponents(config, Ranks())
    for table, _ in config.tables()[1:]:
        Seating(table.game(), [None, *table.opponents_in_training()])
    footprint.check_fits(config)
    if figure == "exploitability":
        duel.duel_shape(config.table.game())
        if any(config.table.game().layout.extras):
            raise BeyondSolverError("with memory, the position alone does not fix an agent's play")
    if config.run.device != "cpu":
        from oldmaid_training.trainer.run import device_named  # loads torch

        device_named(config.run.device, Ranks())
    return config


def _folder_name(values: dict[str, Any]) -> str:
    """Safe on any system, and the same whatever the order of the grid."""
    name = ",".join(f"{key}={values[key]}" for key in sorted(values)) or "default"
    safe = re.sub(r"[^a-z0-9_=,.+-]+", "_", name.lower())[:_LONGEST_NAME].strip("_.")
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def _in_words(value: object) -> object:
    """A list of names, such as the opponents, as a flag would take it."""
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        return ",".join(value)
    return value
