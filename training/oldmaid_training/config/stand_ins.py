"""`self` and `past`: the names in `vs` that only a training run can fill."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from oldmaid import Agent
from oldmaid.agents import pools
from oldmaid.agents.seating import Pool, as_pool, default_opponents, pool_name


@dataclass(frozen=True, eq=False)
class StandIn:
    name: str
    memory: bool = False
    dossiers: bool = False
    history: int = 0

    def probabilities(self, observations: Any, masks: Any) -> NoReturn:
        raise NotImplementedError(f"the trainer moves for {self.name}")


SELF, PAST = StandIn("self"), StandIn("past")
BY_NAME = {one.name: one for one in (SELF, PAST)}


def any_among(opponents: Sequence[Pool]) -> bool:
    return any(isinstance(one, StandIn) for pool in opponents for one in pool)


def fixed_opponents(opponents: Sequence[Pool]) -> list[Pool]:
    """The opponents that do not change. A seat that has none gets its usual bot."""
    return [
        tuple(_without_stand_ins(pool)) or as_pool(bot)
        for pool, bot in zip(opponents, default_opponents(len(opponents) + 1), strict=True)
    ]


def _without_stand_ins(pool: Pool) -> list[Agent]:
    fixed = [one for one in pool if not isinstance(one, StandIn)]
    # A named pool keeps its order, by which it is known.
    entries = (entry.partition("*")[0] for entry in pool_name(pool).split("/"))
    return fixed if any(map(pools.is_meant, entries)) else in_lowest_terms(fixed)


def in_lowest_terms(pool: list[Agent]) -> list[Agent]:
    """The same chances with the fewest repeats, because the solver counts line-ups."""
    agents, counts = {id(one): one for one in pool}, Counter(map(id, pool))
    common = math.gcd(*counts.values())
    return [agents[key] for key, count in counts.items() for _ in range(count // common)]
