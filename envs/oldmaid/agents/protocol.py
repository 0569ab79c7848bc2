"""What an agent is."""

import numbers
from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from oldmaid.errors import InputError, check_integer
from oldmaid.layout import Extras
from oldmaid.limits import MAX_THREADS

# The optional members of the protocols.
MEMBERS = (*Extras._fields, "simple", "concurrency", "at_table", "initial_state", "step")


@runtime_checkable
class Agent(Protocol):
    """Anything that gives a probability for each action. The table samples the move.

    An agent keeps no state and draws no random numbers. It may also have these members:

    - `name`, which is shown in results and messages.
    - `memory`, `dossiers`, `tracking` and `history`, which ask for those parts of the observation.
    - `simple = True`, with which its actions and masks are the simple view's five.
    - `at_table(layout)`, which is called as it sits down. It returns the agent that is to play
      there, or raises `InputError` if there is none.

    Examples:
        >>> class Uniform:
        ...     def probabilities(self, observations, masks):
        ...         return masks / masks.sum(axis=1, keepdims=True)
        >>> isinstance(Uniform(), oldmaid.Agent)
        True
    """

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.floating[Any]]:
        """For each row, a distribution over the actions that is zero where the mask is.

        Args:
            observations: A row for each table at which the agent is to act.
            masks: For the same rows, 1 for each legal action.
        """
        ...


@runtime_checkable
class StatefulAgent(Protocol):
    """An agent that carries a state from one decision to the next.

    The table keeps the state for each seat, and starts it afresh with each match. The optional
    members are those of an `Agent`.
    """

    def initial_state(self, count: int) -> NDArray[Any]:
        """An array of numbers, with a row for each of `count` tables."""
        ...

    def step(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8], state: NDArray[Any]
    ) -> tuple[NDArray[np.floating[Any]], NDArray[Any]]:
        """The probabilities, as an `Agent` gives them, and the new state in the same shape.

        Args:
            observations: A row for each table at which the agent is to act.
            masks: For the same rows, 1 for each legal action.
            state: For the same rows, the state that the seat's previous decision left.
        """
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


def extras_of(agent: object) -> Extras:
    """The optional parts that an agent asks for. A member of another type means something else."""
    asked: dict[str, Any] = {}
    for part, most in Extras.every_part()._asdict().items():
        value = getattr(agent, part, None)
        if most is True:
            asked[part] = value is True
        elif _is_count(value):
            asked[part] = check_integer(f"an agent's {part}", value, 0, most)
    return Extras(**asked)


def ask_for_parts(agent: object, extras: Extras) -> None:
    """Give an agent the members by which it asks for these parts."""
    vars(agent).update(zip(extras._fields, extras, strict=True))


def concurrency_of(agent: Any) -> int | None:
    """How many questions it takes at a time, if it says. That marks it as slow or paid for."""
    given = getattr(agent, "concurrency", None)
    return check_integer("concurrency", given, 1, MAX_THREADS) if _is_count(given) else None


def refuse_slow(agents: Iterable[Any], why: str) -> None:
    """`why` says what would be asked of one."""
    if slow := [agent for agent in agents if concurrency_of(agent)]:
        raise InputError(f"{name_of(slow[0])} is slow or paid for, and {why}")


def is_simple(agent: object) -> bool:
    """Whether it chooses among the simple view's five actions."""
    return getattr(agent, "simple", None) is True


def _is_count(value: object) -> bool:
    return value is not None and isinstance(value, numbers.Integral) and not isinstance(value, bool)
