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

from oldmaid.agents.lots import Pool
from oldmaid.engine.records import NamedArrays
from oldmaid.game import Game
from oldmaid.one_seat import LearnerTables
from oldmaid.sb3 import VecEnv
from oldmaid.tables.outputs import Observation
from oldmaid_agents.networks.base import Network
from oldmaid_training.config.training import PPOConfig
from oldmaid_training.trainer.progress import (
    PPO_FIGURES,
    DivergedError,
    Losses,
    RolloutCounts,
    RolloutTally,
)


class StableBaselinesPPO:
    magnet = None

    def __init__(
        self,
        network: Network,
        optimizer: torch.optim.Optimizer,
        game: Game,
        config: PPOConfig,
        opponents: Sequence[Pool],
        table_seed: int,
    ) -> None:
        self.env = _ContinuingVecEnv(
            config.tables, opponents, seed=table_seed, **dict(game.options)
        )
        self.config, self.steps = config, config.tables * config.rollout_steps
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
            policy_kwargs={"network": network, "optimizer": optimizer, "net_arch": []},
            device=network.device,
        )
        self.model.set_logger(Logger(None, []))  # the default makes a temporary folder
        self.env.tables.reset()

    def update(self, generator: np.random.Generator) -> tuple[RolloutCounts, Losses]:
        set_random_seed(torch.initial_seed())  # SB3 draws on NumPy's global generator too
        tally = RolloutTally(self.env.tables.game, self.config, generator)
        self.model.learn(self.steps, _Counter(tally))
        logged = self.model.logger.name_to_value
        policy_loss, value_loss, entropy_loss = (
            float(logged[f"train/{name}_loss"]) for name in ("policy_gradient", "value", "entropy")
        )
        figures = policy_loss, value_loss, -entropy_loss
        return tally.counts(self.steps), dict(zip(PPO_FIGURES, figures, strict=True))

    def in_play(self) -> NamedArrays:
        return self.env.tables.batch.in_play()


class _ContinuingVecEnv(VecEnv):
    """SB3 resets at each `learn`. Here that only looks at the tables, which a resume may refill."""

    @property
    def tables(self) -> LearnerTables:
        return self._tables

    def reset(self) -> Observation:
        return self._hand_over(self._tables.observations())


class NetworkPolicy(MaskableMultiInputActorCriticPolicy):
    """Uses our network in place of SB3's own. It reads the mask from the observation."""

    def __init__(self, *args: Any, network: Network, optimizer: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.network, self.optimizer = network, optimizer

    def set_training_mode(self, mode: bool) -> None:
        """The network keeps its mode, or dropout would be off in play and on in learning."""

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        log_probs, values = self._evaluate(obs)
        # Inverse transform: several times faster than torch.multinomial on rows this short.
        totals = log_probs.softmax(dim=1).cumsum(dim=1)
        if not totals[:, -1].isfinite().all():
            raise DivergedError
        actions = (totals < (1 - torch.rand_like(totals[:, -1:])) * totals[:, -1:]).sum(dim=1)
        return actions, values, _of_actions(log_probs, actions)

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> Any:
        log_probs, values = self._evaluate(obs)
        taken = _of_actions(log_probs, actions)
        return values, taken, -(log_probs.softmax(dim=1) * log_probs).sum(dim=1)

    def predict_values(self, obs: Any) -> Tensor:
        return self._evaluate(obs)[1]

    def _evaluate(self, obs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        return self.network(obs["observation"], obs["action_mask"])  # type: ignore[no-any-return]


def _of_actions(log_probs: Tensor, actions: Tensor) -> Tensor:
    return log_probs.gather(1, actions[:, None])[:, 0]


class _Counter(BaseCallback):
    def __init__(self, tally: RolloutTally) -> None:
        super().__init__()
        self.tally = tally

    def _on_step(self) -> bool:
        self.tally.reward += float(self.locals["rewards"].sum())
        seen, watched = self.locals["obs_tensor"]["observation"], self.tally.watched
        self.tally.note(seen[watched].numpy(force=True), self.locals["actions"][watched])
        infos = [self.locals["infos"][row] for row in np.flatnonzero(self.locals["dones"])]
        rounds, lasts = (sum(info[key] for info in infos) for key in ("rounds", "lasts"))
        places = [info["place"] for info in infos if info["TimeLimit.truncated"]]
        self.tally.rounds += rounds, lasts, len(places), places.count(0)
        return True
