"""What each move costs, beside the best reply."""

import json

import numpy as np
import pytest

from oldmaid import Habit
from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid.agents.players import as_agent
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.costs import MoveCosts
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.profiles import rates_and_costs, watch

SMALL = {"ranks": ["A", "2", "3", "4"], "joker": True}


def fond_of_aces(view):
    """It tells the classes apart, so the solver must too."""
    if view.phase == "raise":
        return view.raise_action("A" if "A" in view.hand else view.old_maid)
    takes = view.raised_slot is not None and "2" in view.hand
    return view.draw_action(view.raised_slot) if takes else view.legal_actions[0]


def cost_of_a_round(game, agent, opponent, rounds):
    parts = watch(Entrant.of(agent).seats(game, [as_pool(opponent)]), game, Sampling(rounds))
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
    low, high = cost_of_a_round(game, agent, opponent, 10_000).mean_cost_ci95
    assert low < lost < high < low + lost / 10
    assert cost_of_a_round(game, best.agent, opponent, 200).mean_cost == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize(
    ("options", "pools"),
    [({}, ["bruno rusty"]), ({}, ["bruno", "bruno"]), ({"rules": "hidden"}, ["bruno"])],
)
def test_beyond_the_solver_there_is_no_cost(options, pools):
    opponents = [as_pool(pool.split()) for pool in pools]
    costs = MoveCosts(Game(Options(**options), len(pools) + 1), opponents)
    assert costs(np.zeros((0, 0)), np.zeros((0, 0))) is None


def test_a_profile_tells_raising_from_drawing(command):
    """Against Bruno, this habit draws as well as can be, but never raises."""
    played = command("profile", "Habit(0, 0, 0)", "--vs", "bruno", "--rounds", 200, "--json")
    costs = {one["case"]: one["mean_cost"] for one in json.loads(played.out)["costs"]}
    assert costs["drawing without the Old Maid"] == 0 < costs["raising with the Old Maid"]
