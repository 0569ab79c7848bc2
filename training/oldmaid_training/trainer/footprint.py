"""How much memory runs need and may use, so that the system never has to kill one."""

import contextlib
import math
import os
from collections.abc import Iterable
from pathlib import Path

from oldmaid import InputError
from oldmaid.threads import thread_count
from oldmaid_agents.networks.agent import ROWS_AT_ONCE
from oldmaid_training.config.training import TrainConfig

_FLOAT, _PROCESS = 4, 550 * 2**20  # bytes: the second is for torch and the engine
_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def check_fits(config: TrainConfig) -> None:
    if (needed := _largest_arrays(config)) > (memory := machine_memory()):
        name = config.network.network
        size = f"the size of {name}'s state" if _state_bytes(config) else "hidden_sizes"
        raise InputError(
            f"this run needs {needed / 2**30:,.1f} GB of memory or more, and may use "
            f"{memory / 2**30:,.1f} here: lower {size}, minibatch, tables or rollout_steps"
        )


def runs_at_once(configs: Iterable[TrainConfig]) -> int:
    """How many runs fit: one for each core, or as many as the memory holds."""
    each = _PROCESS + max(map(_largest_arrays, configs), default=0)
    return max(1, int(min(thread_count(None), machine_memory() / each)))


def _largest_arrays(config: TrainConfig) -> int:
    """The bytes in a run's largest arrays alone, so that a run that could fit is not refused."""
    ppo, hidden = config.ppo, config.network.hidden_sizes
    rollout = sum(kind.tables for _, kind in config.tables()) * ppo.rollout_steps
    needed = _FLOAT * rollout * config.network_spec().feature_count()
    needed += 2 * rollout * _state_bytes(config)  # in the order of play, and in that of learning
    if config.run.device == "cpu":  # each layer's outputs, and the gradient of the widest
        learning = min(ppo.minibatch, rollout) * (sum(hidden) + max(hidden))
        needed += _FLOAT * max(learning, ppo.tables * max(hidden))
    validated = config.run.validation_rounds if config.run.validations else 0
    measured = max(config.run.eval_rounds, validated)
    return max(needed, _FLOAT * min(ROWS_AT_ONCE, measured) * max(hidden))  # always on the CPU


def _state_bytes(config: TrainConfig) -> int:
    spec = config.network_spec()
    if not (spec.module and hasattr(spec.module.declarer, "initial_state")):
        return 0
    from oldmaid_agents.networks.custom import CustomNetwork  # loads torch

    return CustomNetwork(spec).initial_state(1).nbytes


def machine_memory() -> float:
    """What this process may use. Containers and Slurm set their limits on its control groups."""
    if not hasattr(os, "sysconf"):  # on Windows, too large an allocation fails with an error
        return math.inf
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        # The first version of control groups names its controllers, and the second does not.
        root, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        if root in controllers.split(","):
            for folder in (leaf := Path(group.lstrip("/")), *leaf.parents):
                with contextlib.suppress(OSError, ValueError):  # no limit is "max"
                    limits.append(int((_GROUPS / root / folder / name).read_text()))
    return min(limits)
