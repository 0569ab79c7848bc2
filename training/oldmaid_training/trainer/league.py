"""Frozen earlier agents, for the seats that a config gives to `past`."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from oldmaid.agents.lots import Pool, Weighted
from oldmaid.limits import MAX_POOL
from oldmaid_agents.networks.agent import agent_of
from oldmaid_agents.networks.base import Network
from oldmaid_training.config.stand_ins import PAST
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.rollout import Rollouts


class League:
    """A uniform sample of every version that the learner has been. At first all are the same.

    An opponent is one agent for a whole match. So a member that is replaced leaves its weights to
    a *reserve*, which plays out its matches. While no reserve is free, the replacement waits.
    """

    def __init__(self, learner: Network, opponents: Sequence[Pool], size: int) -> None:
        if not any(PAST in pool for pool in opponents):
            size = 0
        frozen = [agent_of(learner.frozen_copy(), PAST.name) for _ in range(2 * size)]
        self.learner, self.members, self.reserves = learner, frozen[:size], frozen[size:]
        self.waiting = np.zeros(size, np.bool_)  # the members that are to be replaced
        self.tables: list[Rollouts] = []  # at which they play

    def fill(self, opponents: Sequence[Pool]) -> list[Pool]:
        """These seats, with the members in place of `past`."""
        return [self._filled(pool) if PAST in pool else pool for pool in opponents]

    def _filled(self, pool: Pool) -> Pool:
        """A small pool keeps the order of its lots, on which a checkpoint's tables rest."""
        size, shares = len(self.members), list(zip(pool, pool.chances, strict=True))
        if len(pool.lots) * size <= MAX_POOL:
            shares = [(pool.members[number], Fraction(width)) for number, width in pool.lots]
        entries = []
        for agent, weight in shares:
            agents = self.members if agent is PAST else [agent]
            entries += [Weighted(member, weight / len(agents)) for member in agents]
        return Pool(entries)

    def plays_in(self, filled: Sequence[Pool]) -> bool:
        return any(member in pool for member in self.members[:1] for pool in filled)

    def consider(self, updates: int, generator: np.random.Generator, ranks: Ranks) -> None:
        """Reservoir sampling. The starting agent counts as a version for each place."""
        size = len(self.members)
        self.waiting |= np.arange(size) == generator.integers(size + updates)
        if not self.waiting.any():
            return
        playing = [any(table.is_playing(agent) for table in self.tables) for agent in self.reserves]
        free = np.flatnonzero(~np.any(ranks.all_gather(playing), axis=0))
        due = generator.permutation(np.flatnonzero(self.waiting))
        for place, spare in zip(due, free, strict=False):
            member, reserve = self.members[place], self.reserves[spare]
            for table in self.tables:
                table.hand_over(member, reserve)
            reserve.network.load_weights(member.network.weights())
            member.network.load_weights(self.learner.weights())
            self.waiting[place] = False
