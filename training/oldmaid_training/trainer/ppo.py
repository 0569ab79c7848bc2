"""The native trainer: proximal policy optimisation (Schulman et al., 2017), with masks.

Self-play goes round in circles where the best play is a mix. A *magnet* damps that: a copy of the
network that follows it slowly, and towards whose policy it is pulled (Sokota et al., 2023).
"""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from oldmaid.engine.records import NamedArrays
from oldmaid_agents.networks.base import Network
from oldmaid_training.trainer.progress import Losses, RolloutCounts
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.rollout import Experience, Rollouts


class NativePPO:
    def __init__(
        self,
        network: Network,
        optimizer: torch.optim.Optimizer,
        tables: Sequence[Rollouts],
        ranks: Ranks,
    ) -> None:
        self.network, self.optimizer, self.tables, self.ranks = network, optimizer, tables, ranks
        self.config = config = tables[0].config
        self.magnet = copy.deepcopy(network).requires_grad_(False) if config.magnet else None
        # Fixed by the config, so that every rank takes the same number of gradient steps.
        steps = sum(one.config.tables for one in tables) * config.rollout_steps
        self.minibatches = math.ceil(steps / config.minibatch)

    def update(self, generator: np.random.Generator) -> tuple[RolloutCounts, Losses]:
        """Play one rollout, and learn from it."""
        config, parameters = self.config, list(self.network.parameters())
        rollouts, counts = zip(
            *(one.play(generator, self.minibatches) for one in self.tables), strict=True
        )
        spread, mean = torch.std_mean(torch.cat([one.advantages for one in rollouts]), correction=0)
        for experience in rollouts:
            experience.advantages.sub_(mean).div_(spread + 1e-8)
        minibatches = _split(rollouts, self.minibatches)
        played = counts[0]._replace(steps=sum(one.steps for one in counts))  # the first's rounds

        history = []
        for minibatch in minibatches * config.epochs:
            policy_loss, value_loss, entropy, pull = losses(
                self.network, minibatch, config.clip_range, self.magnet
            )
            loss = policy_loss + config.value_weight * value_loss - config.entropy_bonus * entropy
            self.optimizer.zero_grad()
            (loss + config.magnet * pull if self.magnet else loss).backward()
            self.ranks.average_gradients(parameters)
            torch.nn.utils.clip_grad_norm_(parameters, config.max_grad_norm)
            self.optimizer.step()
            history.append(torch.stack([policy_loss, value_loss, entropy]).detach())
        for slow, own in zip(
            self.magnet.parameters() if self.magnet else (), parameters, strict=False
        ):
            slow.lerp_(own.detach(), config.magnet_rate)
        return played, Losses(*torch.stack(history).mean(dim=0).tolist())

    def in_play(self) -> NamedArrays:
        return {
            f"mix{number}." * (number > 0) + name: array
            for number, rollouts in enumerate(self.tables)
            for name, array in rollouts.in_play().items()
        }


def _split(rollouts: Sequence[Experience], count: int) -> list[Experience]:
    """Minibatches, each with its share of every kind of table."""

    def pieces(*by_table: Tensor) -> Sequence[Tensor]:
        split = [column.tensor_split(count) for column in by_table]
        return split[0] if len(split) == 1 else [torch.cat(one) for one in zip(*split, strict=True)]

    return [Experience(*columns) for columns in zip(*map(pieces, *rollouts), strict=True)]


def losses(
    network: Network, made: Experience, clip_range: float, magnet: Network | None = None
) -> tuple[Tensor, ...]:
    """The clipped policy loss, the value loss, the entropy over actions, and KL(policy, magnet)."""
    logits, values = network.logits_and_value(made.features)
    log_counts = made.log_counts.T.contiguous()
    # A choice is as likely as all its legal actions together.
    weights = logits + log_counts
    log_probs = weights.log_softmax(dim=0)

    ratios = (log_probs.gather(0, made.choices[None])[0] - made.log_probs).exp()
    clipped = ratios.clamp(1 - clip_range, 1 + clip_range)
    policy_loss = -torch.minimum(ratios * made.advantages, clipped * made.advantages).mean()
    value_loss = torch.nn.functional.mse_loss(values, made.returns)
    probs, pull = weights.softmax(dim=0), values.new_zeros(())
    entropy = (probs * (log_counts - log_probs)).sum(dim=0).mean()
    if magnet:
        earlier = (magnet.logits_and_value(made.features)[0] + log_counts).log_softmax(dim=0)
        pull = (probs * (log_probs - earlier)).sum(dim=0).mean()
    return policy_loss, value_loss, entropy, pull
