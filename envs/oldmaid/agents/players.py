"""Seating whatever a user gives as a player. No table tells the kinds apart."""

import copy
import functools
import os
from collections.abc import Callable, Hashable
from importlib import metadata
from typing import Any, cast

import numpy as np

from oldmaid.agents.habit import BOTS, Habit
from oldmaid.agents.network import Compilable, CompiledNetwork
from oldmaid.agents.origin import Renamed, origin_of
from oldmaid.agents.protocol import Agent, StatefulAgent, extras_of, is_simple, name_of
from oldmaid.agents.seated import Answer, Question, Seated
from oldmaid.agents.simple_view import as_choices, simple_masks, spread_choices
from oldmaid.agents.style import Style, is_scripted
from oldmaid.agents.view_agent import ViewAgent
from oldmaid.errors import AgentError, InputError, short_repr
from oldmaid.game import Game
from oldmaid.layout import Layout
from oldmaid.settings import normalise
from oldmaid.view import View

Player = str | os.PathLike[str] | Agent | StatefulAgent | Callable[[View], Any]


def is_player(value: object) -> bool:
    """Whether it is an agent of either kind, or a function of the view."""
    return callable(value) or hasattr(value, "probabilities") or _has_state(value)


@functools.cache
def loader() -> Any:
    """The module that finds agents by name. It lies in a layer above, so it is an entry point."""
    return metadata.entry_points(group="oldmaid")["loader"].load()


def as_agent(player: object) -> Agent:
    """The agent for a name, a path or a function of the view. An agent is returned as it is."""
    if isinstance(player, str) and normalise(player) in BOTS:
        return BOTS[normalise(player)]
    if isinstance(player, str | os.PathLike):
        return cast(Agent, loader().load(player))
    if not isinstance(player, type):
        if _has_state(player) or callable(getattr(player, "probabilities", None)):
            return cast(Agent, player)
        if callable(player) and not hasattr(player, "probabilities"):
            return ViewAgent(player, getattr(player, "__name__", type(player).__name__))
    raise InputError(
        "a player is a name, a path, a Habit, a function of the view, or an object with a "
        f"probabilities method or with initial_state and step, not {short_repr(player)}"
    )


def identity_of(agent: Agent) -> Hashable:
    """What two agents share if they are one player, given twice. A name or a function makes a new
    agent each time. A module's source does not say which agent it holds now."""
    if isinstance(agent, ViewAgent):
        return id(agent.function)
    origin = origin_of(agent)
    return id(agent) if origin.contents is None or origin.is_code else (name_of(agent), origin)


def seat_agent(player: object, game: Game) -> Seated:
    """The player as it sits in this game. One that sits there already does not sit down again."""
    if isinstance(player, Seated):
        fits = (player.layout.seats, player.layout.options) == (game.seats, game.options)
        return player if fits else seat_agent(player.given, game)
    given = as_agent(player)
    chosen = _chosen_by(given, game)
    if isinstance(chosen, Seated):
        seated = copy.copy(chosen)  # a user may hold the original, and seat it again
    elif is_scripted(chosen):
        seated = _SeatedScript(chosen, game.plain_layout)
    else:
        seated = _SeatedPolicy(chosen, game.layout_with(extras_of(chosen)))
    seated.given = given
    if isinstance(given, Renamed):
        seated.name = given.name
    return seated


def _chosen_by(agent: Agent, game: Game) -> Agent:
    at_table = getattr(agent, "at_table", None)
    try:
        chosen = at_table(game.layout_with(extras_of(agent))) if at_table else agent
        while type(chosen) is Renamed:  # and not a guard, which changes the play
            chosen = chosen.agent
        return as_agent(chosen)
    except InputError:
        raise
    except Exception as error:
        raise AgentError(
            f"agent {name_of(agent)} raised {short_repr(error)} as it sat down"
        ) from error


def _has_state(agent: object) -> bool:
    return hasattr(agent, "initial_state") and hasattr(agent, "step")


class _SeatedScript(Seated):
    script: Habit | Style

    def __init__(self, script: Habit | Style, layout: Layout) -> None:
        super().__init__(script, layout)
        self.script, self.follows_match = script, isinstance(script, Style)
        self.is_symmetric = isinstance(script, Habit)
        self.reads_dossiers = isinstance(script, Style) and script.reads_dossiers

    def answer(self, question: Question) -> Answer:
        seen, masks, _, where = question
        if isinstance(self.script, Habit) or where is None:
            return self.script.probabilities(seen, masks), None
        usual = self.script.usual.probabilities(seen, masks)
        triggered = self.script.triggered.probabilities(seen, masks)
        return np.where(where.triggered(self.script)[:, None], triggered, usual), None


class _SeatedPolicy(Seated):
    """An agent that follows either of the users' protocols."""

    def __init__(self, agent: Agent, layout: Layout) -> None:
        super().__init__(agent, layout)
        self.has_state, self._is_simple = _has_state(agent), is_simple(agent)
        self.is_symmetric = getattr(agent, "is_symmetric", None) is True

    def answer(self, question: Question) -> Answer:
        seen, masks, state, _ = question
        if not self._is_simple:
            return self._call(seen, masks, state)
        choices, state = self._call(seen.copy(), simple_masks(len(masks)), state)
        return spread_choices(self.layout, seen, masks, as_choices(choices, len(masks))), state

    def _call(self, observations: Any, masks: Any, state: Any) -> Answer:
        if not self.has_state:
            return self.agent.probabilities(observations, masks), None
        answer = self.agent.step(observations, masks, state)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise TypeError("step must return the probabilities and the new state")
        return answer[0], np.asarray(answer[1])

    def initial_state(self, count: int) -> Any:
        return self.agent.initial_state(count) if self.has_state else super().initial_state(count)

    def compiled(self) -> CompiledNetwork | None:
        return self.agent.compiled() if isinstance(self.agent, Compilable) else None
