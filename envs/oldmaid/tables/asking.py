"""Asking an agent for its moves, and naming it when it fails."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oldmaid.agents.seated import Decision, Question, Relay, Seated
from oldmaid.agents.style import Style
from oldmaid.engine.codes import BAD_TOTAL, ILLEGAL_MOVE, NEGATIVE, NONE, NOT_A_NUMBER
from oldmaid.engine.records import Array
from oldmaid.errors import AgentError, described
from oldmaid.tables.batch import Batch
from oldmaid.view import Standing

_FAULTS = {
    NOT_A_NUMBER: "returned NaN",
    NEGATIVE: "returned a negative probability",
    ILLEGAL_MOVE: "gave probability to an illegal move",
    BAD_TOTAL: "returned probabilities that do not sum to 1",
}


class AtTables(NamedTuple):
    """Where a question is put."""

    batch: Batch
    rows: Array

    def triggered(self, style: Style) -> Array:
        return self.batch.triggered(style, self.rows)

    def decisions(self, masks: Array) -> list[Decision]:
        batch, rows = self
        at_random = batch.sample(rows, masks / masks.sum(axis=1, keepdims=True))[0].tolist()
        places = batch.tables[["deal_seed", "round", "actor", "draws"]][rows].tolist()
        codes = [code and str(code) for code in map(batch.deal_code, rows)]
        rounds, decisions = batch.game.match_length, []
        for row, place, code, move in zip(rows, places, codes, at_random, strict=True):
            seed, ended, seat, draws = place
            lasts = np.roll(batch.seats["lasts"][row], -seat).tolist()
            standing = Standing(ended + 1, rounds, tuple(lasts)) if rounds else None
            decisions.append(Decision(seed, code, ended + 1, seat, draws, move, standing))
        return decisions


class Watcher(Relay):
    """Plays as another agent does, and is shown each answer once that has been found sound."""

    @abstractmethod
    def note(self, batch: Batch, rows: Array, probs: Array) -> None: ...


def ask(batch: Batch, agent: Seated, rows: Array) -> tuple[Array, Array]:
    """Ask once for the seat to act at each of these tables. Returns the probabilities as given,
    and an action for each from the seat's own stream. An agent's state moves on."""

    def question_at(rows: Array) -> Question:
        """A fresh question each time, because an agent may write on it."""
        seen, masks = batch.observe(NONE, rows, agent.layout).values()
        state = batch.state_of(agent, rows) if agent.has_state else None
        return Question(seen, masks, state, AtTables(batch, rows))

    question = question_at(rows)
    try:
        given, state = agent.answer(question)
        probs = np.array(given, np.float64, order="C")
    except (Exception, SystemExit) as error:
        if agent.concurrency or hasattr(error, "failed_row"):
            row = rows[getattr(error, "failed_row", 0)]  # so it need not be asked again
        else:
            row = _first_to_fail(lambda some: agent.answer(question_at(some)), rows)
        if isinstance(error, AgentError):  # which has put its cause in words
            raise AgentError(f"{_blame(batch, agent, row, 'failed')}: {error}") from error
        raise _blame(batch, agent, row, f"raised {described(error)}") from error
    if probs.shape != (shape := (len(rows), agent.layout.actions)):
        raise _blame(batch, agent, rows[0], f"returned the shape {probs.shape}, not {shape},")
    actions, index, fault = batch.sample(rows, probs)
    if index != NONE:
        raise _blame(batch, agent, rows[index], _FAULTS[fault])
    if agent.has_state:
        _keep_state(batch, agent, rows, question.state, state)
    if isinstance(agent, Watcher):
        agent.note(batch, rows, probs)
    return probs, actions


def _keep_state(batch: Batch, agent: Seated, rows: Array, old: Array, new: Array) -> None:
    if new.shape != old.shape:
        fault = f"returned a state of the shape {new.shape}, not {old.shape},"
        raise _blame(batch, agent, rows[0], fault)
    if not np.can_cast(new.dtype, old.dtype, "same_kind"):
        fault = f"returned a state of {new.dtype}, where its initial state is {old.dtype},"
        raise _blame(batch, agent, rows[0], fault)
    batch.states.set(agent, rows, batch.tables["actor"][rows], new)


def ask_probs(batch: Batch, agent: Seated, rows: Array) -> Array:
    """The distributions that `ask` would sample from. An agent's state stays as it is."""
    state = batch.state_of(agent, rows) if agent.has_state else None
    probs = ask(batch, agent, rows)[0]
    if state is not None:
        batch.states.set(agent, rows, batch.tables["actor"][rows], state)
    return np.asarray(probs / probs.sum(axis=1, keepdims=True))


def _blame(batch: Batch, agent: Seated, row: int, fault: str) -> AgentError:
    code, seat = batch.deal_code(row), batch.tables[row]["actor"]
    deal = f"deal {code}" if code else "a re-dealt round" if batch.redealt else "chosen hands"
    return AgentError(f"agent {agent.name} {fault} in seat {seat} of {deal}")


def _first_to_fail(answer: Callable[[Array], object], rows: Array) -> int:
    """Which of these tables makes an agent throw, found by halving."""
    while len(rows) > 1:
        half, rest = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        try:
            answer(half)
            rows = rest
        except (Exception, SystemExit):
            rows = half
    return int(rows[0])
