"""A local best reply (Lisý and Bowling, 2017), for two seats.

As giver, it asks the agent how likely it would be to take a raised card. As drawer, it is told the
chances with which the agent has just raised, and not the card that came of them. Either way it
plays the move that is best one draw ahead, by values that it has fitted in practice.
"""

import copy
import itertools
from typing import NamedTuple

import numpy as np

from oldmaid import Agent
from oldmaid.agents.lots import Pool
from oldmaid.agents.players import seat_agent
from oldmaid.agents.seated import Answer, Question, Seated
from oldmaid.agents.steadiness import OwnRandomnessError, differ
from oldmaid.engine.codes import PASS, RAISE
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid.tables.asking import AtTables, Watcher
from oldmaid.tables.batch import Batch
from oldmaid.tables.play import Tables
from oldmaid_agents.duel.lookahead import Lookahead
from oldmaid_agents.solver import questioning
from oldmaid_agents.tabular import DuelPosition, as_probabilities

# Fitted values may find it worth keeping a round going for ever. After so many draws it goes by the
# equilibrium's, which end the round. The discount makes it take a sure win now, and not later.
PATIENCE, _DISCOUNT = 100, 0.999
_SWEEPS, _SETTLED = 200, 1e-4
_ENDGAME = 2  # plain cards
# A tactic forgoes small gains, so that an agent that adapts learns less, or wrongly. It says
# whether to raise nothing without the Old Maid, whether to raise nothing with it before the
# endgame, and whether to pass over the raised card of a giver who lacks it.
_TACTICS = np.array([*itertools.product((False, True), repeat=3)])


class Answers(NamedTuple):
    """The agent's chances in a draw, with a row for each table."""

    take: Array
    raises: Array  # as `Lookahead` orders them


class _Overheard(Watcher):
    """The agent that is replied to. It keeps the chances of each table's latest raise."""

    def __init__(self, inner: Seated) -> None:
        super().__init__(inner)
        self.raises, self.is_checked, self.is_random = np.zeros((0, 3)), False, False

    def answer(self, question: Question) -> Answer:
        if not self.is_checked:
            return super().answer(question)
        seen, masks, state, tables = question
        again = super().answer(Question(seen.copy(), masks.copy(), copy.copy(state), tables))
        answer = super().answer(question)
        self.is_random |= differ(answer[0], again[0])
        return answer

    def note(self, batch: Batch, rows: Array, probs: Array) -> None:
        if len(self.raises) != batch.count:
            self.raises = np.zeros((batch.count, 3))
        nothing, old_maid = probs[:, PASS], probs[:, 1 + (self.layout.odd_class or 0)]
        chances = np.column_stack([probs.sum(axis=1) - old_maid - nothing, old_maid, nothing])
        raising = batch.tables["phase"][rows] == RAISE
        self.raises[rows[raising]] = chances[raising]


class LocalReply(Seated):
    """The reply to one agent. That agent must sit opposite as `opponent`, to be overheard."""

    name = "local reply"
    follows_match = True

    def __init__(self, game: Game, agent: Agent) -> None:
        super().__init__(None, game.plain_layout)
        self.game, self.opponent = game, _Overheard(seat_agent(agent, game))
        most = len(game.layout.classes) - 1
        self.fitted = self.equilibrium = Lookahead.of_equilibrium(most, game.options.stake)
        self.tactics = _TACTICS[:1]  # the tables take them in turn
        self._met: list[tuple[Array, ...]] | None = None  # in practice, with the agent's answers

    def practise(self, game: Game, deal_seeds: Array, firsts: Array) -> None:
        """Fit its values on these matches, and then keep the tactic that does best in them."""
        pupil = type(self)(game, self.opponent.inner)
        pupil._met, pupil.opponent.is_checked = (met := list[tuple[Array, ...]]()), True
        pupil._play(deal_seeds, firsts)
        if pupil.opponent.is_random:  # its chances are its move, which a player would not be shown
            raise OwnRandomnessError(self.opponent.name)
        pupil._met, pupil.opponent.is_checked = None, False
        if met:  # a deal can end a round
            *at, take, raises = map(np.concatenate, zip(*met, strict=True))
            self._fit(DuelPosition(*at), Answers(take, raises))
        if self.opponent.looks_back:
            pupil.fitted, pupil.tactics, count = self.fitted, _TACTICS, len(_TACTICS)
            results = pupil._play(deal_seeds.repeat(count), firsts.repeat(count))
            results = results.reshape(-1, count, game.options.match_rounds)
            paid = results["owed"] + game.options.stake * results["stakes"]  # in the match so far
            rewards = np.diff(paid, prepend=0).mean(axis=(0, 2), where=results["played"])
            self.tactics = _TACTICS[[rewards.argmax()]]

    def _play(self, deal_seeds: Array, firsts: Array) -> Array:
        seats = [Pool.of(self), Pool.of(self.opponent)]
        tables = Tables(self.game, seats, len(firsts), keep_results=True)
        tables.start(deal_seeds, firsts)
        return tables.batch.results

    def answer(self, question: Question) -> Answer:
        assert isinstance(question.where, AtTables)
        (batch, rows), at = question.where, DuelPosition.of(self.layout, question.observations)
        gives, answers = at.gives == 1, Answers(np.zeros(len(rows)), np.zeros((len(rows), 3)))
        if gives.any():
            answers.take[gives] = questioning.chance_of_taking(batch, self.opponent, rows[gives])
        if not gives.all():
            answers.raises[~gives] = self.opponent.raises[rows[~gives]]
        if self._met is not None:
            self._met.append((*at, *answers))
        moves = self.moves(batch, rows, at, answers)
        return as_probabilities(self.layout, question.observations, question.masks, *moves), None

    def moves(
        self, batch: Batch, rows: Array, at: DuelPosition, answers: Answers
    ) -> tuple[Array, Array]:
        """Choose by its own observation and the round's length, and nothing else at the table."""
        patient = batch.tables["draws"][rows] < PATIENCE
        both = self.fitted, self.equilibrium
        raises = np.where(
            patient[:, None], *(ahead.best_raises(at, answers.take) for ahead in both)
        )
        takes = np.where(patient, *(ahead.best_takes(at, answers.raises) for ahead in both))
        hides, hides_early, passes = self.tactics[rows % len(self.tactics)].T
        safe = at.gives != at.holds
        raises[np.where(safe, hides, hides_early & (at.plain > _ENDGAME))] = 0
        takes[safe & passes] = 0
        return raises, takes

    def _fit(self, at: DuelPosition, answers: Answers) -> None:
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
