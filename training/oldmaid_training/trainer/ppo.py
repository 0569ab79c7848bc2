"""The native trainer: proximal policy optimisation (Schulman et al., 2017), with masks.

Self-play goes round in circles where the best play is a mix. A *magnet* damps that: a copy of the
network that follows it slowly, and towards whose policy it is pulled (Sokota et al., 2023).

With a teacher, every move's cost is known. So the policy's loss is simply its expected cost.
"""

import copy
import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from oldmaid.engine.records import NamedArrays
from oldmaid.threads import share_out
from oldmaid_agents.networks.base import MASKED_LOGIT, Network
from oldmaid_agents.networks.custom import CustomNetwork, Minibatch
from oldmaid_training.config.training import PPOConfig
from oldmaid_training.trainer.progress import Losses, RolloutCounts, loss_columns, mean_losses
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.rollout import Experience, Rollouts
from oldmaid_training.trainer.through_time import replay

_PART = 4096  # steps
_USUAL_COST = 0.005  # in reward. Costs are scaled by this, as advantages are by their spread


class NativePPO:
    def __init__(
        self,
        network: Network,
        optimizer: torch.optim.Optimizer,
        tables: Sequence[Rollouts],
        logged: int,
        ranks: Ranks,
        threads: int,
        apart: bool,
    ) -> None:
        """A run's logs count the first `logged` of `tables`. `apart` plays them side by side."""
        self.network, self.optimizer, self.tables, self.ranks = network, optimizer, tables, ranks
        self.config = config = tables[0].config
        self.magnet = copy.deepcopy(network).requires_grad_(False) if config.magnet else None
        # Fixed by the config, so that every rank takes the same number of gradient steps.
        steps = sum(batch.config.tables for batch in tables) * config.rollout_steps
        self.minibatches = math.ceil(steps / config.minibatch)
        # A minibatch's gradient is summed over parts that the config fixes, one thread to a part,
        # so the weights do not depend on how many threads there are.
        in_parts = not network.spec.module and network.device.type == "cpu"
        self.parts = max(1, min(steps, config.minibatch) // _PART) if in_parts else 1
        self.logged, self.threads, self.playing = logged, threads, threads if apart else 1

    def update(self, generator: np.random.Generator) -> tuple[RolloutCounts, Losses]:
        """Play one rollout, and learn from it."""
        config, count = self.config, self.minibatches * self.parts
        turns = [*zip(self.tables, generator.spawn(len(self.tables)), strict=True)]
        ended = share_out(lambda turn: turn[0].play(turn[1], count), turns, self.playing)
        rollouts, counts = zip(*ended, strict=True)
        advantages = torch.cat([experience.advantages for experience in rollouts])
        spread, mean = torch.std_mean(advantages, correction=0)
        for experience in rollouts:
            experience.advantages.sub_(mean).div_(spread + 1e-8)
        parts = _split(_equally_wide(rollouts), count)
        played = reduce(RolloutCounts.plus, counts[: self.logged])
        played = played._replace(steps=sum(batch.steps for batch in counts))

        history, trained = [], [p for p in self.network.parameters() if p.requires_grad]
        for start in [*range(0, count, self.parts)] * config.epochs:
            minibatch = parts[start : start + self.parts]
            results = share_out(partial(self._gradients, trained), minibatch, self.threads)
            history += [figures for figures, _ in results]
            self._descend(trained, [gradients for _, gradients in results])
        if self.magnet:
            for slow, live in zip(self.magnet.parameters(), self.network.parameters(), strict=True):
                slow.lerp_(live.detach(), config.magnet_rate)
            self.magnet.follow_weights()
        return played, mean_losses(history)

    def _gradients(
        self, trained: list[nn.Parameter], part: Experience
    ) -> tuple[dict[str, Tensor], Sequence[Tensor]]:
        if self.parts > 1:  # a helper would take its count from whichever thread last set one
            torch.set_num_threads(1)
        loss, figures = loss_of(self.network, part, self.config, self.magnet)
        with self.network.blaming(" in the backward pass"):
            gradients = torch.autograd.grad(loss / self.parts, trained, allow_unused=True)
        return {name: figure.detach() for name, figure in figures.items()}, gradients

    def _descend(self, trained: list[nn.Parameter], by_part: list[Sequence[Tensor]]) -> None:
        with self.network.blaming(" in Adam's step"):
            for parameter, *gradients in zip(trained, *by_part, strict=True):
                total = reduce(torch.add, gradients)  # None, if a user's parameter goes unused
                parameter.grad = None if total is None else total.contiguous()
            self.ranks.average_gradients(trained)
            norm = torch.nn.utils.clip_grad_norm_(trained, self.config.max_grad_norm)
            if isinstance(self.network, CustomNetwork) and not norm.isfinite():
                raise self.network.fault("has a gradient that is NaN or infinite")
            self.optimizer.step()

    def in_play(self) -> NamedArrays:
        return {
            (f"mix{number}.{name}" if number else name): array
            for number, rollouts in enumerate(self.tables)
            for name, array in rollouts.in_play().items()
        }


def _equally_wide(rollouts: Sequence[Experience]) -> Sequence[Experience]:
    """With tracking, each class is a choice. So smaller packs get classes that nobody holds."""
    features = max(made.features.shape[1] for made in rollouts)
    choices = max(made.log_counts.shape[1] for made in rollouts)

    def padded(column: Tensor, width: int, value: float = 0) -> Tensor:
        spare = width - column.shape[1]
        return nn.functional.pad(column, (0, spare), value=value) if spare else column

    for made in rollouts:
        if "costs" in made.labels:
            made.labels["costs"] = padded(made.labels["costs"], choices)
    return [
        made._replace(
            features=padded(made.features, features),
            log_counts=padded(made.log_counts, choices, MASKED_LOGIT),
        )
        for made in rollouts
    ]


def _split(rollouts: Sequence[Experience], count: int) -> list[Experience]:
    """Parts, each with its share of every kind of table."""

    def pieces(*by_table: Any) -> Sequence[Any]:
        if isinstance(by_table[0], dict):
            named = {name: pieces(*(table[name] for table in by_table)) for name in by_table[0]}
            return [{name: named[name][part] for name in named} for part in range(count)]
        split = [column.tensor_split(count) for column in by_table]
        return split[0] if len(split) == 1 else [*map(torch.cat, zip(*split, strict=True))]

    return [Experience(*columns) for columns in zip(*map(pieces, *rollouts), strict=True)]


def loss_of(
    network: Network, made: Experience, config: PPOConfig, magnet: Network | None = None
) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and its figures for the logs. The entropy is over actions, not choices."""
    logits, values, _, extras = replay(network, made)
    log_counts = made.log_counts.T.contiguous()
    # A choice is as likely as all its legal actions together.
    weights = logits + log_counts
    log_probs = weights.log_softmax(dim=0)

    chosen = log_probs.gather(0, made.choices[None])[0]
    probs = weights.softmax(dim=0)
    if config.teacher:
        policy_loss = (probs * made.labels["costs"].T).sum(dim=0).mean() / _USUAL_COST
    else:
        ratios = (chosen - made.log_probs).exp()
        clipped = ratios.clamp(1 - config.clip_range, 1 + config.clip_range)
        policy_loss = -torch.minimum(ratios * made.advantages, clipped * made.advantages).mean()
    value_loss = torch.nn.functional.mse_loss(values, made.returns)
    entropy = (probs * (log_counts - log_probs)).sum(dim=0).mean()
    figures = {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}
    terms = {
        "policy": policy_loss,
        "value": config.value_weight * value_loss,
        "entropy": -config.entropy_bonus * entropy,
    }

    if config.habit_weight:
        figures["habit_loss"] = _habit_loss(extras["last_layer"], made.labels["partners_habit"])
        terms["habit"] = config.habit_weight * figures["habit_loss"]
    if isinstance(network, CustomNetwork) and network.has_losses:
        # Copies, because it may write on them, and a later epoch needs them as they were.
        played = map(torch.clone, (made.log_probs, made.advantages, made.returns))
        labels = {name: label.clone() for name, label in made.labels.items()}
        outputs = weights.T, values, made.choices.clone(), chosen
        losses = network.losses(
            Minibatch._make([*network.decode(made.features), *outputs, *played, extras, labels])
        )
        terms |= losses
        figures |= zip(loss_columns(losses, network.fault), losses.values(), strict=True)
    loss = reduce(torch.add, terms.values())

    if magnet:
        earlier = (replay(magnet, made).logits + log_counts).log_softmax(dim=0)
        loss = loss + config.magnet * (probs * (log_probs - earlier)).sum(dim=0).mean()
    return loss, figures


def _habit_loss(last_layer: Tensor, habits: Tensor) -> Tensor:
    """The last layer's first units learn to give the partner's habit, so it needs no more weights.

    A chance is negative where the partner has none, and is then left out.
    """
    errors = last_layer[:, : habits.shape[1]] - habits
    return (errors.square() * (habits >= 0)).mean()
