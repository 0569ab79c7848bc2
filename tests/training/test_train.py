import csv
import json
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from PIL import Image

import oldmaid_agents
from helpers import within_sampling_error
from oldmaid_training.config import TrainConfig, gather

CONFIGS = sorted((Path(__file__).parents[2] / "configs").glob("*.toml"))
RUN_FILES = {"agent.safetensors", "config.toml", "progress.csv", "learning-curve.png"}
SMALL = "--set", "tables=64", "--set", "eval_rounds=100", "--steps", 1024


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def trained_rate(command, steps, *table):
    quick = "--set", "tables=512", "--set", "minibatch=1024", "--set", "eval_rounds=0"
    command("train", *table, *quick, "--steps", steps, "--out", "run")
    ran = command("bench", "run", *table, "--rounds", 20_000, "--json")
    return json.loads(ran.out)["results"][0]["last_rate"]


def test_it_learns_the_headline_table(command):
    assert 0.084686 < trained_rate(command, 400_000) < 0.125


def test_it_reads_a_sorted_fan(command):
    # Long training levels off at .148: it cannot help being dealt the joker.
    assert trained_rate(command, 300_000, "--vs", "mochi", "--set", "fan=sorted") < 0.2


def test_it_finds_nothing_to_read_in_a_shuffled_fan(command):
    assert within_sampling_error(trained_rate(command, 300_000, "--vs", "mochi"), 0.5, 20_000)


def test_a_run_leaves_its_files_and_prints_the_bots_beside_the_agent(command):
    ran = command("train", "--vs", "rusty", "--set", "eval_rounds=2000", "--steps", 60_000)
    assert set(files_in("runs/train")) == RUN_FILES
    assert "last rate 0." in ran.err
    rates = [line.split()[:2] for line in ran.out.splitlines() if " 2,000 " in line]
    assert [name for name, _ in rates] == ["trained", "bruno", "rusty", "mochi"]
    rows = list(csv.DictReader(Path("runs/train/progress.csv").read_text().splitlines()))
    assert int(rows[-1]["steps"]) == 65_536
    assert 0.4 < float(rows[0]["last_rate"]) < 0.6
    stored = tomllib.loads(Path("runs/train/config.toml").read_text())
    assert stored.keys() == {"format", *TrainConfig.model_fields} - {"first", "seconds"}
    with Image.open("runs/train/learning-curve.png") as picture:
        assert picture.size == (960, 540)


def test_the_stored_config_repeats_a_run_and_another_seed_does_not(command):
    command("train", *SMALL, "--rules", "classic", "--set", "removed=2c", "--out", "a")
    command("train", "a/config.toml", "--out", "b")
    command("train", "a/config.toml", "--out", "c", "--seed", 1)
    first, again, other = (oldmaid_agents.load(run).network.head.weight for run in "abc")
    assert first.equal(again)
    assert not first.equal(other)


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_every_config_runs_and_is_stored_whole(command, config):
    command("train", config, *SMALL)
    stored = TrainConfig(**gather(Path("runs", config.stem, "config.toml"), None))
    assert stored == TrainConfig(**gather(config, SMALL[1:4:2], steps=1024))


def test_an_earlier_run_is_replaced_only_when_asked(command, refused):
    command("train", *SMALL)
    first = files_in("runs/train")
    command("train", *SMALL)
    assert set(files_in("runs/train-2")) == RUN_FILES
    refused("already holds a run", "train", *SMALL, "--out", "runs/train")
    refused("unknown agent", "train", *SMALL, "--out", "runs/train", "--overwrite", "--vs", "x")
    assert files_in("runs/train") == first
    command("train", *SMALL, "--out", "runs/train", "--overwrite", "--vs", "runs/train,mochi,mochi")
    assert files_in("runs/train")["agent.safetensors"] != first["agent.safetensors"]


def test_a_budget_in_seconds_always_learns_something(command):
    assert "after 1,024 steps" in command("train", *SMALL[:4], "--seconds", 1e-9).out


def test_divergence_stops_with_the_cause_and_loses_nothing(command):
    wild = "--set", "learning_rate=1e30", "--set", "epochs=4", "--out", "run"
    assert "training diverged" in command("train", *SMALL, *wild, status=2).err.splitlines()[-1]
    command("train", *SMALL, "--out", "run")
    earlier = files_in("run")
    command("train", *SMALL, *wild, "--overwrite", status=2)
    assert files_in("run") == earlier


def test_an_opponents_failure_keeps_the_agent_so_far(command):
    Path("tiring.py").write_text(
        "import itertools\ncalls = itertools.count()\n"
        "def agent(view):\n    assert next(calls) < 3000\n    return view.legal_actions[0]\n"
    )
    ran = command("train", *SMALL[:4], "--vs", "tiring:agent", "--out", "run", status=2)
    assert "agent tiring:agent raised AssertionError" in ran.err.splitlines()[-1]
    assert oldmaid_agents.load("run").layout.seats == 2


def test_ctrl_c_keeps_the_agent_so_far(tmp_path):
    arguments = [
        sys.executable,
        "-m",
        "oldmaid_training",
        "train",
        "--seconds",
        "600",
        "--out",
        ".",
    ]
    progress, deadline = tmp_path / "progress.csv", time.monotonic() + 200
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as training:
        try:
            while not (progress.exists() and len(progress.read_text().splitlines()) > 1):
                assert training.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.1)
            training.send_signal(signal.SIGINT)
            assert "Traceback" not in training.communicate(timeout=60)[1]
        finally:
            training.kill()
    assert training.returncode == 130
    assert set(files_in(tmp_path)) == RUN_FILES
    assert oldmaid_agents.load(tmp_path).layout.seats == 4
