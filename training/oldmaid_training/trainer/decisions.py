"""The learner's decisions at many tables and seats, as one flat list, and the loops that fill it.

A decision stays *open* until the same seat decides again or the match ends. Until then it collects
that seat's rewards, whoever's turn they are paid on.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine.compiler import kernel
from oldmaid.engine.records import DRAW, NONE, OVER, Array

# In place of a successor.
OPEN, ENDED, TRUNCATED = -1, -2, -3


class Decisions(NamedTuple):
    features: Array
    counts: Array  # of the legal actions in each choice
    choices: Array
    log_odds: Array  # of the choice made, when it was made
    values: Array
    rewards: Array
    discounts: Array  # of whatever follows
    successors: Array  # the same seat's next decision

    @classmethod
    def blank(cls, rows: int, features: int, choices: int) -> "Decisions":
        return cls(
            features=np.zeros((rows, features), np.float32),
            counts=np.zeros((rows, choices), np.float32),
            choices=np.zeros(rows, np.int64),
            log_odds=np.zeros(rows, np.float32),
            values=np.zeros(rows, np.float32),
            rewards=np.zeros(rows, np.float32),
            discounts=np.zeros(rows, np.float32),
            successors=np.zeros(rows, np.int64),
        )


@kernel
def draw_blind(
    tables: Array, latest: Array, first_slot: int, fractions: Array, actions: Array
) -> None:
    """Fill in the learner's draws from fans with nothing raised.

    A symmetric network has no choice there, so they are left out of the list, which at most tables
    halves the work. A seat's first decision is listed whatever it is, so the list always grows.
    """
    for row in range(len(tables)):
        table = tables[row]
        blind = (table.phase == DRAW) & (table.raised_slot == NONE) & (actions[row] == NONE)
        blind &= latest[row, table.actor] != NONE
        slot = int(fractions[row] * table.sizes[table.giver])
        actions[row] = first_slot + slot if blind else actions[row]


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
    decisions = Decisions(*arrays)
    for row in range(len(masks)):
        counts, odds = decisions.counts[start + row], logits[:, row]
        for choice in range(len(counts)):
            counts[choice] = 0
        found = 0
        for action in range(masks.shape[1]):
            legal[found] = action
            found += masks[row, action]
        for action in legal[:found]:
            counts[choice_of[row, action]] += 1

        highest, total = -math.inf, 0.0
        for choice in range(len(counts)):
            highest = max(highest, odds[choice] if counts[choice] else -math.inf)
        for choice in range(len(counts)):
            odds[choice] = math.exp(odds[choice] - highest) if counts[choice] else 0.0
            total += odds[choice] * counts[choice]

        # The last legal action that starts under the fraction. So even NaNs give a legal one.
        left, chosen = fractions[row] * total, 0
        for action in legal[:found]:
            chosen = chosen if left < 0 else action
            left -= odds[choice_of[row, action]]
        choice = choice_of[row, chosen]
        actions[row], decisions.choices[start + row] = chosen, choice
        decisions.log_odds[start + row] = math.log(odds[choice] * counts[choice] / total)


@kernel
def open_at(arrays: tuple[Any, ...], start: int, tables: Array, rows: Array, latest: Array) -> None:
    """Open decisions `start` onward for the seats to act at these tables."""
    decisions = Decisions(*arrays)
    for index in range(len(rows)):
        row, new = rows[index], start + index
        seat = tables[row].actor
        if latest[row, seat] != NONE:
            decisions.successors[latest[row, seat]] = new
        latest[row, seat] = new
        decisions.rewards[new], decisions.discounts[new], decisions.successors[new] = 0, 1, OPEN


@kernel
def pay(
    arrays: tuple[Any, ...], tables: Array, seats: Array, latest: Array, round_gamma: float
) -> tuple[int, int]:
    """Collect the rounds that have ended. Returns how many, and how often seat 0 came last."""
    decisions, rounds, lasts = Decisions(*arrays), 0, 0
    for row in range(len(tables)):
        table = tables[row]
        if not table.finished and table.phase != OVER:
            continue
        rounds, lasts = rounds + table.finished, lasts + seats[row, 0].lasts
        for number in range(seats.shape[1]):
            seat, index = seats[row, number], latest[row, number]
            if index != NONE:
                reward = seat.owed / (seats.shape[1] - 1)
                decisions.rewards[index] += decisions.discounts[index] * reward
                decisions.discounts[index] *= round_gamma if table.finished else 1.0
                if table.phase == OVER:
                    decisions.successors[index] = TRUNCATED if table.truncated else ENDED
                    latest[row, number] = NONE
            seat.owed = seat.lasts = 0
        table.finished = 0
    return rounds, lasts


@kernel
def estimate_advantages(
    arrays: tuple[Any, ...], gamma: float, gae_lambda: float, advantages: Array
) -> None:
    """A = r + gamma (V' + lambda A') - V, along each seat's decisions (Schulman et al., 2016).

    A truncated round has no next position, so the latest one's value stands in for it.
    """
    decisions = Decisions(*arrays)
    for index in range(len(advantages) - 1, -1, -1):
        successor, value = decisions.successors[index], decisions.values[index]
        if successor >= 0:
            ahead = decisions.values[successor] + gae_lambda * advantages[successor]
        else:
            ahead = value if successor == TRUNCATED else 0.0
        worth = decisions.rewards[index] + gamma * decisions.discounts[index] * ahead
        advantages[index] = 0.0 if successor == OPEN else worth - value
