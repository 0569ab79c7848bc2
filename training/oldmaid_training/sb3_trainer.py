"""Training with sb3-contrib's MaskablePPO, over the native VecEnv."""

import contextlib
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from torch import Tensor

from oldmaid import InputError
from oldmaid.sb3 import VecEnv
from oldmaid.seating import Pool
from oldmaid_agents.network import Network
from oldmaid_training.config import TrainConfig
from oldmaid_training.progress import Progress
from oldmaid_training.seeds import first_table_seed

_DIVERGED = "training diverged: try a lower learning_rate"


class NetworkPolicy(MaskableMultiInputActorCriticPolicy):
    """Puts our network where SB3 would build its own. It reads the mask from the observation."""

    def __init__(self, *args: Any, network: Network, **kwargs: Any) -> None:
        self._given = [network]  # a module cannot be an attribute before Module.__init__
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        self.network = self._given[0].randomised()
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        log_odds, values = self._evaluate(obs)
        # Inverse transform: several times faster than torch.multinomial on rows this short.
        totals = log_odds.softmax(dim=1).cumsum(dim=1)
        if not totals[:, -1].isfinite().all():
            raise InputError(_DIVERGED)
        actions = (totals < (1 - torch.rand(len(totals), 1)) * totals[:, -1:]).sum(dim=1)
        return actions, values, _of_actions(log_odds, actions)

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> Any:
        log_odds, values = self._evaluate(obs)
        return (
            values,
            _of_actions(log_odds, actions),
            -(log_odds.softmax(dim=1) * log_odds).sum(dim=1),
        )

    def predict_values(self, obs: Any) -> Tensor:
        return self._evaluate(obs)[1]

    def _evaluate(self, obs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        return self.network(obs["observation"], obs["action_mask"])  # type: ignore[no-any-return]


def _of_actions(log_odds: Tensor, actions: Tensor) -> Tensor:
    return log_odds.gather(1, actions[:, None])[:, 0]


class _Reporter(BaseCallback):
    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress
        self.spent_before_rollout = 0.0

    def _on_training_start(self) -> None:
        self.progress.start()

    def _on_step(self) -> bool:
        ended = [self.locals["infos"][row] for row in np.flatnonzero(self.locals["dones"])]
        rounds, lasts = (sum(info[key] for info in ended) for key in ("rounds", "lasts"))
        self.progress.count(self.training_env.num_envs, rounds, lasts)
        return not self.progress.interrupted

    def _on_rollout_start(self) -> None:
        # Stopping here, not in mid-rollout, means that every step counted was learnt from.
        self.spent_before_rollout = self.progress.spent
        if self.spent_before_rollout >= 1:
            raise _BudgetSpentError


class _BudgetSpentError(Exception):
    pass


def fit(
    network: Network, config: TrainConfig, opponents: Sequence[Pool], progress: Progress
) -> None:
    """Train the network from scratch, until the budget is spent or the user interrupts."""
    env = VecEnv(config.tables, opponents, **config.game_keywords())
    seed, reporter = first_table_seed(config.seed), _Reporter(progress)
    model = MaskablePPO(
        NetworkPolicy,
        env,
        learning_rate=lambda _: config.learning_rate * (1 - reporter.spent_before_rollout),
        n_steps=config.rollout_steps,
        batch_size=config.minibatch,
        n_epochs=config.epochs,
        gamma=config.gamma,
        gae_lambda=config.gae_lambda,
        clip_range=config.clip_range,
        ent_coef=config.entropy_bonus,
        vf_coef=config.value_weight,
        max_grad_norm=config.max_grad_norm,
        policy_kwargs={"network": network},
        seed=seed % 2**32,
        device="cpu",
    )
    env.seed(seed)
    model.set_logger(Logger(None, []))  # the default one makes a folder in the temporary directory
    with contextlib.suppress(_BudgetSpentError):
        model.learn(sys.maxsize, reporter)
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise InputError(_DIVERGED)
