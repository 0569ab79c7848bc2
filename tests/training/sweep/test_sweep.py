"""`oldmaid sweep`, its plan and its picture."""

import contextlib
import csv
import json
import os
import select
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock, Mock, patch

import pytest

from helpers import ROOT
from oldmaid_training import seeds
from oldmaid_training.cli import main
from oldmaid_training.evaluation import benchmark
from oldmaid_training.sweep import grid, jobs
from oldmaid_training.sweep.folder import Plan, is_finished
from runs import settings

FIXTURES = ROOT / "tests" / "fixtures"
SMALL = *settings(tables=64, validations=0), "--steps", 1024, "--out", "s", "--rounds", 200
RUSTY = *SMALL, "--vs", "rusty"
SUMMARY = "sweep", "--summary", "--out", "s", "--rounds", 200
# The sweep in the fixtures, which release 0.2.0 made.
RELEASED = *RUSTY, *settings(hidden_sizes=[2]), "--grid", "epochs=1,2"


@pytest.fixture
def started(monkeypatch):
    """Each run trains in this process, with no picture. It is called with the run's arguments."""

    def train(program, **_):
        started(arguments := program[program.index("train") :])
        drawing = patch("oldmaid_training.reports.curve.draw", return_value=b"picture")
        with drawing, contextlib.redirect_stdout(sys.stderr), pytest.raises(SystemExit) as stopped:
            main(arguments)
        return Mock(returncode=stopped.value.code or 0)

    started, popen = Mock(), MagicMock(side_effect=train)
    monkeypatch.setattr("oldmaid_training.sweep.jobs.subprocess", Mock(Popen=popen))
    return started


@pytest.fixture(params=["with a plan", "released"])
def stored(request, command):
    shutil.copytree(FIXTURES / "sweep-without-plan", "s")
    if request.param == "with a plan":
        shutil.copy(FIXTURES / "plan-format-1.json", "s/plan.json")


def shown(command, *arguments):
    return json.loads(command(*arguments, "--json").out)


def test_the_better_setting_is_found_and_drawn(command, started):
    rates = "--grid", "Learning-Rate = 1e-7, 0.02", "--steps", 6144, "--rounds", 2000
    found = shown(command, "sweep", *RUSTY, *rates, "--seeds", 5)
    still, quick = found["settings"]
    assert (still["values"], still["runs"]) == ({"learning_rate": 1e-7}, 5)
    assert quick["iqm"] == pytest.approx(sum(sorted(quick["scores"].values())[1:4]) / 3)
    assert quick["iqm_ci95"][1] < 0.4 < still["iqm_ci95"][0]
    (pairing,) = found["comparisons"]
    assert (pairing["setting"], pairing["verdict"]) == ("learning_rate=0.02", "better")
    assert shown(command, *SUMMARY, "--rounds", 2000)["settings"] == [quick, still]
    assert "beats learning_rate=0.02" in Path("s/summary.csv").read_text()

    said = command("sweep", *RUSTY, *rates, "--seeds", 2, "--figure", "Exploitability").out
    assert "too few seeds to tell" in said
    assert started.call_count == 10
    command("plot", "s", "--out", "a.SVG", "--figure", "entropy")
    assert "its 95% interval" in Path("a.SVG").read_text()
    assert "unknown figure 'entropi'" in command("plot", "s", "--figure", "entropi", status=2).err


def test_a_stored_sweep_needs_no_pictures_and_counts_what_is_missing(command, stored, started):
    assert [one["runs"] for one in shown(command, *SUMMARY)["settings"]] == [2, 2]
    shutil.rmtree("s/epochs=1/seed-1")
    # As when a kill falls between the last checkpoint and the agent.
    shutil.copy("s/epochs=2/seed-1/agent.safetensors", "s/epochs=2/seed-0")
    assert [one["unfinished"] for one in shown(command, *SUMMARY)["settings"]] == [[1], [0]]
    assert "1 of 2" in command(*SUMMARY).out
    with patch("oldmaid_training.reports.curve.draw", return_value=b"picture"):
        assert "epochs=1: 1 of 2 runs" in command("plot", "s", "--figure", "entropy").out
    finished = shown(command, "sweep", *RELEASED, "--seeds", 2)
    assert ([one["runs"] for one in finished["settings"]], started.call_count) == ([2, 2], 2)
    assert Path("s/plan.json").read_text() == (FIXTURES / "plan-format-2.json").read_text()


