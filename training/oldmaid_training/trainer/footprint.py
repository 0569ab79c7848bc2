"""Refusing a run that is too large for this machine, before the system has to kill it."""

import os

from oldmaid import InputError
from oldmaid_agents.networks.agent import ROWS_AT_ONCE
from oldmaid_training.config.training import TrainConfig

_FLOAT = 4  # bytes


def check_fits(config: TrainConfig) -> None:
    """It counts only the largest arrays, so a run that could fit is not refused."""
    ppo, hidden = config.ppo, config.network.hidden_sizes
    rollout = sum(own.tables for _, own in config.tables()) * ppo.rollout_steps
    needed = _FLOAT * rollout * config.network_spec().widths()[0]
    if config.run.device == "cpu":  # each layer's outputs, and the gradient of the widest
        learning = min(ppo.minibatch, rollout) * (sum(hidden) + max(hidden))
        needed += _FLOAT * max(learning, ppo.tables * max(hidden))
    measured = max(
        config.run.eval_rounds, config.run.validation_rounds * bool(config.run.validations)
    )
    needed = max(needed, _FLOAT * min(ROWS_AT_ONCE, measured) * max(hidden))  # always on the CPU
    if (memory := machine_memory()) and needed > memory:
        raise InputError(
            f"this run needs {needed / 2**30:,.0f} GB of memory or more, and the machine has "
            f"{memory / 2**30:,.0f}: lower hidden_sizes, minibatch, tables or rollout_steps"
        )


def machine_memory() -> int | None:
    """None on Windows, where an allocation that is too large fails with an error."""
    known = hasattr(os, "sysconf")
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if known else None
