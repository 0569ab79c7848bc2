"""Playing a batch of tables for the native trainer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from oldmaid import Agent, InputError
from oldmaid.agents.lots import Pool, replace_members
from oldmaid.agents.seating import Seating
from oldmaid.agents.simple_view import simple_masks
from oldmaid.engine.codes import CALLER, NONE
from oldmaid.engine.records import Array, NamedArrays
from oldmaid.game import Game
from oldmaid.tables.asking import ask
from oldmaid.tables.batch import Batch
from oldmaid.tables.openings import table_seeds
from oldmaid.threads import share_out, slices
from oldmaid_agents.networks.base import MASKED_LOGIT, Network
from oldmaid_training.config.stand_ins import SELF, StandIn
from oldmaid_training.config.training import PPOConfig
from oldmaid_training.trainer import buffer
from oldmaid_training.trainer.buffer import OPEN, RolloutBuffer
from oldmaid_training.trainer.progress import RolloutCounts, RolloutTally
from oldmaid_training.trainer.teacher import Teacher, average_by_choice, by_simple_choice

_LEAST_DECISIONS = 256  # for each thread


class Experience(NamedTuple):
    """What PPO learns from, with a row for each decision."""

    features: Tensor
    log_counts: Tensor  # of the legal actions in each choice
    choices: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    history: dict[str, Tensor]  # for a network with a state: see `through_time`
    labels: dict[str, Tensor]  # what the learner cannot know, for the losses that read it


class Rollouts:
    """A batch of tables. Each makes one decision a tick, so none waits for another's round."""

    def __init__(
        self,
        network: Network,
        game: Game,
        config: PPOConfig,
        opponents: Sequence[Pool],
        seed: int,
        threads: int = 1,
        reserves: Sequence[Agent] = (),
        teacher: Teacher | None = None,
    ) -> None:
        if (fitted := network.at(game.layout)) is None:
            raise InputError(
                f"a network for {network.layout} cannot train at {game.layout} too: "
                'a mix of those needs architecture = "general", and no network of your own'
            )
        self.network, self.config, self.device = fitted, config, network.device
        self.teacher = teacher
        learner = StandIn(SELF.name, game.layout.extras)
        pools = replace_members(opponents, lambda agent: learner if agent is SELF else agent)
        seating = Seating(game, [None, *pools], reserves=reserves)
        self._others = [(n, a) for n, a in enumerate(seating.agents) if a.given is not learner]
        self.batch = batch = Batch(game, seating, config.tables, False, threads)
        self.movers = np.full(config.tables, CALLER)
        batch.seed(batch.rows, table_seeds(seed, config.tables))
        batch.start(batch.rows, *batch.draw_deals(batch.rows))
        batch.advance(batch.rows, np.full(config.tables, NONE), self.movers)
        self.buffer = RolloutBuffer.blank(1, fitted.spec.feature_count(), fitted.spec.choices())
        self.latest = np.full((config.tables, game.seats), NONE)
        # Further columns of the buffer, which no kernel reads.
        self.history: NamedArrays = {}
        self.labels = self._labels_at(batch.rows[:1])
        if fitted.has_state:
            state = self._initial_state(1)
            self.states = np.zeros((*self.latest.shape, *state.shape[1:]), state.dtype)
            self.history = {"state": state, "opens_match": np.zeros(1, np.bool_)}
        if teacher:
            self.labels["costs"] = np.zeros_like(self.buffer.counts)
        self._make_room(config.tables * config.rollout_steps)

    def _make_room(self, decisions: int) -> None:
        """Open decisions are carried into the next rollout, and the last tick may run over."""
        if (more := decisions + self.latest.size + self.batch.count - len(self.buffer.values)) > 0:
            self.buffer = RolloutBuffer(**_longer(self.buffer._asdict(), more))
            self.history, self.labels = _longer(self.history, more), _longer(self.labels, more)

    def play(
        self, generator: np.random.Generator, min_closed: int
    ) -> tuple[Experience, RolloutCounts]:
        """Play a rollout. The decisions that it closed, or their sequences, are shuffled."""
        self._make_room(min_closed)  # which a small share of a mix may have to go on for
        config, batch, arrays = self.config, self.batch, tuple(self.buffer)
        self._compiled = self.network.compiled()
        batch.reload_networks()  # a league's change
        carried = size = self._open_count()
        steps, tally = 0, RolloutTally(batch.game, config, generator)
        actors, first_slot = batch.tables["actor"], batch.game.layout.draw_action(0)
        places = batch.tables["places"][:, 0]
        while steps < batch.count * config.rollout_steps or size - self._open_count() < min_closed:
            actions = self._opponents_actions()
            steps += int(np.count_nonzero(actions == NONE))
            watched = tally.watched[actions[tally.watched] == NONE]
            if not self.network.spec.sees_slots:
                fans, fractions = batch.unraised_fans(), generator.random(batch.count)
                buffer.draw_blind(fans, actors, self.latest, first_slot, fractions, actions)
            if len(ours := np.flatnonzero(actions == NONE)):
                actions[ours] = self.decide(ours, size, generator)
                buffer.open_at(arrays, size, actors, ours, self.latest)
                size += len(ours)
            tally.note(batch.observe(NONE, watched, tally.layout)["observation"], actions[watched])
            batch.advance(batch.rows, actions, self.movers)
            ended = batch.collect_rounds()
            buffer.pay(arrays, *ended[:3], self.latest, config.round_gamma)
            tally.reward += float(ended.rewards[:, 0].sum())
            truncated = ended.rows[ended.ends[:, 1] & ended.ends[:, 2]]
            undecided = int(np.count_nonzero(places[truncated] == 0))
            tally.rounds += ended.rounds, ended.lasts, len(truncated), undecided
            self._deal_again(ended.rows[ended.ends[:, 1]])
        experience = self._closed(carried, size, generator)
        self._carry_over()
        return experience, tally.counts(steps)

    def _opponents_actions(self) -> Array:
        """An action for each table, or NONE where it is the learner's turn."""
        actions = np.full(self.batch.count, NONE)
        for number, agent in self._others:
            if len(rows := np.flatnonzero(self.movers == number)):
                actions[rows] = ask(self.batch, agent, rows)[1]
        return actions

    def _deal_again(self, rows: Array) -> None:
        movers = self.movers[rows]
        self.batch.advance(rows, np.full(len(rows), NONE), movers)
        self.movers[rows] = movers

    def is_playing(self, agent: Agent) -> bool:
        return bool(self.batch.seats_of(self.batch.seating.number_of(agent)).any())

    def hand_over(self, agent: Agent, reserve: Agent) -> None:
        old, new = map(self.batch.seating.number_of, (agent, reserve))
        self.batch.hand_over(old, new)
        self.movers[self.movers == old] = new

    def in_play(self) -> NamedArrays:
        # A fixed number of rows, so that a fresh trainer's arrays have the stored shapes.
        carried = {f"open.{k}": array[: self.latest.size] for k, array in self._columns().items()}
        turns = {"latest": self.latest, "movers": self.movers}
        states = {"states": self.states} if self.network.has_state else {}
        return self.batch.in_play() | carried | turns | states

    def _columns(self) -> NamedArrays:
        return self.buffer._asdict() | self.history | self.labels

    def _open_count(self) -> int:
        return int(np.count_nonzero(self.latest != NONE))

    def decide(self, rows: Array, start: int, generator: np.random.Generator) -> Array:
        seen, masks = self.batch.observe(NONE, rows, self.network.layout).values()
        new, arrays = slice(start, start + len(rows)), tuple(self.buffer)
        costs = self.teacher.by_action(self.batch, rows) if self.teacher else None
        if simple := self.network.spec.is_simple:
            costs = None if costs is None else by_simple_choice(self.batch.game, costs, seen, masks)
            masks = simple_masks(len(rows))
        for name, label in self._labels_at(rows).items():
            self.labels[name][new] = label
        features, values = self.buffer.features[new], self.buffer.values[new]
        choices, actions = np.empty(masks.shape, np.int64), np.empty(len(rows), np.int64)
        outputs = np.empty((len(rows), self.buffer.counts.shape[1] + 1), np.float32)
        fractions, compiled = generator.random(len(rows)), self._compiled
        if compiled is None:
            features[:], choices[:], outputs[:] = self._evaluate_in_torch(seen, masks, rows, new)

        def sample(some: slice) -> None:
            if compiled:
                compiled.evaluate(seen[some], features[some], choices[some], outputs[some])
            values[some], legal = outputs[some, -1], np.empty(masks.shape[1], np.int64)
            given = outputs[some], choices[some], masks[some], fractions[some]
            buffer.sample(arrays, start + some.start, *given, legal, actions[some])

        threads = self.batch.threads
        share_out(sample, slices(len(rows), threads, _LEAST_DECISIONS), threads)
        if costs is not None:
            average_by_choice(costs, choices, self.buffer.counts[new], self.labels["costs"][new])
        if simple:
            everywhere = np.zeros_like(self.batch.rows)
            everywhere[rows] = actions
            return self.batch.from_simple(everywhere)[rows]
        return actions

    def _labels_at(self, rows: Array) -> NamedArrays:
        if self.network.has_losses:
            return self.batch.labels(NONE, rows)
        if not self.config.habit_weight:
            return {}
        giver, drawer, actor = (self.batch.tables[r][rows] for r in ("giver", "drawer", "actor"))
        partner = (np.where(giver == actor, drawer, giver) - actor) % self.batch.game.seats
        habits = self.batch.labels(NONE, rows)["habit"]
        return {"partners_habit": habits[np.arange(len(rows)), partner - 1]}

    @torch.no_grad()
    def _evaluate_in_torch(self, seen: Array, masks: Array, rows: Array, new: slice) -> list[Array]:
        """Evaluate a user's network, or one that is too large for the engine."""
        inputs = (torch.from_numpy(array).to(self.device) for array in (seen, masks))
        features, choices = self.network.encode(*inputs)
        deciding = rows, self.batch.tables["actor"][rows]
        logits, values, state, _ = self.network.step(features, self._recall(deciding, new))
        if state is not None:
            self.states[deciding] = state.numpy(force=True)
        outputs = torch.column_stack([logits.T, values])
        return [tensor.numpy(force=True) for tensor in (features, choices, outputs)]

    def _recall(self, deciding: tuple[Array, Array], new: slice) -> Tensor | None:
        """These tables' and seats' states, which are noted as those of the `new` decisions."""
        if not self.network.has_state:
            return None
        state, first = self.states[deciding], self.latest[deciding] == NONE
        if first.any():
            state[first] = self._initial_state(int(first.sum()))
        self.history["state"][new], self.history["opens_match"][new] = state, first
        return torch.from_numpy(state).to(self.device)

    def _initial_state(self, count: int) -> Array:
        with self.network.blaming(" in initial_state"):
            return self.network.initial_state(count).numpy(force=True)

    def _closed(self, carried: int, size: int, generator: np.random.Generator) -> Experience:
        made, config, advantages = self.buffer, self.config, np.empty(size, np.float32)
        buffer.estimate_advantages(tuple(made), config.gamma, config.gae_lambda, advantages)
        order, history = np.flatnonzero(made.successors[:size] != OPEN), dict(self.history)
        if self.network.has_state:
            # A decision that was carried over stands alone, because older weights made it.
            history["sequence"] = keys = generator.integers(2**63, size=size)
            buffer.join_sequences(made.successors, carried, keys)
            order = order[keys[order].argsort(kind="stable")]
        else:
            order = generator.permutation(order)

        def taken(array: Array) -> Tensor:
            return torch.from_numpy(array.take(order, axis=0)).to(self.device)

        counts = taken(made.counts)
        return Experience(
            features=taken(made.features),
            log_counts=counts.clamp(min=1).log_().add_(1 - counts.sign(), alpha=MASKED_LOGIT),
            choices=taken(made.choices),
            log_probs=taken(made.log_probs),
            advantages=taken(advantages),
            returns=taken(made.values[:size] + advantages),
            history={name: taken(column) for name, column in history.items()},
            labels={name: taken(column) for name, column in self.labels.items()},
        )

    def _carry_over(self) -> None:
        is_open = self.latest != NONE
        kept = self.latest[is_open]
        for array in self._columns().values():
            array[: len(kept)] = array[kept]
        self.latest[is_open] = np.arange(len(kept))


def _longer(columns: NamedArrays, rows: int) -> NamedArrays:
    return {name: np.pad(a, [(0, rows), *[(0, 0)] * (a.ndim - 1)]) for name, a in columns.items()}
