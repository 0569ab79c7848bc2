"""Safe exploitation (Ganzfried and Sandholm, 2015): risk only an allowance, and what has been won.

The guard keeps a purse. Each move is as near to its agent's wish as the purse covers, and after the
draw the purse gets what that move gained or lost beside the equilibrium.
"""

import numbers
from typing import Any, NoReturn

import numpy as np

from oldmaid import Agent, InputError, Layout
from oldmaid.agents.origin import Renamed, layers_of, origin_of
from oldmaid.agents.players import as_agent, seat_agent
from oldmaid.agents.protocol import as_batch, ask_for_parts, extras_of, name_of
from oldmaid.agents.seated import Answer, Question, Relay, Seated
from oldmaid.engine.records import Array
from oldmaid.errors import short_repr
from oldmaid.game import Game
from oldmaid.layout import Extras
from oldmaid_agents.duel import purse
from oldmaid_agents.duel.endgame import FREE_DRAWS, safe_mixes
from oldmaid_agents.duel.equilibrium import equilibrium_obstacle
from oldmaid_agents.duel.lookahead import NOTHING, OLD_MAID, PASSED, PLAIN, Lookahead
from oldmaid_agents.duel.purse import BOOKS
from oldmaid_agents.solver.stalling import TOLERANCE

STAKED_SHARE = 0.5  # of the purse, on one draw. With no stake, an empty one could never fill again
USUAL_RISK, MAX_RISK = 0.1, 100


class Guard(Renamed):
    """An agent inside a guard, before it sits down."""

    def __init__(self, agent: Agent, risk: float, name: str) -> None:
        origin = origin_of(agent)
        contents = origin.contents and f"guard {risk}".encode() + origin.contents
        super().__init__(agent, name, origin._replace(contents=contents))
        self.risk, self.simple, self.history = risk, False, max(1, extras_of(agent).history)

    def at_table(self, layout: Layout) -> "SeatedGuard":
        return SeatedGuard(self, Game.of(layout))

    def initial_state(self, *given: Any, **named: Any) -> NoReturn:
        raise InputError(f"{self.name} needs a table: call at_table(env.layout) first")

    step = probabilities = initial_state


class SeatedGuard(Relay):
    """Its state is bytes: its books, and then its agent's state, of whatever type that is."""

    risk: float

    def __init__(self, guard: Guard, game: Game) -> None:
        if obstacle := equilibrium_obstacle(game):
            raise InputError(f"{guard.name} can promise nothing here: {obstacle}")
        if (mixes := safe_mixes(game.options)) is None:
            raise InputError(
                f"{guard.name} can promise nothing here: an opponent could gain over {TOLERANCE} a "
                "round by getting rounds truncated, so raise max_draws or lower the stake"
            )
        super().__init__(inner := seat_agent(guard.agent, game))
        self.given = self.agent = guard
        self.name, self.risk, self.has_state = guard.name, guard.risk, True
        self.layout = game.layout_with(Extras.covering([inner.layout.extras, Extras(history=1)]))
        ask_for_parts(self, self.layout.extras)
        terms = _terms_of(game, self.layout, self.risk, mixes)
        self._terms, self._allowance = tuple(terms), self.risk * terms.advanced_rounds
        self._blank = np.asarray(inner.initial_state(1))

    def at_table(self, layout: Layout) -> "SeatedGuard":
        return SeatedGuard(self.agent, Game.of(layout))

    def initial_state(self, count: int) -> Array:
        books = np.zeros(count, BOOKS)
        books["purse"] = self._allowance
        return _packed(books, np.asarray(self.inner.initial_state(count)))

    def answer(self, question: Question) -> Answer:
        observations, masks, state, tables = question
        if state is None:
            raise InputError(f"{self.name} has a state: call initial_state, and then step")
        seen, legal = as_batch(observations, masks)
        self.layout.check_widths(self.name, seen, legal)
        books, kept = books_in(state), state[:, BOOKS.itemsize :].copy().view(self._blank.dtype)
        kept = kept.reshape(len(state), *self._blank.shape[1:])
        shown = seen[:, : self.inner.layout.size].copy(), legal.copy()  # it may write on them
        wish, new = self.inner.answer(Question(*shown, kept, tables))
        if self.inner.has_state:
            np.copyto(kept, np.reshape(new, kept.shape))
        probs = np.array(wish, np.float64, order="C")
        if probs.shape != legal.shape or not purse.revise(self._terms, books, seen, legal, probs):
            raise InputError("the guarded agent gave no distribution over the legal actions")
        return probs, _packed(books, kept)

    def step(self, observations: Array, masks: Array, state: Array) -> Answer:
        return self.answer(Question(observations, masks, state))


