"""Runs that share a process, are forked from one, or are limited by their machine."""

import errno
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from helpers import same
from oldmaid_training import train
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.trainer import footprint, run_folder

QUICK = {"tables": 64, "steps": 2048, "eval_rounds": 0, "validations": 0, "vs": "rusty"}


class Orthogonal(nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.layer = nn.Linear(layout.size, layout.actions + 1)
        time.sleep(0.01)  # in which another thread would draw
        nn.init.orthogonal_(self.layer.weight)

    def forward(self, observations, masks):
        outputs = self.layer(observations)
        return outputs[:, 1:], outputs[:, 0]


@pytest.mark.parametrize("algorithm", ["native", pytest.param("sb3", marks=pytest.mark.slow)])
def test_runs_in_threads_get_the_weights_that_their_seeds_give_alone(tmp_path, algorithm):
    def weights(name, seed):
        own = {"network": Orthogonal, "algorithm": algorithm, "threads": 1, "seed": seed}
        return train(out=tmp_path / name, **own, **QUICK).agent.network.weights()

    alone, before = [weights("a", 0), weights("b", 1)], torch.get_rng_state()
    with ThreadPoolExecutor(2) as pool:
        assert same([*pool.map(weights, "cd", (0, 1))], alone)
    assert torch.get_rng_state().equal(before)


_FORKING = """
import multiprocessing, sys
from torch import nn
from oldmaid_training import train

class Wide(nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(layout.size, 256), nn.Linear(256, layout.actions + 1))

    def forward(self, observations, masks):
        outputs = self.layers(observations)
        return outputs[:, 1:], outputs[:, 0]

def run(out):
    train(out=out, network=Wide, threads=2, tables=512, steps=1, eval_rounds=2000, validations=0)

run("parent")
child = multiprocessing.get_context("fork").Process(target=run, args=["child"], daemon=True)
child.start()
child.join(100)
child.kill()
sys.exit(child.exitcode != 0)
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_trains_with_threads_as_its_parent_did(tmp_path):
    two_threads = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", _FORKING], cwd=tmp_path, env=two_threads, check=True)
    parent, child = (tmp_path / name / "agent.safetensors" for name in ("parent", "child"))
    assert parent.read_bytes() == child.read_bytes()


def test_an_update_uses_nothing_that_apples_gpus_lack(tmp_path):
    class Lacking(TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), keywords=None):
            answer = function(*arguments, **keywords or {})
            assert getattr(answer, "dtype", None) != torch.float64, function
            return answer

    with Lacking(), pytest.MonkeyPatch.context() as patch:
        for check in ("_has_foreach_support", "_device_has_foreach_support"):
            patch.setattr(f"torch.nn.utils.clip_grad.{check}", lambda *_: False)
        assert train(out=tmp_path, magnet=0.1, **QUICK).progress.finished


@pytest.mark.parametrize(
    ("listed", "files"),
    [
        ("0::/", {"memory.max": 2**29}),  # a container
        ("0::/slurm/job/step", {"slurm/job/memory.max": 2**29, "slurm/job/step/memory.max": "max"}),
        ("4:memory:/docker/id\n0::/", {"memory/memory.limit_in_bytes": 2**29}),
        ("4:cpu,memory:/job", {"memory/job/memory.limit_in_bytes": 2**29}),
    ],
)
def test_the_memory_is_the_least_that_any_control_group_allows(
    tmp_path, monkeypatch, listed, files
):
    monkeypatch.setattr(footprint, "_GROUPS", tmp_path)
    monkeypatch.setattr(footprint, "_OWN_GROUPS", tmp_path / "listed")
    assert footprint.machine_memory() > 2**30
    for name, content in {"listed": listed, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert footprint.machine_memory() == 2**29


def test_a_sweep_starts_no_more_runs_than_its_cores_or_its_memory_allow(monkeypatch):
    monkeypatch.setattr(footprint, "thread_count", lambda _: 64)
    for gigabytes, runs in ((0.1, 1), (2, 3), (1000, 64)):
        monkeypatch.setattr(footprint, "machine_memory", lambda size=gigabytes: size * 2**30)
        assert footprint.runs_at_once([TrainConfig()]) == runs


@pytest.mark.skipif(sys.platform == "win32", reason="it always has locks")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_without_flock_a_killed_runs_lock_is_named(command, monkeypatch, code):
    def no_flock(*_):
        raise OSError(code, os.strerror(code))

    flags = "--steps", 1, "--set", "tables=2", "--set", "eval_rounds=0", "--out", "run"
    command("train", *flags)
    monkeypatch.setattr("fcntl.flock", no_flock)
    Path("run/.training").write_text("4242\nanother-node\n")
    assert "if none is, remove run/.training" in command("train", *flags, "--resume", status=2).err
    Path("run/.training").unlink()
    with run_folder.lock(Path("run")):
        assert "another run is training" in command("train", *flags, "--resume", status=2).err
    command("train", *flags, "--resume")
