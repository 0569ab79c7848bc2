"""Playing a batch of tables for the native trainer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from oldmaid.engine import kernels
from oldmaid.engine.records import CALLER, NONE, OVER, Array
from oldmaid.game import Game
from oldmaid.seating import Pool
from oldmaid.tables import Tables
from oldmaid_agents.network import MASKED_LOGIT, Network
from oldmaid_agents.tensor_file import Arrays
from oldmaid_training.stand_ins import SELF, StandIn
from oldmaid_training.train_config import TrainConfig
from oldmaid_training.trainer import decisions, in_play
from oldmaid_training.trainer.decisions import OPEN, Decisions
from oldmaid_training.trainer.progress import Played


class Experience(NamedTuple):
    """What PPO learns from, with a row for each decision."""

    features: Tensor
    log_counts: Tensor  # of the legal actions in each choice
    choices: Tensor
    log_odds: Tensor
    advantages: Tensor
    returns: Tensor


class Rollouts:
    """Every table makes one decision a tick, so no table waits for another's round to end."""

    def __init__(
        self, network: Network, config: TrainConfig, opponents: Sequence[Pool], table_seed: int
    ) -> None:
        self.network, self.config, self.device = network, config, network.head.weight.device
        game = config.game()
        self.tables = _TickingTables(game, opponents, config.tables)
        self.tables.seed(table_seed)
        self.tables.deal()
        # Open decisions are carried into the next rollout, and the last tick may run over.
        room = config.tables * (config.rollout_steps + game.seats + 1)
        blueprint = network.blueprint
        self.decisions = Decisions.blank(room, blueprint.widths()[0], blueprint.choices())
        self.first_slot = game.layout.draw_action(0)
        self.latest = np.full((config.tables, game.seats), NONE)

    def play(self, generator: np.random.Generator, fewest_closed: int) -> tuple[Experience, Played]:
        """Play a rollout. The decisions that it closed are returned in a random order."""
        config, tables, arrays = self.config, self.tables, tuple(self.decisions)
        size, steps, rounds, lasts = self._open_count(), 0, 0, 0
        while (
            steps < config.tables * config.rollout_steps
            or size - self._open_count() < fewest_closed
        ):
            actions = tables.opponents_actions()
            steps += int(np.count_nonzero(actions == NONE))
            if config.architecture == "symmetric":
                fractions, first_slot = generator.random(config.tables), self.first_slot
                decisions.draw_blind(
                    tables.batch.tables, self.latest, first_slot, fractions, actions
                )
            if len(ours := np.flatnonzero(actions == NONE)):
                actions[ours] = self._decide(ours, size, generator)
                size += len(ours)
            tables.tick(actions)
            ended, lost = decisions.pay(
                arrays, tables.batch.tables, tables.batch.seats, self.latest, config.round_gamma
            )
            rounds, lasts = rounds + ended, lasts + lost
            tables.deal_again()
        experience = self._closed(size, generator)
        self._carry_over()
        return experience, Played(steps, rounds, lasts)

    def in_play(self) -> Arrays:
        # A fixed number of rows, so that a fresh trainer's arrays have the stored shapes.
        carried = {
            f"open.{name}": array[: self.latest.size]
            for name, array in self.decisions._asdict().items()
        }
        own = {"latest": self.latest, "movers": self.tables.movers}
        return in_play.fields_of(self.tables) | carried | own

    def _open_count(self) -> int:
        return int(np.count_nonzero(self.latest != NONE))

    @torch.no_grad()
    def _decide(self, rows: Array, start: int, generator: np.random.Generator) -> Array:
        seen = self.tables.observe(NONE, rows, self.config.memory)
        observations = torch.from_numpy(seen["observation"]).to(self.device)
        features, choice_of = self.network.read(observations)
        logits, values = self.network.judge(features)

        new, arrays = slice(start, start + len(rows)), tuple(self.decisions)
        self.decisions.features[new], self.decisions.values[new] = _host(features), _host(values)
        actions, fractions = np.empty(len(rows), np.int64), generator.random(len(rows))
        masks = seen["action_mask"]
        legal = np.empty(masks.shape[1], np.int64)
        decisions.sample(
            arrays, start, _host(logits), _host(choice_of), masks, fractions, legal, actions
        )
        decisions.open_at(arrays, start, self.tables.batch.tables, rows, self.latest)
        return actions

    def _closed(self, size: int, generator: np.random.Generator) -> Experience:
        made, config, advantages = self.decisions, self.config, np.empty(size, np.float32)
        decisions.estimate_advantages(tuple(made), config.gamma, config.gae_lambda, advantages)
        order = generator.permutation(np.flatnonzero(made.successors[:size] != OPEN))

        def taken(array: Array) -> Tensor:
            return torch.from_numpy(array.take(order, axis=0)).to(self.device)

        counts = taken(made.counts)
        return Experience(
            features=taken(made.features),
            log_counts=counts.clamp(min=1).log_().add_(1 - counts.sign(), alpha=MASKED_LOGIT),
            choices=taken(made.choices),
            log_odds=taken(made.log_odds),
            advantages=taken(advantages),
            returns=taken(made.values[:size] + advantages),
        )

    def _carry_over(self) -> None:
        is_open = self.latest != NONE
        kept = self.latest[is_open]
        for array in self.decisions:
            array[: len(kept)] = array[kept]
        self.latest[is_open] = np.arange(len(kept))


def _host(tensor: Tensor) -> Array:
    return tensor.contiguous().numpy(force=True)


class _TickingTables(Tables):
    """Tables that stop at every agent's turn, and not only at the caller's."""

    def __init__(self, game: Game, opponents: Sequence[Pool], count: int) -> None:
        learner = StandIn(SELF.name, game.options.memory)
        pools = [tuple(learner if one is SELF else one for one in pool) for pool in opponents]
        super().__init__(game, [None, *pools], count)
        self.movers = np.full(count, CALLER)
        self._others = [(n, one) for n, one in enumerate(self.seating.agents) if one is not learner]

    def deal(self) -> None:
        self.batch.tables["phase"] = OVER
        self.deal_again()

    def deal_again(self) -> None:
        ended = np.flatnonzero(self.batch.tables["phase"] == OVER)
        movers = self.movers[ended]
        kernels.advance(self._arrays, ended, np.full(len(ended), NONE), movers)
        self.movers[ended] = movers

    def opponents_actions(self) -> Array:
        """An action for each table, or NONE where it is the learner's turn."""
        actions = np.full(self.count, NONE)
        for number, agent in self._others:
            if len(rows := np.flatnonzero(self.movers == number)):
                actions[rows] = self.choose(agent, rows)
        return actions

    def tick(self, actions: Array) -> None:
        kernels.advance(self._arrays, self.rows, actions, self.movers)
