"""Noticing an agent that draws its own random numbers, before its answers are taken as its mix."""

from typing import Any

import numpy as np

from oldmaid.agents.seated import Seated
from oldmaid.errors import AgentError

_ROUNDING = 1e-4  # a network's sums differ a little with the size of its batch


class OwnRandomnessError(AgentError):
    def __init__(self, agent: str) -> None:
        super().__init__(
            f"agent {agent} answers one position in different ways, as if it drew its own random "
            "numbers: make it return the probabilities of its moves"
        )


def is_worth_asking_twice(agent: Seated) -> bool:
    """A script draws no random numbers, and a slow agent is never asked twice."""
    return not agent.script and not agent.concurrency


def differ(answer: Any, again: Any) -> bool:
    """Whether two answers to one question give different probabilities."""
    return not np.allclose(answer, again, atol=_ROUNDING, equal_nan=True)
