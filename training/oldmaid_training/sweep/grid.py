"""A sweep's settings: every combination of the grid's values, checked and given a folder."""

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
from oldmaid_training.config.sources import gather, layered
from oldmaid_training.config.training import BUDGETS, TrainConfig
from oldmaid_training.sweep.folder import Plan, Setting, label_of
from oldmaid_training.trainer import api, footprint, plan, run_folder
from oldmaid_training.trainer.ranks import Ranks

_LONGEST_NAME = 100


class Request(NamedTuple):
    config: Path | None
    assignments: Sequence[str]
    grid: Sequence[str]
    seeds: int | None
    out: Path
    networks: Sequence[str] = ()


def plan_sweep(request: Request) -> list[Setting]:
    """The settings, having refused all that a run would refuse at its start. Nothing is written."""
    config, assignments, grid, seeds, out, networks = request
    if seeds is None:
        raise InputError("say how many seeds each setting gets, as in --seeds 5")
    axes, fixed = _axes(grid), gather(None, assignments)
    taken = {"seed", *fixed, *(BUDGETS if fixed.keys() & BUDGETS else ())}
    if key := next((key for key in axes if key in taken), None):
        cause = "is set by --seeds" if key == "seed" else "has a value outside the grid too"
        reason = ": a run has one budget" if key in BUDGETS else ""
        raise InputError(f"--grid {key} {cause}{reason}")
    count = check_integer("--seeds", seeds, 1, MAX_SWEEP_RUNS) * math.prod(map(len, axes.values()))
    if count > MAX_SWEEP_RUNS:
        raise InputError(f"that is {count:,} runs, and a sweep has at most {MAX_SWEEP_RUNS:,}")
    if out.exists() and (not out.is_dir() or (out / run_folder.PROGRESS_FILE).exists()):
        raise InputError(
            f"--out {out} is a {'run' if out.is_dir() else 'file'}, not a sweep's folder"
        )

    settings, base = dict[str, Setting](), gather(config, assignments)
    first = check_integer("seed", base.get("seed", 0), 0, MAX_SEED - seeds)
    # The summary scores each agent, so a run need not.
    implied = [] if "eval_rounds" in base | axes else ["eval_rounds=0"]
    if "tracking" not in base | axes and _began_without_tracking(out):
        implied.append("tracking=false")
    for texts in itertools.product(*axes.values()):
        varied = [f"{key}={text}" for key, text in zip(axes, texts, strict=True)]
        values = gather(None, varied)
        try:
            checked = _checked(layered(base, gather(None, implied), values))
        except InputError as refusal:
            raise InputError(f"with {label_of(values)}: {refusal}" if varied else refusal) from None
        flags = [word for text in (*assignments, *implied, *varied) for word in ("--set", text)]
        flags += [f"--network={name}" for name in networks]
        folder, numbers = out / _folder_name(values), {*range(first, first + seeds)}
        setting = Setting(values, folder, checked, numbers, flags)
        if (twin := settings.setdefault(_meaning(checked), setting)) is not setting:
            raise InputError(f"--grid has a value twice: {twin.label} is {setting.label}")
    return [*settings.values()]


def _began_without_tracking(out: Path) -> bool:
    """Whether this folder's sweep lacks tracking that a new one would have."""
    configs = [setting.config for setting in Plan(out).settings()]
    untracked = not any(config.table.options.tracking for config in configs)
    return untracked and any(config.tracks_by_default for config in configs)


def _axes(grid: Sequence[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for axis in grid:
        name, equals, text = axis.partition("=")
        (key,), texts = normalise_keys({name: None}), _split(text)
        if not equals or not all(texts):
            raise InputError(f"--grid takes KEY=A,B, not {short_repr(axis)}")
        if key in axes:
            raise InputError(f"--grid {key} is given twice")
        axes[key] = texts
    return axes


def _split(text: str) -> list[str]:
    """The values between the commas that are outside brackets and quotes."""
    values, depth = [""], 0
    for token in re.findall(r"\"[^\"]*\"|'[^']*'|.", text, re.S):
        depth += (token in "[({") - (token in "])}")
        if token == "," and not depth:
            values.append("")
        else:
            values[-1] += token
    return [value.strip() for value in values]


def _checked(values: dict[str, Any]) -> TrainConfig:
    config = plan.new_run(api.with_own_network(values)).config
    api.checked_opponents(config, Ranks())
    for table, _ in config.tables()[1:]:
        Seating(table.game(), [None, *table.opponents_in_training()])
    footprint.check_fits(config)
    if config.run.device != "cpu":
        Ranks().device(config.run.device)  # loads torch
    return config


def _meaning(config: TrainConfig) -> str:
    """What a config means, which is the same however a number or an opponent was spelt."""
    opponents = [pool.name for pool in config.table.opponents_in_training()]
    return str(config.as_keywords() | {"vs": opponents})


def _folder_name(values: dict[str, Any]) -> str:
    """A name that is safe on any system, and the same whatever the order of the grid."""
    name = ",".join(f"{key}={values[key]}" for key in sorted(values)) or "default"
    safe = re.sub(r"[^a-z0-9_=,.+-]+", "_", name.lower())[:_LONGEST_NAME].strip("_.")
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
