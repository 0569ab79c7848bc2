"""`self` and `past`: the names in `vs` that only a training run can fill."""

from collections.abc import Sequence
from typing import Any, NoReturn

from oldmaid.agents.lots import Pool, Weighted, as_pool
from oldmaid.agents.protocol import ask_for_parts
from oldmaid.agents.seating import default_opponents
from oldmaid.layout import Extras


class StandIn:
    def __init__(self, name: str, extras: Extras | None = None) -> None:
        self.name = name
        ask_for_parts(self, extras or Extras())

    def probabilities(self, observations: Any, masks: Any) -> NoReturn:
        raise NotImplementedError(f"the trainer moves for {self.name}")


SELF, PAST = StandIn("self"), StandIn("past")
BY_NAME = {stand_in.name: stand_in for stand_in in (SELF, PAST)}


def any_among(opponents: Sequence[Pool]) -> bool:
    return any(isinstance(agent, StandIn) for pool in opponents for agent in pool)


def fixed_opponents(opponents: Sequence[Pool]) -> list[Pool]:
    """The opponents that do not change. A seat that has none gets its usual bot."""
    return [
        _without_stand_ins(pool) or as_pool(bot)
        for pool, bot in zip(opponents, default_opponents(len(opponents) + 1), strict=True)
    ]


def _without_stand_ins(pool: Pool) -> Pool:
    fixed = Pool(entry for entry in pool.entries if not isinstance(entry.player, StandIn))
    if any(entry.is_named_pool for entry in fixed.entries):  # which keeps its name
        return fixed
    return Pool(map(Weighted, fixed, fixed.chances))
