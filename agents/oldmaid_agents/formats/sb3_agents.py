"""The agents that an SB3 model's layers make."""

import dataclasses
import itertools

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from oldmaid import Agent, InputError, Layout, SimpleAction, SimpleAgent
from oldmaid.agents.origin import Origin
from oldmaid.agents.protocol import as_batch, ask_for_parts
from oldmaid.agents.simple_view import spread_choices
from oldmaid.engine.codes import EVENT_SIZE
from oldmaid.engine.records import Array
from oldmaid.layout import Extras
from oldmaid.limits import MAX_HISTORY
from oldmaid_agents.formats.sb3_normalizer import Normalizer
from oldmaid_agents.networks.agent import probs_in_chunks

# The parts that a model reads cannot be told from its file, only from a table.
_BEFORE_SEATING = Extras(memory=True)
_FLAGS = [part for part, most in Extras.every_part()._asdict().items() if most is True]


@dataclasses.dataclass(eq=False, repr=False)
class SB3Agent:
    """A policy's layers. A model that was trained without masks is masked all the same."""

    actor: nn.Sequential
    inputs: list[str]
    normalizers: dict[str, Normalizer]
    size: int
    bounds: list[float]
    actions: int
    greedy: bool
    name: str
    origin: Origin
    extras: Extras = _BEFORE_SEATING

    def __post_init__(self) -> None:
        ask_for_parts(self, self.extras)

    def at_table(self, layout: Layout) -> Agent:
        seated = self.fitted_to(layout)
        if self.actions == layout.actions:
            return seated
        return SimpleAgent(seated.unmasked, self.name, **seated.extras._asdict()).at_table(layout)

    def fitted_to(self, layout: Layout) -> "SB3Agent":
        simple = self.inputs == ["observation"] and self.actions == len(SimpleAction)
        fitting = self._layouts_like(layout) if simple or self.actions == layout.actions else []
        if not fitting:
            raise InputError(
                f"agent {self.name} was made for {self.size} numbers and {self.actions} actions, "
                f"not for {layout}"
            )
        return dataclasses.replace(self, extras=fitting[0].extras)

    def _layouts_like(self, layout: Layout) -> list[Layout]:
        """This table's layouts of the model's size. One with more than memory needs its bounds."""
        found = []
        for values in itertools.product((False, True), repeat=len(_FLAGS)):
            flagged = Extras(**dict(zip(_FLAGS, values, strict=True)))
            events, spare = divmod(self.size - layout.with_extras(flagged).size, EVENT_SIZE)
            if not spare and 0 <= events <= MAX_HISTORY:
                found.append(layout.with_extras(flagged._replace(history=events)))
        bounded = [fit for fit in found if fit.high.tolist() == self.bounds]
        return bounded or [fit for fit in found if not any(fit.extras[1:])]

    def unmasked(self, seen: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.probabilities(seen, np.ones((len(seen), self.actions), np.int8))

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float32]:
        seen, legal = as_batch(observations, masks)
        if seen.shape[1] < self.size or legal.shape[1] != self.actions:
            raise InputError(
                f"agent {self.name} takes {self.size} numbers and {self.actions} actions"
            )
        return probs_in_chunks(
            lambda *row: self.logits(self.features(*row), row[1]), seen[:, : self.size], legal
        )

    def features(self, seen: torch.Tensor, legal: torch.Tensor) -> torch.Tensor:
        parts = {"observation": seen, "action_mask": legal.float()}
        parts |= {key: normalize(parts[key]) for key, normalize in self.normalizers.items()}
        return torch.cat([parts[key] for key in self.inputs], dim=1)

    def logits(self, features: torch.Tensor, legal: torch.Tensor) -> torch.Tensor:
        by_quantile: torch.Tensor = self.actor(features).view(len(features), -1, self.actions)
        logits = by_quantile.mean(dim=1).masked_fill(legal == 0, -torch.inf)
        if self.greedy:  # log(0) rules the others out, and the product lets a NaN be reported
            best = nn.functional.one_hot(logits.argmax(dim=1), self.actions)
            return best.log() + 0 * by_quantile[:, 0]
        return logits


class RecurrentSB3Agent:
    """RecurrentPPO's policy: an LSTM, whose two states are the agent's, before the same layers."""

    def __init__(self, lstm: nn.LSTM, policy: SB3Agent, layout: Layout | None = None) -> None:
        self.lstm, self.policy, self.name, self._layout = lstm, policy, policy.name, layout
        self.origin = policy.origin
        ask_for_parts(self, policy.extras)

    def at_table(self, layout: Layout) -> "RecurrentSB3Agent":
        return RecurrentSB3Agent(self.lstm, self.policy.fitted_to(layout), layout)

    def initial_state(self, count: int) -> NDArray[np.float32]:
        return np.zeros((count, 2, self.lstm.num_layers, self.lstm.hidden_size), np.float32)

    @torch.inference_mode()
    def step(self, observations: Array, masks: Array, state: Array) -> tuple[Array, Array]:
        (seen, legal), policy = as_batch(observations, masks), self.policy
        simple = self._layout is not None and policy.actions != self._layout.actions
        allowed = torch.ones(len(seen), policy.actions) if simple else torch.tensor(legal)
        features = policy.features(torch.tensor(seen[:, : policy.size]), allowed)
        hidden, cell = torch.tensor(state).permute(1, 2, 0, 3).contiguous()
        outputs, after = self.lstm(features[None], (hidden, cell))
        probs = policy.logits(outputs[0], allowed).softmax(dim=1).numpy()
        if simple and self._layout:
            probs = spread_choices(self._layout, seen, legal, probs.astype(np.float64))
        return probs, torch.stack(after).permute(2, 0, 1, 3).numpy()
