import csv
import itertools
import json
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import oldmaid_agents
from helpers import ROOT, within_sampling_error
from oldmaid.rules.options import Options
from oldmaid_training import seeds
from oldmaid_training.config.sources import gather
from oldmaid_training.config.training import TRAINING_KEYS, RunConfig, TrainConfig
from oldmaid_training.trainer import api, plan
from oldmaid_training.trainer.ppo import NativePPO
from oldmaid_training.trainer.ranks import Ranks
from runs import RUN_FILES, SMALL, files_in, settings, weights

CONFIGS = sorted((ROOT / "configs").glob("*.toml"))
BOTH = pytest.mark.parametrize("algorithm", ["native", "sb3"])


def trained_rate(command, steps, *table, **more):
    quick = settings(tables=512, minibatch=1024, eval_rounds=0, validations=0, threads=1, **more)
    command("train", *table, *quick, "--steps", steps, "--out", "run")
    ran = command("bench", "run", *table, "--rounds", 20_000, "--json")
    return json.loads(ran.out)["results"][0]["last_rate"]


@pytest.mark.parametrize("algorithm", ["native", pytest.param("sb3", marks=pytest.mark.slow)])
def test_it_learns_the_headline_table(command, algorithm):
    assert 0.084686 < trained_rate(command, 400_000, algorithm=algorithm) < 0.125


@pytest.mark.slow
def test_it_works_out_whom_it_faces_over_a_match(command):
    table = "--vs", "bruno/rusty/mochi", "--set", "match_rounds=20"
    # No agent without memory gets under .29 here, and knowing the bot gives .2118.
    assert 0.19 < trained_rate(command, 800_000, *table, memory=True, round_gamma=0) < 0.25


@pytest.mark.slow
def test_it_reads_a_sorted_fan(command):
    # Long training levels off at .148: it cannot help being dealt the joker.
    assert trained_rate(command, 300_000, "--vs", "mochi", "--set", "fan=sorted") < 0.2


@pytest.mark.slow
def test_it_finds_nothing_to_read_in_a_shuffled_fan(command):
    # The plain network, which could tell one slot from another if there were anything to tell.
    rate = trained_rate(command, 300_000, "--vs", "mochi", architecture="mlp")
    assert within_sampling_error(rate, 0.5, 20_000)


@pytest.mark.parametrize(("rules", "seats"), [("hidden", 3), ("merry-matches", 4), ("classic", 12)])
def test_it_trains_under_any_kind_of_rules_and_at_any_table(command, rules, seats):
    others = ",".join(["self/past/bruno"] * (seats - 1))
    switches = settings(memory=seats % 2 == 0, late_discard=seats % 3 == 0, eval_rounds=0)
    command("train", *SMALL, "--rules", rules, "--vs", others, *switches, "--out", "run")
    layout = oldmaid_agents.load("run").layout
    assert (layout.rules, layout.seats) == (rules, seats)


def test_a_learner_that_never_has_a_choice_still_ends_its_run(command):
    stuck = settings(max_draws=1, first=0, rollout_steps=1)
    assert "after 1,024 steps" in command("train", *SMALL, *stuck, "--vs", "mochi").out


def test_a_run_leaves_its_files_and_prints_the_bots_beside_the_agent(command, pictures):
    chosen = settings(eval_rounds=2000, validation_rounds=100)
    ran = command("train", "--vs", "rusty", *chosen, "--steps", 60_000)
    assert set(files_in("runs/train")) == RUN_FILES
    assert "last rate 0." in ran.err
    rates = [line.split()[:2] for line in ran.out.splitlines() if " 2,000 " in line]
    assert [name for name, _ in rates] == ["trained", "bruno", "rusty", "mochi"]
    rows = list(csv.DictReader(Path("runs/train/progress.csv").read_text().splitlines()))
    assert int(rows[-1]["steps"]) == 65_536
    assert 0.4 < float(rows[0]["last_rate"]) < 0.6
    unset = {"first", "seconds", "start_from", "network", "mix", "threads", "teacher"}
    stored = tomllib.loads(Path("runs/train/config.toml").read_text())
    assert stored.keys() == {"format", *Options.model_fields, "vs", "seed", *TRAINING_KEYS} - unset
    with Image.open("runs/train/learning-curve.png") as picture:
        assert picture.size == (1200, 675)


@BOTH
def test_the_stored_config_repeats_a_run_and_another_seed_does_not(command, algorithm):
    chosen = settings(rules="classic", removed="2c", algorithm=algorithm, threads=1, eval_rounds=0)
    command("train", *SMALL, *chosen, "--out", "a")
    command("train", "a/config.toml", "--out", "b")
    command("train", "a/config.toml", "--out", "c", "--seed", 1)
    assert weights("a") == weights("b") != weights("c")


def test_a_run_can_start_from_an_agent_and_takes_its_shape(command):
    command("train", *SMALL, *settings(memory=True, hidden_sizes=[7]), "--out", "a")
    command(
        "train", *SMALL, *settings(start_from="a", learning_rate=1e-9), "--out", "b", "--seed", 1
    )
    first, second = (oldmaid_agents.load(run).network.head.weight for run in "ab")
    assert first.allclose(second, atol=1e-7)
    assert not first.equal(second)


