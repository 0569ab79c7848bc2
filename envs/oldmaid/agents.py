"""Who can play: any `Agent`, and the habits that the engine plays by itself."""

import numbers
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from oldmaid.engine import kernels
from oldmaid.engine.habits import PHASE_FLAGS
from oldmaid.engine.records import HABIT, NONE, PLAYER, RAISE
from oldmaid.errors import InputError, brief, unknown
from oldmaid.settings import tidy
from oldmaid.view_agent import ViewAgent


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


@dataclass(frozen=True)
class Habit:
    """A bot, as three probabilities.

    While it holds the Old Maid it raises that with `raise_old_maid`, or a plain card with
    `raise_plain`. It takes a raised card with `take_raised`; None ignores the raise.
    """

    raise_old_maid: float = 0.0
    raise_plain: float = 0.0
    take_raised: float | None = None

    def __post_init__(self) -> None:
        for key, chance in vars(self).items():
            if chance is None and key == "take_raised":
                continue
            if isinstance(chance, bool) or not isinstance(chance, numbers.Real):
                raise InputError(f"{key} must be a probability, not {brief(chance)}")
            if not 0 <= float(chance) <= 1:
                raise InputError(f"{key} must be from 0 to 1, not {chance}")
        if (total := self.raise_old_maid + self.raise_plain) > 1 + 1e-9:
            raise InputError(f"raise_old_maid and raise_plain sum to {total:g}, more than 1")

    @property
    def name(self) -> str:
        chances = ", ".join("None" if p is None else f"{p:g}" for p in vars(self).values())
        return next((name for name, bot in BOTS.items() if bot == self), f"Habit({chances})")

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float64]:
        """Plays any seat under any rules, with or without memory."""
        seen, legal = as_batch(observations, masks)
        # Compiled code checks no bounds: it reads a mark for each action and each raise's count.
        raises = np.flatnonzero(legal[seen[:, : RAISE + 1].any(axis=1)].any(axis=0))
        if seen.shape[1] < PHASE_FLAGS + legal.shape[1] - 1 + raises.max(initial=0):
            raise InputError(f"observations {seen.shape} are too short for masks {legal.shape}")
        out = np.empty(legal.shape)
        kernels.habit_probabilities(np.array([as_player(self)], PLAYER), seen, legal, out)
        return out


BOTS: dict[str, Habit] = {
    "bruno": Habit(raise_old_maid=0.75, take_raised=0.5),
    "rusty": Habit(raise_plain=0.75, take_raised=0.0),
    "mochi": Habit(),
}


def as_player(habit: Habit) -> tuple[int, float, float, float]:
    take_raised = NONE if habit.take_raised is None else habit.take_raised
    return HABIT, habit.raise_old_maid, habit.raise_plain, take_raised


def as_batch(observations: Any, masks: Any) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
    seen = np.ascontiguousarray(observations, np.float32)
    legal = np.ascontiguousarray(masks, np.int8)
    if seen.ndim != 2 or legal.ndim != 2 or len(seen) != len(legal) or not legal.shape[1]:
        raise InputError(
            "an agent takes a batch, with one row of observations and of masks for each table, "
            f"not the shapes {seen.shape} and {legal.shape}"
        )
    return seen, legal


def as_agent(player: object) -> Agent:
    """A bot by its name, a function of the view, or an agent as it is."""
    if isinstance(player, str):
        if tidy(player) not in BOTS:
            raise unknown("bot", player, BOTS)
        return BOTS[tidy(player)]
    if callable(player) and not isinstance(player, type) and not hasattr(player, "probabilities"):
        return ViewAgent(player, getattr(player, "__name__", type(player).__name__))
    if isinstance(player, type) or not callable(getattr(player, "probabilities", None)):
        raise InputError(
            "a player is a bot's name, a Habit, a function of the view, or an object with a "
            f"probabilities method, not {brief(player)}"
        )
    return player  # type: ignore[return-value]


def name_of(agent: Agent) -> str:
    return str(getattr(agent, "name", type(agent).__name__))


def has_memory(agent: Agent) -> bool:
    return getattr(agent, "memory", False) is True