def books_in(state: Array) -> Array:
    return state[:, : BOOKS.itemsize].copy().view(BOOKS)[:, 0]


def _packed(books: Array, kept: Array) -> Array:
    parts = books[:, None], np.ascontiguousarray(kept).reshape(len(books), -1)
    return np.hstack([part.view(np.uint8) for part in parts])


def _terms_of(game: Game, layout: Layout, risk: float, mixes: Array) -> purse.Terms:
    options, most = game.options, len(game.pack.classes) - 1
    stake = options.stake * options.raising
    ahead = Lookahead.of_equilibrium(most, stake)
    gains = ahead.payoffs - ahead.values[..., None, None]
    drawing, giving = gains[..., [PLAIN, OLD_MAID], :]
    safe_chances = np.zeros((2, 2, most + 1, len(mixes)))
    safe_chances[1, 1], safe_chances[0, 0], _ = mixes.T
    safe_chances[0, 1] = 1  # it takes the raised card of a giver who lacks the Old Maid
    return purse.Terms(
        gains=np.array([drawing.swapaxes(-1, -2), giving]),
        unraised_gains=gains[..., NOTHING, PASSED].copy(),
        safe_chances=safe_chances,
        risk=risk,
        share=STAKED_SHARE,
        has_stake=stake > 0,
        # Where stalling pays, an opponent could take a whole match's allowance and then end it.
        advanced_rounds=options.match_rounds if len(mixes) == 1 else 1,
        max_draws=options.max_draws,
        patience=FREE_DRAWS,
        old_maid=1 + (layout.odd_class or 0),
        first_draw=layout.draw_action(0),
        hand_at=layout.parts["hand"].start,
        hand_size_at=layout.parts["hand_sizes"].start,
        history_at=layout.parts["history"].start,
    )


def guard(agent: object, risk: float = USUAL_RISK) -> Agent:
    """Let an agent exploit its opponent at two seats, but only as far as is safe.

    No opponent, even one that knows the agent, can expect more than `risk` a round over a match,
    beyond the value of the game. Stalling until a round is truncated adds at most .001 to that.
    The guard uses only what its seat sees.

    Args:
        agent: An agent of either kind, a function of the view, or a name or path. One that is
            guarded already, such as `sharp`, gets this guard in place of its own.
        risk: The allowance, in reward a round. At 0 it risks only what it has been given.

    Raises:
        InputError: `risk` is out of range. Or, as it sits down, the table allows no such promise.

    Examples:
        >>> oldmaid_agents.guard(oldmaid_agents.load("veteran"), risk=0.05).name
        'guard(veteran, 0.05)'
    """
    is_number = isinstance(risk, numbers.Real) and not isinstance(risk, bool)
    if not is_number or not 0 <= risk <= MAX_RISK:
        raise InputError(f"risk must be a number from 0 to {MAX_RISK}, not {short_repr(risk)}")
    player = as_agent(agent)
    return Guard(unguarded(player), float(risk), f"guard({name_of(player)}, {risk:g})")


def unguarded(agent: Agent) -> Agent:
    """The agent inside this one's guard, or else this one."""
    for layer in layers_of(agent.given if isinstance(agent, Seated) else agent):
        found = layer.agent if isinstance(layer, SeatedGuard) else layer
        if isinstance(found, Guard):
            return found.agent
    return agent
