"""Who sits where: each seat is the caller's, or is filled from a pool of agents."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from oldmaid.agents.habit import BOTS
from oldmaid.agents.lots import Pool, as_pool, replace_members
from oldmaid.agents.network import CompiledNetwork
from oldmaid.agents.players import Player, seat_agent
from oldmaid.agents.protocol import Agent
from oldmaid.agents.seated import Seated
from oldmaid.agents.style import as_player
from oldmaid.engine.codes import CALLER
from oldmaid.engine.records import PLAYER
from oldmaid.errors import InputError, short_repr
from oldmaid.game import Game, check_seat_count
from oldmaid.layout import Extras
from oldmaid.settings import is_list

Opponent = Player | Sequence[Player] | Mapping[Any, float] | Pool

DEFAULT_SEATS = 4


def default_opponents(players: int) -> list[str]:
    return list(itertools.islice(itertools.cycle(BOTS), check_seat_count(players) - 1))


def opponent_seats(
    opponents: Sequence[Opponent] | None = None,
    pool: Opponent | None = None,
    players: int | None = None,
) -> list[Pool]:
    """Seats 1 onward, from the arguments that every single-seat environment takes."""
    if opponents is None:
        opponents = default_opponents(DEFAULT_SEATS if players is None else players)
    if not is_list(opponents):
        raise InputError(
            f"opponents must be a list, one for each seat, not {short_repr(opponents)}"
        )
    seats = check_seat_count(len(opponents) + 1)
    if players is not None and check_seat_count(players) != seats:
        raise InputError(f"players is {players}, but the opponents and the learner make {seats}")
    named = cache(as_pool)  # so that a name in several seats is loaded once
    seated = [named(entry) if isinstance(entry, str) else as_pool(entry) for entry in opponents]
    return seated if pool is None else [as_pool(pool)] * len(seated)


def seat_pools(seats: Sequence[Pool], game: Game) -> list[Pool]:
    """These pools, with their members seated."""
    return replace_members(seats, partial(seat_agent, game=game))


def seated_in(pool: Pool, game: Game) -> list[Seated]:
    return [seat_agent(agent, game) for agent in pool]


class Seating:
    """The seats as the engine needs them. None is the caller's seat.

    With `remember_all`, every seat keeps all that any agent could ask for. With `observed`, every
    seat sees and waits as the caller's do, and the engine plays none by itself. `reserves` are in
    no pool, but can take over a seat from an agent that asks for the same. Each seat also keeps
    all that it kept in an `earlier` seating.

    Attributes:
        at_seats: For each seat, the members of its pool.
        agents: Those that Python may have to ask. An agent in several seats is here once.
        candidates: The agent of each lot, seat after seat, and then the reserves.
        players: The engine's record of each candidate.
    """

    def __init__(
        self,
        game: Game,
        seats: Sequence[Pool | None],
        remember_all: bool = False,
        observed: bool = False,
        reserves: Sequence[Agent] = (),
        earlier: "Seating | None" = None,
    ) -> None:
        self.seats, self.observed = list(seats), observed
        seated = iter(seat_pools([pool for pool in seats if pool], game))
        self.at_seats = [seated_in(next(seated), game) if pool else [] for pool in seats]
        self.reserves = [seat_agent(agent, game) for agent in reserves]
        everyone = dict.fromkeys(itertools.chain(*self.at_seats, self.reserves))
        self.agents = [agent for agent in everyone if observed or not agent.script]

        self.candidates: list[Seated | None] = []
        lot_ends: list[int] = []
        for pool, members in zip(seats, self.at_seats, strict=True):
            self.candidates += [members[number] for number, _ in pool.lots] if pool else [None]
            lot_ends += pool.lot_ends if pool else [0]
        self.candidates += self.reserves
        records = {None: as_player(CALLER)} | {a: as_player(a.script) for a in everyone if a.script}
        records |= {agent: as_player(number) for number, agent in enumerate(self.agents)}
        self.players = np.array([records[agent] for agent in self.candidates], PLAYER)
        self.players["lot_end"][: len(lot_ends)] = lot_ends

        callers = Extras.every_part() if remember_all else game.layout.extras
        self._wanted: list[Extras] = []
        for seat, members in enumerate(self.at_seats):
            asked = {agent.layout.extras for agent in members}
            if observed or not members:
                asked.add(callers)
            self._wanted.append(
                Extras.covering([*asked, earlier._wanted[seat]] if earlier else asked)
            )
        self.extras = Extras.covering(self._wanted)
        self.remembering = [seat for seat, extras in enumerate(self._wanted) if extras.memory]
        self.tracking = [seat for seat, extras in enumerate(self._wanted) if extras.tracking]
        self.keeping_dossiers: list[int] = [
            seat
            for seat, members in enumerate(self.at_seats)
            if self._wanted[seat].dossiers
            or any(agent.reads_dossiers for agent in members)
            or (earlier and seat in earlier.keeping_dossiers)
        ]

    def candidates_for(self, seat: int) -> dict[Seated | None, int]:
        """A place in `candidates` for each agent that can play there: a member, or a reserve."""
        ends = [0, *itertools.accumulate(len(pool.lots) if pool else 1 for pool in self.seats)]
        places = *range(ends[-1], len(self.candidates)), *range(ends[seat], ends[seat + 1])
        return {self.candidates[place]: place for place in places}

    def networks(self) -> CompiledNetwork | None:
        """Those of `agents` that the engine plays, with the weights that they have now."""
        if self.observed:
            return None
        return CompiledNetwork.joined([agent.compiled() for agent in self.agents])

    def number_of(self, given: Agent) -> int:
        """The place in `agents` of one that was given in a pool or as a reserve."""
        return next(number for number, agent in enumerate(self.agents) if agent.given is given)
