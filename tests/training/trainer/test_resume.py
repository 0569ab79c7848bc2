import csv
import errno
import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from helpers import FIXTURES, same, slow_but
from oldmaid_training.trainer import checkpoint, ppo, run_folder
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.run import Run
from runs import RUN_FILES, SMALL, files_in, settings, weights

STORED = FIXTURES / "checkpoint-format-1.safetensors"
OFTEN = *SMALL, *settings(checkpoint_seconds=0, eval_rounds=0, validations=2), "--steps", 3072
RUNS = {
    "native": [],
    "sb3": settings(algorithm="sb3", threads=1, minibatch=256),
    "league": settings(vs="self/past/bruno,past", memory=True, match_rounds=3, round_gamma=0.5),
}


class Killed(BaseException):
    pass


@pytest.fixture
def killed(command, monkeypatch, capsys):
    """Runs a command that dies just before its nth rename. Says whether there were that many."""

    def run(nth, *arguments):
        renames, replace = itertools.count(1), Path.replace

        def dying(path, target):
            if next(renames) == nth:
                if path.suffix == ".partial":  # a real kill would leave this behind
                    shutil.copy(path, path.with_name(".left.partial"))
                raise Killed
            return replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying)
            try:
                command(*arguments)
            except Killed:
                capsys.readouterr()
                return True
        return False

    return run


def outcome(folder):
    """All of a run but its times."""
    tables = [
        [row[1:] for row in csv.reader(Path(folder, name).read_text().splitlines())]
        for name in ("progress.csv", "validation.csv")
    ]
    return set(files_in(folder)), weights(folder), weights(f"{folder}/best.safetensors"), tables


@pytest.mark.parametrize("kind", slow_but(["sb3"], RUNS))
def test_a_run_killed_at_any_write_ends_as_one_that_never_stopped(command, killed, kind):
    train = "train", *OFTEN, *RUNS[kind]
    command(*train, "--out", "whole")
    assert outcome("whole")[0] == RUN_FILES
    for nth in itertools.count(1, 1 if kind == "native" else 7):
        if not killed(nth, *train, "--out", nth):
            break
        killed(6, *train, "--out", nth, "--resume")
        command(*train, "--out", nth, "--resume")
        assert outcome(str(nth)) == outcome("whole"), nth
    assert nth > 12


@pytest.mark.slow
def test_a_replacement_killed_at_any_write_keeps_one_run_or_the_other(command, killed):
    short = "train", *OFTEN, "--steps", 2048
    command(*short, "--out", "old", "--seed", 1)
    command(*short, "--out", "new")
    for nth in itertools.count(2):  # until the first write, there is no second run to resume
        shutil.copytree("old", str(nth))
        if not killed(nth, *short, "--out", nth, "--overwrite"):
            break
        assert weights(str(nth)) in (weights("old"), weights("new"))
        command(*short, "--out", nth, "--resume")
        assert outcome(str(nth)) == outcome("new"), nth
    assert nth > 12


def test_resume_finds_the_latest_run_and_its_config(command, killed):
    command("train", *OFTEN)
    assert killed(10, "train", *OFTEN)
    Path("runs/train").rename("whole")
    assert "Resuming after" in command("train", "--resume").out
    assert outcome("runs/train-2") == outcome("whole")
    assert "runs/train-3" in command("train", *OFTEN).out


def test_files_that_a_run_did_not_write_are_left_alone(command, refused):
    theirs = {
        Path("run/tensorboard/events.out.tfevents.1.host"): "another program's log",
        Path("run/config.toml"): "# Mine\nlearning_rate = 1e30\ntables = 64",
    }
    for path, text in theirs.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert "diverged" in command("train", "--out", "run", "--resume", status=2).err
    assert {path: path.read_text() for path in theirs} == theirs
    command("train", *OFTEN, "--out", "run", "--overwrite")
    assert len(list(Path("run/tensorboard").iterdir())) == 2
    command("train", *OFTEN, "--out", "outer/replacement")
    refused("already holds a run", "train", *OFTEN, "--out", "outer")


def test_a_resumed_budget_in_seconds_counts_the_time_already_spent(command, killed):
    assert killed(
        8, "train", *SMALL[:-2], *settings(checkpoint_seconds=0, eval_rounds=0), "--seconds", 500
    )
    path = Path("runs/train/checkpoint.safetensors")
    stored = checkpoint.read(path)
    stored.progress.seconds = 499.9999
    checkpoint.write(stored, path)
    command("train", "--resume")
    assert checkpoint.read(path).progress.updates == stored.progress.updates + 1


def test_a_different_config_is_refused_with_what_differs(command, killed, refused):
    killed(10, "train", *OFTEN, "--out", "run")
    resume = "--out", "run", "--resume"
    refused("seed was 0 and is now 3", "train", *resume, "--seed", 3)
    refused("steps was 3072 and is now not set", "train", *resume, "--seconds", 3)
    Path("other.toml").write_text("steps = 3072")
    refused("tables was 64 and is now 4096", "train", "other.toml", *resume)
    listed = Path("run/config.toml")
    listed.write_text((text := listed.read_text()).replace("epochs = 1", "epochs = 2"))
    refused("epochs was 1 and is now 2", "train", *resume)
    listed.write_text(text)
    command("train", *resume, *settings(checkpoint_seconds=5, eval_rounds=10))


