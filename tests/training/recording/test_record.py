"""`oldmaid record`, read back with pandas alone."""

import itertools
import json
import runpy
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

import oldmaid
import oldmaid_agents
from helpers import ROOT, single
from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid.engine.codes import TRIGGERS
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.profiles import RAISES, TAKE, move_rates
from runs import settings

OPTIONS = {"stake": 0.25, "match_rounds": 3, "memory": True, "max_draws": 30}
TABLE = "generalist", "--vs", "bruno/rusty,Style('loss', bruno, rusty, at=1)", *settings(**OPTIONS)
FARMYARD = "--config", ROOT / "configs" / "own-pack.toml"  # where hands often pair off at the deal


def recorded(command, *arguments):
    command("record", *arguments, "--out", "a.parquet")
    return pd.read_parquet("a.parquet")


@pytest.mark.parametrize(
    ("arguments", "phases"),
    [
        (TABLE, 2),
        (("bruno", "--vs", "generalist,mochi,rusty,bruno,rusty", *FARMYARD), 3),
        (("bruno", *settings(max_draws=1, raising=False, history=2)), 3),
        (("bruno", "--vs", "mochi," * 7 + "rusty", *FARMYARD, *settings(match_rounds=2)), 2),
    ],
)
def test_the_rows_are_what_the_environment_gives_for_the_same_moves(command, arguments, phases):
    rows = recorded(command, *arguments, "--rounds", 18)
    header = rows.attrs["oldmaid"]
    assert rows["phase"].nunique() == phases
    env = oldmaid.env(players=len(header["players"]), **header["options"])
    for _, match in rows.groupby("match"):
        env.reset(options={"deal": match["hidden_deal_code"].iloc[0]})
        due = {}
        for row in match.itertuples():
            seen, reward, *_ = env.last()
            assert env.agent_selection == f"player_{row.seat}"
            assert reward == pytest.approx(due.get(row.seat, reward))
            assert np.array_equal(row.observation, seen["observation"])
            assert np.array_equal(row.action_mask, seen["action_mask"])
            view = env.view(env.agent_selection)
            assert row.phase == view.phase
            assert pd.isna(row.hidden_raised_card) == (view.raised_slot is None)
            if row.player in BOTS:
                probs = BOTS[row.player].probabilities([row.observation], [row.action_mask])
                assert row.probability == pytest.approx(probs[0, row.action])
            due[row.seat] = row.reward - reward * (row.seat not in due)  # what it won before
            env.step(row.action)
        ends = match[match["terminated"] | match["truncated"]]
        assert ends.index.tolist() == sorted(match.groupby("seat").tail(1).index)
        assert ends.index.equals(match["final_observation"].dropna().index)
        assert sorted(ends["seat"]) == [*range(env.max_num_agents)]
        for row in ends.itertuples():
            name = f"player_{row.seat}"
            assert row.truncated == env.truncations[name]
            assert np.array_equal(row.final_observation, env.observe(name)["observation"])
        assert match["reward"].sum() == pytest.approx(0)


def test_by_default_it_holds_what_the_agent_acted_on(command):
    rows = recorded(command, "bruno", "--vs", "generalist", "--rounds", 4)
    own = rows[rows["seat"] == 1]
    layout = oldmaid.env(players=2, memory=True, dossiers=True).layout
    agent = oldmaid_agents.load("generalist").at_table(layout)
    probs = agent.probabilities(np.stack(own["observation"]), np.stack(own["action_mask"]))
    assert own["probability"].tolist() == pytest.approx(probs[range(len(own)), own["action"]])
    arguments = "generalist", "--rounds", 1, "--set", "memory=false", "--out", "a.parquet"
    assert "acted on memory that your settings leave out" in command("record", *arguments).out


