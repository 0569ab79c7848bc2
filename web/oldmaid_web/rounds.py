"""A round, played from its deal code and the person's moves."""

import asyncio
import json
import zlib
from collections import OrderedDict
from collections.abc import Hashable
from functools import partial

from oldmaid import Agent, InputError
from oldmaid.agents.protocol import is_stateful
from oldmaid.engine.codes import PASS, RAISE
from oldmaid.replay.playthrough import Playthrough
from oldmaid.rules.deal_codes import DealCode
from oldmaid.tables.openings import Opening
from oldmaid_web import memory
from oldmaid_web.lobby import game_of_code
from oldmaid_web.messages import Question, RoundSoFar
from oldmaid_web.roster import Player, Roster
from oldmaid_web.steps import Json, Steps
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


class Round:
    """Between calls it rests at the person's turn, or at its end."""

    def __init__(self, roster: Roster, asked: RoundSoFar) -> None:
        code = DealCode.parse(asked.deal)
        self.game = game = game_of_code(code, asked.stake, asked.raising)
        self.players = roster.seats(asked.players, game)
        self.playthrough = Playthrough(
            game, [player.name if player else "you" for player in self.players]
        )
        self.playthrough.deal(Opening(code.seed, code.first))
        self.steps = Steps(self.playthrough, YOU if self.players[YOU] is None else None)
        self.tells = Tells(game.layout)
        self.moves: list[int] = []
        self._setting = _setting(asked)
        self._position = hash((str(code), asked.stake, asked.raising, *self.players, asked.memory))

    @property
    def key(self) -> Hashable:
        return *self._setting, tuple(self.moves)

    @property
    def over(self) -> bool:
        return self.playthrough.actor is None

    @property
    def check(self) -> int:
        """Tells whether a round, played again, came out alike. It gives no hidden card away."""
        moves = self.playthrough.moves
        known = moves if self.over else [len(moves), *(one.cards for one in self.steps.scene.seats)]
        return zlib.crc32(json.dumps(known).encode())

    async def begin(self, asked: RoundSoFar, coach: Player | None = None) -> None:
        """A coach is asked at each of the person's earlier turns."""
        batch = self.playthrough.table.batch
        self._agents = [
            await player.ask(partial(self._sit_down, player, seat)) if player else None
            for seat, player in enumerate(self.players)
        ]
        self._carried = memory.views(batch, self._agents)
        memory.restore(asked.memory, batch, self._carried)
        await self._play()
        for action in asked.moves:
            if asked.check is not None and not self._allows(action):
                raise InputError(_WENT_ANOTHER_WAY)
            if coach:
                await self.advice(coach)
            await self.move(len(self.moves), action)
        if asked.check not in (None, self.check):
            raise InputError(_WENT_ANOTHER_WAY)

    async def move(self, turn: int, action: int) -> None:
        """Play the person's move, and then the agents' that follow it."""
        if turn != len(self.moves):
            fault = "has been played already" if turn < len(self.moves) else "has not come yet"
            raise OutOfTurnError(f"your turn {turn} {fault}")
        if self.over:
            raise OutOfTurnError(f"the round is over, so there is no turn {turn}")
        if action not in (legal := self.playthrough.legal_actions(YOU)):
            raise InputError(f"that move is illegal: turn {turn} allows {legal}, not {action}")
        self.tells.note(self.playthrough.table.observe(YOU), action)
        self.moves.append(action)
        await self._play(action)

    def news(self) -> Json:
        """The steps since the last news, and then the person's turn or what the round leaves."""
        news: Json = {"steps": self.steps.take(), "check": self.check}
        if not self.over:
            return news | {"turn": self._turn()}
        return news | {
            "memory": memory.as_text(self.playthrough.table.batch, self._carried),
            "tells": self.tells.counts(),
        }

    async def advice(self, coach: Player) -> list[float]:
        """The coach's probability of each action. It sees only what the person's seat does."""
        if self.over:
            raise OutOfTurnError("the round is over, so there is no move to advise on")
        return await coach.ask(lambda: self.playthrough.table.probs(coach.agent(self.game)))

    def _allows(self, action: int) -> bool:
        return not self.over and action in self.playthrough.legal_actions(YOU)

    def _sit_down(self, player: Player, seat: int) -> Agent:
        if is_stateful(agent := player.agent(self.game)):  # here, in the agent's own thread
            self.playthrough.table.batch.states.arrays_of(agent, seat)
        return agent

    def _turn(self) -> Json:
        """`actions` has one for each card of the giver's, as the person sees them."""
        scene, layout = self.steps.scene, self.game.layout
        fan = scene.seats[scene.giver or 0].cards
        turn = {"number": len(self.moves), "giver": scene.giver, "drawer": scene.drawer}
        if scene.drawer == YOU:
            return turn | {"kind": "draw", "actions": [*map(layout.draw_action, range(len(fan)))]}
        actions = [1 + scene.class_of[card] for card in fan if card]
        return turn | {"kind": "raise", "actions": actions, "nothing": PASS}

    async def _play(self, *action: int) -> None:
        """Play the person's move if there is one, and on until their next or the round's end."""
        playthrough, own, table = self.playthrough, iter(action), self.playthrough.table

        def next_move(seat: int) -> int | None:
            player, agent = self.players[seat], self._agents[seat]
            if player and agent is not None:
                return player.move(self._position, partial(table.choose, agent), is_stateful(agent))
            no_choice = not self.game.options.raising and table.record["phase"] == RAISE
            return PASS if no_choice else next(own, None)

        advance = partial(next, playthrough.play([None] * self.game.seats, next_move), None)
        while (seat := playthrough.actor) is not None:
            player = self.players[seat]
            if (await player.ask(advance) if player else advance()) is None:
                return
            self._position = hash((self._position, playthrough.moves[-1]))
            self.steps.note_move()
            if len(playthrough.moves) % MOVES_AT_A_STRETCH == 0:
                await asyncio.sleep(0)
        self.steps.note_end(playthrough.close())


class Rounds:
    """Recent rounds are kept only to save playing them again: no answer depends on them."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self._kept: OrderedDict[Hashable, Round] = OrderedDict()

    async def from_the_deal(self, asked: RoundSoFar, coach: Player | None = None) -> Round:
        """The round, with every step still to tell."""
        round_ = Round(self.roster, asked)
        await round_.begin(asked, coach)
        return round_

    async def take(self, asked: RoundSoFar) -> Round:
        """The round, with no steps to tell. It is the caller's alone, until it is kept again."""
        key = *_setting(asked), asked.moves
        round_ = self._kept.pop(key, None) or await self.from_the_deal(asked)
        round_.steps.take()
        return round_

    async def advice(self, asked: Question) -> list[float]:
        coach = self.roster.find(asked.coach)
        game = game_of_code(DealCode.parse(asked.deal), asked.stake, asked.raising)
        if is_stateful(await coach.ask(partial(coach.agent, game))):  # it must see every turn
            return await (await self.from_the_deal(asked, coach)).advice(coach)
        probs = await (round_ := await self.take(asked)).advice(coach)
        self.keep(round_)
        return probs

    def keep(self, round_: Round) -> None:
        if not round_.over:
            self._kept[round_.key] = round_
        if len(self._kept) > ROUNDS_KEPT:
            self._kept.popitem(last=False)


def _setting(asked: RoundSoFar) -> tuple[Hashable, ...]:
    return asked.deal, asked.stake, asked.raising, asked.players, asked.memory
