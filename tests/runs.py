"""What the tests of training runs share."""

import csv
import json
from pathlib import Path

import oldmaid_agents

RUN_FILES = {
    *("agent.safetensors", "best.safetensors", "checkpoint.safetensors", "config.toml"),
    *("progress.csv", "validation.csv", "learning-curve.png", "tensorboard"),
}


def settings(**values):
    return [
        word for key, value in values.items() for word in ("--set", f"{key}={json.dumps(value)}")
    ]


SMALL = *settings(tables=64, eval_rounds=100, validation_rounds=50), "--steps", 1024


def files_in(folder):
    return {
        path.name: files_in(path) if path.is_dir() else path.read_bytes()
        for path in Path(folder).iterdir()
    }


def weights(source):
    return {
        name: one.tobytes() for name, one in oldmaid_agents.load(source).network.weights().items()
    }


def rows_of(path):
    rows = csv.DictReader(Path(path).read_text().splitlines())
    return [{key: float(value) for key, value in row.items()} for row in rows]
