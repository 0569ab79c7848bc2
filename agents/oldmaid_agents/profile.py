"""An agent's bluff profile: what it raises, and whose raised cards it takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oldmaid import Agent, Layout
from oldmaid.agents.protocol import Watcher
from oldmaid.engine.codes import DRAW, PASS, RAISE
from oldmaid.engine.records import Array


@dataclass(frozen=True)
class Raises:
    """Shares of some offers, or None for each if there were none."""

    offers: int
    old_maid: float | None
    plain: float | None
    nothing: float | None


@dataclass(frozen=True)
class Takes:
    """Of one seat's raised cards that could have been refused."""

    seat: int
    raises: int
    taken: float | None
    by_chance: float | None  # what ignoring the raise would give


@dataclass(frozen=True)
class Profile:
    holding_old_maid: Raises
    otherwise: Raises  # every offer, where the Old Maid is secret
    takes: list[Takes]


class ProfilingAgent(Watcher):
    """Plays as a seated agent does, and sums the probabilities that it gives."""

    def __init__(self, agent: Agent, layout: Layout) -> None:
        super().__init__(agent)
        self.layout = layout
        self._raises, self._takes = np.zeros((2, 4)), np.zeros((layout.seats, 3))

    def note(self, observations: Array, masks: Array, probs: Array) -> None:
        part = {name: observations[:, where] for name, where in self.layout.parts.items()}
        slots = masks.sum(axis=1)
        raises, draws = np.split(probs[:, 1:], [len(self.layout.classes)], axis=1)

        old_maid, ones = (raises * part["old_maid"]).sum(axis=1), np.ones(len(probs))
        offers = np.column_stack([ones, old_maid, raises.sum(axis=1) - old_maid, probs[:, PASS]])
        holding, raising = part["old_maid"].any(axis=1), part["phase"][:, RAISE] == 1
        self._raises += np.array([raising & holding, raising & ~holding]) @ offers

        could_refuse = (part["phase"][:, DRAW] == 1) & part["raised_slot"].any(axis=1) & (slots > 1)
        answers = np.column_stack([ones, (draws * part["raised_slot"]).sum(axis=1), 1 / slots])
        self._takes += part["giver"][could_refuse].T @ answers[could_refuse]

    def profile(self) -> Profile:
        """Opponents are numbered from the agent's own seat."""
        holding, otherwise = (Raises(*_shares(sums)) for sums in self._raises)
        takes = [Takes(seat, *_shares(self._takes[seat])) for seat in range(1, self.layout.seats)]
        return Profile(holding, otherwise, takes)


def _shares(sums: Any) -> list[Any]:
    count, *totals = sums.tolist()
    return [round(count), *(max(0.0, total / count) if count else None for total in totals)]
