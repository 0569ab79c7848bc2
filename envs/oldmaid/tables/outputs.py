"""The arrays that a step fills. They are new each time, so callers may keep them."""

from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine.codes import INFO_KEYS, OVER
from oldmaid.engine.machine.simd import SLACK
from oldmaid.engine.records import Array
from oldmaid.layout import Layout

Observation = dict[str, Array]


def blank_observations(layout: Layout, rows: int) -> Observation:
    return {
        "observation": _with_slack(rows, layout.size, np.float32),
        "action_mask": _with_slack(rows, layout.actions, np.int8),
    }


def blank_states(layout: Layout, rows: int) -> Array:
    return _with_slack(rows, len(layout.state_high), np.float32)


def _with_slack(rows: int, width: int, dtype: type) -> Array:
    return np.ndarray((rows, width), dtype, np.empty(rows * width + SLACK, dtype))


class SeatsOutcome(NamedTuple):
    """What a step gives a caller that plays every seat."""

    actors: Array
    rewards: Array  # by table and seat
    terminated: Array
    truncated: Array
    illegal: Array

    @classmethod
    def blank(cls, rows: int, seats: int) -> "SeatsOutcome":
        flags = np.zeros((3, rows), np.bool_)
        return cls(np.empty(rows, np.int64), np.zeros((rows, seats)), *flags)

    @classmethod
    def before_a_step(cls, tables: Array, seats: int) -> "SeatsOutcome":
        """How these TABLE records stand. A `reset_mask` may have left some matches over."""
        outcome, over = cls.blank(len(tables), seats), tables["phase"] == OVER
        outcome.actors[:] = np.maximum(tables["actor"], 0)
        outcome.terminated[:] = over & ~tables["truncated"]
        outcome.truncated[:] = over & tables["truncated"]
        return outcome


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
