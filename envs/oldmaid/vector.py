"""The native Gymnasium vector environments."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from oldmaid.agents.seating import Opponent
from oldmaid.engine.codes import INFO_KEYS
from oldmaid.engine.records import Array
from oldmaid.errors import InputError
from oldmaid.one_seat import LEARNER, LearnerEnv, LearnerOptions, LearnerTables
from oldmaid.rendering import modes
from oldmaid.tables.outputs import Observation, Outcome


class OldMaidVectorEnv(LearnerEnv, VectorEnv[Observation, Array, Array]):
    """Many tables, as `gymnasium.make_vec("oldmaid:OldMaid-v0")` makes them.

    Table `i` plays as a single environment seeded `seed + i`.

    Args:
        num_envs: The number of tables.
        opponents: Who sits in seats 1 onward: for each, an agent, its name, or a pool. The
            default is Bruno, Rusty and Mochi.
        max_episode_steps: Must be None. `max_draws` limits a round.
        autoreset_mode: Must be `AutoresetMode.NEXT_STEP`.
        disable_env_checker: Is ignored.
        **options: The game options and switches, and also `pool`, `players`, `render_mode`,
            `threads` and `labels`.

    Raises:
        InputError: An option is unknown or out of range.
    """

    autoreset_mode = AutoresetMode.NEXT_STEP  # TorchRL looks here, and Gymnasium in the metadata
    metadata = {"autoreset_mode": autoreset_mode, **modes.METADATA}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        opponents: Sequence[Opponent] | None = None,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        disable_env_checker: bool | None = None,  # `make`'s keyword: a batch has no checker
        **options: Unpack[LearnerOptions],
    ) -> None:
        if max_episode_steps not in (None, -1):  # -1 is Gymnasium's word for no limit
            raise InputError(
                "the native batch takes no max_episode_steps: cap each round with max_draws, "
                'or give make_vec vectorization_mode="sync"'
            )
        if autoreset_mode not in (self.autoreset_mode, self.autoreset_mode.value):
            raise InputError(
                "the native batch resets on the next step: for another mode, give make_vec "
                'vectorization_mode="sync" and vector_kwargs={"autoreset_mode": ...}'
            )
        self._tables = LearnerTables(num_envs, opponents, options)
        self.num_envs = self._tables.count
        self.layout = self._tables.game.layout
        self.render_mode = self._tables.render_mode
        of_one_table = self.layout.spaces(self._is_simple)
        self.single_observation_space, self.single_action_space = of_one_table
        self.observation_space = _batched(self.single_observation_space, self.num_envs)
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, self.single_action_space.n))

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options["deal"]` is one code for every table, or a list with one for each."""
        with self._tables.seeding(self, seed) as dealing:
            self._tables.reset(dealing, options)
        self._render_for_human()
        return self._shown(self._tables.observations()), self._info(self._tables.outcome())

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        seen, outcome = self._tables.learner_step(self._full_actions(actions))
        self._render_for_human()
        ends = outcome.terminated, outcome.truncated
        return self._shown(seen), outcome.rewards, *ends, self._info(outcome)

    def action_masks(self) -> Array:
        """A row for each table, with True for each legal action."""
        return self._tables.masks(self._is_simple)

    def state(self) -> Array:
        """All the cards at each table, for a centralised critic. See `layout.state_parts`."""
        return self._tables.state()

    def deal_codes(self) -> list[str]:
        """Each table's current code. A code gives away every hand."""
        return self._tables.deal_codes()

    def render(self) -> tuple[Any, ...] | None:
        frames = tuple(self._tables.render(row) for row in range(self.num_envs))
        return None if frames[0] is None else frames

    def _info(self, outcome: Outcome) -> dict[str, Any]:
        info = _with_marks(dict(zip(INFO_KEYS, outcome.info.T, strict=True)), self.num_envs)
        if self._tables.gives_labels:
            labels = self._tables.batch.labels(LEARNER, self._tables.rows)
            info |= _with_marks({"labels": _with_marks(labels, self.num_envs)}, self.num_envs)
        return info

    def _render_for_human(self) -> None:
        if self.render_mode == "human":
            self.render()


class SimpleVectorEnv(OldMaidVectorEnv):
    """The simple view of many tables."""

    _is_simple = True


def _with_marks(values: dict[str, Any], count: int) -> dict[str, Any]:
    """Gymnasium marks the tables that have each key. Here all do."""
    info, everywhere = {}, np.ones(count, np.bool_)
    for key, value in values.items():
        info[key], info[f"_{key}"] = value, everywhere
    return info


def _batched(space: Any, count: int) -> Any:
    if isinstance(space, spaces.Dict):
        return spaces.Dict({key: _BatchedBox(box, count) for key, box in space.items()})
    return _BatchedBox(space, count)


class _BatchedBox(spaces.Box):
    """`batch_space` would copy the bounds, which would take more memory than the tables do."""

    def __init__(self, row: Any, count: int) -> None:
        super().__init__(row.low, row.high, dtype=row.dtype)
        for bound in ("low", "high", "bounded_below", "bounded_above"):
            setattr(self, bound, np.broadcast_to(getattr(row, bound), (count, *row.shape)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.low.shape if hasattr(self, "low") else super().shape
