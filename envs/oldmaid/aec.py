"""The PettingZoo AEC environment, in which the caller plays every seat."""

import copy
import os
from typing import Any, Self, Unpack

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from oldmaid.agents.players import Player, as_agent, seat_agent
from oldmaid.agents.protocol import Agent
from oldmaid.agents.seating import DEFAULT_SEATS
from oldmaid.engine.codes import NONE, PASS, WAIT
from oldmaid.engine.records import Array
from oldmaid.errors import InputError, check_integer, short_repr, unknown
from oldmaid.game import Game
from oldmaid.limits import MAX_SEED
from oldmaid.rendering import modes
from oldmaid.rendering.scene import scene_of
from oldmaid.replay.file import Replay
from oldmaid.replay.matches import episode_replays
from oldmaid.rules.options import GameOptions, Options
from oldmaid.tables.lone import LoneTable
from oldmaid.tables.openings import seat_name
from oldmaid.tables.outputs import Observation
from oldmaid.tables.positions import Guess, position_of
from oldmaid.view import View


class OldMaidAEC(AECEnv[str, Observation, Any]):
    """One table, as `oldmaid.env` makes it. All seats end together, when the match does.

    Besides PettingZoo's methods, it has those below. Call `reset` before any of them.
    """

    metadata = {"name": "oldmaid_v0", "is_parallelizable": False, **modes.METADATA}  # noqa: RUF012

    def __init__(
        self,
        players: int = DEFAULT_SEATS,
        render_mode: str | None = None,
        *,
        max_cycles: int | None = None,
        **options: Unpack[GameOptions],
    ) -> None:
        if max_cycles is not None:
            check_integer("max_cycles", max_cycles, 1, MAX_SEED)
        self.max_cycles, self._steps = max_cycles, 0
        game = Game(Options(**options), players)
        self.layout = game.layout
        self.render_mode = modes.check_render_mode(render_mode)
        # Every seat remembers, because `act` may be given an agent with memory at any turn.
        self._table = LoneTable(game, [None] * game.seats, remember_all=True)
        self._seats = {seat_name(seat): seat for seat in range(game.seats)}
        self._loaded: dict[object, Agent] = {}  # by name, so that `act` reads no file twice
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.observation_spaces = {name: self.layout.observation_space() for name in self._seats}
        self.action_spaces = {name: self.layout.action_space() for name in self._seats}
        self.state_space = self.layout.state_space()

    def observation_space(self, agent: str) -> spaces.Space[Observation]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._table.reset(seed, options)
        self._begin()

    def _begin(self) -> None:
        self.agents, self._steps = list(self.possible_agents), 0
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._reported: tuple[int, ...] = ()
        self._update_turn()

    def step(self, action: Any) -> None:
        self._table.require_dealt()
        if not self.agents:
            raise InputError("the episode is over: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        self._table.play(action)
        self._cumulative_rewards[agent] = 0.0
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._steps += 1
        self._update_turn()
        if self.max_cycles and self._out_of_steps() and not self.terminations[agent]:
            self.truncations = dict.fromkeys(self.agents, True)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._table.require_dealt()
        agent = self.agent_selection  # as the base class does, a call sooner
        seen = self.observe(agent) if observe else None
        ends = self.terminations[agent], self.truncations[agent]
        return seen, self._cumulative_rewards[agent], *ends, self.infos[agent]

    def observe(self, agent: str) -> Observation:
        return self._table.observe(self._seat(agent))

    def view(self, agent: str) -> View:
        """The observation of the seat named `agent`, in readable form."""
        return self._table.view(self._seat(agent))

    def state(self) -> Array:
        """All the cards, for a centralised critic. `layout.state_parts` names the parts."""
        state: Array = self._table.state()[0]
        return state

    def act(self, agent: Player) -> int | None:
        """The action that a bot or agent takes for the selected seat, sampled from that seat's
        stream. It is None once the episode has ended, as `step` then expects."""
        if isinstance(agent, str | os.PathLike) and agent not in self._loaded:
            self._loaded[agent] = as_agent(agent)
        table = self._table
        player = self._loaded[agent] if isinstance(agent, str | os.PathLike) else as_agent(agent)
        table.require_dealt()
        if self._out_of_steps():
            return None
        if (phase := table.record["phase"]) >= WAIT:
            return PASS if phase == WAIT else None
        return table.choose(seat_agent(player, table.game))

    def clone(self) -> Self:
        """A cheap copy, which plays on exactly as this one would."""
        twin = copy.copy(self)
        twin._table = self._table.clone()
        for name in ("agents", "rewards", "_cumulative_rewards", "terminations", "truncations"):
            setattr(twin, name, getattr(self, name).copy())
        twin.infos = {agent: info.copy() for agent, info in self.infos.items()}
        return twin

    def redeal(self, agent: str, seed: int | None = None) -> None:
        """Draw afresh, from `seed`, all that the seat named `agent` cannot know.

        It is not an exact posterior.
        """
        self._table.redeal(self._seat(agent), seed)

    def deal_code(self) -> str:
        """The current round's code. It gives away every hand."""
        return self._table.deal_code()

    def replays(self) -> list[Replay]:
        """A replay of each round of this episode that has ended."""
        return episode_replays(self._table, self.possible_agents)

    def render(self, agent: str | None = None) -> Any:
        """The table with every hand open, or as this one seat sees it."""
        scene = scene_of(
            self._table, 0, None if agent is None else self._seat(agent), self.possible_agents
        )
        return modes.render(scene, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            raise unknown("seat", agent, self._seats)
        return self._seats[agent]

    def _out_of_steps(self) -> bool:
        return self.max_cycles is not None and self._steps >= self.max_cycles

    def _update_turn(self) -> None:
        turn = self._table.turn
        self.agent_selection = self.agents[0 if turn[0] == NONE else turn[0]]
        if (counts := turn[1:]) != self._reported:
            self._reported, outcome = counts, self._table.batch.collect_seats()
            self.rewards = dict(zip(self._seats, outcome.rewards.tolist(), strict=True))
            self.infos = dict(zip(self._seats, outcome.infos(), strict=True))
            self.terminations = dict.fromkeys(self.agents, outcome.terminated.item(0))
            self.truncations = dict.fromkeys(self.agents, outcome.truncated.item(0))
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()


def env(
    players: int = DEFAULT_SEATS,
    render_mode: str | None = None,
    *,
    max_cycles: int | None = None,
    **options: Unpack[GameOptions],
) -> OldMaidAEC:
    """Make a PettingZoo AEC environment, in which you play every seat, from `player_0` onward.

    Args:
        players: The number of seats, from 2 to 12, and 4 by default.
        render_mode: `"ansi"`, `"human"`, `"rgb_array"` or None.
        max_cycles: The number of steps after which an episode is truncated.
        **options: The game options and switches of the manual's environment page, such as `rules`,
            `stake`, `match_rounds` and `memory`.

    Raises:
        InputError: An option is unknown or out of range.

    Examples:
        >>> table = oldmaid.env(players=2, stake=0.1)
        >>> table.reset(seed=1)
        >>> table.view(table.agent_selection).phase
        'raise'
    """
    return OldMaidAEC(players, render_mode, max_cycles=max_cycles, **options)


def env_from(view: View, seed: int | None = 0) -> OldMaidAEC:
    """Make an AEC environment that agrees with a view, and holds the rest of its round.

    Args:
        view: What one seat sees. That seat becomes `player_0`.
        seed: Fixes the guess at all that the seat cannot know, as in `redeal`.

    Raises:
        InputError: No environment made this view.
    """
    if not isinstance(view, View) or view.layout.options is None:
        raise InputError(f"env_from takes a view that an environment made, not {short_repr(view)}")
    options: dict[str, Any] = (
        dict(view.layout.options)
        | view.layout.extras._asdict()
        | {"match_rounds": 1, "first": None}
    )
    guess = OldMaidAEC(view.layout.seats, **options)
    guess._table.suppose(view, seed)
    guess._begin()
    return guess


def env_with_cards(view: View, seed: int, guess: Guess) -> OldMaidAEC:
    """`env_from`, but with the cards that the caller has guessed."""
    env = env_from(view, seed)
    # The same seed chooses the same suits, so the cards agree with what the seat remembers.
    position = position_of(view, env._table.game, np.random.default_rng(seed), guess)
    env._table.batch.place_cards(position)
    env._table.batch.recount_others()
    return env
