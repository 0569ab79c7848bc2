"""The engine's LABELS records, as the arrays that users are given."""

import numpy as np

from oldmaid.agents import pools
from oldmaid.agents.seating import Seating
from oldmaid.engine.codes import NONE
from oldmaid.engine.records import Array, NamedArrays


class Labeller:
    def __init__(self, seating: Seating) -> None:
        self._others = len(seating.seats) - 1
        members = []
        for pool in seating.seats:
            members += [number for number, _ in pool.lots] if pool else [NONE]
        self._members = np.array(members + [NONE] * len(seating.reserves))
        families = pools.family_numbers()
        self._families = np.array(
            [families.get(agent.script, NONE) if agent else NONE for agent in seating.candidates]
        )

    def __call__(self, records: Array) -> NamedArrays:
        players = records["player"][:, : self._others]
        return {
            "old_maid_seat": records["old_maid_seat"].astype(np.int64),
            "raised_is_old_maid": records["raised_is_old_maid"].copy(),
            "member": self._members[players],
            "family": self._families[players],
            "habit": records["habit"][:, : self._others].copy(),
        }
