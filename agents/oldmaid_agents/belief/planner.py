"""`planner`: it makes the move that the solver's values make best on average over its belief.

That is QMDP (Littman, Cassandra and Kaelbling, 1995). It plays as if it were about to see every
hand, so it never makes a move in order to learn, and a better player may exist.
"""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from oldmaid import Agent, Habit, InputError, Layout
from oldmaid.agents.lots import Pool
from oldmaid.agents.protocol import as_batch, name_of
from oldmaid.engine.codes import PASS, RAISE
from oldmaid.engine.machine.bits import bit_count, lowest_bit
from oldmaid.engine.machine.compiler import kernel
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid.layout import Extras
from oldmaid.limits import MAX_CLASSES, MAX_HISTORY, MIN_SEATS
from oldmaid.rules.options import Options
from oldmaid_agents.aiming import Aimed
from oldmaid_agents.belief.evidence import Evidence
from oldmaid_agents.belief.inference import Inference, Posterior, TooManyWorldsError, habits_in
from oldmaid_agents.belief.worlds import WORLD, holders_of, odd_class_of
from oldmaid_agents.solver import values
from oldmaid_agents.solver.values import BEST, TAKE, Numbering

NAME = "planner"
KEPT_WORLDS = 256  # a coarsened posterior has fewer than 200
_TIE = 1e-12

# A table's state: the latest posterior of this round that was small enough to keep.
_MEMO = np.dtype(
    [
        ("draws", np.int64),  # that the round had had at the previous decision
        ("kept_at", np.int64),  # and when the posterior was kept
        ("facts", np.int64),  # a hash of the facts at that time
        ("count", np.int64),
        ("alike", np.int64, MAX_CLASSES),
        ("worlds", WORLD, KEPT_WORLDS),
    ],
    align=True,
)


class Planner(Aimed):
    """The planner before it sits down. The commands, or else its name, say whom it faces."""

    history = MAX_HISTORY

    def __init__(self, habits: Sequence[Habit] = (), name: str = NAME) -> None:
        self.habits, self.name = list(habits), name
        self._latest: tuple[Layout, PlannerAtTable] | None = None

    def facing(self, game: Game, others: Sequence[Pool]) -> Agent:
        habits = habits_in(others, self.name)
        if habits and self.habits and habits != self.habits:
            raise InputError(f"{self.name} cannot face {', '.join(map(name_of, habits))}")
        return cast(Agent, Planner(habits, self.name))

    def at_table(self, layout: Layout) -> "PlannerAtTable":
        if len(self.habits) != layout.seats - 1:
            raise InputError(
                f"{self.name} must be told the habit in each other seat, and cannot be here. It "
                f"plays only among habits: in Python, name them as in {NAME}-vs-bruno-rusty"
            )
        latest = self._latest
        if latest is None or (latest[0], latest[0].options) != (layout, layout.options):
            latest = self._latest = layout, PlannerAtTable(Game.of(layout), self.habits, self.name)
        return latest[1]

    def initial_state(self, count: int) -> Array:
        return PlannerAtTable.initial_state(count)

    def step(self, observations: Array, masks: Array, state: Array) -> tuple[Array, Array]:
        """Play with no table given, taking the observations to be the default game's."""
        default = Game(Options(), max(len(self.habits) + 1, MIN_SEATS))
        return self.at_table(default.layout).step(observations, masks, state)


