"""One training run in memory: the updates of either algorithm, validation, and its checkpoint."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Protocol

import numpy as np
import torch

from oldmaid import Agent, InputError
from oldmaid.agents.network import Compilable
from oldmaid.agents.pools import has_test_member
from oldmaid.agents.seating import Pool
from oldmaid.agents.style import is_scripted
from oldmaid.engine.records import NamedArrays
from oldmaid.game import Game
from oldmaid.threads import slices, thread_count
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_agents.networks.base import Network
from oldmaid_agents.networks.factory import build_network
from oldmaid_agents.provenance import TrainingRecord
from oldmaid_agents.solver import duel, solve
from oldmaid_agents.solver.shape import BeyondSolverError
from oldmaid_training import seeds
from oldmaid_training.config import stand_ins
from oldmaid_training.config.training import PPOConfig, TrainConfig
from oldmaid_training.evaluation.core import Sampling, result_of
from oldmaid_training.evaluation.figures import (
    EXPLOITABILITY,
    leading,
)
from oldmaid_training.evaluation.results import Result
from oldmaid_training.trainer import fingerprints, footprint
from oldmaid_training.trainer.checkpoint import Checkpoint, restore_in_play
from oldmaid_training.trainer.league import League
from oldmaid_training.trainer.ppo import NativePPO, Threads
from oldmaid_training.trainer.progress import (
    DivergedError,
    Losses,
    Progress,
    RolloutCounts,
    ValidationRow,
)
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.rollout import Rollouts

_TABLES_IN_A_BATCH = 2048
_QUICK_CLASSES = 14  # each further one doubles the solver's work


class Algorithm(Protocol):
    def update(self, generator: np.random.Generator) -> tuple[RolloutCounts, Losses]:
        """Play one rollout and learn from it, with no randomness but the generator's."""

    def in_play(self) -> NamedArrays:
        """Views of all that it carries from one update to the next, but for the optimiser."""


