"""A run gives no wrong figure, and loses none of the user's files."""

import shutil
import signal
import sys
from functools import partial
from pathlib import Path

import pytest

from helpers import within_sampling_error
from oldmaid_training.evaluation.results import Result
from oldmaid_training.trainer import api, checkpoint, footprint, validation
from oldmaid_training.trainer.progress import PPO_FIGURES, Progress, RolloutCounts
from runs import RUN_FILES, SMALL, files_in, rows_of, settings, weights

QUICK = *SMALL, *settings(eval_rounds=0, validations=0)
MINE = "# Mine\ntables = 64\nsteps = 4096\neval_rounds = 0\nvalidation_rounds = 50\n"


@pytest.fixture
def stopped(command, monkeypatch):
    """Trains for one update, and then stops as at Ctrl-C."""

    def run(*arguments):
        interrupted = partial(api.train, callback=lambda _: signal.raise_signal(signal.SIGINT))
        with monkeypatch.context() as patch:
            patch.setattr(api, "train", interrupted)
            command("train", *arguments, status=130)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["native", "sb3"])
def test_progress_counts_truncated_rounds_as_validation_does(command, algorithm):
    still = settings(max_draws=18, learning_rate=1e-9, validations=1, validation_rounds=4000)
    table = "--vs", "mochi,mochi", "--set", f"algorithm={algorithm}", "--set", "threads=1"
    command("train", *QUICK, *still, *table, "--steps", 30_000, "--out", "run")
    (point,), (measured,) = rows_of("run/progress.csv"), rows_of("run/validation.csv")
    for row in point, measured:
        played = row["rounds"] + row["truncated"]
        assert 0 < row["undecided"] < row["truncated"]
        assert row["last_rate"] * (played - row["undecided"]) == pytest.approx(
            row["best_case"] * played
        )
        assert row["worst_case"] - row["best_case"] == pytest.approx(row["undecided"] / played)
    for case in ("best_case", "worst_case"):
        assert within_sampling_error(point[case], measured[case], 1200)


def test_the_last_few_rounds_join_the_point_before():
    progress, losses = Progress(), dict.fromkeys(PPO_FIGURES, 0)
    progress.count(RolloutCounts(1, 2000, 700, 900, 400), losses, 1, 0.5)
    progress.count(RolloutCounts(1, 10, 5, 7, 3), losses, 2, 1)
    (point,) = progress.points
    assert point.counts() == (2010, 705, 907, 403)
    assert (point.last_rate, point.worst_case) == (705 / 2514, 1108 / 2917)


def test_stalling_does_not_make_an_agent_the_best(command, monkeypatch):
    honest = Result("", 100, 0, 0.3, (0.2, 0.4), best_case=0.3, worst_case=0.3)
    stalling = Result("", 50, 50, 0.0, (0, 0.6), undecided=50, best_case=0, worst_case=0.5)
    results = iter([honest, honest, stalling])  # the first is the warm-up's
    monkeypatch.setattr(validation, "result_of", lambda *_: next(results))
    command("train", *QUICK, "--set", "validations=2", "--steps", 2048, "--out", "run")
    assert weights("run/best.safetensors") != weights("run")


@pytest.mark.parametrize(("max_draws", "capped"), [(6, True), (5000, False)])
def test_a_validation_says_that_a_cap_decides_its_reward(command, max_draws, capped):
    flags = "--set", "validations=1", "--set", "stake=0.1", "--set", f"max_draws={max_draws}"
    said = command("train", *QUICK, *flags, "--vs", "bruno", "--steps", 1024, "--out", "run").out
    heading, row = (line.split(",") for line in Path("run/validation.csv").read_text().splitlines())
    assert (heading[-1], row[-1]) == ("rests_on_cap", str(int(capped)))
    assert ("A cap on draws decides the figures of 1" in said) == capped


