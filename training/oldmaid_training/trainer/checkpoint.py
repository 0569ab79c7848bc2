"""The checkpoint file: all that a run needs to go on as if it had never stopped."""

import json
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from oldmaid import InputError
from oldmaid_agents import tensor_file
from oldmaid_agents.tensor_file import Arrays
from oldmaid_training.train_config import TrainConfig
from oldmaid_training.trainer.progress import Progress

FORMAT = 1
_HEADER = "oldmaid-checkpoint"


class Checkpoint(NamedTuple):
    config: TrainConfig
    progress: Progress
    groups: dict[str, Arrays]  # such as the network's weights, or one rank's rounds in play


def write(checkpoint: Checkpoint, path: Path) -> None:
    header = {
        "format": FORMAT,
        "config": checkpoint.config.as_keywords(),
        "progress": checkpoint.progress.model_dump(),
    }
    arrays = {
        f"{group}/{name}": array
        for group, members in checkpoint.groups.items()
        for name, array in members.items()
    }
    tensor_file.write(path, _HEADER, json.dumps(header), arrays)


def read(path: Path) -> Checkpoint:
    with tensor_file.opening("checkpoint", path):
        header, arrays = tensor_file.read(path, _HEADER, FORMAT)
        groups: dict[str, Arrays] = {}
        for key, array in arrays.items():
            group, _, name = key.rpartition("/")
            groups.setdefault(group, {})[name] = array
        try:
            return Checkpoint(
                TrainConfig(**header["config"]), Progress(**header["progress"]), groups
            )
        except (KeyError, TypeError, ValidationError):
            raise InputError("it is damaged: its header is not complete") from None
