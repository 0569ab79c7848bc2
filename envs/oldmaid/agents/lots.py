"""A pool: its members, their weights, and the lots by which one is drawn for a match."""

import copy
import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

from oldmaid.agents import pools
from oldmaid.agents.players import as_agent
from oldmaid.agents.protocol import Agent, name_of
from oldmaid.errors import InputError, short_repr
from oldmaid.limits import MAX_POOL
from oldmaid.settings import is_list, normalise

_WEIGHT = re.compile(r"(.+)\*([^*()/]*)")
_POSITIVE_NUMBER = re.compile(r"(?=[0.]*[1-9])[0-9]{0,30}\.?[0-9]{0,30}([eE][+-]?[0-9]{1,2})?")
_MOST_REPEATS = 3  # in a pool's name, before they are written as a weight
_MOST_EQUAL_LOTS = 2**17


class Weighted(NamedTuple):
    """An entry of a pool: an agent or a named pool, drawn as often as `weight` plain entries."""

    player: Any
    weight: Fraction = Fraction(1)

    @classmethod
    def of(cls, entry: object) -> "Weighted":
        """Text may end with its weight, as `train-pool*6` does."""
        if isinstance(entry, Weighted):
            return entry
        if not isinstance(entry, str) or not (written := _WEIGHT.fullmatch(entry)):
            return cls(entry)
        if not _POSITIVE_NUMBER.fullmatch(written[2].strip()):
            raise InputError(f"{short_repr(entry)} needs a weight above 0, such as *6 or *0.5")
        return cls(written[1].strip(), Fraction(written[2]))

    @property
    def is_named_pool(self) -> bool:
        return isinstance(self.player, str)

    @property
    def members(self) -> tuple[Agent, ...]:
        return pools.members(self.player) if self.is_named_pool else (self.player,)

    @property
    def name(self) -> str:
        return str(self.player) if self.is_named_pool else name_of(self.player)


class Pool:
    """The agents that can fill a seat. Iterating over it gives each of them once.

    Attributes:
        entries: What it was made from.
        members: Its agents, of which two that are equal but not the same object are two.
        weights: A whole number for each member.
        lots: For each lot, its member's number and its width. Deal codes rest on their order:
            each entry's members take turns at equal lots. Where that would take too many, each
            member has one lot, as wide as its weight.
    """

    def __init__(self, entries: Iterable[Weighted]) -> None:
        self.entries = tuple(entries)
        agents = {id(agent): agent for entry in self.entries for agent in entry.members}
        numbers = {key: number for number, key in enumerate(agents)}
        self.members, self.weights = tuple(agents.values()), [0] * len(agents)
        # The lots for a weight of 1, so that a named pool is drawn as often as any other entry.
        share = math.lcm(*(len(entry.members) * entry.weight.denominator for entry in self.entries))
        self._has_equal_lots = share * sum(w for _, w in self.entries) <= _MOST_EQUAL_LOTS
        equal_lots = []
        for entry in self.entries:
            turns = int(share * entry.weight / len(entry.members))
            for agent in entry.members:
                self.weights[numbers[id(agent)]] += turns
            if self._has_equal_lots:
                equal_lots += [(numbers[id(agent)], 1) for agent in entry.members] * turns
        self.lots = equal_lots or list(enumerate(self.weights))

    @classmethod
    def of(cls, agent: Agent) -> Self:
        return cls([Weighted(agent)])

    def __iter__(self) -> Iterator[Agent]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def chances(self) -> list[Fraction]:
        total = sum(self.weights)
        return [Fraction(weight, total) for weight in self.weights]

    @cached_property
    def lot_ends(self) -> list[int]:
        """The lots share out the numbers under 2³². This has the first number past each."""
        ends = list(itertools.accumulate(width for _, width in self.lots))
        return [-(-end * 2**32 // ends[-1]) for end in ends]

    def with_members(self, members: Iterable[Agent]) -> Self:
        """The same pool, with each of these playing for the member in its place."""
        pool = copy.copy(self)
        pool.members = tuple(members)
        return pool

    @cached_property
    def name(self) -> str:
        """The pool as the commands take it."""
        runs = [list(run) for _, run in itertools.groupby(self.entries, lambda entry: entry.name)]
        denominators = (entry.weight.denominator for entry in self.entries)
        scale = math.lcm(*denominators) if self._has_equal_lots else 1
        weights = [scale * sum(entry.weight for entry in run) for run in runs]
        return "/".join(map(_written, (run[0].name for run in runs), weights))


def _written(name: str, weight: Fraction | int) -> str:
    if weight.denominator == 1 and weight <= _MOST_REPEATS:
        return "/".join([name] * int(weight))
    return f"{name}*{float(weight):.15g}"


def as_pool(opponent: object) -> Pool:
    """From a player or a list of them. Text may be a list, as in `train-pool*6/bruno`."""
    if isinstance(opponent, Pool):
        return opponent
    given = opponent.split("/") if isinstance(opponent, str) else opponent
    if isinstance(given, Weighted) or not is_list(given):
        given = [given]
    if not 1 <= len(given) <= MAX_POOL:
        raise InputError(f"a pool holds 1 to {MAX_POOL:,} players, not {len(given):,}")
    return Pool(Weighted(_found(player), weight) for player, weight in map(Weighted.of, given))


def _found(player: object) -> Agent | str:
    is_pool = isinstance(player, str) and pools.is_meant(player)
    return normalise(player) if is_pool else as_agent(player)


def replace_members(seats: Sequence[Pool], replace: Callable[[Agent], Agent]) -> list[Pool]:
    """These pools, with each agent replaced once, however many of them it is in."""
    agents = {id(agent): agent for pool in seats for agent in pool}
    replaced = {key: replace(agent) for key, agent in agents.items()}
    return [pool.with_members(replaced[id(agent)] for agent in pool) for pool in seats]
