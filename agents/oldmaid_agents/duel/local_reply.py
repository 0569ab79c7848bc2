"""A local best reply (Lisý and Bowling, 2017), for two seats.

As giver, it asks the agent how likely it would be to take a raised card. As drawer, it is told the
chances with which the agent has just raised, and not the card that came of them. Either way it
plays the move that is best one draw ahead, by values that it has fitted in practice.
"""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from oldmaid import Agent, AgentError
from oldmaid.agents.protocol import Wrapper, looks_back, name_of
from oldmaid.agents.seating import Seating, seat_agent
from oldmaid.engine.codes import NONE, OVER, PASS
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid.tables.asking import ask, ask_probs
from oldmaid.tables.batch import Batch
from oldmaid_agents.duel.lookahead import Lookahead
from oldmaid_agents.solver import questioning
from oldmaid_agents.tabular import Position, as_probabilities

# Fitted values may find it worth keeping a round going for ever. After so many draws it goes by the
# equilibrium's, which end the round. The discount makes it take a sure win now, and not later.
PATIENCE, _DISCOUNT = 100, 0.999
_SWEEPS, _SETTLED = 200, 1e-4
_ENDGAME = 2  # plain cards
# A tactic forgoes small gains, so that an agent that adapts learns less, or wrongly. It says
# whether to raise nothing without the Old Maid, whether to raise nothing with it before the
# endgame, and whether to pass over the raised card of a giver who lacks it.
_TACTICS = np.array([*itertools.product((False, True), repeat=3)])


@dataclass(frozen=True)
class _Placeholder:
    """It marks the seat in which `LocalReply.play` is to play."""

    name = "local reply"
    follows_match = True

    def probabilities(self, observations: Any, masks: Any) -> NoReturn:
        raise NotImplementedError("a local reply plays only beside the agent that it questions")


LOCAL_REPLY = _Placeholder()


class Answers(NamedTuple):
    """The agent's chances in a draw, with a row for each table."""

    take: Array
    raises: Array  # as `Lookahead` orders them


class LocalReply:
    """To one agent. It questions that agent at every draw, so it plays whole matches itself."""

    def __init__(self, game: Game, agent: Agent) -> None:
        most = questioning.duel_shape(game).even_classes
        self.agent, self.tactics = agent, _TACTICS[:1]  # the tables take them in turn
        self.fitted = self.equilibrium = Lookahead.of_equilibrium(most, game.options.stake)

    def practise(self, game: Game, deal_seeds: Array, firsts: Array) -> None:
        """Fit its values on these matches, and then keep the tactic that does best in them."""
        met: list[tuple[Array, ...]] = []
        self.play(game, 0, deal_seeds, firsts, met)
        if met:  # a deal can end a round
            *at, take, raises = map(np.concatenate, zip(*met, strict=True))
            self._fit(Position(*at), Answers(take, raises))
        if looks_back(self.agent):
            self.tactics, count = _TACTICS, len(_TACTICS)
            results = self.play(game, 0, deal_seeds.repeat(count), firsts.repeat(count))
            results = results.reshape(-1, count, game.options.match_rounds)
            paid = results["owed"] + game.options.stake * results["stakes"]  # in the match so far
            rewards = np.diff(paid, prepend=0).mean(axis=(0, 2), where=results["played"])
            self.tactics = _TACTICS[[rewards.argmax()]]

    def play(
        self, game: Game, seat: int, deal_seeds: Array, firsts: Array, met: list[Any] | None = None
    ) -> Array:
        """Returns the matches' results. `met` gets each position, with the agent's answers."""
        agent = Wrapper(seat_agent(self.agent, game))  # so that the engine leaves its moves to us
        seats = [(LOCAL_REPLY if number == seat else agent,) for number in range(2)]
        batch, layout = Batch(game, Seating(game, seats), len(firsts), True), game.plain_layout
        batch.start(batch.rows, deal_seeds, firsts)
        _advance(batch, batch.rows, np.full(batch.count, NONE))
        while len(rows := np.flatnonzero(batch.tables["phase"] != OVER)):
            at = Position.of(layout, batch.observe(seat, rows, layout)["observation"])
            gives, answers = at.gives == 1, Answers(np.zeros(len(rows)), np.zeros((len(rows), 3)))
            if len(giving := rows[gives]):
                answers.take[gives] = questioning.chance_of_taking(batch, agent, giving)
            if len(drawing := rows[~gives]):
                if met is not None:
                    _refuse_if_random(batch, agent, drawing)
                answers.raises[~gives] = _let_raise(batch, agent, drawing)
            _advance(batch, rows, self.actions(batch, rows, at, answers))
            if len(giving):
                _advance(batch, giving, ask(batch, agent, giving)[1])
            if met is not None:
                met.append((*at, *answers))
        return batch.results

    def actions(self, batch: Batch, rows: Array, at: Position, answers: Answers) -> Array:
        """Of the tables it reads only its own observation, and how long the round has lasted."""
        patient = batch.tables["draws"][rows] < PATIENCE
        both = self.fitted, self.equilibrium
        raises = np.where(patient[:, None], *(one.best_raises(at, answers.take) for one in both))
        takes = np.where(patient, *(one.best_takes(at, answers.raises) for one in both))
        hides, hides_early, passes = self.tactics[rows % len(self.tactics)].T
        safe = at.gives != at.holds
        raises[np.where(safe, hides, hides_early & (at.plain > _ENDGAME))] = 0
        takes[safe & passes] = 0
        layout = batch.game.plain_layout
        seen, legal = batch.observe(NONE, rows, layout).values()
        return batch.sample(rows, as_probabilities(layout, seen, legal, raises, takes))[0]

    def _fit(self, at: Position, answers: Answers) -> None:
        """Value iteration. A position is worth the mean, over its visits, of the best move."""
        values, stake = self.equilibrium.values, self.equilibrium.stake
        cells = np.ravel_multi_index(at, values.shape)
        visits = np.bincount(cells, minlength=values.size).reshape(values.shape)
        for _ in range(_SWEEPS):
            giving = self.fitted.of_raises(at, answers.take).max(axis=1)
            drawing = self.fitted.of_draws(at, answers.raises).max(axis=1)
            sums = np.bincount(cells, np.where(at.gives, giving, drawing), values.size)
            means = _DISCOUNT * sums.reshape(values.shape) / np.maximum(visits, 1)
            before, values = values, np.where(visits, means, values)
            self.fitted = Lookahead(values, stake)
            if np.abs(values - before).max() < _SETTLED:
                break


def _refuse_if_random(batch: Batch, agent: Agent, rows: Array) -> None:
    """The chances that such an agent gives are its move, which a player would not be shown."""
    if not np.allclose(ask_probs(batch, agent, rows), ask_probs(batch, agent, rows), atol=1e-4):
        raise AgentError(
            f"agent {name_of(agent)} draws its own random numbers, so a reply would see its moves: "
            "make it return their probabilities"
        )


def _let_raise(batch: Batch, agent: Agent, rows: Array) -> Array:
    """Play the agent's raises, and return the chances that it gave them."""
    probs, actions = ask(batch, agent, rows)
    _advance(batch, rows, actions)
    nothing, old_maid = probs[:, PASS], probs[:, 1 + (batch.game.layout.odd_class or 0)]
    return np.column_stack([probs.sum(axis=1) - old_maid - nothing, old_maid, nothing])


def _advance(batch: Batch, rows: Array, actions: Array) -> None:
    batch.advance(rows, actions, np.empty_like(rows))