def test_a_damaged_or_missing_checkpoint_is_refused(command, refused):
    command("train", *OFTEN, "--out", "run")
    path, resume = Path("run/checkpoint.safetensors"), ("train", "--out", "run", "--resume")
    whole = path.read_bytes()
    for damaged in (whole[:-1], whole[:-1] + bytes([whole[-1] ^ 1])):
        path.write_bytes(damaged)
        refused("is damaged", *resume)
    shutil.copy("run/agent.safetensors", path)
    refused("cannot load the checkpoint", *resume)
    path.unlink()
    refused("holds an agent but no checkpoint", *resume)


def test_two_runs_cannot_share_a_folder(refused):
    with run_folder.lock(Path("run")):
        refused("another run is training in run", "train", *OFTEN, "--out", "run", "--resume")


def test_a_full_disk_stops_with_the_cause_and_the_run_goes_on_later(command, monkeypatch):
    command("train", *OFTEN, "--out", "whole")
    writes, fsync = itertools.count(), os.fsync

    def filling(file):
        if next(writes) > 8:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(file)

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", filling)
        said = command("train", *OFTEN, "--out", "run", status=2).err.splitlines()[-1]
    assert said.startswith("oldmaid: run/")
    assert said.endswith("No space left on device")
    assert "Resuming after" in command("train", "--out", "run", "--resume").out
    assert outcome("run") == outcome("whole")


def test_a_late_divergence_leaves_the_last_good_checkpoint(command, monkeypatch):
    command("train", *OFTEN, "--out", "whole")
    calls, loss_of = itertools.count(), ppo.loss_of

    def spoiling(*arguments):
        loss, figures = loss_of(*arguments)
        return loss * (np.nan if next(calls) == 2 else 1), figures

    with monkeypatch.context() as patch:
        patch.setattr(ppo, "loss_of", spoiling)
        assert "training diverged" in command("train", *OFTEN, "--out", "run", status=2).err
    assert "Resuming after 2,048 steps" in command("train", "--out", "run", "--resume").out
    assert outcome("run") == outcome("whole")


def test_the_first_format_still_resumes(command):
    Path("run").mkdir()
    shutil.copy(STORED, "run/checkpoint.safetensors")
    stored = checkpoint.read(STORED)
    assert {"network", "best", "optimizer/0", "past/0", "rank/0"} <= stored.groups.keys()
    config, play = stored.config, stored.groups["rank/0"]
    restored = Run(
        stored, config.table.opponents_in_training(), Ranks()
    ).learner.algorithm.in_play()
    assert same({name: restored[name] for name in play}, play)
    assert "Resuming after 64 steps" in command("train", "--out", "run", "--resume").out
    ended = checkpoint.read(Path("run/checkpoint.safetensors"))
    assert ended.progress.finished
    assert ended.progress.validations[0] == stored.progress.validations[0]
    assert ended.groups["optimizer/0"]["step"] == ended.progress.updates
    for name, before in stored.groups["network"].items():
        assert ended.groups["network"][name] == pytest.approx(before, abs=0.02)


def test_rounds_in_play_under_a_name_with_no_migration_are_refused(refused):
    stored = checkpoint.read(STORED)
    stored.groups["rank/0"]["tables.turns"] = stored.groups["rank/0"].pop("tables.draws")
    Path("run").mkdir()
    checkpoint.write(stored, Path("run/checkpoint.safetensors"))
    refused("rounds in play differ in tables.draws", "train", "--out", "run", "--resume")


def test_the_fourth_format_resumes_with_its_luck_free_validations(command):
    Path("run").mkdir()
    shutil.copy(FIXTURES / "checkpoint-format-4.safetensors", "run/checkpoint.safetensors")
    (stored,) = checkpoint.read(Path("run/checkpoint.safetensors")).progress.validations
    assert stored.expected_last_rate_low < stored.expected_last_rate < 1
    command("train", "--out", "run", "--resume")
    progress = checkpoint.read(Path("run/checkpoint.safetensors")).progress
    assert (progress.finished, progress.validations[0]) == (True, stored)


def test_the_third_format_still_resumes_with_its_reserves_in_play(command):
    Path("run").mkdir()
    shutil.copy(FIXTURES / "checkpoint-format-3.safetensors", "run/checkpoint.safetensors")
    assert "Resuming after 32 steps" in command("train", "--out", "run", "--resume").out
    assert checkpoint.read(Path("run/checkpoint.safetensors")).progress.finished


def test_the_second_format_still_resumes(command):
    Path("run").mkdir()
    saved = Path(
        shutil.copy(FIXTURES / "checkpoint-format-2.safetensors", "run/checkpoint.safetensors")
    )
    stored = checkpoint.read(saved)
    assert (
        f"Resuming after {stored.progress.steps} steps"
        in command("train", "--out", "run", "--resume").out
    )
    ended = checkpoint.read(saved)
    assert (ended.progress.finished, ended.progress.met_test_pool) == (True, True)
    assert ended.config.mix == [{"players": 3}]
    assert ended.groups["optimizer/0"]["step"] == 2 * ended.progress.updates  # two minibatches