def test_the_best_agent_by_validation_is_kept_and_all_is_logged(command, monkeypatch):
    update, calls = NativePPO.update, itertools.count(1)

    def unlearning(ppo, generator):
        if next(calls) == 32:  # the last
            ppo.network.head.weight.data *= -1
        return update(ppo, generator)

    monkeypatch.setattr(NativePPO, "update", unlearning)
    chosen = settings(learning_rate=0.03, validations=8, validation_rounds=2000, eval_rounds=0)
    command("train", *SMALL, *chosen, "--vs", "bruno", "--steps", 32_768, "--out", "run")
    rows = {
        kind: list(csv.DictReader(Path("run", f"{file}.csv").read_text().splitlines()))
        for kind, file in (("train", "progress"), ("validation", "validation"))
    }
    rates = [float(row["expected_last_rate"]) for row in rows["validation"]]
    assert len(rates) == 8
    assert min(rates) < rates[-1] - 0.1
    again = "--vs", "bruno", "--rounds", 2000, "--seed", seeds.for_validation(0), "--json"
    results = json.loads(command("bench", "run/best.safetensors", "run", *again).out)["results"]
    assert [result["expected_last_rate"] for result in results] == [min(rates), rates[-1]]

    log = EventAccumulator("run/tensorboard").Reload()
    for kind, own in rows.items():
        assert [(event.step, event.value) for event in log.Scalars(f"{kind}/last_rate")] == [
            (int(row["steps"]), pytest.approx(float(row["last_rate"]))) for row in own
        ]


def test_several_runs_are_plotted_with_the_solvers_line(command, refused, monkeypatch, pictures):
    for name, bot in (("$a", "bruno"), ("_b$", "bruno"), ("c", "rusty")):
        command("train", *SMALL, "--set", "eval_rounds=0", "--vs", bot, "--out", name)
    figures = []
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda own, *_, **__: figures.append(own)
    )
    command("plot", "$a", "_b$", "--by", " Seconds")
    labels = [text.get_text() for text in figures[0].legends[0].get_texts()]
    assert labels == ["$a", "_b$", "best: 0.135"]
    refused("must share a table", "plot", "$a", "c")
    Path("c/progress.csv").write_text("steps,last_rate\n5,low\n")
    refused("must have a number under steps and last_rate", "plot", "c")


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_every_config_seats_its_opponents_and_is_stored_whole(path):
    config = plan.new_run(gather(path, None)).config
    api.checked_opponents(config, Ranks())
    stored = tomllib.loads(config.as_toml())
    assert (stored.pop("format"), TrainConfig(**stored)) == (2, config)


@pytest.mark.slow
@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_every_config_runs(command, path):
    command("train", path, *SMALL, *settings(eval_rounds=0, validations=0))


def test_an_earlier_run_is_replaced_only_when_asked(command, refused):
    command("train", *SMALL)
    first = files_in("runs/train")
    command("train", *SMALL)
    assert set(files_in("runs/train-2")) == RUN_FILES
    refused("already holds a run", "train", *SMALL, "--out", "runs/train")
    refused("unknown agent", "train", *SMALL, "--out", "runs/train", "--overwrite", "--vs", "x")
    assert files_in("runs/train") == first
    command("train", *SMALL, "--out", "runs/train", "--overwrite", "--vs", "mochi,mochi,mochi")
    assert files_in("runs/train")["agent.safetensors"] != first["agent.safetensors"]


def test_a_budget_in_seconds_always_learns_something(command):
    assert "after 1,024 steps" in command("train", *SMALL[:-2], "--seconds", 1e-9).out


@pytest.mark.parametrize(("algorithm", "epochs"), [("native", 1), ("sb3", 4)])
def test_divergence_stops_with_the_cause_and_loses_nothing(command, algorithm, epochs):
    wild = *settings(learning_rate=1e30, epochs=epochs, algorithm=algorithm), "--out", "run"
    assert "training diverged" in command("train", *SMALL, *wild, status=2).err.splitlines()[-1]
    command("train", *SMALL, "--out", "run")
    earlier = files_in("run")
    command("train", *SMALL, *wild, "--overwrite", status=2)
    assert files_in("run") == earlier


def test_an_opponents_failure_keeps_the_agent_so_far(command, monkeypatch):
    Path("tiring.py").write_text(
        "import itertools\ncalls = itertools.count()\n"
        "def agent(view):\n    assert next(calls) < 3000\n    return view.legal_actions[0]\n"
    )
    ran = command("train", *SMALL[:-2], "--vs", "tiring:agent", "--out", "run", status=2)
    assert "agent tiring:agent raised AssertionError" in ran.err.splitlines()[-1]
    assert "--resume would go on from 0 steps" in ran.out
    assert oldmaid_agents.load("run").layout.seats == 2
    sys.modules["tiring"].calls = itertools.repeat(0)
    monkeypatch.setattr(RunConfig, "share_of_budget", lambda *_: 1.0)
    command("train", "--out", "run", "--resume", "--set", "eval_rounds=0")


def test_a_run_folder_with_a_shipped_agents_name_is_never_mistaken_for_it(command, refused):
    command("train", *SMALL, "--out", "champion")
    refused("write ./champion for that", "bench", "champion")
    Path("champion").rename("past")
    refused("write ./past for that", "train", "--vs", "past,mochi,mochi")
    assert oldmaid_agents.load("./past").layout.seats == 4


def test_a_second_ctrl_c_stops_an_update_that_does_not_end(command, monkeypatch):
    def interrupted_twice(*_):
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        pytest.fail("the update went on")

    monkeypatch.setattr("oldmaid_training.trainer.api.ECHO_SECONDS", 0)
    monkeypatch.setattr(NativePPO, "update", interrupted_twice)
    command("train", *SMALL, status=130)


@pytest.mark.slow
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
    assert set(files_in(tmp_path)) == RUN_FILES - {"best.safetensors"}
    assert oldmaid_agents.load(tmp_path).layout.seats == 4
