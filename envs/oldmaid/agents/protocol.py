"""What an agent is."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from oldmaid.engine.records import Array
from oldmaid.errors import InputError, check_integer
from oldmaid.layout import Extras
from oldmaid.limits import MAX_HISTORY, MAX_THREADS


@runtime_checkable
class Agent(Protocol):
    """Anything that gives a probability for each action. The table samples the move.

    An agent keeps no state and draws no random numbers. It may also have these members:

    - `name`, which is shown in results and messages.
    - `memory`, `dossiers` and `history`, which ask for those parts of the observation.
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


class Wrapper:
    """Stands for another agent, under a name of its own."""

    def __init__(self, agent: Agent, name: str | None = None) -> None:
        self.agent, self.name = agent, name or name_of(agent)
        self.memory, self.dossiers, self.history = extras_of(agent)
        self.simple = is_simple(agent)

    def probabilities(self, observations: Any, masks: Any) -> Any:
        return self.agent.probabilities(observations, masks)

    def __getattr__(self, name: str) -> Any:
        if name not in ("initial_state", "step"):
            raise AttributeError(name)
        return getattr(self.agent, name)


class Watcher(Wrapper, ABC):
    @abstractmethod
    def note(self, observations: Array, masks: Array, probs: Array) -> None:
        """It is shown each of its agent's answers, once that has been found sound."""


class Reviser(Wrapper, ABC):
    """It has a state, and changes its agent's answers. A table asks that agent in its usual way."""

    @abstractmethod
    def revise(
        self, observations: Array, masks: Array, state: Array, ask: Callable[..., tuple[Any, Any]]
    ) -> tuple[Array, Array]:
        """`step`, where `ask` takes its agent's inputs, and gives its probabilities and state."""

    def step(self, observations: Array, masks: Array, state: Array) -> tuple[Array, Array]:
        def ask(*given: Array) -> Any:
            agent: Any = self.agent
            return agent.step(*given) if is_stateful(agent) else (agent.probabilities(*given), None)

        return self.revise(observations, masks, state, ask)

    def probabilities(self, observations: Any, masks: Any) -> NoReturn:
        raise InputError(f"{self.name} has a state: call initial_state, and then step")


def reviser_in(agent: Agent) -> Reviser | None:
    if isinstance(agent, Reviser):
        return agent
    return reviser_in(agent.agent) if isinstance(agent, Wrapper) else None


def unwrapped(agent: Agent) -> Agent:
    return unwrapped(agent.agent) if isinstance(agent, Wrapper) else agent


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
    memory, dossiers, history = (getattr(agent, name, None) for name in Extras._fields)
    counts = isinstance(history, numbers.Integral) and not isinstance(history, bool)
    events = check_integer("an agent's history", history, 0, MAX_HISTORY) if counts else 0
    return Extras(memory is True, dossiers is True, events)


def concurrency_of(agent: Any) -> int | None:
    """How many questions it takes at a time, if it says. That marks it as slow or paid for."""
    given = getattr(unwrapped(agent), "concurrency", None)
    counts = isinstance(given, numbers.Integral) and not isinstance(given, bool)
    return check_integer("concurrency", given, 1, MAX_THREADS) if counts else None


def refuse_slow(agents: Iterable[Any], why: str) -> None:
    """`why` says what would be asked of one."""
    for agent in filter(concurrency_of, agents):
        raise InputError(f"{name_of(agent)} is slow or paid for, and {why}")


def is_simple(agent: object) -> bool:
    """Whether it chooses among the simple view's five actions."""
    return getattr(agent, "simple", None) is True


def is_stateful(agent: object) -> bool:
    return hasattr(agent, "initial_state") and hasattr(agent, "step")


def is_player(value: object) -> bool:
    """An agent of either kind, or a function of the view."""
    return callable(value) or hasattr(value, "probabilities") or is_stateful(value)


def looks_back(agent: Agent) -> bool:
    """Whether its play can depend on more than the table as it lies."""
    follows_match = getattr(unwrapped(agent), "follows_match", False)
    return any(extras_of(agent)) or is_stateful(agent) or follows_match
