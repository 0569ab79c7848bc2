"""Asking an agent for its moves, and naming it when it fails."""

from collections.abc import Callable
from typing import Any

import numpy as np

from oldmaid.agents.protocol import (
    Agent,
    Watcher,
    concurrency_of,
    is_stateful,
    name_of,
    reviser_in,
    unwrapped,
)
from oldmaid.agents.seating import layout_for
from oldmaid.agents.style import Style
from oldmaid.agents.text_agent import Decision, seated_text
from oldmaid.agents.view_agent import ViewAgent
from oldmaid.engine.codes import BAD_TOTAL, ILLEGAL_MOVE, NEGATIVE, NONE, NOT_A_NUMBER
from oldmaid.engine.records import Array
from oldmaid.errors import AgentError, described
from oldmaid.tables.batch import Batch

_FAULTS = {
    NOT_A_NUMBER: "returned NaN",
    NEGATIVE: "returned a negative probability",
    ILLEGAL_MOVE: "gave probability to an illegal move",
    BAD_TOTAL: "returned probabilities that do not sum to 1",
}


def ask(batch: Batch, agent: Agent, rows: Array) -> tuple[Array, Array]:
    """Ask once for the seat to act at each of these tables. Returns the probabilities as given,
    and an action for each from the seat's own stream. An agent's state moves on."""
    layout, stateful = layout_for(agent, batch.game), is_stateful(agent)

    def inputs(rows: Array) -> list[Array]:
        """Made afresh each time, because an agent may write on them."""
        seen = [*batch.observe(NONE, rows, layout).values()]
        return [*seen, batch.state_of(agent, rows)] if stateful else seen

    given = inputs(rows)
    try:
        probs, state = _answer(batch, agent, rows, given)
    except (Exception, SystemExit) as error:
        if concurrency_of(agent) or isinstance(unwrapped(agent), ViewAgent):
            row = rows[getattr(error, "failed_row", 0)]  # so it need not be asked again
        else:
            row = _first_to_fail(lambda some: _answer(batch, agent, some, inputs(some)), rows)
        if isinstance(error, AgentError):  # which has put its cause in words
            raise AgentError(f"{_blame(batch, agent, row, 'failed')}: {error}") from error
        raise _blame(batch, agent, row, f"raised {described(error)}") from error
    if probs.shape != (shape := (len(rows), layout.actions)):
        raise _blame(batch, agent, rows[0], f"returned the shape {probs.shape}, not {shape},")
    actions, index, fault = batch.sample(rows, probs)
    if index != NONE:
        raise _blame(batch, agent, rows[index], _FAULTS[fault])
    if state is not None:
        _keep_state(batch, agent, rows, given[-1], state)
    if isinstance(agent, Watcher):
        seen = batch.observe(NONE, rows, batch.game.plain_layout)
        agent.note(seen["observation"], seen["action_mask"], probs)
    return probs, actions


def _answer(
    batch: Batch, agent: Any, rows: Array, given: list[Array]
) -> tuple[Array, Array | None]:
    state = None
    if reviser := reviser_in(agent):
        seen, masks, state = given
        probs, state = reviser.revise(
            seen, masks, state, lambda *own: _answer(batch, reviser.agent, rows, [*own])
        )
    elif is_stateful(agent):
        answer = agent.step(*given)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise TypeError("step must return the probabilities and the new state")
        probs, state = answer[0], np.asarray(answer[1])
    elif type(style := unwrapped(agent)) is Style:
        usual, other = (habit.probabilities(*given) for habit in (style.usual, style.triggered))
        probs = np.where(batch.triggered(style, rows)[:, None], other, usual)
    elif text := seated_text(agent):
        probs = text.probabilities(given[0], given[1], _decisions(batch, rows, given[1]))
    else:
        probs = agent.probabilities(*given)
    return np.array(probs, np.float64, order="C"), state


def _decisions(batch: Batch, rows: Array, masks: Array) -> list[Decision]:
    at_random = batch.sample(rows, masks / masks.sum(axis=1, keepdims=True))[0].tolist()
    places = batch.tables[["deal_seed", "round", "actor", "draws"]][rows].tolist()
    codes = [code and str(code) for code in map(batch.deal_code, rows)]
    return [
        Decision(seed, code, ended + 1, seat, draws, action)
        for (seed, ended, seat, draws), code, action in zip(places, codes, at_random, strict=True)
    ]


def _keep_state(batch: Batch, agent: Agent, rows: Array, old: Array, new: Array) -> None:
    if new.shape != old.shape:
        fault = f"returned a state of the shape {new.shape}, not {old.shape},"
        raise _blame(batch, agent, rows[0], fault)
    if not np.can_cast(new.dtype, old.dtype, "same_kind"):
        fault = f"returned a state of {new.dtype}, where its initial state is {old.dtype},"
        raise _blame(batch, agent, rows[0], fault)
    batch.states.set(agent, rows, batch.tables["actor"][rows], new)


def ask_probs(batch: Batch, agent: Agent, rows: Array) -> Array:
    """The distributions that `ask` would sample from. An agent's state stays as it is."""
    state = batch.state_of(agent, rows) if is_stateful(agent) else None
    probs = ask(batch, agent, rows)[0]
    if state is not None:
        batch.states.set(agent, rows, batch.tables["actor"][rows], state)
    return np.asarray(probs / probs.sum(axis=1, keepdims=True))


def _blame(batch: Batch, agent: Agent, row: int, fault: str) -> AgentError:
    code, seat = batch.deal_code(row), batch.tables[row]["actor"]
    deal = f"deal {code}" if code else "a re-dealt round" if batch.redealt else "chosen hands"
    return AgentError(f"agent {name_of(agent)} {fault} in seat {seat} of {deal}")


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
