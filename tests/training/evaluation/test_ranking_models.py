"""The manual's recipe for telling two language models apart, tried on stand-ins.

Run as a script, this prints the manual's figures.
"""

import numpy as np
import pytest
from scipy.stats import binomtest

from oldmaid.agents.seating import opponent_seats
from oldmaid.agents.text_agent import moves_matter
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents.solver.costs import MoveCosts
from oldmaid_training.evaluation.core import Sampling, result_of

GAME, OPPONENTS, ROUNDS = (
    Game(Options(match_rounds=10), 2),
    opponent_seats([["bruno", "rusty"]]),
    200,
)
COSTS = MoveCosts(GAME, OPPONENTS)
# Each stand-in's chances of a random raise and of a random draw. In a pair, the second's last
# rate is .05 above the first's.
PAIRS = {
    "good": [(0, 0), (0.157, 0.157)],
    "middling": [(0.5, 0.5), (0.617, 0.617)],
    "poor": [(0.895, 0.895), (1, 1)],
    "unlike": [(0, 0.5), (0.66, 0)],
}


class StandIn:
    """It reads its opponent from the counts that a prompt gives, and now and then slips.

    Like a model, it names one move, and its slips owe nothing to the table's random streams.
    """

    memory = True

    def __init__(self, raise_slips, draw_slips, seed=0):
        self.slips, self.calls = (raise_slips, draw_slips), 0
        self.random = np.random.default_rng(seed)

    def at_table(self, layout):
        self.layout = layout
        return self

    def probabilities(self, observations, masks):
        layout, rows = self.layout, np.arange(len(masks))
        part = {name: observations[:, where] for name, where in layout.parts.items()}
        _, _, takes, offered, honest, learnt = part["tallies"][:, -6:].T
        raised = np.pad(part["raised_slot"], ((0, 0), (layout.draw_action(0), 0)))
        old_maid = np.pad(part["old_maid"], ((0, 0), (1, layout.slots)))
        shuns, bluffs = (offered > 0) & (takes == 0), (learnt > 0) & (honest < 0.5)
        liking = (
            raised * np.where(bluffs, 2, -2)[:, None] + old_maid * np.where(shuns, -2, 2)[:, None]
        )
        liking[:, 0] = -1
        matters, raising = moves_matter(layout, observations, masks), masks[:, 0] == 1
        slips = self.random.random(len(masks)) < np.where(raising, *self.slips)
        liking = liking * ~slips[:, None] + self.random.random(masks.shape)
        self.calls += int(matters.sum())
        probs = np.zeros(masks.shape)
        probs[rows, np.where(masks, liking, -np.inf).argmax(axis=1)] = 1
        return probs


def played(pair, rounds, seed):
    """Returns both results, and the larger number of calls."""
    agents = [StandIn(*slips, [seed, number]) for number, slips in enumerate(pair)]
    results = [result_of(agent, GAME, OPPONENTS, Sampling(rounds, seed), COSTS) for agent in agents]
    return *results, max(agent.calls for agent in agents)


@pytest.mark.slow
def test_the_recipe_ranks_stand_ins_rightly_within_its_calls():
    runs = [played(pair, ROUNDS, seed) for pair in PAIRS.values() for seed in range(2000, 2040)]
    assert np.mean([a.expected_last_rate < b.expected_last_rate for a, b, _ in runs]) >= 0.9
    assert max(calls for *_, calls in runs) <= 1500


if __name__ == "__main__":
    for name, pair in PAIRS.items():
        rates = [round(result.expected_last_rate, 4) for result in played(pair, 200_000, 999)[:2]]
        runs = [played(pair, ROUNDS, seed) for seed in range(1000, 1400)]
        right = sum(a.expected_last_rate < b.expected_last_rate for a, b, _ in runs)
        counted = sum(a.last_rate < b.last_rate for a, b, _ in runs)
        low, high = binomtest(right, len(runs)).proportion_ci(method="wilson")
        calls = [calls for *_, calls in runs]
        print(f"{name} {rates}: {right} of {len(runs)} ({low:.3f} to {high:.3f}), by the counts")
        print(f"  {counted}; calls {np.mean(calls):.0f}, and at most {max(calls)}", flush=True)