def test_a_sweep_from_before_tracking_goes_on_without_it(command, started):
    shutil.copytree(FIXTURES / "run-490ad51", "s/default/seed-0")
    began = settings(tables=4, rollout_steps=8, hidden_sizes=[2], validations=0)
    sweep = "sweep", "--out", "s", "--steps", 128, *began, "--rounds", 10, "--seeds", 2
    assert [setting["runs"] for setting in shown(command, *sweep)["settings"]] == [2]
    assert "tracking = false" in Path("s/default/seed-1/config.toml").read_text()


def test_so_does_one_that_is_above_two_seats_only_in_its_mix(command, started):
    sweep = "sweep", *RUSTY, "--set", "mix=[{players=3}]", "--seeds"
    shown(command, *sweep, 1, "--set", "tracking=false")
    assert [setting["runs"] for setting in shown(command, *sweep, 2)["settings"]] == [2]


def test_runs_of_other_settings_are_never_pooled(command, refused, stored):
    more = "sweep", *RELEASED, "--seeds", 3, "--steps", 2048
    for how in (), ("--dry-run",), ("--plan",), ("--summary",):
        refused("steps was 1024 and is now 2048", *more, *how)
    shutil.copytree("s/epochs=2/seed-1", "s/epochs=1/seed-1", dirs_exist_ok=True)
    shutil.copy(FIXTURES / "sweep-without-plan/epochs=1/seed-1/config.toml", "s/epochs=1/seed-1")
    refused("epochs was 1 and is now 2", *SUMMARY)
    refused("epochs was 1 and is now 2", "plot", "s")
    shutil.copytree("s/epochs=1/seed-0", "s/epochs=1/seed-1", dirs_exist_ok=True)
    refused("seed was 1 and is now 0", *SUMMARY)


def test_a_setting_keeps_its_folder_however_it_is_asked_for(command, stored):
    again = *RUSTY, *settings(hidden_sizes=[2]), "--grid", "magnet=0.0", "--seeds", 2
    assert shown(command, "sweep", *again, "--summary")["settings"][0]["runs"] == 2


@pytest.mark.parametrize("how", [(), ("--plan",)])
def test_an_edit_of_the_config_reaches_no_run(command, refused, started, how):
    def edit(*_):
        Path("e.toml").write_text('vs = ["rusty", "bruno", "mochi"]')

    Path("e.toml").write_text('vs = ["rusty"]')
    started.side_effect, sweep = edit, ("sweep", "e.toml", *SMALL, "--seeds", 2, "--jobs", 1)
    said = command(*sweep, *how).out
    for line in said.splitlines() if how else ():
        jobs.subprocess.Popen(shlex.split(line))
    (setting,) = shown(command, *SUMMARY)["settings"]
    assert (setting["runs"], setting["scored_vs"]) == (2, ["rusty"])
    refused("vs was ['rusty'] and is now", *sweep)


@pytest.mark.parametrize("key", ["vs", "start_from"])
def test_an_agents_file_cannot_change_under_a_sweep(command, refused, started, key):
    def put(seed):
        runs = FIXTURES / "sweep-without-plan" / "epochs=1"
        shutil.copy(runs / f"seed-{seed}" / "agent.safetensors", "it.safetensors")

    sweep = "sweep", *SMALL, *settings(**{"vs": "rusty", key: "it.safetensors"}), "--jobs", 1
    put(0)
    command(*sweep, "--seeds", 1)
    put(1)
    changed = "the agent it.safetensors has changed"
    refused(changed, *sweep, "--seeds", 2)
    refused(changed, *sweep, "--seeds", 1, "--grid", "epochs=2")
    if key == "vs":
        refused(changed, *SUMMARY)
        assert changed in command("plot", "s").out
    put(0)
    started.side_effect = lambda _: put(1)  # just as the second run begins
    assert changed in command(*sweep, "--seeds", 3, status=2).err
    assert started.call_count == 2
    if key == "vs":
        put(0)
        refused("seed-1 met has changed", *SUMMARY)


