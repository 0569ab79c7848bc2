"""`oldmaid train`."""

from pathlib import Path
from typing import Any

from oldmaid_training.config.table import TableConfig, split_keys
from oldmaid_training.config.training import TRAINING_KEYS
from oldmaid_training.trainer.api import train


def run(
    config: Path | None, settings: dict[str, Any], out: Path | None, resume: bool, overwrite: bool
) -> None:
    (settings,) = split_keys(settings, (*TableConfig.KEYS, *TRAINING_KEYS))
    train(config, out=out, resume=resume, overwrite=overwrite, **settings)
