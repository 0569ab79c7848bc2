"""The suites, and the pools at the command line."""

import csv
import gc
import hashlib
import json
import re
import signal
import threading
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import oldmaid_agents
from oldmaid.agents import pools
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation import benchmark
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.scorecards import aggregate_of
from oldmaid_training.evaluation.suites import REPLY, SUITES
from runs import SMALL, settings


@pytest.mark.parametrize(
    ("version", "released"),
    [(1, "7b15677a93529631"), (2, "33f6a579ac576191"), (3, "1e14ca345b573087")],
)
def test_a_released_suite_never_changes(version, released):
    """Each digest covers every option and every opponent's numbers, as they were on release."""
    listed = []
    for name, table in SUITES[version].tables.items():
        pools = [] if table.family == REPLY else TableConfig(**table.settings).opponents()
        options = sorted((table.settings | {"vs": [*map(list, pools)]}).items())
        listed.append((name, options, table.control, table.family))
    assert hashlib.sha256(repr(listed).encode()).hexdigest()[:16] == released


def test_the_card_follows_from_its_tables(command):
    card = json.loads(
        command("suite", "mochi", "rusty", "--rounds", 400, "--seed", 3, "--json").out
    )
    assert [card[key] for key in ("suite", "pool_version", "seed", "rounds")] == [2, 1, 3, 400]
    for number, score in enumerate(card["scores"]):
        by_family = defaultdict(list)
        for table in card["tables"]:
            by_family[table["family"]].append(
                (len(table["vs"]) + 1) * table["results"][number]["last_rate"]
            )
        del by_family[None]
        means = {family: np.mean(rates) for family, rates in by_family.items()}
        assert score["score"] == pytest.approx(np.concatenate([*by_family.values()]).mean())
        assert {name: one["score"] for name, one in score["families"].items()} == pytest.approx(
            means
        )
        del means["mixed"]
        assert score["worst"] == pytest.approx(means[score["worst_family"]]) == max(means.values())
        assert score["worst_ci95"][0] < score["worst"] < score["worst_ci95"][1]
        assert np.mean([one["score"] for one in score["by_round"]]) == pytest.approx(score["score"])
        assert len(score["by_round"]) == 20
    assert len({score["sha256"] for score in card["scores"]}) == 2


def test_an_agent_trained_on_the_test_pool_says_so_and_so_do_its_heirs(command, with_tables):
    quick = *SMALL, *settings(eval_rounds=0, validations=0)
    command("train", *quick, "--vs", "test-pool/self", "--out", "a")
    command("train", *quick, "--vs", "train-pool", "--set", "start_from=a", "--out", "b")
    command("train", *quick, "--vs", "train-pool", "--out", "clean")
    files = "--csv", "out.csv", "--report", "out.html"
    said = command("bench", "b", "clean", "--vs", "test-pool", "--rounds", 50, *files).out
    assert "b was trained on test-pool" in Path("out.html").read_text()
    rows = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert [row["trained_on_test_pool"] for row in rows] == ["True", "False"]
    assert benchmark("guard(b)", ["bruno"], rounds=2).trained_on_test_pool
    assert "seat 0 against test-pool;" in said
    assert re.findall(r"(\w+) was trained on test-pool", said) == ["b"]
    with_tables(2, dict([*SUITES[2].tables.items()][7:9]))
    (card,) = json.loads(command("suite", "b", "--rounds", 20, "--json").out)["scores"]
    assert (card["trained_on_test_pool"], card["training_steps"], card["score"]) == (
        True,
        2048,
        None,
    )
    assert card["sha256"] == hashlib.sha256(Path("b/agent.safetensors").read_bytes()).hexdigest()
    assert (
        "b has no score: it cannot play joker-3/mixed" in command("suite", "b", "--rounds", 20).out
    )


def test_every_member_is_described_and_its_name_reads_back(command, refused):
    listed = json.loads(command("pools", "--json").out)["pools"]
    for name, members in listed.items():
        assert [oldmaid_agents.load(one["name"]) for one in members] == list(pools.members(name))
    assert command("pools", " Test Pool").out.count("of raised cards") == 20 + 2 * 120
    style = listed["test-pool"][-1]["name"]
    ran = command("bench", style, "--vs", f"{style}/bruno,mochi", "--rounds", 20, "--json")
    assert json.loads(ran.out)["vs"] == [f"{style}/bruno", "mochi"]
    refused("is a pool, and not one agent", "bench", "test-pool")
    refused("--version must be from 1 to 3", "suite", "mochi", "--version", 4)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("fan", ["shuffled", "sorted"])  # only the first has luck-free scores
