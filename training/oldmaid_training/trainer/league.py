"""Frozen earlier agents, for the seats that a config gives to `past`."""

import itertools
from collections.abc import Sequence

import numpy as np

from oldmaid import InputError
from oldmaid.agents.seating import Pool
from oldmaid.limits import MAX_LOTS, MAX_POOL
from oldmaid_agents.networks.agent import agent_of
from oldmaid_agents.networks.base import Network
from oldmaid_training.config.stand_ins import PAST, in_lowest_terms
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.rollout import Rollouts


class League:
    """A uniform sample of every version that the learner has been. At first all are the same.

    An opponent is one agent for a whole match. So a member that is replaced leaves its weights to
    a *reserve*, which plays out its matches. While no reserve is free, the replacement waits.
    """

    def __init__(self, learner: Network, opponents: Sequence[Pool], size: int) -> None:
        size *= any(PAST in pool for pool in opponents)
        frozen = [agent_of(learner.frozen_copy(), PAST.name) for _ in range(2 * size)]
        self.learner, self.members, self.reserves = learner, frozen[:size], frozen[size:]
        self.waiting = np.zeros(size, np.bool_)  # the members that are to be replaced
        self.tables: list[Rollouts] = []  # at which they play

    def fill(self, opponents: Sequence[Pool]) -> list[Pool]:
        """These seats, with the members in place of `past`."""
        members = self.members

        def filled(pool: Pool) -> Pool:
            # The other entries are repeated, so that all of `past` is drawn as often as one.
            each = [members if one is PAST else [one] * len(members) for one in pool]
            if len(agents := [*itertools.chain(*each)]) > MAX_POOL:
                agents = in_lowest_terms(agents)
            if len(agents) > MAX_LOTS:
                raise InputError(f"league_size times a pool's lots must be at most {MAX_LOTS:,}")
            return tuple(agents)

        return [filled(pool) if PAST in pool else pool for pool in opponents]

    def plays_in(self, filled: Sequence[Pool]) -> bool:
        return any(one is member for member in self.members[:1] for pool in filled for one in pool)

    def consider(self, updates: int, generator: np.random.Generator, ranks: Ranks) -> None:
        """Reservoir sampling. The starting agent counts as a version for each place."""
        size = len(self.members)
        self.waiting |= np.arange(size) == generator.integers(size + updates)
        if not self.waiting.any():
            return
        playing = [any(table.is_playing(one) for table in self.tables) for one in self.reserves]
        free = np.flatnonzero(~np.any(ranks.all_gather(playing), axis=0))
        due = generator.permutation(np.flatnonzero(self.waiting))
        for place, spare in zip(due, free, strict=False):
            member, reserve = self.members[place], self.reserves[spare]
            for table in self.tables:
                table.hand_over(member, reserve)
            reserve.network.load_weights(member.network.weights())
            member.network.load_weights(self.learner.weights())
            self.waiting[place] = False
