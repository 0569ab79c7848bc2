"""The native Gymnasium vector environments."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from oldmaid import rendering
from oldmaid.engine.kernels import INFO_KEYS
from oldmaid.engine.records import Array
from oldmaid.learner import LearnerTables
from oldmaid.outputs import Observation, Report
from oldmaid.seating import Opponent
from oldmaid.simple import SimpleAction, simple_spaces


class OldMaidVectorEnv(VectorEnv[Observation, Array, Array]):
    """Many tables, stepped in compiled code. Table i plays as a single one seeded `seed + i`."""

    autoreset_mode = AutoresetMode.NEXT_STEP  # TorchRL looks here, and Gymnasium in the metadata
    metadata = {"autoreset_mode": autoreset_mode, **rendering.METADATA}  # noqa: RUF012

    def __init__(
        self, num_envs: int = 1, opponents: Sequence[Opponent] | None = None, **options: Any
    ) -> None:
        self._tables = LearnerTables(num_envs, opponents, **options)
        self.num_envs = self._tables.count
        self.layout = self._tables.game.layout
        self.render_mode = self._tables.render_mode
        self.single_observation_space = single = self.layout.observation_space()
        self.single_action_space = self.layout.action_space()
        self.observation_space = spaces.Dict(
            **{key: _repeated(box, self.num_envs) for key, box in single.spaces.items()}
        )
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, self.layout.actions))

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options["deal"]` is one code for every table, or a list with one for each."""
        self._tables.reset(seed, options)
        if seed is not None:
            super().reset(seed=int(self._tables.batch.tables[0]["seed"]))
        self._show()
        return self._tables.learner_observations(), _info(self._tables.learner_report())

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        seen, report = self._tables.learner_step(actions)
        self._show()
        return seen, report.rewards, report.terminated, report.truncated, _info(report)

    def action_masks(self) -> Array:
        return self._tables.masks()

    def deal_codes(self) -> list[str]:
        """Each table's current code. A code gives away every hand."""
        return self._tables.deal_codes()

    def render(self) -> tuple[Any, ...] | None:
        frames = tuple(self._tables.render(row) for row in range(self.num_envs))
        return None if frames[0] is None else frames

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()


class SimpleVectorEnv(OldMaidVectorEnv):
    """The simple view of many tables."""

    def __init__(
        self, num_envs: int = 1, opponents: Sequence[Opponent] | None = None, **options: Any
    ) -> None:
        super().__init__(num_envs, opponents, **options)
        self.single_observation_space, self.single_action_space = simple_spaces(self.layout)
        self.observation_space = _repeated(self.single_observation_space, self.num_envs)
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, len(SimpleAction)))

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        seen, info = super().reset(seed=seed, options=options)
        return seen["observation"], info

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        seen, rewards, terminated, truncated, info = super().step(self._tables.from_simple(actions))
        return seen["observation"], rewards, terminated, truncated, info

    def action_masks(self) -> Array:
        return np.ones((self.num_envs, len(SimpleAction)), np.bool_)


def _info(report: Report) -> dict[str, Any]:
    info, everywhere = {}, np.ones(len(report.info), np.bool_)
    for column, key in enumerate(INFO_KEYS):
        # Gymnasium marks the tables that have each key. Here all do.
        info[key], info[f"_{key}"] = report.info[:, column], everywhere
    return info


def _repeated(box: Any, count: int) -> Any:
    """Like `batch_space`, whose copied bounds would take more memory than the tables do."""
    batched = copy.copy(box)
    batched._shape = (count, *box.shape)
    for bound in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, bound, np.broadcast_to(getattr(box, bound), batched.shape))
    return batched
