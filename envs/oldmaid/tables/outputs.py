"""The arrays that a step fills. They are new each time, so callers may keep them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine.codes import INFO_KEYS
from oldmaid.engine.machine.simd import SLACK
from oldmaid.engine.records import Array
from oldmaid.layout import Layout
from oldmaid.threads import Answer, share_out, worth_waking

Observation = dict[str, Array]


def write_observations(
    kernel: Callable[..., Answer], layout: Layout, rows: int, threads: int, least: int
) -> tuple[Observation, list[Answer]]:
    """Run a kernel that writes observations, in as many threads as have `least` rows each."""
    threads = worth_waking(rows, threads, least)
    claimed = np.zeros((threads, 16), np.int64)  # wide, so that no two counts share a cache line
    room = rows + SLACK * threads * (threads > 1)
    out = _with_slack(room, layout.size, np.float32)
    masks = _with_slack(room, layout.actions, np.int8)
    if threads == 1:
        return {"observation": out, "action_mask": masks}, [kernel(out, masks, claimed, 0)]
    answers = share_out(partial(kernel, out, masks, claimed), range(threads), threads)
    return {"observation": out[:rows], "action_mask": masks[:rows]}, answers


def _with_slack(rows: int, width: int, dtype: type) -> Array:
    return np.ndarray((rows, width), dtype, np.empty(rows * width + SLACK, dtype))


class Outcome(NamedTuple):
    rewards: Array
    terminated: Array
    truncated: Array
    info: Array  # a column for each of INFO_KEYS

    @classmethod
    def blank(cls, rows: int) -> "Outcome":
        info = np.empty((rows, len(INFO_KEYS)), np.int32)
        return cls(np.empty(rows), np.empty(rows, np.bool_), np.empty(rows, np.bool_), info)

    def infos(self, **shared: Any) -> list[dict[str, Any]]:
        """A dict for each row. Most rows are all zeros, and copying a dict is quick."""
        zeros = dict.fromkeys(INFO_KEYS, 0) | shared
        infos = [zeros.copy() for _ in range(len(self.info))]
        for row, column in zip(*(axis.tolist() for axis in self.info.nonzero()), strict=True):
            infos[row][INFO_KEYS[column]] = self.info.item(row, column)
        return infos
