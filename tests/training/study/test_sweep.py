"""`oldmaid sweep`, its statistics and its picture."""

import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from oldmaid_training.study import grid, over_seeds
from runs import settings

SMALL = *settings(tables=64, validations=0), "--vs", "rusty", "--steps", 6144, "--out", "s"
RATES = "--grid", "Learning-Rate = 1e-7, 0.02"


def train_as_a_scheduler_would(command, *arguments):
    lines = command("sweep", *arguments, "--dry-run").out.splitlines()
    assert not Path("s").exists()
    for line in lines:
        command(*shlex.split(line)[1:])
    return lines


def test_the_printed_commands_make_the_runs_that_the_summary_and_the_picture_need(
    command, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr("oldmaid_training.reports.curve.draw", lambda *_: b"picture")
        assert len(train_as_a_scheduler_would(command, *SMALL, *RATES, "--seeds", 4)) == 8
    scoring = "--rounds", 2000, "--json"
    shown = json.loads(command("sweep", *SMALL, *RATES, "--seeds", 4, *scoring).out)
    still, quick = shown["settings"]
    assert (still["values"], still["runs"], shown["too_few_seeds"]) == (
        {"learning_rate": 1e-7},
        4,
        True,
    )
    assert quick["iqm"] == pytest.approx(np.mean(sorted(quick["scores"].values())[1:3]))
    assert quick["iqm_ci95"][1] < 0.4 < still["iqm_ci95"][0]
    (pairing,) = shown["comparisons"]
    assert (pairing["setting"], pairing["chance"], pairing["verdict"]) == (
        "learning_rate=0.02",
        1,
        "better",
    )
    from_folders = json.loads(command("sweep", "--out", "s", "--summary", *scoring).out)
    assert from_folders["settings"] == [quick, still]
    assert "beats learning_rate=0.02" in Path("s/summary.csv").read_text()

    said = command("sweep", *SMALL, *RATES, "--seeds", 2, "--figure", "Exploitability").out
    assert "too few seeds to tell" in said
    for name, opening in [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")]:
        command("plot", "s", "--out", name, "--figure", "entropy")
        assert Path(name).read_bytes().startswith(opening)
    assert "unknown figure 'entropi'" in command("plot", "s", "--figure", "entropi", status=2).err
    changed = command("sweep", *SMALL, *RATES, "--seeds", 2, "--set", "epochs=2", status=2)
    assert "epochs was 1 and is now 2" in changed.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--grid learning_rat=1,2", "unknown key 'learning_rat'"),
        ("--grid learning_rate=0.1,fast", "with learning_rate=fast: learning_rate should be"),
        ("--grid vs=bruno,brun", "unknown agent 'brun'"),
        ("--grid rules=joker,hidden --set stake=0.1", "an Old Maid that everyone knows"),
        ("--grid epochs=1,1", "has a value twice"),
        ("--grid epochs=1 --grid Epochs=2", "is given twice"),
        ("--grid epochs=1,2 --set epochs=3", "outside the grid too"),
        ("--grid seed=1,2", "is set by --seeds"),
        ("--grid epochs", "takes KEY=A,B"),
        ("--grid epochs=1,2,3 --seeds 4000", "at most 10,000"),
        ("--jobs 0", "--jobs must be"),
        ("--figure exploitability", "beyond the solver"),
        ("--csv summary.txt", "ends in .csv"),
    ],
)
def test_a_mistake_is_refused_before_any_run_starts(refused, arguments, cause):
    refused(cause, "sweep", "--out", "s", "--seeds", 2, *arguments.split())


def test_values_may_hold_commas_and_folders_are_safe_and_distinct(tmp_path):
    axes = ["hidden_sizes=[8,8],[16]", 'vs="bruno,rusty",Habit(0.1, 0.2),bruno/rusty']
    found, jobs = grid.plan_sweep(None, [], axes, 1, tmp_path)
    assert [one.values["vs"] for one in found[:3]] == [
        "bruno,rusty",
        "Habit(0.1, 0.2)",
        "bruno/rusty",
    ]
    assert len({job.folder for job in jobs}) == 6
    assert {job.folder.parents[1] for job in jobs} == {tmp_path}


