"""A plain function of the readable view, as an agent."""

import copy
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oldmaid.agents.at_once import called, for_each_row
from oldmaid.agents.protocol import ask_for_parts, concurrency_of, extras_of
from oldmaid.errors import InputError, short_repr
from oldmaid.layout import Layout
from oldmaid.view import View, decode

_ADVICE = "see view.raise_action"


class ViewAgent:
    """The function returns an action, or a dict from actions to their probabilities."""

    def __init__(self, function: Callable[[View], Any], name: str) -> None:
        self.function, self.name = function, name
        self.layout: Layout | None = None
        ask_for_parts(self, extras_of(function))
        self.concurrency = concurrency_of(function)

    def at_table(self, layout: Layout) -> "ViewAgent":
        seated = copy.copy(self)
        seated.layout = layout
        return seated

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float64]:
        if (layout := self.layout) is None:
            raise InputError(f"{self.name} needs a table to read: call at_table(env.layout) first")
        out = np.zeros(masks.shape)

        def decide(row: int) -> None:
            view = decode(layout, observations[row], masks[row])
            probs, answer = out[row], called(self.function, view)
            for action, chance in (answer if isinstance(answer, Mapping) else {answer: 1}).items():
                if not isinstance(action, numbers.Integral) or not 0 <= int(action) < len(probs):
                    raise InputError(f"{short_repr(action)} is not an action: {_ADVICE}")
                probs[int(action)] = chance

        for_each_row(decide, len(out), self.concurrency or 1)
        return out
