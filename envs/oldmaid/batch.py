"""A batch of tables at which the caller plays every seat, under Pgx's names."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np

from oldmaid.agents.seating import DEFAULT_SEATS
from oldmaid.agents.simple_view import simple_masks
from oldmaid.engine.codes import CHOICES, NONE
from oldmaid.engine.records import Array, NamedArrays
from oldmaid.errors import check_flag, check_integer
from oldmaid.game import Game
from oldmaid.rules.options import GameOptions, Options
from oldmaid.tables.outputs import Observation, SeatsOutcome
from oldmaid.tables.play import Tables


class Step(NamedTuple):
    """What `batch_env` returns. Each array is new, and has a row for each table.

    Attributes:
        current_player: The seat that is to act. It is 0 where the match is over.
        observation: What that seat sees.
        legal_action_mask: True for each action that it may take.
        rewards: What this step paid, with a column for each seat.
        terminated: Whether the match has been played to its end.
        truncated: Whether `max_draws` has ended it.
        illegal: Whether the action was masked out, and so forfeited the round.
        labels: What the seat to act cannot know, or None without `labels=True`.
    """

    current_player: Array
    observation: Array
    legal_action_mask: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array
    labels: NamedArrays | None


class OldMaidBatch:
    """Many tables, as `oldmaid.batch_env` makes them. Call `reset` before anything else.

    Attributes:
        num_envs: The number of tables.
        layout: What the observations, the actions and the state mean.
        num_actions: The number of actions, which is five in the simple view.
    """

    def __init__(self, tables: Tables, labels: bool, simple: bool) -> None:
        self._tables, self._gives_labels, self._is_simple = tables, labels, simple
        self.num_envs, self.layout = tables.count, tables.game.layout
        self.num_actions = CHOICES if simple else self.layout.actions
        tables.forfeit_mark = "step.illegal"

    def reset(
        self, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> Step:
        """Start a match at every table. The arguments are those of the Gymnasium batch."""
        tables = self._tables
        tables.reset(seed, options)
        seen = tables.batch.observe(NONE, tables.rows, self.layout)
        return self._step(seen, SeatsOutcome.before_a_step(tables.batch.tables, self.layout.seats))

    def step(self, actions: Any) -> Step:
        """Play one action at each table, for the seat that is to act there.

        A table whose match is over ignores its action, and deals again.
        """
        tables = self._tables
        seen, outcome, forfeited = tables.batch.step_every_seat(
            tables.checked(actions, self._is_simple)
        )
        if forfeited:
            tables.warn_of_forfeit(stacklevel=3)
        return self._step(seen, outcome)

    def observe(self, seat: int) -> Array:
        """The observation of this one seat at each table, whether or not it is to act."""
        seat = check_integer("seat", seat, 0, self.layout.seats - 1)
        self._tables.require_dealt()
        return self._tables.batch.observe(seat, self._tables.rows, self.layout)["observation"]

    def state(self) -> Array:
        """All the cards at each table, for a centralised critic. See `layout.state_parts`."""
        return self._tables.state()

    def deal_codes(self) -> list[str]:
        """Each table's current code. A code gives away every hand."""
        return self._tables.deal_codes()

    def _step(self, seen: Observation, outcome: SeatsOutcome) -> Step:
        batch, (actors, *rest) = self._tables.batch, outcome
        masks = simple_masks(self.num_envs) if self._is_simple else seen["action_mask"]
        labels = batch.labels(NONE, batch.rows) if self._gives_labels else None
        return Step._make([actors, seen["observation"], masks.view(np.bool_), *rest, labels])


def batch_env(
    num_envs: int = 1,
    players: int = DEFAULT_SEATS,
    *,
    threads: int | None = 1,
    labels: bool = False,
    simple: bool = False,
    **options: Unpack[GameOptions],
) -> OldMaidBatch:
    """Make a batch of tables at which you play every seat, for a self-play loop of your own.

    Table `i` plays as an `oldmaid.env` that is seeded `seed + i`.

    Args:
        num_envs: The number of tables.
        players: The number of seats, from 2 to 12, and 4 by default.
        threads: The number of threads, or None for every core. The result does not depend on it.
        labels: Whether each step has the labels of the seat to act.
        simple: Whether the actions are the simple view's five, which are always legal.
        **options: The game options and switches of the manual's environment page, such as `rules`,
            `stake`, `match_rounds` and `memory`.

    Raises:
        InputError: An option is unknown or out of range.

    Examples:
        >>> tables = oldmaid.batch_env(num_envs=8, players=3)
        >>> step = tables.reset(seed=0)
        >>> tables.step(step.legal_action_mask.argmax(axis=1)).rewards.shape
        (8, 3)
    """
    game, flags = Game(Options(**options), players), {"labels": labels, "simple": simple}
    checked = {name: check_flag(name, value) for name, value in flags.items()}
    return OldMaidBatch(Tables(game, [None] * game.seats, num_envs, threads=threads), **checked)