def test_ctrl_c_stops_habits_that_stall(command, fan, threads):
    def interrupt_during_play():
        start = time.process_time()  # which, unlike the clock, stands still on a busy machine
        while time.process_time() < start + 0.3:
            if ended.wait(0.01):
                return
        pressed.append(time.process_time())
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    stalling = "Habit(1,0,1)", "--vs", "Habit(1,0,1)", "--rounds", 500, "--threads", threads
    stalling += "--set", f"fan={fan}"
    command("bench", *stalling, "--set", "max_draws=9")  # so that nothing is left to compile
    ended, pressed = threading.Event(), []
    # Python drops an interrupt that lands in a collector's callback, as Hypothesis and JAX have.
    gc.disable()
    threading.Thread(target=interrupt_during_play).start()
    try:
        # These draws take up to a minute, so a benchmark that is deaf fails and does not hang.
        command("bench", *stalling, "--set", f"max_draws={10**6}", status=130)
    finally:
        ended.set()
        gc.enable()
    assert time.process_time() < pressed[0] + 3


def test_version_1_is_the_first_suite(command, with_tables):
    with_tables(1, dict([*SUITES[1].tables.items()][:1]))
    small = "mochi", "--rounds", 50, "--json"
    assert command("suite", *small, "--version", 1).out == command("bench", *small, "--suite").out


@pytest.mark.slow
def test_the_duel_follows_from_its_tables(command):
    flags = "--version", 3, "--rounds", 400, "--seed", 2, "--json"
    shown = json.loads(command("suite", "bruno", "optimal", *flags).out)
    (card, void), tables = shown["scores"], {one["name"]: one for one in shown["tables"]}
    assert (void["score"], void["stakes"], void["void"][:14]) == (None, [], "it cannot play")
    assert [duel["stake"] for duel in card["stakes"]] == [0, 0.1]
    for duel, exact in zip(card["stakes"], (0.729345, 0.857450), strict=True):

        def mean(names, stake=duel["stake"]):
            return np.mean(
                [tables[f"stake-{stake}/{n}"]["results"][0]["mean_reward"] for n in names]
            )

        assert duel["pool_reward"] == pytest.approx(mean(pools.families("test-pool")))
        assert duel["families"]["copying"]["score"] == pytest.approx(mean(["copying"]))
        assert duel["bots_reward"] == pytest.approx(mean(["bruno", "rusty", "mochi"]))
        assert abs(duel["reply_reward"] - exact) < np.ptp(duel["reply_reward_ci95"]) < 0.3
        assert duel["aggregate"] == pytest.approx(duel["pool_reward"] - duel["reply_reward"])
        widths = [np.ptp(duel[f"{name}_ci95"]) for name in ("pool_reward", "reply_reward")]
        assert np.ptp(duel["aggregate_ci95"]) == pytest.approx(np.hypot(*widths))
        assert duel["reply_is_lower_bound"]
    assert card["score"] == pytest.approx(np.mean([duel["aggregate"] for duel in card["stakes"]]))
    assert aggregate_of(oldmaid_agents.load("bruno"), Sampling(400, 2)) == card["score"]


@pytest.mark.slow
def test_the_trade_off_has_each_agent_beside_the_yardsticks(command, refused, with_tables):
    tables = SUITES[3].tables.items()
    with_tables(3, {n: t._replace(settings=t.settings | {"match_rounds": 1}) for n, t in tables})
    flags = "--version", 3, "--rounds", 1, "--plot", "a.svg"
    said = command("suite", "Habit(0.1, 0.2)", "Bruno", *flags).out
    assert said.count("a local reply takes") == 2
    labels = re.findall(r"<!-- (.*) -->", Path("a.svg").read_text())
    assert labels[-5:] == ["Habit(0.1, 0.2)", "equilibrium", "bruno", "rusty", "mochi"]
    guards = "guard(bruno, 0.2)", "guard(bruno, 0)"
    scores = json.loads(command("suite", *guards, *flags, "--json").out)["scores"]
    assert [one["stakes"][1]["upper_bound"] for one in scores] == [0.2, 0]
    assert "bruno at risk 0, 0.2" in Path("a.svg").read_text()
    refused("needs --version 3", "suite", "mochi", "--plot", "b.svg")
    refused(".png", "suite", "mochi", "--version", 3, "--plot", "b.txt")
