"""The solver with a stake, beside values that were worked out apart from it, and simulation."""

import numpy as np
import pytest

from helpers import Wrapped
from oldmaid import Habit
from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid.agents.players import as_agent
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents import load
from oldmaid_agents.duel import equilibrium
from oldmaid_agents.formats import agent_file
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.optimal import Optimal
from oldmaid_agents.solver.shape import EndlessStakesError
from oldmaid_training.evaluation import benchmark

STAKED = Game(Options(stake=0.1), 2)
SMALL = {"pictures": [[name] * 2 for name in "ABCD"] + [["Peter"]]}


def plays_by_class(view):
    """It tells the classes apart, so the solver must too."""
    if view.phase == "raise":
        return {0: 0.2, view.raise_action(view.hand[0]): 0.8}
    others = [a for a in view.legal_actions if a != view.draw_action(view.raised_slot or 0)]
    take = (0.8 if "A" in view.hand else 0.3) if others else 1
    return {view.draw_action(view.raised_slot or 0): take} | {
        action: (1 - take) / len(others) for action in others
    }


@pytest.mark.parametrize(("other", "reward"), [("mochi", 0.130938), ("bruno", 0.557466)])
def test_rustys_mean_reward(other, reward):
    solved = solve.solve(STAKED, BOTS["rusty"], [as_pool(BOTS[other])])
    assert solved.mean_reward == pytest.approx(reward, abs=1e-6)
    low, high = benchmark("rusty", [other], stake=0.1, seed=1).mean_reward_ci95
    assert low - 0.002 < reward < high + 0.002
    assert high - low < 0.012


@pytest.mark.parametrize(
    ("bot", "reward"), [("bruno", 0.857450), ("rusty", 1.432501), ("mochi", 0.279784)]
)
def test_best_replies_to_the_bots(bot, reward):
    assert solve.best(STAKED, [as_pool(BOTS[bot])]).mean_reward == pytest.approx(reward, abs=1e-6)
    assert solve.exploitability(STAKED, BOTS[bot]) == pytest.approx(reward / 2, abs=1e-6)
    played = solve.solve(STAKED, load(f"optimal-vs-{bot}"), [as_pool(BOTS[bot])])
    assert played.mean_reward == pytest.approx(reward, abs=1e-6)


def test_the_equilibrium_has_the_known_mix_and_value():
    known = {1: 0.518285, 2: 0.362291, 3: 0.353430, 4: 0.278807, 8: 0.374827, 12: 0.834958}
    mixes, agent = equilibrium.mixes(13, 0.1), load("equilibrium")
    for plain, chance in known.items():
        assert mixes[plain][:2] == pytest.approx((chance, chance), abs=1e-6)
    first = solve.solve(STAKED.changed(first=0), agent, [as_pool(agent)])
    assert first.mean_reward == pytest.approx(-0.014041, abs=1e-6)


@pytest.mark.parametrize("stake", [0, 0.01, 0.1, 0.5, 1])
@pytest.mark.parametrize("rules", ["joker", "classic", "scabby-queen", "black-peter-37"])
def test_no_reply_that_ignores_the_cap_gains_from_the_equilibrium(rules, stake):
    game = Game(Options(rules=rules, stake=stake), 2)
    graph, _, values = solve.reply_values(game, load("equilibrium"))
    assert 1 - 2 * np.mean(values.at_the_deal(graph)[0]) < 1e-6


def test_asking_about_every_position_agrees_with_counting_classes():
    game, habit = STAKED.changed(rules=SMALL), Habit(0.3, 0.5, 0.4, 0.6)
    counted, asked = (solve.exploitability(game, one) for one in (habit, Wrapped(habit)))
    assert counted == pytest.approx(asked, abs=1e-9)


def test_optimal_faces_any_agent_and_its_file_plays_the_same(tmp_path):
    game, agent = STAKED.changed(rules=SMALL), as_agent(plays_by_class)
    reply = solve.best_reply(game, agent)
    assert not reply.agent.is_symmetric
    agent_file.write_tabular(reply.agent, path := tmp_path / "reply.safetensors")
    for player in (Optimal(agent), load(path)):
        exact = solve.solve(game, player, [as_pool(agent)]).mean_reward
        assert exact == pytest.approx(reply.mean_reward, abs=1e-6)
    played = benchmark(str(path), [agent], rules=SMALL, stake=0.1, rounds=3000)
    assert abs(played.mean_reward - reply.mean_reward) < np.ptp(played.mean_reward_ci95)


def test_an_agent_that_can_be_milked_gets_no_number():
    assert solve.exploitability(STAKED, Habit(1, 0, 0)) == float("inf")
    with pytest.raises(EndlessStakesError, match="no limit"):
        solve.best(STAKED, [as_pool(Habit(1, 0, 0))])
    assert solve.best_reply(STAKED, Habit(1, 0, 1)).mean_reward < 2  # a stall that wins nothing


def test_without_raising_there_is_nothing_to_exploit():
    game = Game(Options(raising=False, stake=0.1), 2)
    assert solve.exploitability(game, BOTS["rusty"]) == 0
    assert solve.best(game, [as_pool(BOTS["bruno"])]) == pytest.approx((0.5, True, 0), abs=1e-9)
