"""Asking an agent for its moves, and naming it when it fails."""

import numpy as np

from oldmaid.agents.protocol import Agent, name_of
from oldmaid.agents.seating import layout_for
from oldmaid.engine.codes import BAD_TOTAL, ILLEGAL_MOVE, NEGATIVE, NONE, NOT_A_NUMBER
from oldmaid.engine.records import Array
from oldmaid.errors import AgentError, short_repr
from oldmaid.tables.batch import Batch
from oldmaid.tables.outputs import Observation

_FAULTS = {
    NOT_A_NUMBER: "returned NaN",
    NEGATIVE: "returned a negative probability",
    ILLEGAL_MOVE: "gave probability to an illegal move",
    BAD_TOTAL: "returned probabilities that do not sum to 1",
}


def ask(batch: Batch, agent: Agent, rows: Array) -> tuple[Array, Array]:
    """Ask once for the seat to act at each of these tables. Returns the probabilities as given,
    and an action for each from the seat's own stream."""
    seen = batch.observe(NONE, rows, layout_for(agent, batch.game))
    shape = seen["action_mask"].shape
    try:
        answer = agent.probabilities(seen["observation"], seen["action_mask"])
        probs = np.array(answer, np.float64, order="C")
    except (Exception, SystemExit) as error:
        row = rows[_first_to_fail(agent, batch.observe(NONE, rows, layout_for(agent, batch.game)))]
        raise _blame(batch, agent, row, f"raised {short_repr(error)}") from error
    if probs.shape != shape:
        raise _blame(batch, agent, rows[0], f"returned the shape {probs.shape}, not {shape},")
    actions, index, fault = batch.sample(rows, probs)
    if index != NONE:
        raise _blame(batch, agent, rows[index], _FAULTS[fault])
    return probs, actions


def ask_probs(batch: Batch, agent: Agent, rows: Array) -> Array:
    """The distributions that `ask` samples from."""
    probs = ask(batch, agent, rows)[0]
    return np.asarray(probs / probs.sum(axis=1, keepdims=True))


def _blame(batch: Batch, agent: Agent, row: int, fault: str) -> AgentError:
    code, seat = batch.deal_code(row), batch.tables[row]["actor"]
    deal = f"deal {code}" if code else "a re-dealt round" if batch.redealt else "chosen hands"
    return AgentError(f"agent {name_of(agent)} {fault} in seat {seat} of {deal}")


def _first_to_fail(agent: Agent, seen: Observation) -> int:
    """Which row of a batch makes the agent throw, found by halving."""
    start, stop = 0, len(seen["observation"])
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            half = slice(start, middle)
            agent.probabilities(seen["observation"][half], seen["action_mask"][half])
            start = middle
        except (Exception, SystemExit):
            stop = middle
    return start
