"""The server's own list of who can sit down. A request names a player here, and loads nothing."""

import asyncio
import itertools
from collections import ChainMap, OrderedDict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from oldmaid import Agent, InputError
from oldmaid.agents import BOTS
from oldmaid.agents.players import seat_agent
from oldmaid.agents.seated import Seated
from oldmaid.agents.seating import DEFAULT_SEATS, default_opponents
from oldmaid.engine.records import Array
from oldmaid.errors import printable, reraise_agent_error, unknown
from oldmaid.game import Game
from oldmaid.limits import MAX_SEATS, MIN_SEATS
from oldmaid.rules.options import Options
from oldmaid.rules.rule_sets import RULE_SETS
from oldmaid.settings import normalise, single_spaced
from oldmaid_agents import shipped
from oldmaid_agents.belief import planner
from oldmaid_agents.duel.equilibrium import Equilibrium
from oldmaid_agents.loading import EQUILIBRIUM
from oldmaid_web.workers import Workers

# They head the list, and take the seats that nobody has chosen for, where they fit.
USUAL = ("sharp", "veteran", *BOTS)
HOUSE: dict[str, Agent] = {
    **{name: BOTS.get(name) or shipped.agent(name) for name in (*USUAL, *shipped.NAMES)},
    EQUILIBRIUM: Equilibrium(EQUILIBRIUM),
}
_ABOUT = {
    "bruno": "Honest. Often raises the Old Maid itself.",
    "rusty": "Sly. Raises a safe card, and shuns yours.",
    "mochi": "Casual. Never raises, and draws at random.",
    "veteran": "Counts the cards and reads anyone, at any table.",
    "generalist": "Reads anyone, but does not count the cards.",
    "sharp": "Reads you and bluffs, and is hard to exploit.",
    "champion": "Trained against Bruno, Rusty and Mochi.",
    "reader": "Trained to work out whom it faces.",
    "bluffer": "Trained against itself, for a stake.",
    "equilibrium": "Plays the exact mix, which only stalling beats.",
    "poker-face": "Trained to give nothing away.",
    "rusty-beater": "Trained to beat Rusty.",
}
_TRAINED_FOR: dict[str, float | None] = dict.fromkeys(shipped.NAMES, 0.0)  # the stake
_TRAINED_FOR |= {"bluffer": 0.1, "sharp": None, "veteran": None}
_NEVER_RAISING = {  # where nobody knows the Old Maid
    "bruno": "Never raises here. Takes half of your raised cards.",
    "rusty": "Never raises here. Shuns your raised cards.",
}
MAX_NAME_LENGTH = 200
ANSWER_BYTES_KEPT = 2**27  # for each guest
_BYTES_TO_KEEP_AN_ANSWER = 640  # beside its numbers

Answer = TypeVar("Answer")
SitDown = Callable[[Game], Seated]


def game_of(rules: str, seats: int, stake: float = 0, raising: bool = True) -> Game:
    return _game_of(rules, seats, stake, raising)  # the cache goes by how arguments are passed


@lru_cache(maxsize=1024)
def _game_of(rules: str, seats: int, stake: float, raising: bool) -> Game:
    return Game(Options(rules=rules, stake=stake, raising=raising), seats)


class RosterEntry:
    """A name on the list, and the agent that plays under it at each kind of table."""

    def __init__(self, name: str, about: str, sit_down: SitDown) -> None:
        self.name, self.about, self._sit_down = name, about, sit_down
        self.stake = _TRAINED_FOR.get(name)  # that it was trained for, where that is known
        self._seated = WeakKeyDictionary[Game, Seated]()

    def agent(self, game: Game) -> Seated:
        if game not in self._seated:
            self._seated[game] = self._sit_down(game)
        return self._seated[game]

    async def sit(self, game: Game) -> Seated:
        """`agent`, which need not wait its turn if it has sat at such a table before."""
        return self._seated.get(game) or await self.ask(partial(self.agent, game))

    def about_at(self, game: Game) -> str:
        if self.name in BOTS and not game.options.raising:
            return "Draws at random."
        secret = game.layout.odd_class is None
        return _NEVER_RAISING.get(self.name, self.about) if secret else self.about

    async def ask(self, work: Callable[[], Answer]) -> Answer:
        """Do some work that calls this player's agent."""
        return work()

    async def answer(self, position: int, work: Callable[[], Any], state: Sequence[Array]) -> Any:
        """A move, or advice. `position` stands for a whole round so far, and `state` moves on."""
        return work()


