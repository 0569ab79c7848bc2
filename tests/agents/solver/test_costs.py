"""What each move costs, beside the best reply."""

import json
from pathlib import Path

import pytest
from pyarrow import parquet

from oldmaid import Habit, TextAgent, wording
from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid.agents.players import as_agent
from oldmaid.agents.seating import opponent_seats
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.costs import MoveCosts
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.matches import deals
from oldmaid_training.evaluation.profiles import rates_and_costs, watch
from oldmaid_training.recording import dataset

SMALL = {"ranks": ["A", "2", "3", "4"], "joker": True}
VS = ["bruno/rusty", "rusty"]


def fond_of_aces(view):
    """It tells the classes apart, so the solver must too."""
    if view.phase == "raise":
        return view.raise_action("A" if "A" in view.hand else view.old_maid)
    takes = view.raised_slot is not None and "2" in view.hand
    return view.draw_action(view.raised_slot) if takes else view.legal_actions[0]


def any_move(view):
    """A prompt that is its own answer."""
    return wording.move_text(view.layout, view.legal_actions[-1])


def cost_of_a_round(game, agent, opponents, rounds):
    pools = [*map(as_pool, opponents)]
    parts = watch(Entrant.of(agent).seats(game, pools), Sampling(rounds), MoveCosts(game, pools))
    return rates_and_costs(game, parts)[1][-1]


@pytest.mark.parametrize(
    ("options", "opponent"),
    [
        ({}, BOTS["bruno"]),
        ({"stake": 0.1, "rules": "classic"}, Habit(0.3, 0.4, 0.8)),
        ({"stake": 0.05, "rules": SMALL}, as_agent(fond_of_aces)),
    ],
)
def test_the_best_value_less_a_rounds_costs_is_the_reward(options, opponent):
    game, agent = Game(Options(**options), 2), Habit(0.5, 0.2, 0.4)
    best = solve.best_reply(game, opponent)
    lost = best.mean_reward - solve.solve(game, agent, [as_pool(opponent)]).mean_reward
    low, high = cost_of_a_round(game, agent, [opponent], 10_000).mean_cost_ci95
    assert low < lost < high < low + lost / 10
    of_the_best = cost_of_a_round(game, best.agent, [opponent], 200)
    assert of_the_best.mean_cost == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize(
    ("options", "vs"),
    [
        ({}, ["bruno/rusty*2"]),
        ({}, ["bruno", "rusty"]),
        ({"rules": "hidden"}, [Habit(0, 0, 0.9, 0.5)]),
        ({"rules": SMALL}, ["rusty", "bruno/mochi", "bruno"]),
    ],
)
def test_the_ceiling_less_a_rounds_costs_is_the_reward(options, vs):
    game, agent = Game(Options(**options), len(vs) + 1), Habit(0.5, 0.2, 0.4)
    pools = [*map(as_pool, vs)]
    lost = solve.best(game, pools).mean_reward - solve.solve(game, agent, pools).mean_reward
    low, high = cost_of_a_round(game, agent, vs, 4000).mean_cost_ci95
    assert 2 * low - high < lost < 2 * high - low
    assert high - low < lost / 5


@pytest.mark.parametrize(
    ("setting", "reason"), [("fan=sorted", "a shuffled fan"), ("max_draws=50", "max_draws")]
)
def test_beyond_the_solver_there_is_no_cost(command, setting, reason):
    flags = "profile", "rusty", "--vs", "bruno", "--set", setting, "--rounds", 20
    played = json.loads(command(*flags, "--json").out)
    assert played["costs"] == []
    assert reason in played["no_costs"]
    assert reason in command(*flags).out


def test_a_record_and_a_transcript_have_the_costs_that_a_profile_sums(command):
    command("record", "rusty", "--vs", ",".join(VS), "--rounds", 30, "--out", "d.parquet")
    rows = parquet.read_table("d.parquet").to_pylist()
    assert all((row["cost"] is None) == (row["seat"] > 0) for row in rows)

    model = TextAgent(lambda prompt: "Answer: " + prompt, prompt=any_move, transcript="t.jsonl")
    line_up = Entrant.of(model).seats(game := Game(Options(), 3), pools := opponent_seats(VS))
    parts = watch(line_up, Sampling(30), MoveCosts(game, pools))
    a_round = rates_and_costs(game, parts)[1][-1].mean_cost
    lines = map(json.loads, Path("t.jsonl").read_text().splitlines())
    assert sum(line["cost"] for line in lines) == pytest.approx(30 * a_round)
    dataset.write(Path("d.parquet"), game, line_up.seats, deals(game, 30, 0, 30), print)
    costs = parquet.read_table("d.parquet")["cost"].to_pylist()
    assert sum(filter(None, costs)) == pytest.approx(30 * a_round)
    assert a_round > 0.05


def test_a_profile_tells_raising_from_drawing(command):
    """Against Bruno, this habit draws as well as can be, but never raises."""
    played = command("profile", "Habit(0, 0, 0)", "--vs", "bruno", "--rounds", 200, "--json")
    costs = {one["case"]: one["mean_cost"] for one in json.loads(played.out)["costs"]}
    assert costs["drawing without the Old Maid"] == 0 < costs["raising with the Old Maid"]


def test_where_honest_play_has_costs_a_profile_says_so_and_gives_the_planners(command):
    flags = "profile", "mochi", "--vs", "bruno,rusty", "--rounds", 100
    played = json.loads(command(*flags, "--json").out)
    mochis, planners = (played[key][-1]["mean_cost"] for key in ("costs", "planner_costs"))
    assert not played["costs_exact"]
    assert 0 < planners < mochis / 5
    shown = " ".join(command(*flags).out.split())
    assert "even the best honest play has some" in shown
    assert f"Its cost for a round is {planners:.4f}" in shown
    exact = json.loads(command("profile", "mochi", "--vs", "bruno", "--rounds", 9, "--json").out)
    assert (exact["costs_exact"], exact["planner_costs"]) == (True, [])
