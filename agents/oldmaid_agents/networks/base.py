"""What every policy and value network does."""

import contextlib
import copy
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from oldmaid import InputError, Layout
from oldmaid.agents.network import CompiledNetwork
from oldmaid.engine.records import NamedArrays
from oldmaid.errors import short_repr
from oldmaid_agents.networks.spec import NetworkSpec

MASKED_LOGIT = -1e9


class NetworkOutputs(NamedTuple):
    logits: Tensor  # as [choice, row], over which a softmax is ten times faster
    values: Tensor
    state: Any = None  # a tensor, if the network has one
    extras: dict[str, Tensor] = {}  # noqa: RUF012 (never changed)


class Network(nn.Module, ABC):
    """A network encodes an observation with no weights, and then works out logits and a value.

    Actions that a network cannot tell apart make one *choice*, and share a logit.
    """

    has_state = has_losses = False  # which only a user's own can have

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.spec, self.layout = spec, spec.layout

    @abstractmethod
    def randomise(self, generator: torch.Generator | None = None) -> "Network":
        """Give it starting weights."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def at(self, layout: Layout) -> "Network | None":
        """The network that plays such a table with these same weights, if there is one."""
        return self if layout == self.layout else None

    def weights(self) -> NamedArrays:
        """A copy of the weights, which later training does not change."""
        return {name: tensor.numpy(force=True).copy() for name, tensor in self.state_dict().items()}

    def compiled(self) -> CompiledNetwork | None:
        return self.spec.compiled(self.weights()) if self.spec.is_compiled else None

    def load_weights(self, weights: NamedArrays) -> "Network":
        try:
            self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        except RuntimeError as error:
            raise InputError(
                f"its weights do not fit its header: {short_repr(str(error))}"
            ) from None
        return self

    def frozen_copy(self) -> "Network":
        """A copy of the network, on the CPU."""
        return copy.deepcopy(self).cpu()

    def is_finite(self) -> bool:
        return all(parameter.isfinite().all() for parameter in self.parameters())

    @abstractmethod
    def encode(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's features, and the choice that each action belongs to. It uses no weights."""

    @abstractmethod
    def step(self, features: Tensor, state: Tensor | None = None) -> NetworkOutputs:
        """Work out one decision for each row."""

    def initial_state(self, count: int) -> Tensor:
        raise NotImplementedError

    def code(self) -> bytes:
        """The user's code that fixes its play along with its weights, if there is any."""
        return b""

    def follow_weights(self) -> None:
        """Bring up to date what its layers estimate from their weights, once those have changed."""

    def blaming(self, when: str = "") -> contextlib.AbstractContextManager[None]:
        """Meanwhile an error is put down to the user, if the network is theirs."""
        return contextlib.nullcontext()

    def forward(
        self, observations: Tensor, masks: Tensor, encoded: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        """Each row's log-probabilities and value.

        For probabilities take their softmax, not `exp`, which is ten times slower on underflow.
        """
        features, choices = encoded or self.encode(observations, masks)
        logits, values, *_ = self.step(features)
        by_action = logits.T.gather(1, choices).masked_fill(masks == 0, MASKED_LOGIT)
        return by_action.log_softmax(dim=1), values
