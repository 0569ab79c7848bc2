"""What an agent raises and takes, by opponent and by hand size, with intervals."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from oldmaid.agents.seating import Pool
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid_agents.profile import ProfilingAgent
from oldmaid_agents.solver import duel, equilibrium
from oldmaid_agents.solver.shape import BeyondSolverError
from oldmaid_training.evaluation.core import Sampling, play
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.intervals import UPPER, Interval, wilson

RAISES = ("raise-old-maid", "raise-plain", "raise-nothing")
TAKE = "take-raised"
_GROUPS = 32  # of matches. How they differ shows how far decisions hang together


@dataclass(frozen=True)
class MoveRate:
    """The mean probability that an agent gave a move, in one kind of case."""

    move: str
    holding_old_maid: bool
    opponent: int | None  # the other seat in the draw, or None for all
    hand_size: int | None  # the giver's, or None for all
    cases: int
    rate: float
    rate_ci95: Interval
    equilibrium: float | None


def move_rates(
    entrant: Entrant, game: Game, opponents: Sequence[Pool], sampling: Sampling
) -> list[MoveRate]:
    # By move, holding, opponent and hand size. Index 0 of those last two is all of them together.
    sums = np.zeros((5, len(RAISES) + 1, 2, game.seats, game.layout.slots + 1))
    (agent,), *others = entrant.seats(game, opponents)
    watched, groups = ProfilingAgent(agent, game.plain_layout), 0
    for _ in play(game, [(watched,), *others], sampling, _GROUPS):
        groups += 1
        raises, takes = (np.moveaxis(one, -1, 0) for one in (watched.raises, watched.takes))
        group = np.array([[*[raises[0]] * len(RAISES), takes[0]], [*raises[1:], takes[1]]])
        group[..., 0] = group.sum(axis=-1)
        group[..., 0, :] = group.sum(axis=-2)
        cases, hits = group
        sums += cases, hits, cases * cases, cases * hits, hits * hits
        raises[:] = takes[:] = 0

    exact, rates = _equilibrium(game), []
    seats = range(game.seats if game.seats > 2 else 1)
    for holding, seat, size in itertools.product((1, 0), seats, range(sums.shape[-1])):
        for number, move in enumerate((*RAISES, TAKE)):
            cell = sums[:, number, holding, seat, size]
            if cell[0] and (holding or move != RAISES[0]):
                case = move, bool(holding), seat or None, size or None
                rates.append(
                    MoveRate(*case, *_estimate(cell, groups), exact.get((move, holding, size)))
                )
    return rates


def _estimate(sums: Array, groups: int) -> tuple[int, float, Interval]:
    """Wilson's interval, for as many independent cases as these are worth."""
    cases, hits, of_cases, of_both, of_hits = sums.tolist()
    rate = min(max(hits / cases, 0.0), 1.0)
    if groups < 2:  # one match says nothing of how matches differ
        return round(cases), rate, (0.0, 1.0)
    variance = (of_hits - 2 * rate * of_both + rate * rate * of_cases) / cases**2
    variance *= groups / (groups - 1)
    worth = min(cases, rate * (1 - rate) / variance) if variance > 1e-12 else cases
    return round(cases), rate, wilson(rate, max(worth, 1), float(stdtrit(groups - 1, UPPER)))


def _equilibrium(game: Game) -> dict[tuple[str, int, int], float]:
    """By move, holding and hand size. Without a stake, many ways of playing are equilibria."""
    options, exact = game.options, dict[tuple[str, int, int], float]()
    with contextlib.suppress(BeyondSolverError):
        if options.stake and options.raising and options.reward != "counters":
            mixes = equilibrium.mixes(duel.duel_shape(game).even_classes, options.stake)
            for size, mix in enumerate(mixes[1:], 2):
                raises = mix.raise_old_maid, 1 - mix.raise_old_maid, 0.0
                exact |= {(move, 1, size): one for move, one in zip(RAISES, raises, strict=True)}
                exact |= {(TAKE, 0, size): mix.take, (TAKE, 1, size): 1.0}
    return exact
