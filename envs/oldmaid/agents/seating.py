"""Who sits where: each seat is the caller's, or is filled from a pool of agents."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, cast

import numpy as np

from oldmaid.agents import pools
from oldmaid.agents.habit import BOTS
from oldmaid.agents.protocol import (
    Agent,
    StatefulAgent,
    extras_of,
    is_simple,
    is_stateful,
    name_of,
    unwrapped,
)
from oldmaid.agents.simple_view import InSimpleView
from oldmaid.agents.style import Style, as_player, is_scripted
from oldmaid.agents.view_agent import ViewAgent
from oldmaid.engine.codes import CALLER
from oldmaid.engine.records import PLAYER
from oldmaid.errors import AgentError, InputError, short_repr, unknown
from oldmaid.game import Game, check_seat_count
from oldmaid.layout import Extras, Layout
from oldmaid.limits import MAX_HISTORY, MAX_LOTS, MAX_POOL
from oldmaid.settings import normalise
from oldmaid.view import View

Player = str | Agent | StatefulAgent | Callable[[View], Any]
Opponent = Player | Sequence[Player]
Pool = tuple[Agent, ...]  # a lot each, so a member that is drawn more often stands more often

DEFAULT_SEATS = 4
_WEIGHT = re.compile(r"(.+)\*([^*()/]*)")
_POSITIVE_DECIMAL = re.compile(r"(?=.*[1-9])[0-9]{0,9}\.?[0-9]{0,9}")
_MOST_REPEATS = 3  # in a pool's name, before they are written as a weight


def default_opponents(players: int) -> list[str]:
    return list(itertools.islice(itertools.cycle(BOTS), check_seat_count(players) - 1))


def as_agent(player: object) -> Agent:
    """A bot by its name, a function of the view, or an agent as it is."""
    if isinstance(player, str):
        if normalise(player) not in BOTS:
            raise unknown("bot", player, BOTS)
        return BOTS[normalise(player)]
    if is_stateful(player) and not isinstance(player, type):
        return cast(Agent, player)  # `ask` tells the two kinds apart
    if callable(player) and not isinstance(player, type) and not hasattr(player, "probabilities"):
        return ViewAgent(player, getattr(player, "__name__", type(player).__name__))
    if isinstance(player, type) or not callable(getattr(player, "probabilities", None)):
        raise InputError(
            "a player is a bot's name, a Habit, a function of the view, or an object with a "
            f"probabilities method or with initial_state and step, not {short_repr(player)}"
        )
    return player  # type: ignore[return-value]


def opponent_seats(
    opponents: Sequence[Opponent] | None = None,
    pool: Opponent | None = None,
    players: int | None = None,
) -> list[Pool]:
    """Seats 1 onward, from the arguments that every single-seat environment takes."""
    if opponents is None:
        opponents = default_opponents(DEFAULT_SEATS if players is None else players)
    if not isinstance(opponents, list | tuple):
        raise InputError(
            f"opponents must be a list, one for each seat, not {short_repr(opponents)}"
        )
    seats = check_seat_count(len(opponents) + 1)
    if players is not None and check_seat_count(players) != seats:
        raise InputError(f"players is {players}, but the opponents and the learner make {seats}")
    seated = [as_pool(opponent) for opponent in opponents]
    return seated if pool is None else [as_pool(pool)] * len(seated)


class Weighted(NamedTuple):
    """An entry of a pool, which is drawn as often as `weight` plain entries."""

    player: Any
    weight: Fraction

    @classmethod
    def of(cls, entry: object) -> "Weighted":
        """Text may end with its weight, as `train-pool*6` does."""
        if isinstance(entry, Weighted):
            return entry
        if not isinstance(entry, str) or not (written := _WEIGHT.fullmatch(entry)):
            return cls(entry, Fraction(1))
        if not _POSITIVE_DECIMAL.fullmatch(written[2].strip()):
            raise InputError(f"{short_repr(entry)} needs a weight above 0, such as *6 or *0.5")
        return cls(written[1].strip(), Fraction(written[2]))


def as_pool(opponent: object) -> Pool:
    given = opponent.split("/") if isinstance(opponent, str) else opponent
    if isinstance(given, Weighted) or not isinstance(given, list | tuple):
        given = [given]
    if not 1 <= len(given) <= MAX_POOL:
        raise InputError(f"a pool holds 1 to {MAX_POOL:,} players, not {len(given):,}")
    entries = [(_members_of(player), weight) for player, weight in map(Weighted.of, given)]
    # The lots for a weight of 1, so that a named pool is drawn as often as any other entry.
    share = math.lcm(*(len(members) * weight.denominator for members, weight in entries))
    if (lots := share * sum(weight for _, weight in entries)) > MAX_LOTS:
        raise InputError(
            f"a pool is drawn by at most {MAX_LOTS:,} lots, and these weights need {int(lots):,}: "
            "make them smaller, or rounder"
        )
    repeated = (members * int(share * weight / len(members)) for members, weight in entries)
    return tuple(itertools.chain(*repeated))


def _members_of(entry: object) -> Pool:
    if isinstance(entry, str) and pools.is_meant(entry):
        return pools.members(normalise(entry))
    return (as_agent(entry),)


def pool_name(pool: Pool) -> str:
    """The entries that `as_pool` would make it from."""
    runs = [(*entry, len([*same])) for entry, same in itertools.groupby(_entries_in(pool))]
    lots = [size * repeats for _, size, repeats in runs]
    share = math.gcd(math.lcm(*(size for _, size, _ in runs)), *lots)
    weighted = ((name, own // share) for (name, *_), own in zip(runs, lots, strict=True))
    return "/".join(
        f"{name}*{weight}" if weight > _MOST_REPEATS else "/".join([name] * weight)
        for name, weight in weighted
    )


def _entries_in(pool: Pool) -> Iterator[tuple[str, int]]:
    """The name and size of each named pool or single agent, in order."""
    named, at = [(name, pools.members(name)) for name in pools.ALL_NAMES], 0
    while at < len(pool):
        found = (
            (name, len(members))
            for name, members in named
            if pool[at] is members[0] and pool[at : at + len(members)] == members
        )
        yield (entry := next(found, (name_of(pool[at]), 1)))
        at += entry[1]


def layout_for(agent: Agent, game: Game) -> Layout:
    """The observation that this agent asks for."""
    return game.layout_with(extras_of(agent))


def seat_agent(agent: Agent, game: Game) -> Agent:
    """The agent that plays for this one in this game."""
    at_table = getattr(agent, "at_table", None)
    try:
        seated = as_agent(at_table(layout_for(agent, game))) if at_table else agent
    except InputError:
        raise
    except Exception as error:
        raise AgentError(
            f"agent {name_of(agent)} raised {short_repr(error)} as it sat down"
        ) from error
    return InSimpleView(seated, layout_for(seated, game)) if is_simple(seated) else seated


class Seating:
    """The seats as the engine needs them. None is the caller's seat.

    An agent in several seats is one entry in `agents`. With `remember_all`, every seat keeps all
    that any agent could ask for. With `observed`, every seat sees and waits as the caller's do.
    `reserves` are in no pool, but can take over a seat from an agent that asks for the same.
    """

    def __init__(
        self,
        game: Game,
        seats: Sequence[Pool | None],
        remember_all: bool = False,
        observed: bool = False,
        reserves: Sequence[Agent] = (),
    ) -> None:
        self.seats, self.observed = list(seats), observed
        self.agents: list[Agent] = []  # those that Python asks
        self._numbers: dict[int, int] = {}
        by_seat = [
            [None] if pool is None else [self._seat(one, game) for one in pool] for pool in seats
        ]
        self.reserves = [self._seat(one, game) for one in reserves]
        self.candidates: list[Agent | None] = list(itertools.chain(*by_seat, self.reserves))
        numbers = {id(agent): number for number, agent in enumerate(self.agents)}
        records = {
            id(one): as_player(one if is_scripted(one) else numbers.get(id(one), CALLER))
            for one in {id(one): one for one in self.candidates}.values()
        }
        self.players = np.array([records[id(one)] for one in self.candidates], PLAYER)
        self.at_seats = [list({id(one): one for one in pool}.values()) for pool in by_seat]

        own = Extras(True, True, MAX_HISTORY) if remember_all else game.layout.extras
        wanted = [
            [own if one is None else extras_of(one) for one in pool] + [own] * observed
            for pool in self.at_seats
        ]
        self.remembering = [seat for seat, asks in enumerate(wanted) if any(e.memory for e in asks)]
        self.history = max(extras.history for extras in itertools.chain(*wanted))
        self.observes_dossiers = any(extras.dossiers for extras in itertools.chain(*wanted))
        self.keeping_dossiers = [
            seat
            for seat, pool in enumerate(self.at_seats)
            if any(extras.dossiers for extras in wanted[seat]) or any(map(reads_dossiers, pool))
        ]

    def number_of(self, agent: Agent) -> int:
        """In `agents`, of one that was given in a pool or as a reserve."""
        return self._numbers[id(agent)]

    def _seat(self, agent: Agent, game: Game) -> Agent:
        if is_scripted(agent):
            return agent
        if id(agent) not in self._numbers:
            self._numbers[id(agent)] = len(self.agents)
            self.agents.append(seat_agent(agent, game))
        return self.agents[self._numbers[id(agent)]]


def reads_dossiers(agent: Agent | None) -> bool:
    style = None if agent is None else unwrapped(agent)
    return isinstance(style, Style) and style.reads_dossiers
