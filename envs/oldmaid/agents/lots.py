"""A pool: its members, their weights, and the lots by which one is drawn for a match."""

import copy
import itertools
import math
import numbers
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

from oldmaid.agents import pools
from oldmaid.agents.habit import BOTS
from oldmaid.agents.players import as_agent, loader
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
        places = {key: number for number, key in enumerate(agents)}
        self.members, self.weights = tuple(agents.values()), [0] * len(agents)
        # The lots for a weight of 1, so that a named pool is drawn as often as any other entry.
        share = math.lcm(*(len(entry.members) * entry.weight.denominator for entry in self.entries))
        self._has_equal_lots = share * sum(w for _, w in self.entries) <= _MOST_EQUAL_LOTS
        equal_lots = []
        for entry in self.entries:
            turns = int(share * entry.weight / len(entry.members))
            for agent in entry.members:
                self.weights[places[id(agent)]] += turns
            if self._has_equal_lots:
                equal_lots += [(places[id(agent)], 1) for agent in entry.members] * turns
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
    """The pool of a player, a list of them, or a dict of their weights. Text may be a list too,
    as `train-pool*6/bruno` is."""
    if isinstance(opponent, Pool):
        return opponent
    entries = counted_entries(_entries_of(opponent))
    if not all(map(_needs_no_loading, entries)):
        entries = loader().load_pool(entries)
    return Pool(Weighted(_found(player), weight) for player, weight in map(Weighted.of, entries))


def counted_entries(given: Iterable[Any]) -> list[Any]:
    """A pool's entries as a list. No more of them is read than it takes to refuse too many."""
    entries = list(itertools.islice(given, MAX_POOL + 1))
    if not 1 <= len(entries) <= MAX_POOL:
        found = "more" if entries else "none"
        raise InputError(f"a pool holds 1 to {MAX_POOL:,} players, and this one names {found}")
    return entries


def weighted_entries(weights: Mapping[Any, Any]) -> Iterator[Weighted]:
    for player, weight in weights.items():
        is_number = isinstance(weight, numbers.Real) and not isinstance(weight, bool)
        if not is_number or not 0 < weight < math.inf:
            raise InputError(
                f"{short_repr(player)} needs a weight above 0, not {short_repr(weight)}"
            )
        yield Weighted(player, Fraction(str(weight)))  # so that 0.7 draws as the text *0.7 does


def _entries_of(opponent: object) -> Iterator[Any]:
    if isinstance(opponent, Mapping):
        yield from weighted_entries(opponent)
    elif isinstance(opponent, str):
        parts = opponent.split("/")
        yield from parts if all(map(_needs_no_loading, parts)) else loader().split_pool(opponent)
    elif is_list(opponent) and not isinstance(opponent, Weighted):
        for entry in opponent:
            yield from _entries_of(entry) if isinstance(entry, str) else [entry]
    else:
        yield opponent


def _needs_no_loading(entry: object) -> bool:
    player = entry.player if isinstance(entry, Weighted) else entry
    if not isinstance(player, str):
        return True
    name = player.partition("*")[0]
    return normalise(name) in (*BOTS, *pools.ALL_NAMES)


def _found(player: object) -> Agent | str:
    is_pool = isinstance(player, str) and normalise(player) in pools.ALL_NAMES
    return normalise(player) if is_pool else as_agent(player)


def replace_members(seats: Sequence[Pool], replace: Callable[[Agent], Agent]) -> list[Pool]:
    """These pools, with each agent replaced once, however many of them it is in."""
    agents = {id(agent): agent for pool in seats for agent in pool}
    replaced = {key: replace(agent) for key, agent in agents.items()}
    return [pool.with_members(replaced[id(agent)] for agent in pool) for pool in seats]
