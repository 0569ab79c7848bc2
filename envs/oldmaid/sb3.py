"""The Stable-Baselines3 `VecEnv`s. Importing this module loads torch."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Unpack

import gymnasium
import numpy as np
from stable_baselines3.common import vec_env
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from oldmaid.agents.seating import Opponent
from oldmaid.engine.codes import PASS
from oldmaid.engine.records import Array
from oldmaid.errors import InputError, short_repr
from oldmaid.one_seat import LEARNER, LearnerEnv, LearnerOptions, LearnerTables
from oldmaid.simple import SimpleAction
from oldmaid.tables.outputs import Observation

__all__ = ["SelfPlayVecEnv", "SimpleVecEnv", "VecEnv"]

_ATTRIBUTES = "render_mode", "layout", "observation_space", "action_space", "metadata", "opponents"


class VecEnv(LearnerEnv, vec_env.VecEnv):
    """Many tables for Stable-Baselines3, with the learner in seat 0 of each.

    A table that finishes is dealt again in the same step.

    Args:
        num_envs: The number of tables.
        opponents: Who sits in seats 1 onward: for each, an agent, its name, or a pool. The
            default is Bruno, Rusty and Mochi.
        seed: Fixes the deals from the first `reset` on.
        **options: The game options and switches, and also `pool`, `players`, `render_mode`,
            `threads` and `labels`.

    Raises:
        InputError: An option is unknown or out of range.

    Examples:
        >>> from oldmaid.sb3 import VecEnv
        >>> VecEnv(num_envs=8, opponents=["rusty"], seed=0).reset()["action_mask"].shape
        (8, 29)
    """

    # `_seeds`, `_options` and their kin are how SB3 hands `seed` and `set_options` to a subclass.

    def __init__(
        self,
        num_envs: int = 1,
        opponents: Sequence[Opponent] | None = None,
        *,
        seed: int | None = None,
        **options: Unpack[LearnerOptions],
    ) -> None:
        self._tables = LearnerTables(num_envs, opponents, options)
        self._tables.seed(seed)
        self.layout = self._tables.game.layout
        self.render_mode = self._tables.render_mode
        self._masks: Array | None = None
        self._returns = np.zeros(self._tables.count)
        self._lengths = np.zeros(self._tables.count, np.int64)
        super().__init__(self._tables.count, *self.layout.spaces(self._is_simple))

    def reset(self) -> Observation:
        seeds: Any = None if self._seeds[0] is None else self._seeds
        self._tables.reset(seeds, self._merged_options())
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self.reset_infos = self._tables.infos(self._tables.outcome(), self._tables.rows)
        return self._hand_over(self._tables.observations())

    def step_async(self, actions: Array) -> None:
        self._actions = self._full_actions(actions)

    def step_wait(self) -> VecEnvStepReturn:
        tables = self._tables
        tables.step(self._actions)
        outcome = tables.outcome()
        dones = outcome.terminated | outcome.truncated
        infos = tables.infos(outcome, tables.rows, **{"TimeLimit.truncated": False})
        for row in np.flatnonzero(outcome.truncated):
            infos[row]["TimeLimit.truncated"] = True

        ended = np.flatnonzero(dones)
        final = tables.observations(ended)
        tables.advance(ended, np.full(len(ended), PASS))
        fresh = tables.infos(tables.outcome(ended), ended)
        for row, seen, mask, info in zip(ended.tolist(), *final.values(), fresh, strict=True):
            last = {"observation": seen, "action_mask": mask}
            infos[row]["terminal_observation"] = self._shown(last)
            self.reset_infos[row] = info
        self._report_episodes(outcome.rewards, ended, infos)
        seen = self._hand_over(tables.observations())
        return seen, outcome.rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        """A row for each table, with True for each legal action, as MaskablePPO expects."""
        if self._is_simple:
            return self._tables.masks(simple=True)
        self._tables.require_dealt()
        return np.array(self._masks)

    def deal_codes(self) -> list[str]:
        """Each table's current code. A code gives away every hand."""
        return self._tables.deal_codes()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call `action_masks`, `deal_code`, `view` or `render` on the chosen tables, or
        `set_opponents` on them all."""
        if method_name == "set_opponents":
            if indices is not None:
                raise InputError("set_opponents changes every table, so it takes no indices")
            self.set_opponents(*args, **kwargs)
            return [None] * self.num_envs
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[list(self._get_indices(indices))])
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = self._get_indices(indices)
        if attr_name in _ATTRIBUTES:
            return [getattr(self, attr_name) for _ in rows]
        if attr_name == "action_masks":
            return [lambda row=row: self.action_masks()[row] for row in rows]
        tables = self._tables
        by_row: dict[str, Callable[[int], Any]] = {
            "deal_code": tables.deal_code,
            "view": partial(tables.view, LEARNER),
            "render": tables.render,
        }
        if attr_name in by_row:
            return [partial(by_row[attr_name], row) for row in rows]
        raise AttributeError(f"the tables have no attribute {attr_name!r}")

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name != "opponents":
            raise AttributeError(
                f"cannot set {attr_name!r}: the tables' options are fixed when made"
            )
        self.env_method("set_opponents", value, indices=indices)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return self.env_method("render")

    def close(self) -> None:
        """There is nothing to release."""

    def _report_episodes(self, rewards: Array, ended: Array, infos: list[dict[str, Any]]) -> None:
        """SB3 logs `ep_rew_mean` from these. Unlike `Monitor`'s, they hold no time of day."""
        self._returns += rewards
        self._lengths += 1
        totals = self._returns[ended].round(6).tolist(), self._lengths[ended].tolist()
        for row, paid, steps in zip(ended.tolist(), *totals, strict=True):
            infos[row]["episode"] = {"r": paid, "l": steps}
        self._returns[ended] = self._lengths[ended] = 0

    def _hand_over(self, seen: Observation) -> Observation:
        if self.render_mode == "human":
            self.env_method("render")
        self._masks = seen["action_mask"].astype(np.bool_)
        return self._shown(seen)  # type: ignore[no-any-return]

    def _merged_options(self) -> dict[str, Any]:
        """One set of options from SB3's for each table, which may differ only in deal codes."""
        shared = [{k: v for k, v in options.items() if k != "deal"} for options in self._options]
        if any(options != shared[0] for options in shared):
            raise InputError("only deal codes can differ between the tables' reset options")
        deals = [options.get("deal") for options in self._options]
        return shared[0] | {"deal": deals if any(d is not None for d in deals) else None}


