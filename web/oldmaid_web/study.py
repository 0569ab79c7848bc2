"""A study: each participant plays so many rounds at one table, and is then given a completion.

The page is trusted with nothing. A participant's deal, the agents' memory and the moves so far are
in a file, which is written before the page is told what a move led to.
"""

import asyncio
import hashlib
import json
import random
import secrets
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal
from weakref import WeakValueDictionary

from fastapi.concurrency import run_in_threadpool
from pydantic import Field, StringConstraints

from oldmaid import AgentError, InputError
from oldmaid.errors import printable
from oldmaid.files import write_atomic
from oldmaid.game import Game
from oldmaid.limits import MAX_MATCH_ROUNDS, MAX_SEED
from oldmaid.replay.file import label
from oldmaid.rules.deal_codes import DealCode
from oldmaid.rules.options import Options
from oldmaid.settings import Settings
from oldmaid_web.keeping import Keeper, as_played
from oldmaid_web.messages import Move, NextRound, RoundSoFar
from oldmaid_web.roster import Roster
from oldmaid_web.rounds import OutOfTurnError, Played, Round, Rounds
from oldmaid_web.steps import Json

FOLDER = ".study"  # within that of the replays
_ELSEWHERE = "this study has gone on in another tab or window. Reload the page to catch up"


class Brief(Settings):
    """The keys of a study's file, beside those of its table."""

    rounds: Annotated[int, Field(ge=1, le=MAX_MATCH_ROUNDS)]
    introduction: Annotated[str, StringConstraints(strip_whitespace=True)] = ""
    completion: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class LatestRound(Settings):
    """A participant's latest round. `next_memory` and `reward` are set once it has been kept."""

    format: Literal[1] = 1
    participant: str
    round: int
    match: str
    deal: str
    memory: str = ""
    carried: float = 0.0  # what they won in the rounds before
    moves: tuple[int, ...] = ()
    seconds: tuple[float | None, ...] = ()
    played: tuple[int, ...] = ()  # every seat's moves
    at_random: tuple[int, ...] = ()
    next_memory: str | None = None
    reward: float = 0.0


