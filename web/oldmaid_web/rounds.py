"""A round, played from its deal code and the person's moves."""

import asyncio
import contextlib
import json
import zlib
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from oldmaid import InputError
from oldmaid.agents.seated import Seated
from oldmaid.engine.codes import PASS, RAISE
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid.replay.playthrough import Playthrough
from oldmaid.rules.deal_codes import DealCode
from oldmaid.tables.openings import Opening
from oldmaid_web import memory
from oldmaid_web.lobby import game_of_code
from oldmaid_web.messages import AdviceRequest, Move, RoundSoFar, Wait
from oldmaid_web.roster import Roster, RosterEntry
from oldmaid_web.steps import Json, Steps, heading
from oldmaid_web.tells import Tells

YOU = 0
MOVES_AT_A_STRETCH = 32  # of a long round, before the other tables get their turn
ROUNDS_KEPT = 512
_WENT_ANOTHER_WAY = (
    "this round cannot be shown as it was played, because an agent now moves otherwise: it draws "
    "random numbers of its own, or has changed, and the server has restarted. Start a new round"
)


class OutOfTurnError(InputError):
    """A request that would have been good earlier or later in the round."""


class Played(NamedTuple):
    """Every seat's moves so far, where the server has them on record. Agents are held to them."""

    moves: Sequence[int] = ()
    at_random: Collection[int] = ()


_NOTHING = Played()


class Round:
    """A round, which rests at the person's turn, at its end, or where an agent is thinking."""

    def __init__(self, roster: Roster, asked: RoundSoFar, game: Game, played: Played) -> None:
        code = DealCode.parse(asked.deal)
        self.game, self._played = game, played
        self.players = roster.seats(asked.players, game)
        self.playthrough = Playthrough(
            game.endless(), [player.name if player else "you" for player in self.players]
        )
        self.playthrough.deal(Opening(code.seed, code.first))
        self.steps = Steps(self.playthrough, YOU if self.players[YOU] is None else None)
        self.tells = Tells(game.layout)
        self.moves: list[int] = []
        self.turns: list[int] = []  # where those stand among all the round's moves
        self.rewards: list[float] = []  # once it is over
        self._agents: dict[int, Seated] = {}  # by seat
        self._setting = _setting(asked)
        self._position = hash((str(code), asked.stake, asked.raising, *self.players, asked.memory))

    @property
    def key(self) -> Hashable:
        return *self._setting, tuple(self.moves)

    @property
    def over(self) -> bool:
        return self.playthrough.actor is None

    @property
    def _is_your_turn(self) -> bool:
        return self.playthrough.actor == YOU and self.players[YOU] is None

    @property
    def check(self) -> int:
        """Tells whether a round, played again, came out alike. It gives no hidden card away."""
        moves, seats = self.playthrough.moves, self.steps.scene.seats
        known = moves if self.over else [len(moves), *(seat.cards for seat in seats)]
        return zlib.crc32(json.dumps(known).encode())

    async def begin(self, asked: RoundSoFar, coach: RosterEntry | None = None) -> None:
        """Play as far as the request vouches for. A coach is asked at each earlier turn."""
        batch = self.playthrough.table.batch
        for seat, player in enumerate(self.players):
            if player:
                await self._sit_down(player, seat)
        self._carried = memory.views(batch, self._agents)
        memory.restore(asked.memory, batch, self._carried)
        self._close_if_over()
        for action in asked.moves:
            await self.play_on()
            if asked.check is not None and not self._allows(action):
                raise InputError(_WENT_ANOTHER_WAY)
            if coach:
                await self.advice(coach)
            self.move(len(self.moves), action)
        if asked.check is not None:
            await self.play_on(until=asked.check)
            if asked.check != self.check:
                raise InputError(_WENT_ANOTHER_WAY)

    async def play_on(self, until: int | None = None, patience: float | None = None) -> None:
        """Play to the person's turn, the end, the check `until`, or the end of `patience`."""
        table = self.playthrough.table
        deadline = None if patience is None else asyncio.get_running_loop().time() + patience
        with contextlib.suppress(TimeoutError):
            while (seat := self.playthrough.actor) is not None:
                if until is not None and until == self.check:
                    return
                if player := self.players[seat]:
                    async with asyncio.timeout_at(deadline):
                        action, at_random = await self._decide(player, seat)
                elif not self.game.options.raising and table.record["phase"] == RAISE:
                    action, at_random = PASS, False
                else:
                    return
                self._play(action, at_random)
                if len(self.playthrough.moves) % MOVES_AT_A_STRETCH == 0:
                    await asyncio.sleep(0)

    def move(self, turn: int, action: int) -> None:
        """Play the person's move."""
        if turn < len(self.moves):
            raise OutOfTurnError(f"your turn {turn} has been played already")
        if self.over:
            raise OutOfTurnError(f"the round is over, so there is no turn {turn}")
        if turn > len(self.moves) or not self._is_your_turn:
            raise OutOfTurnError(f"your turn {turn} has not come yet")
        if action not in (legal := self.playthrough.legal_actions(YOU)):
            raise InputError(f"that move is illegal: turn {turn} allows {legal}, not {action}")
        self.tells.note(self.playthrough.table.observe(YOU), action)
        self.moves.append(action)
        self.turns.append(len(self.playthrough.moves))
        self._play(action)

    def news(self) -> Json:
        """The steps since the last news, and then who is to move or what the round leaves."""
        news: Json = {"steps": self.steps.take(), "check": self.check}
        if self._is_your_turn:
            return news | {"turn": self._turn()}
        if not self.over:
            return news | {"thinking": self.playthrough.actor}
        return news | {
            "memory": memory.as_text(self.playthrough.table.batch, self._carried),
            "tells": self.tells.counts(),
        }

    async def advice(self, coach: RosterEntry) -> list[float] | None:
        """The coach's probability of each action, or None if its answer was unreadable.

        It sees only what the person's seat does.
        """
        if not self._is_your_turn:
            raise OutOfTurnError("it is not your turn, so there is no move to advise on")
        await self._sit_down(coach, YOU)
        probs = await self._ask(coach, YOU, self.playthrough.table.advise)
        del self._agents[YOU]  # or a round that is kept would hold on to a solved table
        return list(probs) or None

    def _allows(self, action: int) -> bool:
        return not self.over and action in self.playthrough.legal_actions(YOU)

    async def _sit_down(self, player: RosterEntry, seat: int) -> None:
        """A coach sits in the person's seat."""
        self._agents[seat] = agent = await player.sit(self.game)
        if agent.has_state:  # its first state is made in its own thread
            await player.ask(partial(self.playthrough.table.batch.states.arrays_of, agent, seat))

    async def _decide(self, player: RosterEntry, seat: int) -> tuple[int, bool]:
        index, decide = len(self.playthrough.moves), self.playthrough.table.decide
        on_record = index < len(self._played.moves)
        if not on_record or self._agents[seat].has_state:  # which must move on, whatever it plays
            action, at_random = await self._ask(player, seat, decide)
        if on_record:
            return self._played.moves[index], index in self._played.at_random
        return action, at_random

    async def _ask(self, player: RosterEntry, seat: int, question: Callable[[Seated], Any]) -> Any:
        agent, batch = self._agents[seat], self.playthrough.table.batch
        state: Sequence[Array] = ()
        if agent.has_state:
            batch.note_asked(batch.rows)  # or a state that is brought back would be started afresh
            state = batch.states.arrays_of(agent, seat)
        return await player.answer(self._position, partial(question, agent), state)

    def _turn(self) -> Json:
        """`actions` has one for each card of the giver's, as the person sees them."""
        scene, layout = self.steps.scene, self.game.layout
        fan = scene.seats[scene.giver or 0].cards
        turn = {"number": len(self.moves), "giver": scene.giver, "drawer": scene.drawer}
        if scene.drawer == YOU:
            return turn | {"kind": "draw", "actions": [*map(layout.draw_action, range(len(fan)))]}
        actions = [1 + scene.class_of[card] for card in fan if card]
        return turn | {"kind": "raise", "actions": actions, "nothing": PASS}

    def _play(self, action: int, at_random: bool = False) -> None:
        self.playthrough.move(action, at_random)
        self._position = hash((self._position, action))
        self.steps.note_move()
        self._close_if_over()

    def _close_if_over(self) -> None:
        if self.over:
            self.rewards = self.playthrough.close()
            self.steps.note_end(self.rewards)


