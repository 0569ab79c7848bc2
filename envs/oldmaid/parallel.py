"""The PettingZoo Parallel environment, in which every seat sends an action at every step."""

import copy
from collections.abc import Mapping
from typing import Any, Self, Unpack

from gymnasium import spaces
from pettingzoo import ParallelEnv

from oldmaid.aec import OldMaidAEC
from oldmaid.agents.seating import DEFAULT_SEATS
from oldmaid.engine.codes import PASS
from oldmaid.engine.records import Array
from oldmaid.errors import InputError, check_flag, short_repr, unknown
from oldmaid.rendering import modes
from oldmaid.replay.file import Replay
from oldmaid.rules.options import GameOptions
from oldmaid.view import View

BySeat = dict[str, Any]


class OldMaidParallel(ParallelEnv[str, Any, Any]):
    """A step is one seat's decision. Each other seat has just the waiting action, 0."""

    metadata = {"name": "oldmaid_v0", **modes.METADATA}  # noqa: RUF012

    def __init__(
        self,
        players: int = DEFAULT_SEATS,
        render_mode: str | None = None,
        *,
        simple: bool = False,
        max_cycles: int | None = None,
        **options: Unpack[GameOptions],
    ) -> None:
        check_flag("simple", simple)
        self._turns = turns = OldMaidAEC(players, render_mode, max_cycles=max_cycles, **options)
        self._simple = simple
        self.layout, self.render_mode = turns.layout, turns.render_mode
        self.possible_agents = list(turns.possible_agents)
        self.agents: list[str] = []
        self.state_space = turns.state_space
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        for seat in self.possible_agents if simple else ():
            self.observation_spaces[seat], self.action_spaces[seat] = self.layout.spaces(simple)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    @property
    def max_cycles(self) -> int | None:
        return self._turns.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int | None) -> None:  # PettingZoo's own tests set it
        self._turns.max_cycles = steps

    @property
    def to_act(self) -> str | None:
        """The one seat whose action counts in the next step, or None once the episode is over."""
        return self._turns.agent_selection if self.agents else None

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[BySeat, BySeat]:
        self._turns.reset(seed, options)
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos()

    def step(self, actions: BySeat) -> tuple[BySeat, BySeat, BySeat, BySeat, BySeat]:
        turns, action = self._turns, self._action_that_counts(actions)
        turns.step(turns._table.checked([action], simple=True)[0] if self._simple else action)
        terminated = turns.terminations[turns.agent_selection]
        truncated = turns.truncations[turns.agent_selection]
        ends = dict.fromkeys(self.agents, terminated), dict.fromkeys(self.agents, truncated)
        if terminated or truncated:
            self.agents = []
        return self._observations(), dict(turns.rewards), *ends, self._infos()

    def clone(self) -> Self:
        """A cheap copy, which plays on exactly as this one would."""
        twin = copy.copy(self)
        twin._turns, twin.agents = self._turns.clone(), self.agents.copy()
        return twin

    def redeal(self, agent: str, seed: int | None = None) -> None:
        """Draw afresh all that this seat cannot know. It is not an exact posterior."""
        self._turns.redeal(agent, seed)

    def view(self, agent: str) -> View:
        """A seat's observation, in words."""
        return self._turns.view(agent)

    def state(self) -> Array:
        """The whole table as numbers, as the AEC environment's `state` gives it."""
        return self._turns.state()

    def deal_code(self) -> str:
        """The current round's code. It gives away every hand."""
        return self._turns.deal_code()

    def replays(self) -> list[Replay]:
        """A replay of each round of this episode that has ended."""
        return self._turns.replays()

    def render(self, agent: str | None = None) -> Any:
        """The table with every hand open, or as this one seat sees it."""
        return self._turns.render(agent)

    def close(self) -> None:
        """There is nothing to release."""

    def _action_that_counts(self, actions: object) -> Any:
        table = self._turns._table
        table.require_dealt()
        if (actor := self.to_act) is None:
            raise InputError("the episode is over: call reset()")
        if not isinstance(actions, Mapping):
            raise InputError(f"step takes a dict of actions by seat, not {short_repr(actions)}")
        strict = table.game.options.illegal == "error" and not self._simple
        for seat, action in actions.items():
            if seat not in self.action_spaces:
                raise unknown("seat", seat, self.possible_agents)
            if seat == actor or action is None or (type(action) is int and action == PASS):
                continue
            if not self.action_spaces[seat].contains(action):
                raise InputError(
                    f"{seat}'s action {short_repr(action)} is outside the action space"
                )
            if strict and action != PASS:
                raise InputError(f"action {action} is masked out for {seat}, who is to wait")
        if actions.get(actor) is None:
            raise InputError(f"{actor} is to act, but has no action")
        return actions[actor]

    def _observations(self) -> BySeat:
        observations = {seat: self._turns.observe(seat) for seat in self.possible_agents}
        if self._simple:
            return {seat: seen["observation"] for seat, seen in observations.items()}
        actor = self._turns.agent_selection
        for seat, seen in observations.items():
            if seat != actor:
                seen["action_mask"][PASS] = 1
        return observations

    def _infos(self) -> BySeat:
        return {seat: info.copy() for seat, info in self._turns.infos.items()}


def parallel_env(
    players: int = DEFAULT_SEATS,
    render_mode: str | None = None,
    *,
    simple: bool = False,
    max_cycles: int | None = None,
    **options: Unpack[GameOptions],
) -> OldMaidParallel:
    """Make a PettingZoo Parallel environment. One seat acts in each step, and the others wait.

    Args:
        players: The number of seats, from 2 to 12, and 4 by default.
        render_mode: `"ansi"`, `"human"`, `"rgb_array"` or None.
        simple: Whether every seat gets the simple view, which needs no action mask.
        max_cycles: The number of steps after which an episode is truncated.
        **options: The game options and switches of the manual's environment page, such as `rules`,
            `stake`, `match_rounds` and `memory`.

    Raises:
        InputError: An option is unknown or out of range.
    """
    return OldMaidParallel(players, render_mode, simple=simple, max_cycles=max_cycles, **options)
