"""Training with sb3-contrib's MaskablePPO, over the native VecEnv."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed
from torch import Tensor

from oldmaid.sb3 import VecEnv
from oldmaid.seating import Pool
from oldmaid_agents.network import Network
from oldmaid_agents.tensor_file import Arrays
from oldmaid_training.train_config import TrainConfig
from oldmaid_training.trainer import in_play
from oldmaid_training.trainer.progress import DivergedError, Losses, Played


class StableBaselinesPPO:
    def __init__(
        self,
        network: Network,
        optimizer: torch.optim.Optimizer,
        config: TrainConfig,
        opponents: Sequence[Pool],
        table_seed: int,
    ) -> None:
        self.env = VecEnv(config.tables, opponents, seed=table_seed, **config.game_keywords())
        self.steps = config.tables * config.rollout_steps
        self.model = MaskablePPO(
            NetworkPolicy,
            self.env,
            learning_rate=lambda _: optimizer.param_groups[0]["lr"],  # the run sets it
            n_steps=config.rollout_steps,
            batch_size=config.minibatch,
            n_epochs=config.epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            ent_coef=config.entropy_bonus,
            vf_coef=config.value_weight,
            max_grad_norm=config.max_grad_norm,
            policy_kwargs={"network": network, "optimizer": optimizer},
            device=network.head.weight.device,
        )
        self.model.set_logger(Logger(None, []))  # the default makes a temporary folder
        self.model.learn(0)  # deals

    def update(self, generator: np.random.Generator) -> tuple[Played, Losses]:
        set_random_seed(int(generator.integers(2**32)))  # SB3 draws on the global generators
        # A resumed run has replaced the tables' contents since SB3 last looked.
        self.model._last_obs = self.env._handed_over(self.env._tables.learner_observations())
        counter = _Counter()
        self.model.learn(self.steps, counter, reset_num_timesteps=False)
        logged = self.model.logger.name_to_value
        policy_loss, value_loss, entropy_loss = (
            float(logged[f"train/{name}_loss"]) for name in ("policy_gradient", "value", "entropy")
        )
        played = Played(self.steps, counter.rounds, counter.lasts)
        return played, Losses(policy_loss, value_loss, -entropy_loss)

    def in_play(self) -> Arrays:
        return in_play.fields_of(self.env._tables)


class NetworkPolicy(MaskableMultiInputActorCriticPolicy):
    """Puts our network where SB3 would build its own. It reads the mask from the observation."""

    def __init__(self, *args: Any, network: Network, optimizer: Any, **kwargs: Any) -> None:
        self._given = network, optimizer  # a module cannot be an attribute before Module.__init__
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        self.network, self.optimizer = self._given

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        log_odds, values = self._evaluate(obs)
        # Inverse transform: several times faster than torch.multinomial on rows this short.
        totals = log_odds.softmax(dim=1).cumsum(dim=1)
        if not totals[:, -1].isfinite().all():
            raise DivergedError
        actions = (totals < (1 - torch.rand_like(totals[:, -1:])) * totals[:, -1:]).sum(dim=1)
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


class _Counter(BaseCallback):
    rounds = lasts = 0

    def _on_step(self) -> bool:
        for row in np.flatnonzero(self.locals["dones"]):
            self.rounds += self.locals["infos"][row]["rounds"]
            self.lasts += self.locals["infos"][row]["lasts"]
        return True
