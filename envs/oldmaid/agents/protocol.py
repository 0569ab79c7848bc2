"""What an agent is."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from oldmaid.errors import InputError


@runtime_checkable
class Agent(Protocol):
    """A policy with no state and no generator. The caller samples from the seat's own stream.

    Three members are optional: `name`, for messages; `memory`, true if it wants the memory
    observation; and `at_table(layout)`, which returns the agent that is to play at such a table, or
    raises `InputError` if there is none.
    """

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.floating[Any]]:
        """For each row, a distribution over the actions that is zero where the mask is."""
        ...


def as_batch(observations: Any, masks: Any) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
    seen = np.ascontiguousarray(observations, np.float32)
    legal = np.ascontiguousarray(masks, np.int8)
    if seen.ndim != 2 or legal.ndim != 2 or len(seen) != len(legal) or not legal.shape[1]:
        raise InputError(
            "an agent takes a batch, with one row of observations and of masks for each table, "
            f"not the shapes {seen.shape} and {legal.shape}"
        )
    return seen, legal


def name_of(agent: Agent) -> str:
    return str(getattr(agent, "name", type(agent).__name__))


def has_memory(agent: Agent) -> bool:
    return getattr(agent, "memory", False) is True
