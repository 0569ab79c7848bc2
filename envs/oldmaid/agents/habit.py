"""Habits: the bots, which the engine plays by itself."""

import dataclasses
import numbers
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oldmaid.agents.protocol import as_batch
from oldmaid.engine.codes import DRAW, PHASE_FLAGS, RAISE
from oldmaid.errors import InputError, short_repr


@dataclass(frozen=True)
class Habit:
    """An agent that is four fixed probabilities, as the three bots are.

    Attributes:
        raise_old_maid: Its chance of raising the Old Maid while it holds that.
        raise_plain: Its chance of raising another card while it holds the Old Maid.
        take_raised: Its chance of taking a raised card. With None it ignores the raise.
        raise_otherwise: Its chance of raising a card while it is not known to hold the Old Maid.

    Raises:
        InputError: A chance is not from 0 to 1, or the first two add up to more than 1.

    Examples:
        >>> oldmaid.Habit(raise_old_maid=0.75, take_raised=0.5).name
        'bruno'
    """

    raise_old_maid: float = 0.0
    raise_plain: float = 0.0
    take_raised: float | None = None
    raise_otherwise: float = 0.0

    def __post_init__(self) -> None:
        for key, chance in vars(self).items():
            if chance is None and key == "take_raised":
                continue
            if isinstance(chance, bool) or not isinstance(chance, numbers.Real):
                raise InputError(f"{key} must be a probability, not {short_repr(chance)}")
            if not 0 <= float(chance) <= 1:
                raise InputError(f"{key} must be from 0 to 1, not {chance}")
        if (total := self.raise_old_maid + self.raise_plain) > 1 + 1e-9:
            raise InputError(f"raise_old_maid and raise_plain sum to {total:g}, more than 1")

    @property
    def name(self) -> str:
        """A bot's name, or the habit as the commands take it."""
        shown = dataclasses.astuple(self)[: 4 if self.raise_otherwise else 3]
        chances = ", ".join("None" if p is None else f"{p:g}" for p in shown)
        return next((name for name, bot in BOTS.items() if bot == self), f"Habit({chances})")

    def describe(self) -> str:
        """What it does, in words."""
        holding = f"raises the Old Maid {self.raise_old_maid:.0%} and a plain card"
        holding += f" {self.raise_plain:.0%} of the time that it holds the Old Maid"
        if self.raise_otherwise:
            holding += f", and a card {self.raise_otherwise:.0%} of other times"
        if self.take_raised is None:
            return f"{holding}, and ignores a raised card"
        return f"{holding}, and takes {self.take_raised:.0%} of raised cards"

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float64]:
        """Plays any seat under any rules, with or without memory."""
        seen, masks = as_batch(observations, masks)
        legal, hand = masks[:, 1:] != 0, PHASE_FLAGS + masks.shape[1] - 1
        raising, drawing = seen[:, RAISE : RAISE + 1] != 0, seen[:, DRAW : DRAW + 1] != 0
        classes = 1 + np.flatnonzero((legal & raising).any(axis=0)).max(initial=-1)
        if seen.shape[1] < hand + classes:
            raise InputError(f"observations {seen.shape} are too short for masks {masks.shape}")
        # The Old Maid's class and the raised slot are marked, in line with their actions.
        marked = legal & (seen[:, PHASE_FLAGS:hand] != 0)
        others = (legal & ~marked).astype(np.float64)
        others[:, :classes] *= np.where(raising, seen[:, hand : hand + classes], 1)
        heeds, count = marked.any(axis=1, keepdims=True), others.sum(axis=1, keepdims=True)
        take = 1 / (count + 1) if self.take_raised is None else self.take_raised
        take = np.where(count > 0, take, 1) * heeds
        to_marked = np.where(drawing, take, self.raise_old_maid * heeds * raising)
        to_plain = np.where(heeds, self.raise_plain, self.raise_otherwise) * raising
        to_others = np.where(drawing, 1 - take, to_plain) * (count > 0)
        moves = marked * to_marked + others * (to_others / np.maximum(count, 1))
        return np.hstack([np.maximum(0, 1 - to_marked - to_others) * ~drawing, moves])


BOTS: dict[str, Habit] = {
    "bruno": Habit(raise_old_maid=0.75, take_raised=0.5),
    "rusty": Habit(raise_plain=0.75, take_raised=0.0),
    "mochi": Habit(),
}
