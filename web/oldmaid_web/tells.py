"""The person's bluff profile over one round, as counts that the page can add up."""

from typing import Any

import numpy as np

from oldmaid import Layout
from oldmaid.tables.outputs import Observation
from oldmaid_agents.profile import BluffProfile


class Tells:
    """The person's moves, as an agent that gave each of them probability 1."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._sums = BluffProfile(layout)

    def note(self, seen: Observation, action: int) -> None:
        self._sums.note_actions(seen["observation"][None], np.array([action]))

    def counts(self) -> dict[str, Any]:
        otherwise, holding = (
            dict(zip(("old_maid", "plain", "nothing"), map(round, raised), strict=True))
            for _, *raised in self._sums.raises.sum(axis=(1, 2)).tolist()
        )
        by_seat = enumerate(self._sums.takes.sum(axis=(0, 2)).tolist())
        lacking = "secret" if self.layout.odd_class is None else "otherwise"
        return {
            "raises": {"holding": holding, lacking: otherwise},
            "takes": {
                seat: {"raises": round(faced), "taken": round(taken), "by_chance": by_chance}
                for seat, (faced, taken, by_chance) in by_seat
                if faced
            },
        }
