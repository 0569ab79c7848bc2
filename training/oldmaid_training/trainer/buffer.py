"""The learner's decisions at many tables and seats, as one flat list, and the loops that fill it.

A decision stays *open* until the same seat decides again or the match ends. Until then it collects
that seat's rewards, whoever's turn they are paid on.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine.codes import NONE
from oldmaid.engine.machine.compiler import kernel
from oldmaid.engine.records import Array

# In place of a successor.
OPEN, ENDED, TRUNCATED = -1, -2, -3


class RolloutBuffer(NamedTuple):
    features: Array
    counts: Array  # of the legal actions in each choice
    choices: Array
    log_probs: Array  # of the choice made, when it was made
    values: Array
    rewards: Array
    discounts: Array  # of whatever follows
    successors: Array  # the same seat's next decision

    @classmethod
    def blank(cls, rows: int, features: int, choices: int) -> "RolloutBuffer":
        return cls(
            features=np.zeros((rows, features), np.float32),
            counts=np.zeros((rows, choices), np.float32),
            choices=np.zeros(rows, np.int64),
            log_probs=np.zeros(rows, np.float32),
            values=np.zeros(rows, np.float32),
            rewards=np.zeros(rows, np.float32),
            discounts=np.zeros(rows, np.float32),
            successors=np.zeros(rows, np.int64),
        )


@kernel
def draw_blind(
    fans: Array, actors: Array, latest: Array, first_slot: int, fractions: Array, actions: Array
) -> None:
    """Fill in the learner's draws from fans with nothing raised.

    A symmetric network has no choice there, so they are left out of the list, which at most tables
    halves the work. A seat's first decision is listed whatever it is, so the list always grows.
    """
    for row in range(len(fans)):
        blind = (fans[row] > 0) & (actions[row] == NONE) & (latest[row, actors[row]] != NONE)
        actions[row] = first_slot + int(fractions[row] * fans[row]) if blind else actions[row]


@kernel
def sample(
    arrays: tuple[Any, ...],
    start: int,
    logits: Array,
    choice_of: Array,
    masks: Array,
    fractions: Array,
    legal: Array,
    actions: Array,
) -> None:
    """Pick each row's action, as decisions `start` onward. `logits` and `legal` are overwritten."""
    decisions = RolloutBuffer(*arrays)
    for row in range(len(masks)):
        counts, probs = decisions.counts[start + row], logits[row]
        for choice in range(len(counts)):
            counts[choice] = 0
        found = 0
        for action in range(masks.shape[1]):
            legal[found] = action
            found += masks[row, action]
        for action in legal[:found]:
            counts[choice_of[row, action]] += 1

        highest, total = np.float32(-math.inf), 0.0
        for choice in range(len(counts)):
            highest = probs[choice] if (counts[choice] > 0) & (probs[choice] > highest) else highest
        for choice in range(len(counts)):
            probs[choice] = math.exp(probs[choice] - highest) if counts[choice] else 0.0
            total += probs[choice] * counts[choice]

        # The last legal action that starts under the fraction. So even NaNs give a legal one.
        left, chosen = fractions[row] * total, 0
        for action in legal[:found]:
            chosen = chosen if left < 0 else action
            left -= probs[choice_of[row, action]]
        choice = choice_of[row, chosen]
        actions[row], decisions.choices[start + row] = chosen, choice
        decisions.log_probs[start + row] = math.log(probs[choice] * counts[choice] / total)


@kernel
def open_at(arrays: tuple[Any, ...], start: int, actors: Array, rows: Array, latest: Array) -> None:
    """Open decisions `start` onward for the seats to act at these tables."""
    decisions = RolloutBuffer(*arrays)
    for index in range(len(rows)):
        row, new = rows[index], start + index
        seat = actors[row]
        if latest[row, seat] != NONE:
            decisions.successors[latest[row, seat]] = new
        latest[row, seat] = new
        decisions.rewards[new], decisions.discounts[new], decisions.successors[new] = 0, 1, OPEN


@kernel
def pay(
    arrays: tuple[Any, ...],
    rows: Array,
    rewards: Array,
    ends: Array,
    latest: Array,
    round_gamma: float,
) -> None:
    """Give the open decisions what the rounds that have ended paid."""
    decisions = RolloutBuffer(*arrays)
    for ended in range(len(rows)):
        finished, over, truncated = ends[ended, 0], ends[ended, 1], ends[ended, 2]
        for seat in range(latest.shape[1]):
            index = latest[rows[ended], seat]
            if index != NONE:
                decisions.rewards[index] += decisions.discounts[index] * rewards[ended, seat]
                decisions.discounts[index] *= round_gamma if finished else 1.0
                if over:
                    decisions.successors[index] = TRUNCATED if truncated else ENDED
                    latest[rows[ended], seat] = NONE


@kernel
def estimate_advantages(
    arrays: tuple[Any, ...], gamma: float, gae_lambda: float, advantages: Array
) -> None:
    """A = r + gamma (V' + lambda A') - V, along each seat's decisions (Schulman et al., 2016).

    A truncated round has no next position, so the latest one's value stands in for it.
    """
    decisions = RolloutBuffer(*arrays)
    for index in range(len(advantages) - 1, -1, -1):
        successor, value = decisions.successors[index], decisions.values[index]
        if successor >= 0:
            ahead = decisions.values[successor] + gae_lambda * advantages[successor]
        else:
            ahead = value if successor == TRUNCATED else 0.0
        worth = decisions.rewards[index] + gamma * decisions.discounts[index] * ahead
        advantages[index] = 0.0 if successor == OPEN else worth - value


@kernel
def join_sequences(successors: Array, start: int, keys: Array) -> None:
    """From `start` onward, each decision hands its key on to the same seat's next."""
    for index in range(start, len(keys)):
        if successors[index] >= 0:
            keys[successors[index]] = keys[index]