class PlannerAtTable:
    """The planner at one kind of table, against these habits in the seats after its own."""

    history = MAX_HISTORY

    def __init__(self, game: Game, habits: Sequence[Habit], name: str = NAME) -> None:
        self.name, self._inference = name, Inference(game, habits)
        self._layout = game.layout_with(Extras(history=self.history))
        self._values = values.move_values(game, habits)

    @staticmethod
    def initial_state(count: int) -> Array:
        return np.zeros((count, 1), _MEMO).view(np.int64)

    def step(self, observations: Array, masks: Array, state: Array) -> tuple[Array, Array]:
        observations, masks = as_batch(observations, masks)
        self._layout.check_widths(self.name, observations, masks)
        state = np.array(state, np.int64, order="C")
        chosen = masks != 0
        for row, memo in enumerate(state.view(_MEMO)[:, 0]):
            posterior = self._follow(Evidence.in_observation(self._layout, observations[row]), memo)
            self._keep_best_moves(posterior, observations[row], chosen[row])
        return chosen / chosen.sum(axis=1, keepdims=True), state

    def _follow(self, evidence: Evidence, memo: Any) -> Posterior:
        """The posterior now. The memo is brought up to date."""
        inference, (facts, draws) = self._inference, evidence
        now = len(draws) if evidence.has_whole_round else memo["draws"] + evidence.since_decision
        if not evidence.since_decision:  # it is the first decision of a round
            memo["count"] = 0
        fresh = draws[max(0, len(draws) - (now - memo["kept_at"])) :]
        follows_on = memo["count"] and len(fresh) == now - memo["kept_at"]
        if follows_on and hash(facts.before(fresh)) == memo["facts"]:
            posterior = Posterior(memo["worlds"][: memo["count"]], memo["alike"][: len(facts.hand)])
        elif evidence.has_whole_round:
            posterior, fresh = inference.at_the_deal(facts.before(draws)), draws
        else:
            raise InputError(
                f"{self.name} can join a round only in its first {self.history} draws, "
                "and must then make every move of its seat"
            )
        for done, draw in enumerate(fresh):
            try:
                posterior = inference.after(posterior, draw)
            except TooManyWorldsError:
                posterior = inference.coarsened(posterior, facts.before(fresh[done:]))
                posterior = inference.after(posterior, draw)
        # By the next decision, the history may no longer reach back to what was kept.
        if len(posterior.worlds) > KEPT_WORLDS and len(fresh) + self._layout.seats > self.history:
            posterior = inference.coarsened(posterior, facts)
        memo["draws"] = now
        if (count := len(posterior.worlds)) <= KEPT_WORLDS:
            memo["kept_at"], memo["facts"], memo["count"] = now, hash(facts), count
            memo["worlds"][:count], memo["alike"][: len(facts.hand)] = posterior
        return posterior

    def _keep_best_moves(self, posterior: Posterior, observation: Array, moves: Array) -> None:
        """Strike the others from these legal moves."""
        parts, classes = self._layout.parts, len(posterior.alike)
        raised, count = observation[parts["raised_slot"]] != 0, int(moves.sum())
        if observation[RAISE]:
            edges = self._edges(posterior)[1]
            best = edges.min()
            moves[PASS] = best > -_TIE
            moves[1 : 1 + classes] &= (edges < best + _TIE) & ~moves[PASS]
        elif raised.any() and count > 1:
            giver = int(observation[parts["giver"]].argmax())
            edge = self._edges(self._inference.given_offer(posterior, giver, count, True))[0]
            if abs(edge) > _TIE:
                moves[1 + classes :] &= raised if edge < 0 else ~raised

    def _edges(self, posterior: Posterior) -> tuple[float, Array]:
        raising = np.zeros(len(posterior.alike))
        return _mean_edges(*posterior, self._values.numbering, self._values.edges, raising), raising


@kernel
def _mean_edges(
    worlds: Array, alike: Array, numbering: Numbering, edges: Array, raising: Array
) -> float:
    """What taking the raised card adds to the chance of coming last, on average over the worlds.

    What raising a card adds is written into `raising`, by class.
    """
    taking = 0.0
    for world in worlds:
        odd_class, key = odd_class_of(world), 0
        for card in range(len(alike)):
            key += values.key_of(numbering, card, holders_of(world, card), odd_class)
        here = edges[values.position_of(numbering, key)]
        taking += world.chance * here[TAKE, BEST]
        hand = world.hands[0]
        while hand:
            card = lowest_bit(hand)
            hand &= hand - 1
            column = values.raise_column(numbering, card, holders_of(world, card), odd_class)
            raising[lowest_bit(alike[card])] += world.chance * here[column, BEST]
    # The first of the classes that are alike has gathered the sum for them all.
    for card in range(len(alike) - 1, -1, -1):
        raising[card] = raising[lowest_bit(alike[card])] / bit_count(alike[card])
    return taking
