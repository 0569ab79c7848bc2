"""A lone table, which keeps what is needed to play its match again."""

import copy
from typing import Any, Self

import numpy as np

from oldmaid.agents.habit import Habit
from oldmaid.agents.protocol import Agent, name_of
from oldmaid.engine.codes import NONE
from oldmaid.engine.records import Array
from oldmaid.layout import Layout
from oldmaid.tables.asking import ask, ask_probs
from oldmaid.tables.openings import NO_HANDS, Opening, check_seed
from oldmaid.tables.outputs import Observation
from oldmaid.tables.play import Tables


class LoneTable(Tables):
    opening: Opening
    moves: list[int]  # the caller's

    def start(self, deal_seeds: Array, firsts: Array, hands: Array = NO_HANDS) -> None:
        self.opening = Opening(int(deal_seeds[0]), int(firsts[0]), hands[0] if len(hands) else None)
        self.moves = []
        super().start(deal_seeds, firsts, hands)

    def deal(self, opening: Opening) -> None:
        hands = NO_HANDS if opening.hands is None else opening.hands[None]
        self.start(np.array([opening.seed]), np.array([opening.first]), hands)

    @property
    def record(self) -> Any:
        """Its TABLE record, to be read."""
        return self.batch.tables[0]

    def play(self, action: Any) -> None:
        """`step`, without the cost of checking an array."""
        usual = type(action) in (int, np.int64) and 0 <= action < self.game.layout.actions
        if not (usual and self._dealt and self.game.options.illegal == "forfeit"):
            action = self.checked([action])[0]
        self.moves.append(action)
        if self.advance(self.rows, np.array([action])):
            self.warn_of_forfeit()

    def observe(self, seat: int, layout: Layout | None = None) -> Observation:
        self.require_dealt()
        return self.batch.observe_one(seat, layout or self.game.layout)

    def choose(self, agent: Agent) -> int:
        """The action of a seated agent for the seat to raise or draw."""
        if type(agent) is Habit:
            return self.batch.habit_action(agent)
        return int(ask(self.batch, agent, self.rows)[1][0])

    def probs(self, agent: Agent) -> list[float]:
        return list(ask_probs(self.batch, agent, self.rows)[0].tolist())

    def rewards(self) -> list[float]:
        """Collect every seat's."""
        return [self.batch.collect(s, self.rows).rewards.item() for s in range(self.game.seats)]

    def player_names(self) -> list[str]:
        return ["you" if agent is None else name_of(agent) for agent in self.batch.players(0)]

    def clone(self) -> Self:
        self.require_dealt()
        twin = copy.copy(self)
        twin.batch, twin.moves = self.batch.clone(), self.moves.copy()
        return twin

    def redeal(self, seat: int, seed: int | None) -> None:
        """Draw afresh all that this seat cannot know."""
        self.require_dealt()
        self.batch.redeal(seat, check_seed(seed))
        self._seeded = True
        self.opening, self.moves = Opening(0, 0), []  # the true ones give away every hand

    def force_draw(self, slot: int, card: int) -> None:
        """The drawer takes this slot, and finds this card of the giver's there."""
        self.batch.force_draw(slot, card)
        self.advance(self.rows, np.array([NONE]))
