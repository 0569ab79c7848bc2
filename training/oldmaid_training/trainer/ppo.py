"""The native trainer: proximal policy optimisation (Schulman et al., 2017), with masks."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from oldmaid.agents.seating import Pool
from oldmaid.engine.records import NamedArrays
from oldmaid.game import Game
from oldmaid_agents.networks.base import Network
from oldmaid_training.config.training import PPOConfig
from oldmaid_training.trainer.progress import Losses, RolloutCounts
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.rollout import Experience, Rollouts


class NativePPO:
    def __init__(
        self,
        network: Network,
        optimizer: torch.optim.Optimizer,
        game: Game,
        config: PPOConfig,
        opponents: Sequence[Pool],
        table_seed: int,
        ranks: Ranks,
    ) -> None:
        self.network, self.optimizer, self.config, self.ranks = network, optimizer, config, ranks
        self.rollouts = Rollouts(network, game, config, opponents, table_seed)
        # Fixed by the config, so that every rank takes the same number of gradient steps.
        self.minibatches = math.ceil(config.tables * config.rollout_steps / config.minibatch)

    def update(self, generator: np.random.Generator) -> tuple[RolloutCounts, Losses]:
        """Play one rollout, and learn from it."""
        config, parameters = self.config, list(self.network.parameters())
        experience, played = self.rollouts.play(generator, self.minibatches)
        spread, mean = torch.std_mean(experience.advantages, correction=0)
        experience.advantages.sub_(mean).div_(spread + 1e-8)

        pieces = (column.tensor_split(self.minibatches) for column in experience)
        minibatches = [Experience(*columns) for columns in zip(*pieces, strict=True)]
        history = []
        for minibatch in minibatches * config.epochs:
            policy_loss, value_loss, entropy = losses(self.network, minibatch, config.clip_range)
            loss = policy_loss + config.value_weight * value_loss - config.entropy_bonus * entropy
            self.optimizer.zero_grad()
            loss.backward()
            self.ranks.average_gradients(parameters)
            torch.nn.utils.clip_grad_norm_(parameters, config.max_grad_norm, foreach=True)
            self.optimizer.step()
            history.append(torch.stack([policy_loss, value_loss, entropy]).detach())
        return played, Losses(*torch.stack(history).mean(dim=0).tolist())

    def in_play(self) -> NamedArrays:
        return self.rollouts.in_play()


def losses(network: Network, made: Experience, clip_range: float) -> tuple[Tensor, Tensor, Tensor]:
    """The clipped policy loss, the value loss, and the entropy over actions."""
    logits, values = network.logits_and_value(made.features)
    log_counts = made.log_counts.T.contiguous()
    # A choice is as likely as all its legal actions together.
    weights = logits + log_counts
    log_probs = weights.log_softmax(dim=0)

    ratios = (log_probs.gather(0, made.choices[None])[0] - made.log_probs).exp()
    clipped = ratios.clamp(1 - clip_range, 1 + clip_range)
    policy_loss = -torch.minimum(ratios * made.advantages, clipped * made.advantages).mean()
    value_loss = torch.nn.functional.mse_loss(values, made.returns)
    entropy = (weights.softmax(dim=0) * (log_counts - log_probs)).sum(dim=0).mean()
    return policy_loss, value_loss, entropy
