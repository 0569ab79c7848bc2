"""Two real processes, on loopback."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from helpers import ROOT
from oldmaid_agents.loading import using_networks
from oldmaid_training.trainer import checkpoint
from oldmaid_training.trainer.ranks import Ranks
from runs import RUN_FILES, files_in, settings, weights

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
CHOSEN = settings(
    vs="self/past/rusty", tables=64, minibatch=256, checkpoint_seconds=0, validation_rounds=50
)
TRAIN = "-m", "oldmaid_training", "train", *CHOSEN, *settings(steps=20_000, eval_rounds=0)
TRAIN += "--out", "run"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


@contextlib.contextmanager
def two_machines(tmp_path, *commands):
    """As torchrun would start them, but each in a folder of its own, and ours to kill."""
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": "2"}
    with contextlib.ExitStack() as stack:
        workers = []
        for rank, arguments in enumerate(commands):
            (folder := tmp_path / f"machine-{rank}").mkdir(exist_ok=True)
            worker = subprocess.Popen(
                [sys.executable, *arguments],
                cwd=folder,
                env=os.environ | LOOPBACK | shared | {"RANK": str(rank)},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            workers.append(stack.enter_context(worker))
            stack.callback(worker.kill)
        yield workers


@pytest.mark.slow
@pytest.mark.parametrize("own", [(), ("--network", "own_networks:SometimesReading")])
def test_a_run_that_loses_a_worker_resumes_to_the_weights_of_one_that_did_not(
    tmp_path, command, monkeypatch, own
):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    train = *TRAIN, *own
    torchrun = "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"
    subprocess.run(
        [sys.executable, *torchrun, "--master-port", free_port(), *train],
        env=os.environ | LOOPBACK,
        check=True,
        timeout=200,
    )
    assert set(files_in("run")) == RUN_FILES

    saved, deadline = tmp_path / "machine-0/run/checkpoint.safetensors", time.monotonic() + 200
    with two_machines(tmp_path, train, train) as (writer, other):
        while not saved.exists():
            assert writer.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.005)
        other.send_signal(signal.SIGKILL)
        said = writer.communicate(timeout=100)[0]
    assert writer.returncode == 2
    assert "lost another process of this run" in said.splitlines()[-1]
    stored = checkpoint.read(saved)
    assert not stored.progress.finished
    assert stored.progress.steps >= 2 * 1024 * stored.progress.updates
    seeds = [set(stored.groups[f"rank/{rank}"]["tables.seed"]) for rank in range(2)]
    assert len(seeds[0] | seeds[1]) == 128

    Path("alone").mkdir()
    checkpoint.write(stored, Path("alone/checkpoint.safetensors"))
    with two_machines(tmp_path, *[(*train, "--resume")] * 2) as workers:
        said = [worker.communicate(timeout=200)[0] for worker in workers]
    assert [worker.returncode for worker in workers] == [0, 0], said
    with using_networks(*own[1:]):
        assert weights(saved.parent) == weights("run")
    assert (said[1], files_in("machine-1")) == ("", {})

    # One process can go on from what two began.
    command("train", "--out", "alone", "--resume", "--set", "checkpoint_seconds=100", *own)
    assert checkpoint.read(Path("alone/checkpoint.safetensors")).progress.finished


_AVERAGE = """
import json, torch
from oldmaid_agents import load
from oldmaid_training.trainer.ranks import join_ranks
with join_ranks() as ranks:
    parameters = [torch.zeros(2, 1), torch.zeros(1), torch.zeros(1), torch.zeros(1)]
    for number, one in enumerate(parameters[: 2 + ranks.rank]):
        one.grad = torch.full_like(one, number + 10.0 * ranks.rank)
    ranks.average_gradients(parameters)
    try:
        ranks.broadcast(lambda: load("nobody"))
    except ValueError as refusal:
        gradients = [one.grad.tolist() for one in parameters if one.grad is not None]
        print(json.dumps([str(refusal)[:13], *gradients]))
"""


@pytest.mark.slow
def test_gradients_are_averaged_and_a_refusal_reaches_every_process(tmp_path):
    with two_machines(tmp_path, *[("-c", _AVERAGE)] * 2) as workers:
        for worker in workers:
            said = json.loads(worker.communicate(timeout=100)[0])
            assert said == ["unknown agent", [[5], [5]], [6], [6]]


def test_processes_with_different_settings_are_refused(refused, monkeypatch):
    monkeypatch.setattr(Ranks, "count", 2)
    monkeypatch.setattr(Ranks, "all_gather", lambda _, own: [own, {"seed": 2}])
    refused("not all given the same settings", "train", "--seed", 1)


@pytest.mark.parametrize("missing", ["MASTER_ADDR", "RANK"])
def test_a_half_set_environment_is_named(refused, monkeypatch, missing):
    for name, value in {"WORLD_SIZE": "2", "RANK": "0", "MASTER_ADDR": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv(missing)
    refused(missing, "train")