class Guest(RosterEntry):
    """A user's agent. It has a thread of its own: if it is slow then only its own tables wait,
    and it is never called twice at once, unless it has set a `concurrency`."""

    def __init__(self, name: str, sit_down: SitDown) -> None:
        super().__init__(name, "Your own agent.", sit_down)
        self._workers = Workers()
        self._workers.start(1)
        self._pending: dict[int, asyncio.Task[list[Array]]] = {}
        self._answers: OrderedDict[int, list[Array]] = OrderedDict()  # each with the state it left
        self._bytes_kept = 0
        self.home = self._workers.submit(self._first_table).result()
        self.remembers = self.agent(self.home).looks_back
        if concurrency := self.agent(self.home).concurrency:
            self._workers.start(concurrency - 1)

    async def ask(self, work: Callable[[], Answer]) -> Answer:
        return await asyncio.wrap_future(self._workers.submit(work))

    async def answer(self, position: int, work: Callable[[], Any], state: Sequence[Array]) -> Any:
        """It is asked once, since it may be slow, be paid for, or draw its own random numbers."""
        if kept := self._answers.get(position):
            self._answers.move_to_end(position)
        else:
            if position not in self._pending:
                self._pending[position] = asyncio.create_task(self._think(position, work, state))
            kept = await asyncio.shield(self._pending[position])  # it outlasts a request's patience
        for array, after in zip(state, kept[1:], strict=True):
            array[...] = after
        return kept[0].tolist()

    async def _think(
        self, position: int, work: Callable[[], Any], state: Sequence[Array]
    ) -> list[Array]:
        try:
            answer = await self.ask(work)
        finally:
            del self._pending[position]
        self._answers[position] = kept = [np.array(part) for part in (answer, *state)]
        self._bytes_kept += _size_of(kept)
        while self._bytes_kept > ANSWER_BYTES_KEPT:
            self._bytes_kept -= _size_of(self._answers.popitem(last=False)[1])
        return kept

    def _first_table(self) -> Game:
        refusals = {}
        counts = dict.fromkeys([DEFAULT_SEATS, *range(MIN_SEATS, MAX_SEATS + 1)])
        for game in itertools.starmap(game_of, itertools.product(RULE_SETS, counts)):
            try:
                self.agent(game)
            except InputError as refusal:
                reraise_agent_error(refusal)
                refusals[game] = refusal
            else:
                return game
        why = refusals[game_of("joker", MIN_SEATS)]
        raise InputError(f"{self.name} plays none of the named rule sets: {why}")


class PlannerCoach(RosterEntry):
    """The planner against these bots. It takes seconds to solve a table, so it has a thread."""

    def __init__(self, bots: Sequence[str], workers: Workers) -> None:
        if strangers := [name for name in bots if name not in BOTS]:
            raise InputError(f"{planner.NAME} coaches against the bots, and not {strangers[0]}")
        agent = planner.Planner([BOTS[name] for name in bots])
        super().__init__(planner.NAME, "", partial(seat_agent, agent))
        self._workers = workers

    async def ask(self, work: Callable[[], Answer]) -> Answer:
        return await asyncio.wrap_future(self._workers.submit(work))

    async def answer(self, position: int, work: Callable[[], Any], state: Sequence[Array]) -> Any:
        return await self.ask(work)


class Roster:
    def __init__(self, guests: Iterable[tuple[str, SitDown]] = ()) -> None:
        self._players = {
            name: RosterEntry(
                name, _ABOUT.get(name, "A trained agent."), partial(seat_agent, agent)
            )
            for name, agent in HOUSE.items()
        }
        self.guests: list[Guest] = []
        self._planning = Workers()
        self._planning.start(1)
        # Older links name no folder, and the oldest cut long names short.
        self._in_old_links = {length: dict(self._players) for length in (MAX_NAME_LENGTH, 40)}
        for label, sit_down in guests:
            self.guests.append(
                guest := Guest(_free_name(label, MAX_NAME_LENGTH, self._players), sit_down)
            )
            self._players[normalise(guest.name)] = guest
            for length, named in self._in_old_links.items():
                named[normalise(_free_name(label.rpartition("/")[2], length, named))] = guest

    @property
    def players(self) -> list[RosterEntry]:
        return list(self._players.values())

    def find(self, name: str) -> RosterEntry:
        known = ChainMap(self._players, *self._in_old_links.values())
        if (found := known.get(normalise(single_spaced(name)))) is None:
            raise unknown("agent", name, [player.name for player in self.players])
        return found

    @property
    def offers_planner(self) -> bool:
        """Whether the planner can be a coach, which it cannot if a guest has its name."""
        return planner.NAME not in self._players

    def coach(self, name: str, players: Sequence[RosterEntry | None]) -> RosterEntry:
        """The player who advises seat 0 at a table of these."""
        if normalise(name) == planner.NAME and self.offers_planner:
            return PlannerCoach([player.name for player in players[1:] if player], self._planning)
        return self.find(name)

    def seats(self, names: Sequence[str | None], game: Game) -> list[RosterEntry | None]:
        """Who sits in each seat. None is the person. Seat 0 alone faces the bots."""
        if len(names) == 1:
            names = [*names, *default_opponents(game.seats)]
        if len(names) != game.seats:
            raise InputError(f"this deal has {game.seats} seats, but {len(names)} are filled")
        if None in names[1:]:
            raise InputError("only seat 0 can be left for you")
        return [None if name is None else self.find(name) for name in names]


def _size_of(answer: Sequence[Array]) -> int:
    return _BYTES_TO_KEEP_AN_ANSWER + sum(part.nbytes for part in answer)


def _free_name(label: str, length: int, taken: Collection[str]) -> str:
    stem = printable(single_spaced(label))[:length] or "agent"
    names = itertools.chain([stem], (f"{stem}-{copy}" for copy in itertools.count(2)))
    return next(name for name in names if normalise(name) not in ("you", *taken))
