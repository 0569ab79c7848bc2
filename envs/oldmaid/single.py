"""The Gymnasium environments: one table, with the learner in seat 0."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import gymnasium
import numpy as np

from oldmaid import rendering
from oldmaid.engine.records import NONE, Array
from oldmaid.errors import InputError
from oldmaid.learner import LEARNER, LearnerTables
from oldmaid.outputs import Observation
from oldmaid.replay import Replay, episode_replays
from oldmaid.seating import Opponent
from oldmaid.simple import SimpleAction, simple_spaces
from oldmaid.view import View


class OldMaidEnv(gymnasium.Env[Observation, Any]):
    """A step is one of the learner's decisions; the opponents' turns pass in between."""

    metadata = dict(rendering.METADATA)  # noqa: RUF012

    def __init__(self, opponents: Sequence[Opponent] | None = None, **options: Any) -> None:
        self._tables = LearnerTables(1, opponents, **options)
        self.layout = self._tables.game.layout
        self.render_mode = self._tables.render_mode
        self.observation_space = self.layout.observation_space()
        self.action_space = self.layout.action_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self._tables.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        observation, _, _, _, info = self._outcome()
        return observation, info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._tables.standing()[0] == NONE:
            raise InputError("the episode is over: call reset()")
        self._tables.step_one(action)
        return self._outcome()

    def action_masks(self) -> Array:
        """True for each legal action, as MaskablePPO expects."""
        return self._tables.masks()[0]  # type: ignore[no-any-return]

    def view(self) -> View:
        """The learner's observation, in words."""
        return self._tables.learner_view(0)

    def clone(self) -> Self:
        """A cheap copy, which plays on exactly as this one would."""
        twin = copy.copy(self)
        twin._tables = self._tables.clone()
        return twin

    def redeal(self, seed: int | None = None) -> None:
        """Draw afresh all that the learner cannot know. It is not an exact posterior."""
        self._tables.redeal(LEARNER, seed)

    def deal_code(self) -> str:
        """The current round's code. It gives away every hand."""
        return self._tables.deal_code(0)

    def replays(self) -> list[Replay]:
        """A replay of each round of this episode that has ended."""
        self._tables.require_replayable()
        return episode_replays(self._tables, self._tables.player_names(0))

    def render(self) -> Any:
        return self._tables.render(0)

    def _outcome(self) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        report = self._tables.learner_report()
        if self.render_mode == "human":
            self.render()
        observation = self._tables.observe_one(LEARNER, self.layout.memory)
        ends = bool(report.terminated[0]), bool(report.truncated[0])
        return observation, float(report.rewards[0]), *ends, report.infos()[0]


class SimpleEnv(OldMaidEnv):
    """The simple view: a flat observation, and five actions that are always legal."""

    def __init__(self, opponents: Sequence[Opponent] | None = None, **options: Any) -> None:
        super().__init__(opponents, **options)
        self.observation_space, self.action_space = simple_spaces(self.layout)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        return super().step(self._tables.from_simple([action])[0])

    def action_masks(self) -> Array:
        return np.ones(len(SimpleAction), np.bool_)

    def _outcome(self) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        seen, reward, terminated, truncated, info = super()._outcome()
        return seen["observation"], reward, terminated, truncated, info
