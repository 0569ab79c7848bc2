"""The Gymnasium environments: one table, with the learner in seat 0."""

import copy
from collections.abc import Sequence
from typing import Any, Self, Unpack

import gymnasium

from oldmaid.agents.seating import Opponent
from oldmaid.engine.codes import NONE
from oldmaid.engine.records import Array
from oldmaid.errors import InputError
from oldmaid.one_seat import LEARNER, LearnerEnv, LearnerOptions, LearnerTable
from oldmaid.rendering import modes
from oldmaid.replay.file import Replay
from oldmaid.replay.matches import episode_replays
from oldmaid.tables.openings import check_seed
from oldmaid.tables.outputs import Observation
from oldmaid.view import View


class OldMaidEnv(LearnerEnv, gymnasium.Env[Observation, Any]):
    """One table with the learner in seat 0, as `gymnasium.make("oldmaid:OldMaid-v0")` makes it.

    A step is one of the learner's decisions, and the opponents' turns pass in between.

    Args:
        opponents: Who sits in seats 1 onward: for each, an agent, its name, or a pool. The
            default is Bruno, Rusty and Mochi.
        **options: The game options and switches, and also `pool`, `players`, `render_mode`,
            `threads` and `labels`.

    Raises:
        InputError: An option is unknown or out of range.
    """

    metadata = dict(modes.METADATA)  # noqa: RUF012

    def __init__(
        self, opponents: Sequence[Opponent] | None = None, **options: Unpack[LearnerOptions]
    ) -> None:
        self._table = LearnerTable(1, opponents, options)
        self.layout = self._table.game.layout
        self.render_mode = self._table.render_mode
        self.observation_space, self.action_space = self.layout.spaces(self._is_simple)

    @property
    def _tables(self) -> LearnerTable:  # type: ignore[override]
        return self._table

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        with self._table.seeding(self, None if seed is None else check_seed(seed)) as dealing:
            self._table.reset(dealing, options)
        observation, _, _, _, info = self._outcome()
        return observation, info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._table.batch.turn()[0] == NONE:
            raise InputError("the episode is over: call reset()")
        self._table.play(self._full_actions([action])[0])
        return self._outcome()

    def action_masks(self) -> Array:
        """True for each legal action, as MaskablePPO expects."""
        return self._table.masks(self._is_simple)[0]  # type: ignore[no-any-return]

    def view(self) -> View:
        """The learner's observation, in words."""
        return self._table.view(LEARNER)

    def clone(self) -> Self:
        """A cheap copy, which plays on exactly as this one would."""
        twin = copy.copy(self)
        twin._table = self._table.clone()
        return twin

    def redeal(self, seed: int | None = None) -> None:
        """Draw afresh all that the learner cannot know. It is not an exact posterior."""
        self._table.redeal(LEARNER, seed)

    def deal_code(self) -> str:
        """The current round's code. It gives away every hand."""
        return self._table.deal_code()

    def replays(self) -> list[Replay]:
        """A replay of each round of this episode that has ended."""
        return episode_replays(self._table, self._table.player_names())

    def render(self) -> Any:
        return self._table.render(0)

    def _outcome(self) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        outcome = self._table.outcome()
        if self.render_mode == "human":
            self.render()
        observation = self._shown(self._table.observe(LEARNER))
        ends = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        (info,) = self._table.infos(outcome, self._table.rows)
        return observation, float(outcome.rewards[0]), *ends, info


class SimpleEnv(OldMaidEnv):
    """The simple view: a flat observation, and five actions that are always legal."""

    _is_simple = True
