"""The trainers that `oldmaid speed` compares, all at the default table."""

import contextlib
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, NamedTuple

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from oldmaid import Agent
from oldmaid.engine.records import Array
from oldmaid_agents.networks.agent import agent_of, probs_in_chunks
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling, result_of
from oldmaid_training.perf.workloads import Workload
from oldmaid_training.trainer.plan import new_run
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.run import Run

NATIVE, TUNED, STOCK = "native PPO", "MaskablePPO, tuned", "MaskablePPO, defaults"
TARGET = 0.112
ROUNDS, SCREENING_ROUNDS, SCREENING_MARGIN = 200_000, 10_000, 0.006
THREADS = 2
GROWTH = 1.1  # in steps, from one look at the last rate to the next
_ENDLESS = 10**15  # steps, so that the learning rate does not fall


class TimedTrainer(NamedTuple):
    updates: Workload
    agent: Agent


class RaceResult(NamedTuple):
    reached: bool
    seconds: float
    steps: int
    last_rate: float
    rounds: int


def ours(**settings: Any) -> TimedTrainer:
    start = new_run({"steps": _ENDLESS, "validations": 0, "threads": THREADS} | settings)
    run = Run(start, start.config.table.opponents(), Ranks())

    def steps_so_far() -> int:
        # Closed each time, which gives the thread count back.
        with contextlib.closing(run.updates()) as updates:
            next(updates)
        return run.progress.steps

    return TimedTrainer(timed(steps_so_far), agent_of(run.network, run.config.ppo.algorithm))


class _Stock:
    def __init__(self) -> None:
        self.model = MaskablePPO(
            "MultiInputPolicy", gymnasium.make("oldmaid:OldMaid-v0"), seed=0, device="cpu"
        )
        self.model.set_logger(Logger(None, []))

    def steps_so_far(self) -> int:
        return self.model.learn(1, reset_num_timesteps=False).num_timesteps

    def probabilities(self, observations: Array, masks: Array) -> Array:
        def logits(seen: torch.Tensor, legal: torch.Tensor) -> Any:
            both: Any = {"observation": seen, "action_mask": legal}
            probs: Any = self.model.policy.get_distribution(both, legal.numpy())
            return probs.distribution.logits

        return probs_in_chunks(logits, observations, masks)


def _stock() -> TimedTrainer:
    stock = _Stock()
    return TimedTrainer(timed(stock.steps_so_far), stock)


TRAINEES: dict[str, Callable[[], TimedTrainer]] = {
    NATIVE: ours,
    TUNED: lambda: ours(algorithm="sb3"),
    STOCK: _stock,
}


def timed(steps_so_far: Callable[[], int]) -> Iterator[tuple[int, float]]:
    before = 0
    while True:
        start, steps = perf_counter(), steps_so_far()
        yield steps - before, perf_counter() - start
        before = steps


def race(trainee: TimedTrainer, max_seconds: float) -> RaceResult:
    """Train until the last rate is down to the target. Measuring it is not timed."""
    steps, seconds, next_look = 0, 0.0, 0.0
    while True:
        more, took = next(trainee.updates)
        steps, seconds = steps + more, seconds + took
        if steps < next_look and seconds < max_seconds:
            continue
        next_look, rounds = steps * GROWTH, SCREENING_ROUNDS
        if (rate := _last_rate(trainee.agent, rounds)) <= TARGET + SCREENING_MARGIN:
            rate = _last_rate(trainee.agent, rounds := ROUNDS)
        if rate <= TARGET or seconds >= max_seconds:
            return RaceResult(rate <= TARGET, seconds, steps, rate, rounds)


def _last_rate(agent: Agent, rounds: int) -> float:
    table = TableConfig()
    return result_of(agent, table.game(), table.opponents(), Sampling(rounds)).worst_case
