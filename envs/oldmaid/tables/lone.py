"""A lone table, which keeps what is needed to play its match again."""

import copy
from typing import Any, Self

import numpy as np

from oldmaid.agents.seated import Seated
from oldmaid.agents.text_agent import seated_text
from oldmaid.engine.codes import NONE
from oldmaid.engine.records import Array
from oldmaid.errors import InputError
from oldmaid.layout import Layout
from oldmaid.tables.asking import ask
from oldmaid.tables.lone_batch import LoneBatch
from oldmaid.tables.openings import NO_HANDS, Opening, check_seed
from oldmaid.tables.outputs import Observation
from oldmaid.tables.play import Tables
from oldmaid.tables.positions import position_of
from oldmaid.view import View


class LoneTable(Tables):
    _Batch = LoneBatch
    batch: LoneBatch
    opening: Opening
    moves: list[int]  # the caller's
    turn: tuple[int, ...]  # where the caller has every seat: `Batch.turn` after the latest move
    _answers: dict[str, tuple[int, tuple[Array, Array]]]  # to the present decision, by agent

    def start(
        self, deal_seeds: Array, firsts: Array, hands: Array = NO_HANDS, rows: Array | None = None
    ) -> None:
        self.opening = Opening(int(deal_seeds[0]), int(firsts[0]), hands[0] if len(hands) else None)
        self.moves, self._answers = [], {}
        super().start(deal_seeds, firsts, hands)

    def deal(self, opening: Opening) -> None:
        hands = NO_HANDS if opening.hands is None else opening.hands[None]
        self.start(np.array([opening.seed]), np.array([opening.first]), hands)

    def deal_on(self, opening: Opening) -> None:
        """Deal a further round of the same match, past its `match_rounds`."""
        self.opening, self.moves, self._answers = opening, [], {}
        deal = np.array([opening.seed]), np.array([opening.first])
        self.batch.start(self.rows, *deal, new_match=False)
        self.advance(self.rows, np.array([NONE]))

    @property
    def record(self) -> Any:
        """The TABLE record, to be read."""
        return self.batch.tables[0]

    def play(self, action: Any) -> None:
        """`step`, without the cost of checking an array."""
        usual = type(action) in (int, np.int64) and 0 <= action < self.game.layout.actions
        if not (usual and self._dealt and self.game.options.illegal == "forfeit"):
            action = self.checked([action])[0]
        self.moves.append(action)
        self._answers = {}
        if self._play_on(int(action)):
            self.warn_of_forfeit()

    def advance(self, rows: Array, actions: Array) -> bool:
        return self._play_on(int(actions[0]))

    def _play_on(self, action: int) -> bool:
        if any(self.seating.seats):
            return super().advance(self.rows, np.array([action]))
        forfeited, self.turn = self.batch.play_alone(action)
        self._dealt = True
        return forfeited

    def observe(self, seat: int, layout: Layout | None = None) -> Observation:
        self.require_dealt()
        return self.batch.observe_one(seat, layout or self.game.layout)

    def choose(self, agent: Seated) -> int:
        """The action of an agent for the seat to raise or draw."""
        if agent.script:
            return self.batch.scripted_action(agent.script)
        return int(self._ask(agent)[1][0])

    def decide(self, agent: Seated) -> tuple[int, bool]:
        """`choose`, and whether that was at random because a model's answer was unreadable."""
        if agent.script:
            return self.choose(agent), False
        probs, actions = self._ask(agent)
        return int(actions[0]), self._was_unreadable(agent, probs[0])

    def advise(self, agent: Seated) -> list[float]:
        """`probs`, or an empty list if a model's answer was unreadable."""
        probs = self.probs(agent)
        return [] if self._was_unreadable(agent, probs) else probs

    def _was_unreadable(self, agent: Seated, probs: Array | list[float]) -> bool:
        """A model names one move, so its probabilities are spread only if it named none.

        A guard spreads them too. The model inside then repeats its answer, which costs no call.
        """
        text = seated_text(agent)
        if text is None or np.max(probs) == 1:
            return False
        return text is agent or bool(ask(self.batch, text, self.rows)[0].max() < 1)

    def probs(self, agent: Seated) -> list[float]:
        probs = self._ask(agent)[0][0]
        return list((probs / probs.sum()).tolist())

    def _ask(self, agent: Seated) -> tuple[Array, Array]:
        """An agent's state moves on once a decision, however often it is asked about that."""
        if not agent.has_state:
            return ask(self.batch, agent, self.rows)
        name = agent.name
        which = id(agent.given) if name == type(agent.agent).__name__ else 0
        if name not in self._answers:
            self._answers = self._answers | {name: (which, ask(self.batch, agent, self.rows))}
        if self._answers[name][0] != which:
            raise InputError(f"two agents called {name} would share one state: give each a name")
        return self._answers[name][1]

    def rewards(self) -> list[float]:
        """Collect every seat's reward."""
        return list(self.batch.collect_seats().rewards.tolist())

    def player_names(self) -> list[str]:
        return ["you" if agent is None else agent.name for agent in self.batch.players(0)]

    def clone(self) -> Self:
        self.require_dealt()
        twin = copy.copy(self)
        twin.batch, twin.moves = self.batch.clone(), self.moves.copy()
        return twin

    def redeal(self, seat: int, seed: int | None) -> None:
        """Draw afresh all that this seat cannot know."""
        self.require_dealt()
        self.batch.redeal(seat, check_seed(seed))
        self._seeded, self._answers = True, {}
        self.opening, self.moves = Opening(0, 0), []  # the true ones give away every hand

    def suppose(self, view: View, seed: int | None) -> None:
        """Begin in mid-round, from a guess at all that this view's seat, seat 0, cannot know."""
        seed = check_seed(seed)
        self.batch.start(self.rows, np.zeros(1, np.int64), np.zeros(1, np.int64))
        self.batch.suppose(position_of(view, self.game, np.random.default_rng(seed)))
        self._dealt, self.turn = True, self.batch.turn()
        self.redeal(0, seed)

    def force_draw(self, slot: int, card: int) -> None:
        """The drawer takes this slot, and finds this card of the giver's there."""
        self.batch.force_draw(slot, card)
        self.advance(self.rows, np.array([NONE]))
