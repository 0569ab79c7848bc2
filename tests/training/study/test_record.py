"""`oldmaid record`, read back with pandas alone."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest

import oldmaid
from helpers import ROOT
from oldmaid.agents import BOTS
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.profiles import summary
from runs import settings

OPTIONS = {"stake": 0.25, "match_rounds": 3, "memory": True, "max_draws": 30}
TABLE = "generalist", "--vs", "bruno/rusty,Style('loss', bruno, rusty, at=1)", *settings(**OPTIONS)


def recorded(command, *arguments):
    command("record", *arguments, "--out", "a.parquet")
    return pd.read_parquet("a.parquet")


def test_the_rows_are_what_the_environment_gives_for_the_same_moves(command):
    rows = recorded(command, *TABLE, "--rounds", 60)
    assert (rows["match"].nunique(), set(rows["truncated"])) == (20, {True, False})
    assert set(rows.loc[rows["seat"] == 1, "player"]) == {"bruno", "rusty"}
    env = oldmaid.env(players=3, **OPTIONS)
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
            assert (row.phase, pd.isna(row.hidden_raised_card)) == (
                view.phase,
                view.raised_slot is None,
            )
            if row.player in BOTS:
                probs = BOTS[row.player].probabilities([row.observation], [row.action_mask])
                assert row.probability == pytest.approx(probs[0, row.action])
            due[row.seat] = row.reward
            env.step(row.action)
        ends = match[match["terminated"] | match["truncated"]]
        assert ends.index.tolist() == sorted(match.groupby("seat").tail(1).index)
        assert set(ends["truncated"]) == {env.truncations["player_0"]}
        assert match["reward"].sum() == pytest.approx(0)


def test_a_match_played_again_from_its_code_gives_the_same_rows(command, monkeypatch):
    monkeypatch.setattr("oldmaid_training.study.dataset.TABLES_AT_ONCE", 4)
    monkeypatch.setattr("oldmaid_training.study.dataset._GROUP_BYTES", 20_000)
    rows = recorded(command, *TABLE, "--rounds", 30)
    match = rows[rows["match"] == 7].sort_values("step", ignore_index=True)
    again = recorded(command, *TABLE, "--deal", match["hidden_deal_code"][0].lower())
    again = again.sort_values("step", ignore_index=True)
    pd.testing.assert_frame_equal(again.drop(columns="match"), match.drop(columns="match"))


def test_it_records_the_benchmarks_rounds_and_says_what_it_holds(command):
    arguments = "rusty", "--vs", "bruno", "--rounds", 300, "--seed", 5
    rows = recorded(command, *arguments)
    (result,) = json.loads(command("bench", *arguments, "--json").out)["results"]
    assert rows.loc[rows["seat"] == 0, "reward"].sum() == pytest.approx(300 * result["mean_reward"])
    header = rows.attrs["oldmaid"]
    assert (header["format"], header["layout"]["parts"]["phase"]) == (1, [0, 3])
    assert header["hidden_columns"] == [name for name in rows if name.startswith("hidden_")]


def test_the_first_format_is_still_what_is_written(command):
    stored = pd.read_parquet(ROOT / "tests" / "fixtures" / "decisions-format-1.parquet")
    rows = recorded(command, "bruno", "--vs", "rusty", "--deal", "J201739204")
    pd.testing.assert_frame_equal(rows, stored)
    assert rows.attrs == stored.attrs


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
    others = [(BOTS["rusty"],), (BOTS["bruno"],)]
    found = summary(Entrant.of(clone), Game(Options(), 3), others, Sampling(3000, seed=1))
    holding, otherwise = found.holding_old_maid, found.otherwise
    rates = [holding.old_maid, holding.plain, otherwise.plain, *(one.taken for one in found.takes)]
    assert rates == pytest.approx([0.75, 0, 0, 0.5, 0.5], abs=0.02)