class Run:
    """Every rank makes the same calls on its run, and holds the same weights and progress."""

    def __init__(
        self,
        config: TrainConfig,
        opponents: Sequence[Pool],
        ranks: Ranks,
        start: Checkpoint | None = None,
    ) -> None:
        footprint.check_fits(config)
        self.config, self.ranks = config, ranks
        self.threads = config.run.threads or max(1, thread_count(None) // ranks.on_this_machine)
        first, *mix = config.tables()
        self._tables = [
            (first, opponents),
            *((one, one.table.opponents_in_training()) for one in mix),
        ]
        self.fingerprints: dict[str, str] = {}
        for kind, seats in self._tables:
            self.fingerprints |= fingerprints.of_opponents(seats, kind.table.game())
        if any(theirs != self.fingerprints for theirs in ranks.all_gather(self.fingerprints)):
            raise InputError("the processes of this run do not all have the same opponents' files")
        before = start.opponents if start and not start.progress.finished else {}
        self.edited_opponents = fingerprints.check_unchanged(before, self.fingerprints)
        self.fixed_opponents = stand_ins.fixed_opponents(opponents)
        self.in_league = stand_ins.any_among(opponents)
        self.progress, stored = (start.progress, start.groups) if start else (Progress(), {})
        self.interrupted = self.stopping = False  # this rank was asked to stop; any rank was
        self.called_off = False  # by a callback
        self.snapshots_due = range(0)  # the numbers of those that the latest update reached

        self.network = build_network(config.network_spec())
        self.network.load_weights(stored.get("network") or ranks.broadcast(self._random_weights))
        self.network.to(device_named(config.run.device, ranks))
        self.best = stored.get("best")
        self.optimizer = torch.optim.Adam(
            self.network.parameters(), betas=(config.ppo.momentum, 0.999), eps=1e-5, fused=True
        )
        every_pool = [pool for _, seats in self._tables for pool in seats]
        self.progress.met_test_pool |= any(map(has_test_member, every_pool))
        self.league = League(self.network, every_pool, config.ppo.league_size)
        self.algorithm = self._algorithm()
        self._warm_up()
        self._restore(stored)

    def updates(self) -> Generator[None, None, None]:
        """Train until the budget is spent or a rank is interrupted. Yields after each update."""
        config, progress = self.config, self.progress
        with _threads((config.run.threads or 1) if config.uses_torchs_threads else 1):
            started = time.perf_counter() - progress.seconds
            while not progress.finished and not self.stopping:
                spent_before = progress.spent
                self.optimizer.param_groups[0]["lr"] = config.ppo.learning_rate * (1 - spent_before)
                generator = seeds.for_update(config.table.seed, progress.updates, self.ranks.rank)
                played, losses = self.algorithm.update(generator)
                self._count(played, losses, time.perf_counter() - started)
                self.league.consider(
                    progress.updates, seeds.for_league(config.table.seed, progress.updates)
                )
                self.snapshots_due = _passed(config.run.snapshots, spent_before, progress.spent)
                if (
                    _passed(config.run.validations, spent_before, progress.spent)
                    and self.ranks.writes
                ):
                    started += self._validate()
                yield

    def until_checkpoints(self, on_update: Callable[[], None] = lambda: None) -> Iterator[None]:
        """`updates`, but yields only when a checkpoint is due, and at the end."""
        saved_at = self.progress.seconds
        for _ in self.updates():
            on_update()
            last = self.progress.finished or self.stopping
            if not last and self.progress.seconds - saved_at >= self.config.run.checkpoint_seconds:
                saved_at = self.progress.seconds
                yield
        yield

    def checkpoint(self) -> Checkpoint:
        groups = {"network": self.network.weights(), "best": self.best or {}}
        for number, state in self.optimizer.state_dict()["state"].items():
            groups[f"optimizer/{number}"] = {k: v.numpy(force=True) for k, v in state.items()}
        if magnet := self._magnet:
            groups["magnet"] = magnet.weights()
        for number, frozen in enumerate(self.league.frozen):
            groups[f"past/{number}"] = frozen.weights()
        if not self.progress.finished:
            for rank, arrays in enumerate(self.ranks.all_gather(self.algorithm.in_play())):
                groups[f"rank/{rank}"] = arrays
        return Checkpoint(self.config, self.progress, groups, self.fingerprints)

    @property
    def training_record(self) -> TrainingRecord:
        earlier = self.progress.earlier_steps
        steps = None if earlier is None else earlier + self.progress.steps
        return TrainingRecord(steps, self.progress.met_test_pool)

    def agent(self, name: str) -> NeuralAgent:
        """As it is now."""
        return NeuralAgent(self.network.frozen_copy(), name, self.training_record)

    def best_network(self) -> Network | None:
        return (
            build_network(self.config.network_spec()).load_weights(self.best) if self.best else None
        )

    @property
    def _magnet(self) -> Network | None:
        return self.algorithm.magnet if isinstance(self.algorithm, NativePPO) else None

    def _warm_up(self) -> None:
        """Play a little, so that compiling is not charged to the budget and bad agents fail now."""
        network, small = self.network.frozen_copy(), PPOConfig(tables=2, rollout_steps=8)
        for kind, seats in self._tables if self.config.ppo.algorithm == "native" else ():
            game = kind.table.game().changed(match_rounds=1)
            Rollouts(network, game, small, self.league.fill(seats), 0).play(
                np.random.default_rng(0), 1
            )
        self._result(self.config.table.game().changed(match_rounds=1), 1)

    def _result(self, game: Game, rounds: int) -> Result:
        """Every validation plays the same deals, so that luck does not choose the best agent."""
        agent = self.agent("in training")
        sampling = Sampling(rounds, seeds.for_validation(self.config.table.seed), self.threads)
        return result_of(agent, game, self.fixed_opponents, sampling)

    def _restore(self, stored: dict[str, NamedArrays]) -> None:
        if not self.progress.updates:
            return
        state = self.optimizer.state_dict()
        for number in state["param_groups"][0]["params"]:
            if moments := stored.get(f"optimizer/{number}"):  # a user's parameter may go unused
                state["state"][number] = {name: torch.tensor(one) for name, one in moments.items()}
        self.optimizer.load_state_dict(state)
        for number, frozen in enumerate(self.league.frozen):
            frozen.load_weights(stored[f"past/{number}"])
        if magnet := self._magnet:
            magnet.load_weights(stored["magnet"])
        # A rank that is new to the run keeps its fresh tables, and a finished run stores none.
        if in_play := stored.get(f"rank/{self.ranks.rank}"):
            restore_in_play(self.algorithm.in_play(), in_play)

    def _random_weights(self) -> NamedArrays:
        generator = torch.Generator().manual_seed(seeds.for_weights(self.config.table.seed))
        with _threads(1):
            return self.network.randomise(generator).weights()

    def _algorithm(self) -> Algorithm:
        progress, native = self.progress, self.config.ppo.algorithm == "native"
        kinds = [
            (table.game(), ppo, self.league.fill(seats)) for (table, ppo), seats in self._tables
        ]
        # Threads take a batch each. Users' agents and networks need not be safe to share.
        players = {id(one): one for *_, seats in kinds for pool in seats for one in pool}.values()
        apart = native and self.network.spec.is_compiled and all(map(_is_played_in_engine, players))
        game, ppo, seats = kinds[0]
        if apart and not progress.updates:
            progress.batches = max(1, ppo.tables // _TABLES_IN_A_BATCH)
        sizes = [some.stop - some.start for some in slices(ppo.tables, progress.batches)]
        kinds[:1] = [(game, ppo.model_copy(update={"tables": size}), seats) for size in sizes]

        tables, seed = (
            [],
            seeds.for_tables(self.config.table.seed, progress.updates, self.ranks.rank),
        )
        for game, ppo, seats in kinds:
            tables.append((game, ppo, seats, seed))
            seed += ppo.tables
        if not native:
            from oldmaid_training.trainer.sb3 import StableBaselinesPPO

            return StableBaselinesPPO(self.network, self.optimizer, *tables[0])
        each = max(1, self.threads // len(tables)) if apart else self.threads
        rollouts = [Rollouts(self.network, *table, each) for table in tables]
        threads = Threads(self.threads if apart else 1, self.threads)
        return NativePPO(
            self.network, self.optimizer, rollouts, progress.batches, self.ranks, threads
        )

    def _count(self, played: RolloutCounts, losses: Losses, seconds: float) -> None:
        """Add up the ranks' updates, by rank 0's clock."""
        reports = self.ranks.all_gather((played, losses, seconds, self.interrupted))
        all_played, all_losses, clocks, interrupted = zip(*reports, strict=True)
        played = functools.reduce(RolloutCounts.plus, all_played)
        losses = Losses(*np.mean(all_losses, axis=0).tolist())
        if not (math.isfinite(sum(losses)) and self.network.is_finite()):
            raise DivergedError
        spent = self.config.run.share_of_budget(self.progress.steps + played.steps, clocks[0])
        self.progress.count(played, losses, clocks[0], spent)
        self.stopping = any(interrupted)

    def _validate(self) -> float:
        """Returns the seconds that the solver took, which are not charged to the budget."""
        progress, game = self.progress, self.config.table.game()
        result = self._result(game, self.config.run.validation_rounds)
        if result.last_rate is None or result.last_rate_ci95 is None:  # all are undecided
            return 0
        began, exploitability = time.perf_counter(), self._exploitability(game)
        figures = result.rounds, result.last_rate, *result.last_rate_ci95
        cases = result.truncated, result.undecided, result.best_case, result.worst_case
        low, high = result.mean_reward_ci95 or (None, None)
        rewards = result.mean_reward, low, high
        row = ValidationRow(
            progress.seconds, progress.steps, *figures, *cases, *rewards, exploitability
        )
        progress.validations.append(row)
        solved = self.in_league and exploitability is not None
        figure = EXPLOITABILITY if solved else leading(game.options)
        merits = [figure.sign * figure.score(one) for one in progress.validations]
        if merits[-1] >= max(merits):
            self.best = self.network.weights()
        return time.perf_counter() - began

    def _exploitability(self, game: Game) -> float | None:
        """A long solve is made only in self-play, where the best agent is chosen by it."""
        agent = self.agent("in training")
        quick = duel.treats_classes_alike(agent) or len(game.layout.classes) <= _QUICK_CLASSES
        if quick or self.in_league:
            with contextlib.suppress(BeyondSolverError):
                return solve.exploitability(game, agent)
        return None


def _is_played_in_engine(agent: Agent) -> bool:
    compiled = isinstance(agent, Compilable) and agent.compiled() is not None
    return compiled or is_scripted(agent) or agent is stand_ins.SELF


def _passed(count: int, before: float, after: float) -> range:
    """Of so many even shares of the budget, the numbers of those that have just been spent."""
    return range(math.floor(before * count) + 1, math.floor(after * count) + 1)


def device_named(name: str, ranks: Ranks) -> torch.device:
    try:
        device = torch.device(name)
        if device.type == "cuda" and device.index is None and torch.cuda.is_available():
            device = torch.device("cuda", ranks.local_rank % torch.cuda.device_count())
        torch.ones(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"cannot train on the device {name}: {cause}") from None
    return device


@contextlib.contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
