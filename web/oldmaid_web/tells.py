"""The person's bluff profile over one round, as counts that the page can add up."""

from typing import Any

import numpy as np

from oldmaid import Habit, Layout
from oldmaid.tables.outputs import Observation
from oldmaid_agents.profile import ProfilingAgent, Raises


class Tells:
    """The person's moves, as an agent that gave each of them probability 1."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._sums = ProfilingAgent(Habit(), layout)

    def note(self, seen: Observation, action: int) -> None:
        rows = seen["observation"][None], seen["action_mask"][None]
        self._sums.note_actions(*rows, np.array([action]))

    def counts(self) -> dict[str, Any]:
        profile = self._sums.profile()
        otherwise = "secret" if self.layout.odd_class is None else "otherwise"
        return {
            "raises": {
                "holding": _raises(profile.holding_old_maid),
                otherwise: _raises(profile.otherwise),
            },
            "takes": {
                takes.seat: {
                    "raises": takes.raises,
                    "taken": round(takes.raises * (takes.taken or 0)),
                    "by_chance": takes.raises * (takes.by_chance or 0),
                }
                for takes in profile.takes
                if takes.raises
            },
        }


def _raises(shares: Raises) -> dict[str, int]:
    kinds = ("old_maid", "plain", "nothing")
    return {kind: round(shares.offers * (getattr(shares, kind) or 0)) for kind in kinds}