def test_a_config_in_the_runs_own_folder_is_never_replaced(command, refused, stopped):
    Path("exp").mkdir()
    (mine := Path("exp/config.toml")).write_text(MINE)
    train = "exp/../exp/config.toml", "--out", "exp"
    refused("seed was 0 and is now 1: put that in the file", "train", *train, "--seed", 1)
    refused("put that in the file", "train", *train, "--seed", 1, "--overwrite")
    command("train", *train)
    refused("already holds a run", "train", *train)
    command("train", *train, "--overwrite")
    stopped(*train, "--overwrite")
    command("train", "--out", "exp", "--resume")
    assert (set(files_in("exp")), mine.read_text()) == (RUN_FILES, MINE)


def test_a_failed_run_leaves_the_config_that_it_was_given(command):
    Path("config.toml").write_text(MINE + "learning_rate = 1e30")
    assert "diverged" in command("train", "config.toml", "--out", ".", status=2).err
    assert list(files_in(".")) == ["config.toml"]


@pytest.mark.slow
def test_a_run_does_not_replace_an_agent_that_it_reads(command, refused):
    command("train", *SMALL, "--out", "run")
    for reading in ("start_from=run", "start_from=run/best.safetensors", "vs=run,mochi,mochi"):
        for flags in ([], ["--overwrite"]):
            refused("which it reads", "train", *QUICK, "--set", reading, "--out", "run", *flags)


def test_a_replacement_keeps_links_and_modes(command):
    command("train", *QUICK, "--out", "run")
    (agent := Path("run/agent.safetensors")).rename("kept.safetensors")
    agent.symlink_to("../kept.safetensors")
    agent.chmod(0o600)
    before = agent.read_bytes()
    command("train", *QUICK, "--out", "run", "--overwrite", "--seed", 1)
    assert (agent.is_symlink(), agent.stat().st_mode & 0o777) == (True, 0o600)
    assert Path("kept.safetensors").read_bytes() != before


def test_resume_refuses_an_opponent_whose_weights_have_changed(command, refused, stopped):
    for seed in (0, 1):
        command("train", *QUICK, "--vs", "mochi", "--seed", seed, "--out", seed)
    shutil.copy("0/agent.safetensors", "foe.safetensors")
    stopped(*QUICK, "--vs", "bruno/foe.safetensors", "--steps", 4096, "--out", "run")
    shutil.copy("1/agent.safetensors", "foe.safetensors")
    refused("the opponent foe.safetensors has changed", "train", "--out", "run", "--resume")
    shutil.copy("0/agent.safetensors", "foe.safetensors")
    assert "changed" not in command("train", "--out", "run", "--resume").out


def test_resume_says_that_an_opponents_code_has_changed(command, stopped):
    code = "import oldmaid\nclass Foe(oldmaid.Habit): ...\n"
    Path("edited_foe.py").write_text(code)
    stopped(*QUICK, "--vs", "edited_foe:Foe", "--steps", 4096, "--out", "run")
    Path("edited_foe.py").write_text(code + "mended = True\n")
    del sys.modules["edited_foe"]
    said = command("train", "--out", "run", "--resume").out
    assert "The code of edited_foe:Foe has changed" in said


@pytest.mark.parametrize("large", [{"hidden_sizes": [500_000]}, {"tables": 2**20, "fan": "sorted"}])
def test_a_run_too_large_for_the_machine_is_refused(refused, monkeypatch, large):
    assert footprint.machine_memory() > 2**28
    monkeypatch.setattr(footprint, "machine_memory", lambda: 4 * 2**30)
    refused("and may use 4.0 here: lower hidden_sizes", "train", *settings(**large))


def test_a_progress_file_that_is_held_open_does_not_stop_the_run(command, monkeypatch):
    replace = Path.replace

    def as_on_windows(path, target):
        if target.name == "progress.csv" and target.exists():
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        patch.setattr("time.sleep", lambda _: None)
        assert "progress.csv is out of date" in command("train", *QUICK, "--out", "run").out
    assert checkpoint.read(Path("run/checkpoint.safetensors")).progress.finished
    command("train", "--out", "run", "--resume")
    assert rows_of("run/progress.csv")[-1]["steps"] == 1024
