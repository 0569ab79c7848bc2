"""The one form that every agent has at a table, whatever its user gave."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from oldmaid.agents.habit import Habit
from oldmaid.agents.network import CompiledNetwork
from oldmaid.agents.origin import Origin, origin_of
from oldmaid.agents.protocol import ask_for_parts, concurrency_of, name_of
from oldmaid.agents.style import Style
from oldmaid.engine.records import Array
from oldmaid.layout import Layout
from oldmaid.view import Standing

Answer = tuple[Any, Any]  # the probabilities and the new state or None, as yet unchecked


class Decision(NamedTuple):
    """Where in a match an agent is asked. Of all this, a model is told only the standing."""

    deal_seed: int
    deal: str | None
    round: int
    seat: int
    draws: int
    at_random: int  # the action that the seat's stream takes if all are as likely
    standing: Standing | None


class Where(Protocol):
    """The tables at which a question is put. No agent of a user's is shown them."""

    def triggered(self, style: Style) -> Array: ...

    def decisions(self, masks: Array) -> list[Decision]: ...


class Question(NamedTuple):
    """What an agent is asked, with a row for each table. It may write on the arrays."""

    observations: Array
    masks: Array
    state: Any = None  # an array, if the agent has one
    where: Where | None = None  # None if a user calls the agent, away from any table


class Seated(ABC):
    """An agent at one kind of table. Tables, the solver and the benchmark know no other form.

    Attributes:
        given: What the user gave, which can sit down at another table.
        agent: What plays for that here, as its `at_table` chose.
        layout: What it sees.
        concurrency: How many questions it takes at a time, if it is slow or paid for.
        has_state: Whether a table keeps a state for it.
        script: The habit or style that it is, which the engine plays.
        risk: The most that a reply can expect from it a round, if it promises that.
        is_symmetric: Whether it treats the plain classes alike.
        follows_match: Whether its play can depend on a match's past, whatever it sees.
        reads_dossiers: Whether the engine must keep its seat's dossiers, whatever it sees.
    """

    script: Habit | Style | None = None
    risk: float | None = None
    has_state = is_symmetric = follows_match = reads_dossiers = False

    def __init__(self, agent: Any, layout: Layout) -> None:
        self.given = self.agent = agent
        self.layout, self.concurrency = layout, concurrency_of(agent)
        ask_for_parts(self, layout.extras)

    @cached_property
    def name(self) -> str:
        return name_of(self.agent)

    @property
    def origin(self) -> Origin:
        return origin_of(self.given)._replace(training=origin_of(self.agent).training)

    @property
    def looks_back(self) -> bool:
        """Whether its play can depend on more than the table as it lies."""
        return any(self.layout.extras) or self.has_state or self.follows_match

    @property
    def innermost(self) -> "Seated":
        return self

    @abstractmethod
    def answer(self, question: Question) -> Answer: ...

    def initial_state(self, count: int) -> Any:
        return np.zeros((count, 0))

    def compiled(self) -> CompiledNetwork | None:
        """Its network with the weights as they are now, if the engine can play it."""
        return None

    def probabilities(self, observations: Array, masks: Array) -> Any:
        """A user who has called `at_table` holds an agent."""
        return self.answer(Question(observations, masks))[0]


class Relay(Seated):
    """An agent that plays through another, so that Python is asked for each of its moves."""

    def __init__(self, inner: Seated) -> None:
        super().__init__(inner.agent, inner.layout)
        self.inner, self.given, self.name, self.risk = inner, inner.given, inner.name, inner.risk
        self.concurrency, self.has_state = inner.concurrency, inner.has_state
        self.follows_match, self.reads_dossiers = inner.follows_match, inner.reads_dossiers

    @property
    def innermost(self) -> Seated:
        return self.inner.innermost

    def answer(self, question: Question) -> Answer:
        return self.inner.answer(question)

    def initial_state(self, count: int) -> Any:
        return self.inner.initial_state(count)