class Study:
    """The participants' rounds. With a `seed`, all of them are dealt the same ones.

    `pools` has, for each seat after theirs, the weight of each name that can fill it.
    """

    def __init__(
        self,
        brief: Brief,
        game: Game,
        pools: Sequence[Mapping[str, int]],
        seed: int | None,
        roster: Roster,
        keeper: Keeper,
    ) -> None:
        self.brief, self.game, self.seed, self.keeper = brief, game, seed, keeper
        self._pools = [dict(sorted(pool.items())) for pool in pools]
        self._rounds = Rounds(roster, game.one_round())
        self._folder = keeper.folder / FOLDER
        self._locks = WeakValueDictionary[Path, asyncio.Lock]()
        asyncio.run(self._refuse_misfits())
        self._claim_folder()

    async def standing(self, asked: NextRound) -> Json:
        """The participant's round or their completion, or neither before they have begun."""
        async with self._lock(asked.participant):
            latest = earlier = await run_in_threadpool(self._load, asked.participant)
            kept = latest.round - (latest.next_memory is None) if latest else 0
            if kept == self.brief.rounds:
                return {"completion": self.brief.completion}
            if asked.finished == kept == (latest.round if latest else 0):
                if not (latest or self.keeper.admit()):
                    raise InputError("this study has no room for more participants")
                latest = self._round_after(latest, label(asked.participant))
                await run_in_threadpool(self._save, latest)
        if latest is None:
            return {}
        shown = latest.model_dump(include={"round", "moves", "seconds", "carried"})
        return {"sitting": shown | {"begun": latest is earlier}}

    async def news(self, asked: RoundSoFar) -> Json:
        """What the table would answer, less all that a participant is not to have."""
        async with self._lock(asked.participant):
            stored = await run_in_threadpool(self._load, asked.participant)
            if not (stored and _agrees(asked, stored)):
                raise OutOfTurnError(_ELSEWHERE)
            asked = self._request(stored, asked)
            try:
                round_, news = await self._rounds.answer(
                    asked, Played(stored.played, stored.at_random)
                )
            except AgentError as error:  # which names the deal
                print(printable(f"oldmaid: {error}"), file=sys.stderr)
                raise AgentError("an opponent failed to move") from None
            latest = _moved_on(stored, round_, asked)
            if latest != stored:
                await run_in_threadpool(self._save, latest)
            if round_.over and latest.next_memory is None:
                await run_in_threadpool(self._keep, latest, round_, news["memory"])
        if "table" in news:
            news["table"]["deal"] = None
        return {key: news[key] for key in news.keys() - {"memory", "tells"}}

    def _request(self, latest: LatestRound, asked: RoundSoFar | None = None) -> RoundSoFar:
        """The page's request, for the table that the study fixes."""
        table = latest.model_dump(include={"participant", "deal", "memory"})
        # A position goes by these too, so another stake would have an agent choose afresh.
        table |= self.game.options.model_dump(include={"stake", "raising"})
        asked = asked or RoundSoFar(deal="", players=())
        return asked.model_copy(update=table | {"players": (None, *self._opponents(latest.match))})

    def _opponents(self, match: str) -> list[str]:
        """A match's random name draws them, so they stay through its rounds and a restart."""
        lots = random.Random(match)
        return [lots.choices([*pool], [*pool.values()])[0] for pool in self._pools]

    async def _refuse_misfits(self) -> None:
        """Every member of a pool must fit the table, and not just those of one trial."""
        for pool in self._pools:
            for name in pool:
                await self._rounds.roster.find(name).sit(self.game.one_round())
        await self._rounds.from_the_deal(self._request(self._round_after(None, "")))

    def _round_after(self, earlier: LatestRound | None, participant: str) -> LatestRound:
        number, options = earlier.round + 1 if earlier else 1, self.game.options
        first = ((options.first or 0) + number - 1) % self.game.seats
        source = secrets.token_hex() if self.seed is None else f"{self.seed} {number}"
        seed = int(_digest(source), 16) % (MAX_SEED + 1)  # too many to find by trying them
        deal = str(DealCode(self.game.letter, self.game.seats, first, seed))
        match, memory, carried = secrets.token_hex(8), "", 0.0
        if earlier:
            participant, carried = earlier.participant, earlier.carried + earlier.reward
            if earlier.round % options.match_rounds:
                match, memory = earlier.match, earlier.next_memory or ""
        return LatestRound(
            participant=participant,
            round=number,
            match=match,
            deal=deal,
            memory=memory,
            carried=carried,
        )

    def _keep(self, latest: LatestRound, round_: Round, memory: str) -> None:
        asked = self._request(latest).model_copy(update={"seconds": latest.seconds})
        number = (latest.round - 1) % self.game.options.match_rounds + 1
        with self.keeper.using_folder():
            self.keeper.save(as_played(round_, asked), latest.match, number)
        self._save(latest.model_copy(update={"next_memory": memory, "reward": round_.rewards[0]}))

    def _claim_folder(self) -> None:
        """Rounds of two studies must not be mixed, though a study's words may be changed."""
        table = {"format": 1, "rounds": self.brief.rounds, "vs": self._pools, "seed": self.seed}
        text = json.dumps(table | self.game.options.as_keywords())
        self._folder.mkdir(exist_ok=True)
        if not (path := self._folder / "table.json").exists():
            write_atomic(path, text.encode())
        try:  # an option may be newer than the folder
            stored = Options().as_keywords() | json.loads(path.read_bytes())
        except (ValueError, TypeError):
            raise InputError(f"{path} is damaged, so its study cannot go on") from None
        wanted = json.loads(text)
        if changed := [key for key in wanted | stored if stored.get(key) != wanted.get(key)]:
            raise InputError(
                f"{self.keeper.folder} holds a study with another {changed[0]}: "
                "give --record a new folder"
            )

    def _lock(self, participant: str) -> asyncio.Lock:
        return self._locks.setdefault(self._path(participant), asyncio.Lock())

    def _path(self, participant: str) -> Path:
        if not (name := label(participant).casefold()) or "{{" in name or "${" in name:
            raise InputError("this link has no participant ID filled in")
        return self._folder / f"{_digest(name)}.json"

    def _load(self, participant: str) -> LatestRound | None:
        with self.keeper.using_folder():
            self._folder.stat()  # or everyone would seem new while the folder is away
            path = self._path(participant)
            stored = path.read_bytes() if path.exists() else None
        try:
            return None if stored is None else LatestRound.model_validate_json(stored)
        except ValueError:
            raise InputError(f"this participant's progress, {path.name}, is damaged") from None

    def _save(self, latest: LatestRound) -> None:
        with self.keeper.using_folder():
            write_atomic(self._path(latest.participant), latest.model_dump_json().encode())


def _agrees(asked: RoundSoFar, latest: LatestRound) -> bool:
    """Whether it takes back no move, and looks past none that has yet to be stored."""
    if asked.round != latest.round or asked.moves != latest.moves[: len(asked.moves)]:
        return False
    made = latest.moves[len(asked.moves) :]
    return not (made and isinstance(asked, Move)) or asked.action == made[0]


def _moved_on(latest: LatestRound, round_: Round, asked: RoundSoFar) -> LatestRound:
    playthrough = round_.playthrough
    if len(playthrough.moves) <= len(latest.played):
        return latest
    times = dict(enumerate(asked.seconds)) | dict(enumerate(latest.seconds))
    return latest.model_copy(
        update={
            "moves": tuple(round_.moves),
            "seconds": tuple(map(times.get, range(len(round_.moves)))),
            "played": tuple(playthrough.moves),
            "at_random": tuple(sorted(playthrough.at_random)),
        }
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
