"""The simple view's actions, and a policy over them as an agent for any table."""

import copy
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oldmaid.agents.protocol import as_batch, extras_of
from oldmaid.agents.simple_view import as_choices, spread_choices
from oldmaid.engine import codes
from oldmaid.errors import InputError, check_integer, short_repr
from oldmaid.layout import Extras, Layout


class SimpleAction(IntEnum):
    """The five actions of the simple view, which are always legal.

    One that does not fit the situation raises nothing, or draws from any slot.
    """

    RAISE_NOTHING = codes.RAISE_NOTHING
    RAISE_OLD_MAID = codes.RAISE_OLD_MAID
    RAISE_PLAIN = codes.RAISE_PLAIN
    TAKE_RAISED = codes.TAKE_RAISED
    TAKE_OTHER = codes.TAKE_OTHER


class SimpleAgent:
    """An agent made from a policy that was trained on the simple view.

    Args:
        policy: Maps a batch of observations to five probabilities each, or to one action each.
        name: What results call it.
        memory: The `memory` option that the policy was trained with.
        **parts: The other optional parts of the observation that it was trained with, such as
            `history` and `dossiers`.

    Raises:
        InputError: `policy` cannot be called.

    Examples:
        >>> wary = oldmaid.SimpleAgent(lambda batch: [oldmaid.SimpleAction.TAKE_OTHER] * len(batch))
    """

    def __init__(
        self,
        policy: Callable[[NDArray[np.float32]], Any],
        name: str = "simple",
        memory: bool = False,
        **parts: Any,
    ) -> None:
        if not callable(policy):
            raise InputError(
                f"a policy is a function of the observations, not {short_repr(policy)}"
            )
        self.policy, self.name = policy, name
        asked = Extras(memory, **parts)._asdict()
        for part, most in Extras.every_part()._asdict().items():
            value = asked[part]
            setattr(
                self, part, bool(value) if most is True else check_integer(part, value, 0, most)
            )
        self._layout: Layout | None = None

    def at_table(self, layout: Layout) -> "SimpleAgent":
        seated = copy.copy(self)
        seated._layout = layout.with_extras(extras_of(self))
        return seated

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float64]:
        if (layout := self._layout) is None:
            raise InputError(f"{self.name} needs a table to read: call at_table(env.layout) first")
        seen, legal = as_batch(observations, masks)
        layout.check_widths(self.name, seen, legal)
        # A copy, because a policy may normalise its input in place.
        choices = as_choices(self.policy(seen[:, : layout.size].copy()), len(seen))
        return spread_choices(layout, seen, legal, choices)