def test_a_style_has_the_probabilities_of_the_habit_that_it_followed(command):
    style = "Style('late', Habit(0, 0, 0.9), Habit(0, 0, 0.2), at=2)"
    rows = recorded(command, style, "--vs", "bruno", "--rounds", 200, "--set", "match_rounds=4")
    start = rows.attrs["oldmaid"]["layout"]["parts"]["raised_slot"][0]
    own = rows[(rows["seat"] == 0) & (rows["phase"] == "draw") & (rows["probability"] < 1)]
    took = own[[row.observation[start + row.action - 15] == 1 for row in own.itertuples()]]
    found = set(zip(took["round"], took["probability"].round(6), strict=True))
    assert found == {(1, 0.9), (2, 0.9), (3, 0.2), (4, 0.2)}


def test_a_match_played_again_from_its_code_gives_the_same_rows(command, monkeypatch):
    monkeypatch.setattr("oldmaid_training.recording.decisions.GROUP_BYTES", 20_000)
    monkeypatch.setattr("oldmaid_training.recording.decisions._TURNS_AT_ONCE", 7)
    rows = recorded(command, *TABLE, "--rounds", 30)
    match = rows[rows["match"] == 7].sort_values("step", ignore_index=True)
    again = recorded(command, *TABLE, "--deal", match["hidden_deal_code"][0].lower())
    again = again.sort_values("step", ignore_index=True)
    pd.testing.assert_frame_equal(again.drop(columns="match"), match.drop(columns="match"))


@pytest.mark.parametrize(
    "table", [TABLE, ("rusty", "--vs", "train-pool," * 4 + "bruno", *FARMYARD)]
)
def test_it_records_the_benchmarks_rounds_and_says_what_it_holds(command, table):
    arguments = *table, "--rounds", 300, "--seed", 5
    rows = recorded(command, *arguments)
    (result,) = json.loads(command("bench", *arguments, "--json").out)["results"]
    played = result["rounds"] + result["truncated"]
    assert rows.loc[rows["seat"] == 0, "reward"].sum() == pytest.approx(
        played * result["mean_reward"]
    )
    header = rows.attrs["oldmaid"]
    assert (header["format"], header["layout"]["parts"]["phase"]) == (3, [0, 3])
    assert header["hidden_columns"] == [name for name in rows if name.startswith("hidden_")]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_format_is_still_written_within_the_latest(command, version):
    stored = pd.read_parquet(ROOT / "tests" / "fixtures" / f"decisions-format-{version}.parquet")
    rows = recorded(command, "bruno", "--vs", "rusty", "--deal", "J201739204")
    pd.testing.assert_frame_equal(rows[stored.columns], stored)
    header = rows.attrs["oldmaid"]
    assert header["layout"].pop("tracking") is header["options"].pop("tracking") is False
    hidden = [name for name in header["hidden_columns"] if name in stored]  # labels came later
    assert header | {"format": version, "hidden_columns": hidden} == stored.attrs["oldmaid"]


def test_a_long_match_shows_progress_and_has_no_file_that_a_kill_would_leave(command, monkeypatch):
    shown = []

    def show(share, note):
        shown.append(share)
        assert not any(Path().iterdir())

    monkeypatch.setattr("oldmaid_training.reports.terminal.busy", lambda _: nullcontext(show))
    recorded(command, "bruno", "--rounds", 200, "--set", "match_rounds=200")
    assert np.diff([0, *shown, 1]).max() < 0.2


