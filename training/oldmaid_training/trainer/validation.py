"""Measuring the learner during a run, and keeping its best version."""

import contextlib
import time
from collections.abc import Sequence

from oldmaid.agents.lots import Pool
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_agents.networks.base import Network
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.costs import QUICK_CLASSES, quick_costs
from oldmaid_agents.solver.shape import BeyondSolverError
from oldmaid_training import seeds
from oldmaid_training.config import stand_ins
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.evaluation.core import Sampling, result_of
from oldmaid_training.evaluation.figures import (
    EXPLOITABILITY,
    LAST_RATE,
    MEAN_REWARD,
    Figure,
    leading,
)
from oldmaid_training.evaluation.results import Result
from oldmaid_training.trainer.progress import Progress, ValidationRow


class Validator:
    """Every validation plays the same deals, so that luck does not choose the best agent."""

    def __init__(self, config: TrainConfig, opponents: Sequence[Pool], threads: int) -> None:
        self.game, self.opponents = config.table.game(), stand_ins.fixed_opponents(opponents)
        self.in_league = stand_ins.any_among(opponents)
        seed = seeds.for_validation(config.table.seed)
        self._sampling = Sampling(config.run.validation_rounds, seed, threads)
        self._costs = quick_costs(self.game, self.opponents) if config.run.validations else None
        self.best: Network | None = None

    def warm_up(self, agent: NeuralAgent) -> None:
        """Play a round, so that bad agents fail now, and nothing is charged for getting ready."""
        game = self.game.changed(match_rounds=1)
        result_of(agent, game, self.opponents, Sampling(1), self._costs)

    def validate(self, agent: NeuralAgent, progress: Progress) -> float:
        """Returns the seconds that the solver took, which are not charged to the budget."""
        result = result_of(agent, self.game, self.opponents, self._sampling, self._costs)
        if result.last_rate is None or result.last_rate_ci95 is None:  # all are undecided
            return 0
        began, reply = time.perf_counter(), self._best_reply(agent)
        exploitability = reply.exploitability if reply else None
        capped = result.rests_on_cap or (reply is not None and reply.rests_on_cap)
        figures = result.rounds, result.last_rate, *result.last_rate_ci95
        cases = result.truncated, result.undecided, result.best_case, result.worst_case
        rewards = _with_ends(MEAN_REWARD, result)
        expected = (
            *_with_ends(LAST_RATE.expected, result),
            *_with_ends(MEAN_REWARD.expected, result),
        )
        spent = progress.seconds, progress.steps
        row = ValidationRow._make(
            [*spent, *figures, *cases, *rewards, exploitability, *expected, int(capped)]
        )
        progress.validations.append(row)
        solved = self.in_league and exploitability is not None
        figure = EXPLOITABILITY if solved else leading(self.game.options)
        merits = [figure.sign * figure.score(logged) for logged in progress.validations]
        if merits[-1] >= max(merits):
            self.best = agent.network
        return time.perf_counter() - began

    def _best_reply(self, agent: NeuralAgent) -> solve.BestReply | None:
        """A long solve is made only in self-play, where the best agent is chosen by it."""
        quick = agent.is_symmetric or len(agent.layout.classes) <= QUICK_CLASSES
        if quick or self.in_league:
            with contextlib.suppress(BeyondSolverError):
                return solve.best_reply(self.game, agent)
        return None


def _with_ends(figure: Figure, result: Result) -> tuple[float | None, ...]:
    return figure.of(result), *(figure.interval(result) or (None, None))