def test_the_statistics_of_known_scores():
    mean, ends = over_seeds.interquartile_mean([0, 1, 2, 3, 4, 5, 6, 1000])
    assert ends[0] < mean == 3.5 < ends[1]
    assert over_seeds.interquartile_mean([1]) == (1, None)
    assert over_seeds.interquartile_mean([1, 2, 3, np.inf])[0] == 2.5
    assert over_seeds.compare([1, 2, 3], [2, 0]).chance == pytest.approx(4.5 / 6)
    assert not over_seeds.compare([4, 5, 6], [1, 2, 3]).clear


@pytest.mark.slow
def test_one_failed_run_is_reported_and_the_others_finish(command):
    ran = command(
        "sweep", *SMALL, "--grid", "learning_rate=1e30,0.01", "--seeds", 1, "--json", status=1
    )
    assert "seed-0 failed: training diverged" in ran.err
    assert [one["runs"] for one in json.loads(ran.out)["settings"]] == [0, 1]


@pytest.mark.slow
def test_a_sweep_killed_twice_ends_as_one_never_stopped(command):
    arguments = *SMALL, "--steps", 150_000, "--seeds", 2, "--jobs", 2, "--rounds", 500, "--json"
    arguments += "--set", "checkpoint_seconds=0"
    for _ in range(2):
        began = time.time()
        program = [sys.executable, "-m", "oldmaid_training", "sweep", *map(str, arguments)]
        with subprocess.Popen(program) as sweep:
            while not any(p.stat().st_mtime > began for p in Path().glob("s/*/*/checkpoint.*")):
                assert sweep.poll() is None
                time.sleep(0.02)
            sweep.kill()
        time.sleep(0.5)
        assert not all(map(grid.is_finished, Path().glob("s/*/seed-?")))
    assert command("sweep", *arguments).out == command("sweep", *arguments, "--out", "whole").out


NETWORKS = """
from torch import nn

class Plain(nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.layer = nn.Linear(layout.size, layout.actions + 1)

    def forward(self, observations, masks):
        outputs = self.layer(observations)
        return outputs[:, 1:], outputs[:, 0]

class Remembering(Plain):
    memory = True
"""


@pytest.mark.parametrize("more", [(), ("--network", "swept_networks:Plain")])
def test_a_sweep_over_ones_own_networks_goes_on_and_is_scored(command, monkeypatch, more):
    monkeypatch.setattr("oldmaid_training.reports.curve.draw", lambda *_: b"picture")
    Path("swept_networks.py").write_text(NETWORKS)
    Path("a.toml").write_text("epochs = 1")
    names = ["swept_networks:Plain", "swept_networks:Remembering"]
    arguments = "a.toml", *SMALL, "--grid", f"network={','.join(names)}", "--seeds", 1, *more
    train_as_a_scheduler_would(command, *arguments)
    shown = json.loads(command("sweep", *arguments, "--rounds", 100, "--json").out)
    assert [(one["values"]["network"], one["runs"]) for one in shown["settings"]] == [
        (name, 1) for name in names
    ]
    assert shown["format"] == 1


def test_a_sweep_chooses_threads_only_where_they_change_no_weight(tmp_path):
    _, jobs = grid.plan_sweep(None, [], ["algorithm=native,sb3"], 1, tmp_path)
    assert [job.takes_threads for job in jobs] == [True, False]


def test_settings_that_differ_only_in_threads_are_told_apart(command, monkeypatch):
    monkeypatch.setattr("oldmaid_training.reports.curve.draw", lambda *_: b"picture")
    train_as_a_scheduler_would(command, *SMALL, "--grid", "threads=1,2", "--seeds", 1)
    assert [one.label for one in grid.settings_in(Path("s"))] == ["threads=1", "threads=2"]