class Rounds:
    """Recent rounds are kept only to save playing them again: no answer depends on them.

    A study fixes the `game`. Otherwise each request says what it is.
    """

    def __init__(self, roster: Roster, game: Game | None = None) -> None:
        self.roster, self._game = roster, game
        self._kept: OrderedDict[Hashable, Round] = OrderedDict()

    async def from_the_deal(
        self, asked: RoundSoFar, played: Played = _NOTHING, coach: RosterEntry | None = None
    ) -> Round:
        """The round, with every step still to tell."""
        game = self._game or game_of_code(DealCode.parse(asked.deal), asked.stake, asked.raising)
        round_ = Round(self.roster, asked, game, played)
        await round_.begin(asked, coach)
        return round_

    async def take(self, asked: RoundSoFar, played: Played = _NOTHING) -> Round:
        """The round, with no steps to tell. It is the caller's alone, until it is kept again."""
        round_ = self._kept.pop((*_setting(asked), asked.moves), None)
        if round_ is None or asked.check not in (None, round_.check):
            round_ = await self.from_the_deal(asked, played)
        await round_.play_on(until=asked.check)
        round_.steps.take()
        return round_

    async def answer(self, asked: RoundSoFar, played: Played = _NOTHING) -> tuple[Round, Json]:
        """The round and its news. No more is asked of the agents until another request comes."""
        goes_on = isinstance(asked, Move | Wait)
        round_ = await (self.take if goes_on else self.from_the_deal)(asked, played)
        if isinstance(asked, Move):
            round_.move(asked.turn, asked.action)
        is_paused = not goes_on and asked.patience == 0  # so no call to a model is begun
        if not is_paused:
            await round_.play_on(patience=asked.patience)
        self._keep(round_)
        table = {} if goes_on else {"table": heading(round_.playthrough)}
        return round_, table | round_.news()

    async def advice(self, asked: AdviceRequest) -> list[float] | None:
        round_ = await self.take(asked)
        coach = self.roster.coach(asked.coach, round_.players)
        if (await coach.sit(round_.game)).has_state:  # it must see every turn
            self._keep(round_)
            await (round_ := await self.from_the_deal(asked, coach=coach)).play_on()
        probs = await round_.advice(coach)
        self._keep(round_)
        return probs

    def _keep(self, round_: Round) -> None:
        if not round_.over:
            self._kept[round_.key] = round_
        if len(self._kept) > ROUNDS_KEPT:
            self._kept.popitem(last=False)


def _setting(asked: RoundSoFar) -> tuple[Hashable, ...]:
    return asked.deal, asked.stake, asked.raising, asked.players, asked.memory, asked.participant