@pytest.mark.slow
def test_the_aggregate_is_each_agents_score_in_suite_3(
    command,
):
    shutil.copytree(FIXTURES / "sweep-without-plan/epochs=1/seed-1", "s/epochs=1/seed-1")
    found = shown(command, *SUMMARY, "--figure", "Aggregate", "--rounds", 40)
    suite = "suite", "s/epochs=1/seed-1", "--version", 3, "--seed", seeds.for_summary(0)
    (card,) = shown(command, *suite, "--rounds", 40)["scores"]
    assert (found["figure"], found["settings"][0]["scores"]["1"]) == ("aggregate", card["score"])


def test_every_setting_can_be_scored_against_the_same_opponents(command, refused, started):
    arguments = "sweep", *SMALL, "--grid", "vs=rusty,test-pool", "--seeds", 1
    assert not shown(command, *arguments)["same_table"]
    found = shown(command, *arguments, "--score-vs", "test-pool")
    assert found["same_table"]
    assert [one["trained_on_test_pool"] for one in found["settings"]] == [False, True]
    for setting, run in zip(found["settings"], sorted(Path("s").glob("*/seed-0")), strict=True):
        result = benchmark(run, ["test-pool"], rounds=200, seed=seeds.for_summary(0))
        assert setting["scores"] == {"0": result.last_rate}
    assert shown(command, *SUMMARY, "--score-vs", "test-pool")["settings"][0] == (
        found["settings"][0] | {"values": {"vs": ["rusty"]}}
    )
    for flag in ("--vs", "test-pool"), ("--rules", "classic"), ("--grid", "epochs=1"), ("a.toml",):
        refused("use --score-vs", *SUMMARY, *flag)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--grid learning_rat=1,2", "unknown key 'learning_rat'"),
        ("--grid learning_rate=0.1,fast", "with learning_rate=fast: learning_rate should be"),
        ("--grid vs=bruno,brun", "unknown agent 'brun'"),
        ("--grid rules=joker,hidden --set stake=0.1", "an Old Maid that everyone knows"),
        ("--grid epochs=1,1", "has a value twice"),
        ("--grid magnet=0,0.0", "magnet=0 is magnet=0.0"),
        ("--grid rules=hidden,jiji-nuki", "has a value twice"),
        ("--grid vs=mochi,Habit(0,0)", "has a value twice"),
        ("--steps 100 --grid seconds=1,2", "a run has one budget"),
        ("--score-vs no-such-agent", "unknown agent 'no-such-agent'"),
        ("--score-vs bruno,rusty", "--score-vs fills 2 seats"),
        ("--score-vs bruno --figure exploitability", "takes no --score-vs"),
        ("--score-vs bruno --figure aggregate", "takes no --score-vs"),
        ("--figure aggregate", "needs an agent for joker at 2 seats"),
        ("--dry-run --figure fame", "unknown figure"),
        ("--dry-run --summary", "only one of"),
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
    found = grid.plan_sweep(grid.Request(None, [], axes, 1, tmp_path))
    opponents = ["bruno,rusty", "Habit(0.1, 0.2)", "bruno/rusty"]
    assert [one.values["vs"] for one in found[:3]] == opponents
    assert len({one.folder for one in found}) == 6
    assert {one.folder.parent for one in found} == {tmp_path}


@pytest.mark.slow
def test_one_failed_run_is_reported_and_the_others_finish(command):
    ran = command(
        "sweep",
        *RUSTY,
        "--steps",
        6144,
        "--grid",
        "learning_rate=1e30,0.01",
        "--seeds",
        1,
        "--json",
        status=1,
    )
    assert "seed-0 failed: training diverged" in ran.err
    assert [one["runs"] for one in json.loads(ran.out)["settings"]] == [0, 1]


STALLING = """
import os, pathlib, threading
import oldmaid

class Agent:
    def probabilities(self, observations, masks):
        if os.getenv("STALL") and any(pathlib.Path().glob("s/*/*/checkpoint.*")):
            # Windows hangs a library that looks at standard input while a thread is reading it.
            unread = os.path.samestat(os.fstat(0), os.stat(os.devnull))
            said = b"stalled" if unread else b"its input is being read"
            os.write(os.open("pipe", os.O_WRONLY), said)  # it closes when the run ends
            threading.Event().wait()
        return oldmaid.Habit(0.75).probabilities(observations, masks)
"""


