"""Who sits where: each seat is the caller's, or is filled from a pool of agents."""

import itertools
from collections.abc import Sequence

import numpy as np

from oldmaid.agents.habit import BOTS, Habit, as_player
from oldmaid.agents.protocol import Agent, has_memory, name_of
from oldmaid.agents.view_agent import ViewAgent
from oldmaid.engine.codes import CALLER
from oldmaid.engine.records import PLAYER
from oldmaid.errors import AgentError, InputError, short_repr, unknown
from oldmaid.game import Game, check_seat_count
from oldmaid.layout import Layout
from oldmaid.limits import MAX_POOL
from oldmaid.settings import normalise

Opponent = str | Agent | Sequence[str | Agent]
Pool = tuple[Agent, ...]

DEFAULT_SEATS = 4


def default_opponents(players: int) -> list[str]:
    return list(itertools.islice(itertools.cycle(BOTS), check_seat_count(players) - 1))


def as_agent(player: object) -> Agent:
    """A bot by its name, a function of the view, or an agent as it is."""
    if isinstance(player, str):
        if normalise(player) not in BOTS:
            raise unknown("bot", player, BOTS)
        return BOTS[normalise(player)]
    if callable(player) and not isinstance(player, type) and not hasattr(player, "probabilities"):
        return ViewAgent(player, getattr(player, "__name__", type(player).__name__))
    if isinstance(player, type) or not callable(getattr(player, "probabilities", None)):
        raise InputError(
            "a player is a bot's name, a Habit, a function of the view, or an object with a "
            f"probabilities method, not {short_repr(player)}"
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
    pools = [as_pool(opponent) for opponent in opponents]
    return pools if pool is None else [as_pool(pool)] * len(pools)


def as_pool(opponent: object) -> Pool:
    members = opponent.split("/") if isinstance(opponent, str) else opponent
    if not isinstance(members, list | tuple):
        members = [members]
    if not 1 <= len(members) <= MAX_POOL:
        raise InputError(f"a pool holds 1 to {MAX_POOL:,} players, not {len(members):,}")
    return tuple(as_agent(member) for member in members)


def pool_name(pool: Pool) -> str:
    return "/".join(map(name_of, pool))


def layout_for(agent: Agent, game: Game) -> Layout:
    """The observation that this agent asks for."""
    return game.layouts[has_memory(agent)]


def seat_agent(agent: Agent, game: Game) -> Agent:
    """The agent that plays for this one in this game."""
    at_table = getattr(agent, "at_table", None)
    try:
        return as_agent(at_table(layout_for(agent, game))) if at_table else agent
    except InputError:
        raise
    except Exception as error:
        raise AgentError(
            f"agent {name_of(agent)} raised {short_repr(error)} as it sat down"
        ) from error


class Seating:
    """The seats as the engine needs them. None is the caller's seat.

    An agent in several seats is one entry in `agents`.
    """

    def __init__(
        self, game: Game, seats: Sequence[Pool | None], remember_all: bool = False
    ) -> None:
        self.seats = list(seats)
        self.agents: list[Agent] = []
        self.candidates: list[Agent | None] = []  # one for each of `players`
        self.remembering: list[int] = []
        numbers: dict[int, int] = {}
        players: list[tuple[int, float, float, float]] = []
        for seat, pool in enumerate(seats):
            remembers = remember_all or (pool is None and game.options.memory)
            if pool is None:
                players.append((CALLER, 0, 0, 0))
                self.candidates.append(None)
            for agent in pool or ():
                if type(agent) is Habit:  # a subclass may play otherwise
                    players.append(as_player(agent))
                    self.candidates.append(agent)
                    continue
                if id(agent) not in numbers:
                    numbers[id(agent)] = len(self.agents)
                    self.agents.append(seat_agent(agent, game))
                players.append((numbers[id(agent)], 0, 0, 0))
                self.candidates.append(seated := self.agents[numbers[id(agent)]])
                remembers |= has_memory(seated)
            if remembers:
                self.remembering.append(seat)
        self.players = np.array(players, PLAYER)