def test_a_failure_leaves_the_file_that_was_there(command, refused, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    (tmp_path / "a.parquet").write_text("earlier")
    (tmp_path / "broken_recorder.py").write_text("def agent(view):\n    return 1 / 0\n")
    refused(
        "ZeroDivisionError", "record", "broken_recorder:agent", "--rounds", 5, "--out", "a.parquet"
    )
    refused("give --rounds N", "record", "bruno", "--out", "a.parquet")
    refused("ends in .parquet", "record", "bruno", "--rounds", 5, "--out", "a.csv")


@pytest.mark.slow
def test_the_clone_bluffs_as_bruno_does(command):
    recorded(command, "bruno", "--vs", "rusty,bruno", "--rounds", 5000)
    clone = runpy.run_path(str(ROOT / "examples" / "clone_bruno.py"))["clone"]("a.parquet")
    others = [as_pool(BOTS["rusty"]), as_pool(BOTS["bruno"])]
    found = move_rates(Entrant.of(clone), Game(Options(), 3), others, Sampling(3000, seed=1))
    overall = {
        (r.move, r.holding_old_maid): r.rate for r in found if not (r.opponent or r.hand_size)
    }
    cases = [(RAISES[0], True), (RAISES[1], True), (RAISES[1], False), (TAKE, False)]
    assert [overall[case] for case in cases] == pytest.approx([0.75, 0, 0, 0.5], abs=0.02)


@pytest.mark.parametrize(
    "table",
    [
        ["J200000001", "--vs", "bruno", "--set", "stake=0.1"],
        ["PC10000024", "--set", "history=3", "--set", "memory=true"],
        ["J400000002", "--set", "max_draws=5"],
    ],
)
def test_a_replay_gives_the_rows_that_its_deal_does(command, table):
    Path("rounds").mkdir()
    command("replay", table[0], "rusty", *table[1:], "--save", "rounds/Round 1.JSON")
    command("record", "rusty", "--deal", *table, "--out", "played.parquet")
    command("record", "--replays", "rounds", *table[1:], "--out", "read.parquet")
    played, read = (parquet.read_table(f"{name}.parquet") for name in ("played", "read"))
    unknown = ["probability", "hidden_member", "hidden_family", "hidden_habit"]
    assert read.drop(unknown).to_pylist() == played.drop(unknown).to_pylist()


@pytest.mark.parametrize("order", ["take-first", "give-first"])
def test_the_labelled_habit_is_the_one_that_the_seat_then_follows(command, order):
    habits = oldmaid.Habit(1, 0, 0, 1), oldmaid.Habit(0, 0, 1, 0)
    styles = "/".join(oldmaid.Style(one, *habits, at=2, span="few").name for one in TRIGGERS)
    table = "--vs", ",".join([styles] * 3), *settings(match_rounds=4, order=order, max_draws=200)
    rows = recorded(command, "mochi", *table, "--rounds", 120).sort_values(["match", "step"])
    raised, followed = slice(*rows.attrs["oldmaid"]["layout"]["parts"]["raised_slot"]), set()
    for giver, drawer in itertools.pairwise(rows.itertuples()):
        if (giver.phase, drawer.phase) == ("raise", "draw"):
            between = (drawer.seat - giver.seat) % 4
            if giver.seat:
                assert drawer.hidden_habit[3 - between][3] == (giver.action > 0)
            if giver.action and drawer.seat and drawer.action_mask.sum() > 1:
                took = drawer.observation[raised][drawer.action - len(drawer.action_mask)]
                assert giver.hidden_habit[between - 1][2] == took
                followed.add((giver.hidden_member[between - 1], took))
    assert len(followed) > 1.5 * len(TRIGGERS)


def test_its_labels_are_the_environments(command):
    rows = recorded(command, "mochi", "--vs", "train-pool,bruno/rusty", "--rounds", 10)
    env = single(opponents=["train-pool", "bruno/rusty"], labels=True)
    for _, match in rows[rows["seat"] == 0].groupby("match"):
        info = env.reset(options={"deal": match["hidden_deal_code"].iloc[0]})[1]
        for _, row in match.iterrows():
            for name, label in info["labels"].items():
                own = row[f"hidden_{name}"]
                assert np.array_equal(np.stack(own) if name == "habit" else own, label)
            info = env.step(row["action"])[-1]


def test_an_agent_that_draws_its_own_random_numbers_has_no_probability(command):
    Path("tosses.py").write_text(
        "import numpy as np\n"
        "generator = np.random.default_rng(0)\n"
        "class Agent:\n"
        "    def probabilities(self, observations, masks):\n"
        "        moves = (masks * generator.random(masks.shape)).argmax(axis=1)\n"
        "        return np.eye(masks.shape[1])[moves]\n"
    )
    rows = recorded(command, "generalist", "--vs", "tosses:Agent", "--rounds", 20)
    rows = rows[rows.phase != "wait"]
    assert rows.probability.isna().tolist() == (rows.seat == 1).tolist()
    assert set(rows.seat) == {0, 1}
