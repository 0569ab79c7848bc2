"""Frozen earlier agents, for the seats that a config gives to `past`."""

import itertools
from collections.abc import Sequence

import numpy as np

from oldmaid import InputError
from oldmaid.agents.seating import Pool
from oldmaid.limits import MAX_LOTS, MAX_POOL
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_agents.networks.base import Network
from oldmaid_training.config.stand_ins import PAST, in_lowest_terms


class League:
    """A uniform sample of every version that the learner has been. At first all are the same."""

    def __init__(self, learner: Network, opponents: Sequence[Pool], size: int) -> None:
        wanted = any(PAST in pool for pool in opponents)
        self.learner = learner
        self.frozen = [learner.frozen_copy() for _ in range(size * wanted)]

    def fill(self, opponents: Sequence[Pool]) -> list[Pool]:
        """These seats, with the frozen agents in place of `past`."""
        members = [NeuralAgent(network, PAST.name) for network in self.frozen]

        def filled(pool: Pool) -> Pool:
            # The other entries are repeated, so that all of `past` is drawn as often as one.
            each = [members if one is PAST else [one] * len(members) for one in pool]
            if len(agents := [*itertools.chain(*each)]) > MAX_POOL:
                agents = in_lowest_terms(agents)
            if len(agents) > MAX_LOTS:
                raise InputError(f"league_size times a pool's lots must be at most {MAX_LOTS:,}")
            return tuple(agents)

        return [filled(pool) if PAST in pool else pool for pool in opponents]

    def consider(self, updates: int, generator: np.random.Generator) -> None:
        """Reservoir sampling. The starting agent counts as a version for each place."""
        if self.frozen:
            place = generator.integers(len(self.frozen) + updates)
            if place < len(self.frozen):
                self.frozen[place].load_weights(self.learner.weights())