class SimpleVecEnv(VecEnv):
    """A `VecEnv` of the simple view, for algorithms without masks. It has the same arguments."""

    _is_simple = True


class SelfPlayVecEnv(vec_env.VecEnv):
    """SuperSuit's batch of Parallel environments, so that one SB3 model plays every seat.

    SuperSuit's own SB3 class passes on no masks, no seed and no word of a truncation.

    Args:
        batch: What `supersuit.concat_vec_envs_v1` makes of an `oldmaid.parallel_env`.

    Raises:
        InputError: `batch` is anything else.
    """

    def __init__(self, batch: Any) -> None:
        batch = getattr(batch, "venv", batch)  # from under that class
        if not hasattr(batch, "env_is_wrapped"):
            raise InputError(
                "SelfPlayVecEnv takes the batch that SuperSuit makes of a parallel_env, "
                f"not {short_repr(batch)}"
            )
        self._batch = batch
        super().__init__(batch.num_envs, batch.observation_space, batch.action_space)

    def reset(self) -> Any:
        self._seen, self.reset_infos = self._batch.reset(self._seeds[0], self._options[0] or None)
        self._reset_seeds()
        self._reset_options()
        return self._seen

    def step_async(self, actions: Array) -> None:
        self._batch.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        self._seen, rewards, terminated, truncated, infos = self._batch.step_wait()
        for info, cut_short in zip(infos, truncated, strict=True):
            info["TimeLimit.truncated"] = bool(cut_short)
        return self._seen, rewards, np.logical_or(terminated, truncated), infos

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = self._get_indices(indices)
        if attr_name == "action_masks":
            return [partial(self._mask, row) for row in rows]
        return [getattr(self._batch, attr_name) for _ in rows]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r} through SuperSuit's batch")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._batch.close()

    def _mask(self, row: int) -> Array:
        if isinstance(self._seen, dict):
            return np.array(self._seen["action_mask"][row], np.bool_)
        return np.ones(len(SimpleAction), np.bool_)
