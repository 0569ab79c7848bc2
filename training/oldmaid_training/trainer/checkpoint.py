"""The checkpoint file: all that a run needs to go on as if it had never stopped."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from oldmaid import InputError
from oldmaid.engine.records import NamedArrays
from oldmaid_agents.formats import tensor_file
from oldmaid_training.config.training import UNTRACKED, TrainConfig
from oldmaid_training.trainer.progress import Progress

FORMAT = 4
# Rounds in play are kept by field name. These are format 1's names that have changed since.
_RENAMED = {"open.log_odds": "open.log_probs"}
# And these are new since. They are empty or zero in any run that format 1 could describe.
_ADDED = {"events", "dossiers", "tables.latest_event", "tables.asked"}
_ADDED |= {"tables.shown", "tables.stakes", "seats.stakes", "counts"}
_HEADER = "oldmaid-checkpoint"


class Checkpoint(NamedTuple):
    config: TrainConfig
    progress: Progress
    groups: dict[str, NamedArrays]  # such as the network's weights, or one rank's rounds in play
    opponents: Mapping[str, str] = {}  # their `fingerprints`, which format 1 lacks


def write(checkpoint: Checkpoint, path: Path) -> None:
    header = {
        "format": FORMAT,
        "config": checkpoint.config.as_keywords(),
        "progress": checkpoint.progress.model_dump(),
        "opponents": dict(checkpoint.opponents),
    }
    arrays = {
        f"{group}/{name}": array
        for group, members in checkpoint.groups.items()
        for name, array in members.items()
    }
    tensor_file.write(path, _HEADER, json.dumps(header), arrays)


def read(path: Path) -> Checkpoint:
    with tensor_file.naming_faults("checkpoint", path):
        header, arrays = tensor_file.read(path, _HEADER, FORMAT)
        groups: dict[str, NamedArrays] = {}
        for key, array in arrays.items():
            group, _, name = key.rpartition("/")
            if name.endswith("seats.player"):  # which oldmaid 0.2 kept in 16 bits
                array = array.astype(np.uint32)
            groups.setdefault(group, {})[_RENAMED.get(name, name)] = array
        try:
            config = TrainConfig(**UNTRACKED | header["config"])
            progress = Progress(**header["progress"])
            return Checkpoint(config, progress, groups, dict(header.get("opponents", {})))
        except (KeyError, TypeError, ValidationError):
            raise InputError("it is damaged: its header is not complete") from None


def restore_in_play(live: NamedArrays, stored: NamedArrays) -> None:
    """A field that has changed without a migration is refused, so no round is lost in silence."""
    needed = {name for name in live if re.sub(r"^mix\d+\.", "", name) not in _ADDED}
    ours, theirs = ({k: (v.shape, v.dtype) for k, v in side.items()} for side in (live, stored))
    for name in sorted(needed | stored.keys()):
        if ours.get(name) != theirs.get(name):
            raise InputError(f"cannot resume: the checkpoint's rounds in play differ in {name}")
        live[name][...] = stored[name]
