"""The states of agents that have one: for each table and seat, and for one match."""

import copy
from typing import Self

import numpy as np

from oldmaid.agents.seated import Seated
from oldmaid.agents.seating import Seating
from oldmaid.engine.records import Array, NamedArrays
from oldmaid.errors import AgentError, described


class AgentStates:
    """An agent that has a seat goes by its number, and one that is only passing by its name."""

    def __init__(self, seating: Seating, count: int) -> None:
        self._seated, self._count = seating.agents, count
        self._states: dict[tuple[int | str, int], Array] = {}
        self._begun: dict[tuple[int | str, int], Array] = {}
        for seat, pool in enumerate(seating.at_seats):
            for agent in (*pool, *seating.reserves):
                if agent.has_state:
                    self.arrays_of(agent, seat)

    def clone(self) -> Self:
        twin = copy.copy(self)
        twin._states, twin._begun = copy.deepcopy((self._states, self._begun))
        return twin

    def in_play(self) -> NamedArrays:
        kinds = {"state": self._states, "begun": self._begun}
        return {
            f"{kind}.{label}.{seat}": array
            for kind, arrays in kinds.items()
            for (label, seat), array in arrays.items()
        }

    @property
    def nbytes(self) -> int:
        return sum(state.nbytes for state in self._states.values())

    def arrays_of(self, agent: Seated, seat: int) -> tuple[Array, Array]:
        """An agent's state at every table, and whether that is of the table's present match."""
        numbers = (number for number, seated in enumerate(self._seated) if seated is agent)
        if (key := (next(numbers, agent.name), seat)) not in self._states:
            self._states[key] = _initial_state(agent, self._count)
            self._begun[key] = np.zeros(self._count, np.bool_)
        return self._states[key], self._begun[key]

    def forget(self, rows: Array, seats: Array) -> None:
        """Forget the states of these seats, which have begun a new match."""
        for (_, seat), begun in self._begun.items():
            begun[rows[seats == seat]] = False

    def hand_over(self, agent: Seated, reserve: Seated, sitting: Array) -> None:
        for seat in np.flatnonzero(sitting.any(axis=0)).tolist():
            given, taken = self.arrays_of(agent, seat), self.arrays_of(reserve, seat)
            for source, target in zip(given, taken, strict=True):
                target[sitting[:, seat]] = source[sitting[:, seat]]

    def get(self, agent: Seated, rows: Array, seats: Array) -> Array:
        """A copy, with a row for each of these tables and seats."""
        blank = self.arrays_of(agent, int(seats[0]))[0]
        gathered = np.empty((len(rows), *blank.shape[1:]), blank.dtype)
        for seat in np.unique(seats).tolist():
            (states, begun), tables = self.arrays_of(agent, seat), rows[seats == seat]
            if len(new := tables[~begun[tables]]):
                states[new], begun[new] = _initial_state(agent, len(new), states.shape[1:]), True
            gathered[seats == seat] = states[tables]
        return gathered

    def set(self, agent: Seated, rows: Array, seats: Array, state: Array) -> None:
        for seat in np.unique(seats).tolist():
            self.arrays_of(agent, seat)[0][rows[seats == seat]] = state[seats == seat]


def _initial_state(agent: Seated, count: int, row: tuple[int, ...] | None = None) -> Array:
    try:
        given = agent.initial_state(count)
        state = np.array(given)
    except (Exception, SystemExit) as error:
        raise AgentError(
            f"agent {agent.name} raised {described(error)} in initial_state"
        ) from error
    if isinstance(given, tuple):
        raise AgentError(f"agent {agent.name} must join the parts of its state in one array")
    due = (count, *(state.shape[1:] if row is None else row))
    if state.shape != due or state.dtype.kind not in "biuf":
        raise AgentError(
            f"agent {agent.name} gave an initial state of {state.dtype} with the shape "
            f"{state.shape}, not numbers with a row for each table, {due}"
        )
    return state