@pytest.mark.slow
def test_a_sweep_that_is_killed_takes_its_run_along_and_ends_as_one_never_stopped(command, started):
    def heard():
        assert select.select([pipe], [], [], 240)[0]
        return os.read(pipe, 100)

    Path("stalling.py").write_text(STALLING)
    os.mkfifo("pipe")
    pipe = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    arguments = "sweep", *SMALL, "--steps", 4096, "--vs", "stalling:Agent", "--seeds", 2
    arguments += "--jobs", 1, "--set", "checkpoint_seconds=0"
    program = [sys.executable, "-m", "oldmaid_training", *map(str, arguments)]
    with subprocess.Popen(program, env=os.environ | {"STALL": "1"}) as sweep:
        try:
            assert heard() == b"stalled"
        finally:
            sweep.kill()
    assert heard() == b""
    os.close(pipe)
    assert not is_finished(Path("s/default/seed-0"))
    assert shown(command, *arguments) == shown(command, *arguments, "--out", "whole")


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

def opponent(view):
    return view.legal_actions[0]
"""


@pytest.mark.parametrize("more", [(), ("--network", "swept_networks:Plain")])
def test_a_sweep_over_ones_own_networks_goes_on_and_is_scored(command, started, more):
    Path("swept_networks.py").write_text(NETWORKS)
    Path("a.toml").write_text("epochs = 1")
    names = ["swept_networks:Plain", "swept_networks:Remembering", "own_networks:Reading"]
    arguments = "sweep", "a.toml", *RUSTY, "--grid", f"network={','.join(names)}", *more
    lines = command(*arguments, "--seeds", 1, "--dry-run").out.splitlines()
    assert not Path("s").exists()
    jobs.subprocess.Popen(shlex.split(lines[0]))  # as a scheduler would
    found = shown(command, *arguments, "--seeds", 1)
    assert [(one["values"]["network"], one["runs"]) for one in found["settings"]] == [
        (name, 1) for name in names
    ]
    assert (found["format"], started.call_count) == (1, 3)


def test_code_that_only_a_stored_file_names_is_not_imported(command, refused, started):
    Path("stored_code.py").write_text(NETWORKS)
    network, opponent = ("--network", "stored_code:Plain"), "stored_code:opponent"
    command("sweep", *SMALL, *network, "--vs", opponent, "--seeds", 1)
    del sys.modules["stored_code"]
    refused("only a stored file names it", *SUMMARY)
    refused("only a stored file names it", *SUMMARY, "--score-vs", "bruno")
    assert "no solver's line" in command("plot", "s").out
    shutil.copytree(FIXTURES / "sweep-without-plan/epochs=1/seed-0", "run")
    shutil.copy("s/default/seed-0/config.toml", "run")
    refused("For its own table", "bench", "run")
    assert "stored_code" not in sys.modules
    command(*SUMMARY, *network, "--score-vs", opponent)


def test_a_sweep_chooses_threads_only_where_they_change_no_weight(command, started):
    command("sweep", *RUSTY, "--grid", "algorithm=native,sb3", "--seeds", 1)
    assert ["threads=" in call.args[0][-1] for call in started.call_args_list] == [True, False]


def test_settings_that_differ_only_in_threads_are_told_apart(command):
    command("sweep", *RUSTY, "--grid", "threads=1,2", "--seeds", 1, "--plan")
    assert [one.label for one in Plan(Path("s")).settings()] == ["threads=1", "threads=2"]


def test_a_score_that_a_cap_decides_is_marked_and_wins_no_verdict(command, started):
    caps = *RUSTY, *settings(stake=0.1), "--grid", "max_draws=4,1000", "--seeds", 1
    said = command("sweep", *caps).out
    assert "A cap on draws decides a score of max_draws=4." in said
    found = json.loads(Path("s/summary.json").read_text())
    assert [setting["rests_on_cap"] for setting in found["settings"]] == [True, False]
    assert [pairing["verdict"] for pairing in found["comparisons"]] == ["undecided"]
    rows = csv.DictReader(Path("s/summary.csv").read_text().splitlines())
    assert [row["rests_on_cap"].lower() for row in rows] == ["true", "false"]
