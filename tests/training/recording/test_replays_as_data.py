"""`record` and `profile` of a folder of people's rounds."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from pyarrow import parquet

from helpers import FIXTURES
from oldmaid import Replay
from oldmaid.agents.seating import opponent_seats
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents.solver import solve


@pytest.fixture
def keep(command):
    """Keeps a round in which a bot stands in for a person. The files' names follow the calls."""
    Path("rounds").mkdir()

    def keep(seed, bot="rusty", vs="bruno", seat="you", **fields):
        path = Path(f"rounds/{len(list(Path('rounds').iterdir())):03}.json")
        command("replay", f"J20{seed:07}", bot, "--vs", vs, "--save", path)
        stored = json.loads(path.read_text()) | {"format": 3, "players": [seat, vs]}
        path.write_text(json.dumps(stored | fields))

    return keep


def profile(command, *flags):
    return json.loads(command("profile", "--replays", "rounds", "--json", *flags).out)


def rows(command):
    command("record", "--replays", "rounds", "--out", "d.parquet")
    return parquet.read_table("d.parquet").to_pylist()


@pytest.mark.parametrize("version", [2, 3])
def test_each_stored_format_opens_whole(command, version):
    Path("rounds").mkdir()
    path = Path(shutil.copy(FIXTURES / f"replay-format-{version}.json", "rounds"))
    assert (Replay.load(path).participant, Replay.load(path).round) == ("P1", 1)
    Replay.load(path).save("again.json")
    assert Path("again.json").read_text() == path.read_text()
    assert sum(row["reward"] for row in rows(command)) == 0


def test_each_row_has_its_rounds_code_and_matches_are_in_the_order_of_play(command, keep):
    keep(1, match="a", round=1, ended="2026-01-01T12:00:00Z")
    keep(2, match="b", round=1, ended="2026-01-01T13:00:00+02:00")
    keep(3, match="b", round=2, ended="2026-01-01T11:30:00Z")
    keys = "match", "round", "hidden_deal_code", "ended"
    assert {tuple(row[key] for key in keys) for row in rows(command)} == {
        (1, 1, "J200000002", datetime(2026, 1, 1, 11, tzinfo=UTC)),
        (1, 2, "J200000003", datetime(2026, 1, 1, 11, 30, tzinfo=UTC)),
        (2, 1, "J200000001", datetime(2026, 1, 1, 12, tzinfo=UTC)),
    }


def test_a_match_with_no_label_is_one_sample_as_a_participant_is(command, keep):
    for seed in range(12):
        keep(seed, ["bruno", "rusty", "mochi"][seed % 3], match=f"{seed % 3}", round=1 + seed // 3)
    unlabelled = profile(command)
    assert unlabelled["samples"] == 3
    for label in (lambda match: match, lambda match: "the only one"):
        for path in Path("rounds").iterdir():
            stored = json.loads(path.read_text())
            path.write_text(json.dumps(stored | {"participant": label(stored["match"])}))
        assert profile(command) | {"participants": []} == unlabelled | {"participants": []}


def test_each_participant_has_a_luck_free_score(command, keep):
    for seed in range(8):
        keep(seed, "optimal", participant="best")
        keep(seed, "rusty", participant="sly")
    keep(9, "rusty", participant="elsewhere", players=["you", "a stranger"])
    best, elsewhere, sly = profile(command)["participants"]
    exact = solve.best(Game(Options(first=0), 2), opponent_seats(["bruno"])).last_rate
    assert best["expected_last_rate"] == pytest.approx(exact) != best["last_rate"]
    assert sly["expected_last_rate"] > exact
    assert sly["expected_mean_reward"] == pytest.approx(1 - 2 * sly["expected_last_rate"])
    assert (sly["rounds"], sly["mean_reward"]) == (8, 1 - 2 * sly["last_rate"])
    assert (elsewhere["rounds"], elsewhere["expected_last_rate"]) == (1, None)
    shown = command("profile", "--replays", "rounds").out.splitlines()
    assert ["best", f"{exact:.4f}"] in [line.split()[:2] for line in shown]


@pytest.mark.parametrize("named", [True, False])
def test_one_sitting_gives_no_interval(command, keep, named):
    for seed in range(3):
        keep(seed, **{"match": "a", "round": seed + 1} if named else {})
    found = profile(command)
    assert {cost["mean_cost_ci95"] for cost in found["costs"]} == {None}
    assert {tuple(rate["rate_ci95"]) for rate in found["rates"]} == {(0, 1)}
    assert "have no interval" in command("profile", "--replays", "rounds").out


def test_an_agents_round_and_those_beyond_the_solver_are_not_passed_off(command, keep):
    keep(1, participant="A")
    keep(2, vs="bruno", participant="B", players=["you", "a-users-agent"])
    people = profile(command)
    assert {cost["mean_cost_ci95"] for cost in people["costs"]} == {None}  # they are A's alone
    keep(3, seat="rusty")
    assert profile(command) == people | {"agents_rounds_left_out": 1}
    said = command("profile", "--replays", "rounds").out
    assert "Costs are of 1 of the 2 rounds." in said
    assert "an agent in seat 0 are left out from among people's (1)" in said


def test_coached_moves_are_left_out_unless_they_are_asked_for(command, refused):
    Path("rounds").mkdir()
    shutil.copy(FIXTURES / "replay-format-3.json", "rounds")
    assert [row["coach"] for row in rows(command)][:4] == [None, "sharp", "sharp", None]

    def offers(found):
        overall = [rate for rate in found["rates"] if not rate["hand_size"]]
        return sum(rate["cases"] for rate in overall if rate["move"] == "raise-nothing")

    unaided, coached = profile(command), profile(command, "--coached")
    assert (offers(unaided), unaided["coached_moves_left_out"], unaided["costs"]) == (3, 2, [])
    assert (offers(coached), coached["rounds_with_costs"]) == (4, 1)
    refused("needs --replays", "profile", "bruno", "--coached")


@pytest.mark.parametrize(
    ("name", "scored"), [("Habit(0.75, 0, 0.5)", True), ("poker-face", True), ("sharp", False)]
)
def test_a_habit_or_a_shipped_agent_is_known_by_its_name(command, keep, name, scored):
    keep(1, vs=name, participant="A")
    (person,) = profile(command)["participants"]
    assert (person["expected_last_rate"] is not None) == scored
