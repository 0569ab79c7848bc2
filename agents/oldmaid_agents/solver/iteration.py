"""Value iteration: seat 0's chance of coming last, and the draws to come, from every position."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine.codes import NONE
from oldmaid.engine.machine.compiler import compiled, kernel
from oldmaid.engine.records import Array

_SETTLED = 1e-11
_TIE = 1e-12
_PROGRESS_REPORTS = 50


class Graph(NamedTuple):
    """Positions just before an offer. The giver's cards fall into groups that lead to the same
    position when drawn, and group 0 is the odd class. A finished round has no cards to give."""

    cards: Array  # by position and group
    targets: Array
    givers: Array
    drawers: Array
    lost: Array  # whether it is a finished round in which seat 0 came last
    levels: Array  # where each run of positions starts that leads only to itself and earlier runs
    starts: Array  # by first seat: the positions that a deal can give
    chances: Array  # and how likely each is


class Policy(NamedTuple):
    raises: Array  # by position and group: the chance that the giver raises a card of it
    takes: Array  # the chance that the drawer takes a raised card, or NONE if it ignores the raise


class Values(NamedTuple):
    last: Array
    draws: Array
    converged: bool

    def at_the_deal(self, graph: Graph) -> tuple[list[float], list[float]]:
        """The last rate and the mean draws, for each first seat."""
        last = (self.last[graph.starts] * graph.chances).sum(axis=1)
        draws = (self.draws[graph.starts] * graph.chances).sum(axis=1)
        return last.tolist(), draws.tolist()


def iterate_values(
    graph: Graph,
    policy: Policy,
    *,
    best: bool,
    max_sweeps: int,
    endless: float | None = None,
    stake: float = 0.0,
    on_progress: Callable[[float], None] = lambda _: None,
) -> Values:
    """Value each position. With `best`, seat 0 plays its best reply, which is put in `policy`.

    A round that never ends is worth `endless`. If that is None, such rounds leave it unsettled.
    At two seats, coming last costs 2 in reward, so a stake is counted as half its size in `last`.
    """
    last = np.where(graph.cards.any(axis=1), endless or 0.0, graph.lost)
    draws, converged = np.zeros(len(last)), True
    stride = max(1, len(graph.levels) // _PROGRESS_REPORTS)
    for level in range(0, len(graph.levels) - 1, stride):
        levels = graph.levels[level : level + stride + 1]
        arrays = graph.cards, graph.targets, graph.givers, graph.drawers, *policy, last, draws
        converged &= _iterate(arrays, levels, best, endless is None, max_sweeps, stake / 2)
        if not converged and endless is None:
            break
        on_progress(levels[-1] / len(last))
    return Values(last, draws, converged)


@kernel
def _iterate(
    arrays: tuple[Array, ...],
    levels: Array,
    best: bool,
    count_draws: bool,
    max_sweeps: int,
    stake: float,
) -> bool:
    cards, targets, givers, drawers, raises, takes, last, draws = arrays
    converged = True
    for level in range(len(levels) - 1):
        for _ in range(max_sweeps):
            change = 0.0
            for at in range(levels[level], levels[level + 1]):
                size, total, raised, of_raised = _sums(cards[at], targets[at], raises[at], last)
                if size == 0:
                    continue
                cost = stake if drawers[at] == 0 else -stake  # to seat 0, of a bluff that works
                if best and givers[at] == 0:
                    raised, of_raised = _best_raise(
                        cards[at], targets[at], raises[at], takes[at], last, size, total, cost
                    )
                bluffs = cost * (raised - raises[at, 0])
                if best and drawers[at] == 0:
                    takes[at] = _best_take(size, total, raised, of_raised, bluffs)
                value = _after_draw(size, total, raised, of_raised, takes[at], bluffs)
                change, last[at] = max(change, abs(value - last[at])), value
                if count_draws:
                    size, total, raised, of_raised = _sums(
                        cards[at], targets[at], raises[at], draws
                    )
                    value = 1 + _after_draw(size, total, raised, of_raised, takes[at], 0.0)
                    change, draws[at] = max(change, abs(value - draws[at]) / 100), value
            if change < _SETTLED:
                break
        converged &= change < _SETTLED
        if count_draws and not converged:
            break
    return converged


@compiled
def _sums(
    cards: Array, targets: Array, raises: Array, values: Array
) -> tuple[int, float, float, float]:
    """The fan's size and total value; the chance of a raise, and that times its card's value."""
    size, total, raised, of_raised = 0, 0.0, 0.0, 0.0
    for group in range(len(cards)):
        value = values[targets[group]]
        size += cards[group]
        total += cards[group] * value
        raised += raises[group]
        of_raised += raises[group] * value
    return size, total, raised, of_raised


@compiled
def draw_payoff(size: Any, total: Any, card: Any, take: Any, stake: Any) -> Any:
    """The mean worth of a draw in which a card is raised, for numbers or for arrays.

    The fan has `size` cards. Drawing the raised one is worth `card`, and the worths of all sum to
    `total`. The drawer takes it with the chance `take`, or else draws another and `stake` is paid.
    """
    passed = (1 - take) * (size > 1)  # a lone card cannot be passed over
    return (1 - passed) * card + passed * ((total - card) / np.maximum(size - 1, 1) + stake)


@compiled
def _after_draw(
    size: int, total: float, raised: float, of_raised: float, take: float, bluffs: float
) -> float:
    """The payoff is linear, so it can be given means over what is raised."""
    if raised == 0:
        return total / size
    take = 1 / size if take == NONE else take
    of_raises = draw_payoff(size, raised * total, of_raised, take, bluffs)
    return float((1 - raised) * total / size + of_raises)


@compiled
def _best_take(size: int, total: float, raised: float, of_raised: float, bluffs: float) -> float:
    """The drawer sees every hand and knows the giver's habit, but not the raised card's face."""
    gain = draw_payoff(size, raised * total, of_raised, 1 / size, bluffs) - of_raised
    return NONE if abs(gain) < _TIE else 1.0 * (gain > 0)


@compiled
def _best_raise(
    cards: Array,
    targets: Array,
    raises: Array,
    take: float,
    last: Array,
    size: int,
    total: float,
    stake: float,
) -> tuple[float, float]:
    """Write the best raise into `raises`. Returns its chance, and that times its card's value."""
    chosen, lowest = NONE, total / size
    for group in range(len(cards)):
        raises[group] = 0
        value = _after_draw(size, total, 1.0, last[targets[group]], take, stake * (group > 0))
        if cards[group] and value < lowest - _TIE:
            chosen, lowest = group, value
    if chosen == NONE:
        return 0.0, 0.0
    raises[chosen] = 1
    return 1.0, last[targets[chosen]]
