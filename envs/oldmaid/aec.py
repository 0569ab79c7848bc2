"""The PettingZoo AEC environment, in which the caller plays every seat."""

import copy
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from oldmaid import rendering
from oldmaid.agents import Agent, as_agent
from oldmaid.deals import seat_name
from oldmaid.engine.records import NONE, PASS, WAIT, Array
from oldmaid.errors import InputError, unknown
from oldmaid.game import Game
from oldmaid.options import Options
from oldmaid.outputs import Observation
from oldmaid.replay import Replay, episode_replays
from oldmaid.scene import scene_of
from oldmaid.seating import DEFAULT_SEATS
from oldmaid.tables import Tables
from oldmaid.view import View


class OldMaidAEC(AECEnv[str, Observation, Any]):
    """One table. All seats end together, when the match does."""

    metadata = {"name": "oldmaid_v0", "is_parallelizable": False, **rendering.METADATA}  # noqa: RUF012

    def __init__(
        self, players: int = DEFAULT_SEATS, render_mode: str | None = None, **options: Any
    ) -> None:
        game = Game(Options(**options), players)
        self.layout = game.layout
        self.render_mode = rendering.checked_mode(render_mode)
        # Every seat remembers, because `act` may be given an agent with memory at any turn.
        self._tables = Tables(game, [None] * game.seats, remember_all=True)
        self._seats = {seat_name(seat): seat for seat in range(game.seats)}
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.observation_spaces = {name: self.layout.observation_space() for name in self._seats}
        self.action_spaces = {name: self.layout.action_space() for name in self._seats}
        plain = game.layouts[False]
        high = np.concatenate([plain.high, *[plain.class_sizes] * (game.seats + 1)], dtype="f4")
        self.state_space = spaces.Box(np.zeros_like(high), high)

    def observation_space(self, agent: str) -> spaces.Space[Observation]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._tables.reset(seed, options)
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.rewards: dict[str, float] = {}
        self._reported: list[int] = []
        self._take_stock()

    def step(self, action: Any) -> None:
        self._tables.require_dealt()
        if not self.agents:
            raise InputError("the episode is over: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        self._tables.step_one(action)
        self._cumulative_rewards[agent] = 0.0
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._take_stock()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._tables.require_dealt()
        return super().last(observe)

    def observe(self, agent: str) -> Observation:
        return self._tables.observe_one(self._seat(agent), self.layout.memory)

    def view(self, agent: str) -> View:
        """The same as `observe`, in words."""
        return self._tables.view(self._seat(agent))

    def state(self) -> Array:
        """Seat 0's observation without memory; then, by class, each other hand, the raised card
        and the card set aside."""
        seen = [self._tables.observe_one(s, False)["observation"] for s in self._seats.values()]
        table, class_of = self._tables.batch.tables[0], self._tables.game.pack.face_classes
        secrets = np.zeros((2, len(self.layout.classes)), np.float32)
        for secret, card in zip(secrets, (table["raised_card"], table["aside"]), strict=True):
            if card != NONE:
                secret[class_of[card]] = 1
        hands = [other[self.layout.parts["hand"]] for other in seen[1:]]
        return np.concatenate([seen[0], *hands, *secrets])

    def act(self, agent: str | Agent) -> int | None:
        """The action that a bot or agent takes for the selected seat, sampled from that seat's
        stream. It is None once the episode has ended, as `step` then expects."""
        tables, player = self._tables, as_agent(agent)
        tables.require_dealt()
        table = tables.batch.tables[0]
        if table["actor"] == NONE:
            return None
        if table["phase"] == WAIT:
            return PASS
        return tables.choose_one(player)

    def clone(self) -> Self:
        """A cheap copy, which plays on exactly as this one would."""
        twin = copy.copy(self)
        twin._tables = self._tables.clone()
        for name in ("agents", "rewards", "_cumulative_rewards", "terminations", "truncations"):
            setattr(twin, name, getattr(self, name).copy())
        twin.infos = {agent: info.copy() for agent, info in self.infos.items()}
        return twin

    def redeal(self, agent: str, seed: int | None = None) -> None:
        """Draw afresh all that this seat cannot know. It is not an exact posterior."""
        self._tables.redeal(self._seat(agent), seed)

    def deal_code(self) -> str:
        """The current round's code. It gives away every hand."""
        return self._tables.deal_code(0)

    def replays(self) -> list[Replay]:
        """A replay of each round of this episode that has ended."""
        self._tables.require_replayable()
        return episode_replays(self._tables, self.possible_agents)

    def render(self) -> Any:
        """The table with every hand open."""
        scene = scene_of(self._tables, 0, None, self.possible_agents)
        return rendering.render(scene, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            raise unknown("seat", agent, self._seats)
        return self._seats[agent]

    def _take_stock(self) -> None:
        actor, *standing = self._tables.standing()
        self.agent_selection = self.agents[max(0, actor)]
        if standing != self._reported:
            self._reported, self.infos = standing, {}
            for agent, seat in self._seats.items():
                report = self._tables.report(seat, self._tables.rows)
                self.rewards[agent] = report.rewards.item()
                self.infos[agent] = report.infos()[0]
            self.terminations = dict.fromkeys(self.agents, report.terminated.item())
            self.truncations = dict.fromkeys(self.agents, report.truncated.item())
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()


def env(players: int = DEFAULT_SEATS, render_mode: str | None = None, **options: Any) -> OldMaidAEC:
    """A PettingZoo AEC environment, whose seats are `player_0` onward."""
    return OldMaidAEC(players, render_mode, **options)
