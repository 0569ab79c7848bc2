"""What learns in a run: the network, its optimiser, its league, and the tables that it plays."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch

from oldmaid import Agent, InputError
from oldmaid.agents.lots import Pool
from oldmaid.agents.network import Compilable
from oldmaid.agents.style import is_scripted
from oldmaid.engine.records import NamedArrays
from oldmaid.threads import slices
from oldmaid_agents.networks.base import Network
from oldmaid_agents.networks.shared_state import seeded
from oldmaid_training import seeds
from oldmaid_training.config.stand_ins import SELF
from oldmaid_training.trainer.checkpoint import Checkpoint, restore_in_play
from oldmaid_training.trainer.league import League
from oldmaid_training.trainer.ppo import NativePPO
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.rollout import Rollouts
from oldmaid_training.trainer.teacher import Teacher

if TYPE_CHECKING:
    from oldmaid_training.trainer.sb3 import StableBaselinesPPO

_TABLES_IN_A_BATCH = 2048


class Learner:
    def __init__(
        self, network: Network, seats: Sequence[Sequence[Pool]], start: Checkpoint, ranks: Ranks
    ) -> None:
        """`seats` has the opponents at each of the config's kinds of table."""
        self.network, self.ranks, ppo = network, ranks, start.config.ppo
        # The fused step takes every tensor's memory to be in order, and would scramble any other.
        fused = all(parameter.is_contiguous() for parameter in network.parameters())
        self.optimizer = torch.optim.Adam(
            network.parameters(), betas=(ppo.momentum, 0.999), eps=1e-5, fused=fused
        )
        self.optimizer.register_step_post_hook(lambda *_: network.follow_weights())
        self.league = League(network, [pool for pools in seats for pool in pools], ppo.league_size)
        self.algorithm = self._algorithm([*map(self.league.fill, seats)], start)
        if start.progress.updates:
            self._restore(start.groups)

    def groups(self, in_play: bool) -> dict[str, NamedArrays]:
        """What a checkpoint keeps of it."""
        groups = {name: network.weights() for name, network in self._networks().items()}
        groups["league"] = {"waiting": self.league.waiting}
        for number, state in self.optimizer.state_dict()["state"].items():
            groups[f"optimizer/{number}"] = {k: v.numpy(force=True) for k, v in state.items()}
        if in_play:
            for rank, arrays in enumerate(self.ranks.all_gather(self.algorithm.in_play())):
                groups[f"rank/{rank}"] = arrays
        return groups

    def _networks(self) -> dict[str, Network]:
        frozen = enumerate([*self.league.members, *self.league.reserves])
        networks = {f"past/{number}": agent.network for number, agent in frozen}
        magnet = {"magnet": self.algorithm.magnet} if self.algorithm.magnet else {}
        return {"network": self.network} | magnet | networks

    def _restore(self, stored: dict[str, NamedArrays]) -> None:
        for name, network in self._networks().items():
            network.load_weights(stored.get(name) or stored["network"])  # format 2 has no reserves
        self.league.waiting[:] = stored.get("league", {}).get("waiting", False)
        state = self.optimizer.state_dict()
        for number in state["param_groups"][0]["params"]:
            if moments := stored.get(f"optimizer/{number}"):  # a user's parameter may go unused
                state["state"][number] = {name: torch.tensor(moments[name]) for name in moments}
        self.optimizer.load_state_dict(state)
        # A rank that is new to the run keeps its fresh tables, and a finished run stores none.
        if in_play := stored.get(f"rank/{self.ranks.rank}"):
            restore_in_play(self.algorithm.in_play(), in_play)

    def _algorithm(
        self, seats: list[list[Pool]], start: Checkpoint
    ) -> "NativePPO | StableBaselinesPPO":
        config, progress, network = start.config, start.progress, self.network
        seed = seeds.for_tables(config.table.seed, progress.updates, self.ranks.rank)
        kinds = [
            (table.game(), ppo, pools)
            for (table, ppo), pools in zip(config.tables(), seats, strict=True)
        ]
        if config.ppo.algorithm == "sb3":
            if network.has_state or network.has_losses or network.spec.is_simple:
                raise InputError("initial_state, losses and simple need the native algorithm")
            from oldmaid_training.trainer.sb3 import StableBaselinesPPO

            with seeded(0):  # it makes layers of its own, which go unused
                return StableBaselinesPPO(network, self.optimizer, *kinds[0], seed)

        # A little play, so that compiling is not charged to the budget and bad agents fail now.
        teachers = [Teacher(game, pools) if ppo.teacher else None for game, ppo, pools in kinds]
        for (game, ppo, pools), teacher in zip(kinds, teachers, strict=True):
            small = ppo.model_copy(update={"tables": 2, "rollout_steps": 8})
            trial = Rollouts(network, game.changed(match_rounds=1), small, pools, 0, 1, (), teacher)
            trial.play(np.random.default_rng(0), 1)

        # Threads take a batch each. Users' agents and networks need not be safe to share.
        players = (agent for pools in seats for pool in pools for agent in pool)
        apart = network.spec.is_compiled and all(map(_is_played_in_engine, players))
        game, ppo, pools = kinds[0]
        if apart and not progress.updates:
            progress.batches = max(1, ppo.tables // _TABLES_IN_A_BATCH)
        sizes = [some.stop - some.start for some in slices(ppo.tables, progress.batches)]
        kinds[:1] = [(game, ppo.model_copy(update={"tables": size}), pools) for size in sizes]
        teachers[:1] = teachers[:1] * len(sizes)

        threads, tables = self.ranks.threads(config.run.threads), []
        each = max(1, threads // len(kinds)) if apart else threads
        for (game, ppo, pools), teacher in zip(kinds, teachers, strict=True):
            reserves = self.league.reserves if self.league.plays_in(pools) else []
            tables.append(Rollouts(network, game, ppo, pools, seed, each, reserves, teacher))
            self.league.tables += tables[-1:] if reserves else []
            seed += ppo.tables
        return NativePPO(network, self.optimizer, tables, len(sizes), self.ranks, threads, apart)


def _is_played_in_engine(agent: Agent) -> bool:
    compiled = isinstance(agent, Compilable) and agent.compiled() is not None
    return compiled or is_scripted(agent) or agent is SELF
