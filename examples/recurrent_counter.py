"""An agent with a state, which counts its opponent's habits from the history alone."""

import numpy as np

from oldmaid import Habit
from oldmaid_training.evaluation import benchmark


class Counter:
    history = 1  # at two seats, one draw passes between two of its decisions

    def initial_state(self, count):
        return np.zeros((count, 2))  # signs that the other takes raised cards, and is honest

    def step(self, observations, masks, state):
        giver, _, fan, raised, taken, _, _, _, old_maid, *_ = observations[:, -12:].T
        trick, shown = raised * (fan > 1), np.where(taken, 2 * old_maid - 1, -old_maid)
        state[:, 0] += trick * (giver == 0) * (taken - 1 / np.maximum(fan, 1))
        state[:, 1] += trick * (giver == 1) * shown
        probs = np.zeros(masks.shape)
        for takes in (False, True):
            for honest in (False, True):
                rows = (state[:, 0] > 0) == takes
                rows &= (state[:, 1] > 0) == honest
                reply = Habit(1.0 * takes, 1.0 - takes, 1.0 - honest, raise_otherwise=1)
                probs[rows] = reply.probabilities(observations[rows], masks[rows])
        return probs, state


if __name__ == "__main__":
    print(benchmark(Counter(), [["bruno", "rusty", "mochi"]], match_rounds=20, rounds=20_000))
