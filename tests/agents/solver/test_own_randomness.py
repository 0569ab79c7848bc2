"""An agent that draws its own random numbers is not taken at its word."""

import json

import numpy as np
import pytest

from oldmaid import AgentError, Habit, InputError
from oldmaid.agents.lots import Pool
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents import guard
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.optimal import Optimal
from oldmaid_training import exploit
from oldmaid_training.evaluation import benchmark
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.scorecards import aggregate_of

SMALL = {"ranks": ["A", "2", "3", "4", "5"], "joker": True}


class Coin:
    """It plays a habit, but samples the move itself wherever `tosses` says."""

    name = "coin"

    def __init__(self, habit=Habit(), tosses=lambda masks: np.ones(len(masks), bool)):  # noqa: B008
        self.habit, self.tosses, self.generator = habit, tosses, np.random.default_rng(0)

    def probabilities(self, observations, masks):
        probs = np.array(self.habit.probabilities(observations, masks), np.float64)
        moves = self.generator.multinomial(1, probs / probs.sum(axis=1, keepdims=True))
        return np.where(self.tosses(masks)[:, None], moves, probs)


class Reseeded(Coin):
    def probabilities(self, observations, masks):
        self.generator = np.random.default_rng(0)
        return super().probabilities(observations, masks)


COINS = {
    "always": Coin(),
    "reseeded": Reseeded(),
    "as giver": Coin(Habit(0.4, 0.4, 0.5), lambda masks: masks[:, 0] == 1),
    "at the last pair": Coin(tosses=lambda masks: masks.sum(axis=1) == 2),
}


@pytest.mark.parametrize("coin", COINS)
def test_the_solver_gives_no_figure(coin):
    game, agent = Game(Options(rules=SMALL), 2), COINS[coin]
    questions = (
        lambda: solve.solve(game, agent, [Pool.of(Habit())]),
        lambda: solve.best(game, [Pool.of(agent)]),
        lambda: solve.exploitability(game, agent),
        lambda: Optimal(agent).at_table(game.layout),
    )
    for question in questions:
        with pytest.raises(InputError, match=r"agent coin .* its own random numbers"):
            question()


def test_a_benchmark_plays_on_without_a_best():
    result = benchmark("rusty", [Coin()], rules=SMALL, rounds=4000)
    assert result.gain_share is None
    assert result.last_rate == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("agent", [Coin(), guard(Coin())])
def test_mochi_by_a_coin_of_its_own_is_not_exploitable(agent):
    found = exploit(agent, rules=SMALL, tables=64, steps=1, eval_rounds=1000)
    assert (found.exact, [*found.replies]) == (False, ["trained"])
    assert found.exploitability < 0.01


def test_the_commands_name_the_cause(command, tmp_path):
    (tmp_path / "tosser.py").write_text(
        "import numpy as np\n"
        "generator = np.random.default_rng(0)\n"
        "class Agent:\n"
        "    def probabilities(self, observations, masks):\n"
        "        moves = (masks * generator.random(masks.shape)).argmax(axis=1)\n"
        "        return np.eye(masks.shape[1])[moves]\n"
    )
    shown = json.loads(
        command("bench", "bruno", "--vs", "tosser:Agent", "--rounds", 9, "--json").out
    )
    assert shown["reference"] is None
    assert "its own random numbers" in shown["beyond_solver"]


def test_suite_3_refuses_it():
    with pytest.raises(AgentError, match="its own random numbers"):
        aggregate_of(Coin(), Sampling(20))
