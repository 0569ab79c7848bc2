"""One training run in memory: its updates, until the budget is spent or it is asked to stop."""

import functools
import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

from oldmaid.agents.lots import Pool
from oldmaid.agents.origin import TrainingRecord
from oldmaid.agents.pools import has_test_member
from oldmaid.engine.records import NamedArrays
from oldmaid_agents.networks import probes
from oldmaid_agents.networks.agent import NeuralAgent, agent_of
from oldmaid_agents.networks.custom import CustomNetwork
from oldmaid_agents.networks.factory import build_network
from oldmaid_agents.networks.shared_state import seeded, torch_threads
from oldmaid_training import seeds
from oldmaid_training.trainer import fingerprints, footprint
from oldmaid_training.trainer.checkpoint import Checkpoint
from oldmaid_training.trainer.learner import Learner
from oldmaid_training.trainer.progress import DivergedError, Losses, RolloutCounts, mean_losses
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.validation import Validator


class Run:
    """A training run. Every rank makes the same calls, and holds the same weights and progress."""

    def __init__(self, start: Checkpoint, opponents: Sequence[Pool], ranks: Ranks) -> None:
        if ranks.forked:  # this thread would wait for ever for its parent's torch threads
            torch.set_num_threads(1)
        footprint.check_fits(config := start.config)
        self.config, self.ranks, self.progress = config, ranks, start.progress
        self.threads = ranks.threads(config.run.threads)
        self.interrupted = self.stopping = False  # this rank was asked to stop; any rank was
        self.snapshots_due = range(0)  # the numbers of those that the latest update reached

        seats = [opponents, *(table.opponents_in_training() for table, _ in config.tables()[1:])]
        self.fingerprints: dict[str, str] = {}
        for (table, _), pools in zip(config.tables(), seats, strict=True):
            self.fingerprints |= fingerprints.of_opponents(pools, table.game())
        ranks.check_alike(self.fingerprints, "do not all have the same opponents' files")
        before = {} if self.progress.finished else start.opponents
        self.edited_opponents = fingerprints.check_unchanged(before, self.fingerprints)
        self.progress.met_test_pool |= any(has_test_member(pool) for kind in seats for pool in kind)

        self.network = build_network(config.network_spec())
        weights = start.groups.get("network") or ranks.broadcast(self._random_weights)
        self.network.load_weights(weights)
        if stored := start.groups.get("probes"):
            probes.check_same_play(self.network, stored, "this run's network")
        if isinstance(self.network, CustomNetwork):
            probes.check_trainable(self.network)
        self.network.to(ranks.device(config.run.device))
        self.learner = Learner(self.network, seats, start, ranks)
        self.validator = Validator(config, opponents, self.threads)
        self.validator.warm_up(self.agent("in training"))
        if best := start.groups.get("best"):
            self.validator.best = self.network.frozen_copy().load_weights(best)

    def updates(self) -> Generator[None, None, None]:
        """Train until the budget is spent or a rank is interrupted. Yields after each update."""
        config, progress, learner = self.config, self.progress, self.learner
        with torch_threads(1):
            started, seed = time.perf_counter() - progress.seconds, config.table.seed
            while not progress.finished and not self.stopping:
                before = progress.spent
                learner.optimizer.param_groups[0]["lr"] = config.ppo.learning_rate * (1 - before)
                played, losses = self._update()
                self._count(played, losses, time.perf_counter() - started)
                chance = seeds.for_league(seed, progress.updates)
                learner.league.consider(progress.updates, chance, self.ranks)
                self.snapshots_due = _passed(config.run.snapshots, before, progress.spent)
                if _passed(config.run.validations, before, progress.spent) and self.ranks.writes:
                    started += self.validator.validate(self.agent("in training"), progress)
                yield

    def _update(self) -> tuple[RolloutCounts, Losses]:
        config, algorithm = self.config, self.learner.algorithm
        generator = seeds.for_update(config.table.seed, self.progress.updates, self.ranks.rank)
        if not config.uses_torchs_threads:
            return algorithm.update(generator)

        def update() -> tuple[RolloutCounts, Losses]:
            """A user's network may draw on torch's generator, and SB3 does."""
            with torch_threads(config.run.threads or 1), seeded(int(generator.integers(2**32))):
                return algorithm.update(generator)

        if self.ranks.forked and (config.run.threads or 1) > 1:
            with ThreadPoolExecutor(1) as fresh:  # which starts torch threads of its own
                return fresh.submit(update).result()
        return update()

    def checkpoints(self, on_update: Callable[[], None]) -> Iterator[Checkpoint]:
        """Train as `updates` does, and yield a checkpoint whenever one is due, and at the end."""
        saved_at = self.progress.seconds
        for _ in self.updates():
            on_update()
            last = self.progress.finished or self.stopping
            if not last and self.progress.seconds - saved_at >= self.config.run.checkpoint_seconds:
                saved_at = self.progress.seconds
                yield self._checkpoint()
        yield self._checkpoint()

    def _checkpoint(self) -> Checkpoint:
        groups = self.learner.groups(in_play=not self.progress.finished)
        groups["probes"] = probes.recorded(self.network)
        if best := self.validator.best:
            groups["best"] = best.weights()
        return Checkpoint(self.config, self.progress, groups, self.fingerprints)

    @property
    def training_record(self) -> TrainingRecord:
        earlier = self.progress.earlier_steps
        steps = None if earlier is None else earlier + self.progress.steps
        return TrainingRecord(steps, self.progress.met_test_pool)

    def agent(self, name: str) -> NeuralAgent:
        """A frozen copy of the learner, as it is now."""
        return agent_of(self.network.frozen_copy(), name, self.training_record)

    def _random_weights(self) -> NamedArrays:
        generator = torch.Generator().manual_seed(seeds.for_weights(self.config.table.seed))
        with torch_threads(1):
            return self.network.randomise(generator).weights()

    def _count(self, played: RolloutCounts, losses: Losses, seconds: float) -> None:
        """Add up the ranks' updates, by rank 0's clock."""
        reports = self.ranks.all_gather((played, losses, seconds, self.interrupted))
        all_played, all_losses, clocks, interrupted = zip(*reports, strict=True)
        played = functools.reduce(RolloutCounts.plus, all_played)
        losses = mean_losses(all_losses)
        if not (math.isfinite(sum(losses.values())) and self.network.is_finite()):
            raise DivergedError
        spent = self.config.run.share_of_budget(self.progress.steps + played.steps, clocks[0])
        self.progress.count(played, losses, clocks[0], spent)
        self.stopping = any(interrupted)


def _passed(count: int, before: float, after: float) -> range:
    """The numbers of the shares that have just been spent, of so many even ones in the budget."""
    return range(math.floor(before * count) + 1, math.floor(after * count) + 1)
