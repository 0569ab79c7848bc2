"""What an agent raises and takes, by opponent and by hand size, and what that costs it."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from oldmaid import InputError
from oldmaid.agents.lots import Pool
from oldmaid.agents.seated import Seated
from oldmaid.agents.seating import seat_pools
from oldmaid.agents.text_agent import seated_text
from oldmaid.engine.codes import DRAW, NONE
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid.tables.asking import Watcher
from oldmaid.tables.batch import Batch
from oldmaid.tables.outputs import Observation
from oldmaid_agents.duel import equilibrium
from oldmaid_agents.profile import BluffProfile
from oldmaid_agents.solver import questioning
from oldmaid_agents.solver.costs import MoveCosts, TrueHands
from oldmaid_agents.solver.shape import BeyondSolverError
from oldmaid_training.evaluation.core import Sampling, play
from oldmaid_training.evaluation.entrants import Entrant, LineUp, as_entrant
from oldmaid_training.evaluation.intervals import UPPER, Interval, wilson

RAISES = ("raise-old-maid", "raise-plain", "raise-nothing")
TAKE = "take-raised"
COST_CASES = (
    *(f"{act} {has} the Old Maid" for act in ("raising", "drawing") for has in ("with", "without")),
    *("any decision", "a whole round"),
)
GROUPS = 32  # of matches. How they differ shows how far decisions hang together
PLANNERS_ROUNDS = 200  # at most, since it takes long over each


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


@dataclass(frozen=True)
class MeanCost:
    """The reward that an agent gave up, beside the best move, in one kind of case."""

    case: str
    cases: int
    mean_cost: float
    mean_cost_ci95: Interval | None


class CostReport(NamedTuple):
    """An agent's mean costs, and what it takes to judge them."""

    means: list[MeanCost]
    exact: bool | None  # whether the best honest play has none
    planners: list[MeanCost]  # for comparison, where it has some and the planner can play
    obstacle: str | None  # why there are no costs


class CostedProfile(BluffProfile):
    """A profile that also sums the cases and the expected costs, for each of `COST_CASES`."""

    def __init__(self, costs: MoveCosts) -> None:
        super().__init__(costs.game.plain_layout)
        self.costs, self.paid = costs, np.zeros((2, len(COST_CASES)))

    def note_choices(self, seen: Observation, hands: TrueHands, probs: Array) -> None:
        observations, masks = seen["observation"], seen["action_mask"]
        self.note(observations, probs)
        if (costs := self.costs(hands)) is not None:
            draws = observations[:, self.layout.parts["phase"]][:, DRAW].astype(np.int64)
            kinds = 2 * draws + ~observations[:, self.layout.parts["old_maid"]].any(axis=1)
            amounts = masks.sum(axis=1) > 1, (costs * probs).sum(axis=1)
            sums = np.array([np.bincount(kinds, amount, 4) for amount in amounts])
            self.paid += np.column_stack([sums, sums.sum(axis=1), [0, sums[1].sum()]])

    def note_rounds(self, rounds: int) -> None:
        self.paid[0, -1] += rounds * self.costs.known


class _Watched(Watcher):
    def __init__(self, agent: Seated, profile: CostedProfile) -> None:
        super().__init__(agent)
        self.profile = profile

    def note(self, batch: Batch, rows: Array, probs: Array) -> None:
        seen = batch.observe(NONE, rows, self.profile.layout)
        self.profile.note_choices(seen, TrueHands.at(batch, rows), probs)


def move_rates(
    entrant: Entrant, game: Game, opponents: Sequence[Pool], sampling: Sampling
) -> list[MoveRate]:
    parts = watch(entrant.seats(game, opponents), sampling, MoveCosts(game, ()))
    return rates_and_costs(game, parts)[0]


def cost_report(means: list[MeanCost], met: Sequence[MoveCosts], sampling: Sampling) -> CostReport:
    """`met` has the costs at each table behind these means. The planner plays if that is one."""
    exact = all(costs.exact for costs in met if costs.known)
    planners = _planners_costs(met[0], sampling) if len(met) == 1 and not exact else []
    return CostReport(means, exact if means else None, planners, None if means else met[0].obstacle)


def _planners_costs(costs: MoveCosts, sampling: Sampling) -> list[MeanCost]:
    # It learns nothing in a match, so it is enough that each seat starts once.
    game = costs.game.changed(match_rounds=min(costs.game.options.match_rounds, costs.game.seats))
    try:
        line_up = as_entrant("planner").seats(game, costs.opponents)
    except InputError:  # it does not play at every table that has costs
        return []
    sampling = replace(sampling, rounds=min(sampling.rounds, PLANNERS_ROUNDS))
    return rates_and_costs(game, watch(line_up, sampling, MoveCosts(game, costs.opponents)))[1]


def watch(line_up: LineUp, sampling: Sampling, costs: MoveCosts) -> Iterator[CostedProfile]:
    """Play the matches, and yield seat 0's profile after each group of them."""
    game, agent = costs.game, line_up.agent
    opponents = seat_pools(line_up.opponents, game)
    if text := seated_text(agent):  # it is asked at every table at once, and then remembers
        list(play(game, LineUp(agent, opponents).seats, sampling))
        text.answers = text.unreadable = 0  # or each would count twice
    profile = CostedProfile(costs)
    seats = LineUp(_Watched(agent, profile), opponents).seats
    for batch, _ in play(game, seats, sampling, GROUPS):
        profile.note_rounds(int(batch.results["played"].sum()))
        yield profile


def rates_and_costs(
    game: Game, parts: Iterable[CostedProfile], of_one_agent: bool = True
) -> tuple[list[MoveRate], list[MeanCost]]:
    """The figures of all the groups. One agent's are alike, so each counts towards every interval.
    People's differ, so each counts only where it has a case."""
    # By move, holding, opponent and hand size. Index 0 of those last two is all of them together.
    sums = np.zeros((6, len(RAISES) + 1, 2, game.seats, game.layout.slots + 1))
    paid = np.zeros((6, len(COST_CASES)))
    for watched in parts:
        raises, takes = (np.moveaxis(counts, -1, 0) for counts in (watched.raises, watched.takes))
        group = np.array([[*[raises[0]] * len(RAISES), takes[0]], [*raises[1:], takes[1]]])
        group[..., 0] = group.sum(axis=-1)
        group[..., 0, :] = group.sum(axis=-2)
        for total, (cases, hits) in (sums, group), (paid, watched.paid):
            counted = (cases > 0) | of_one_agent
            total += cases, hits, cases * cases, cases * hits, hits * hits, counted
        raises[:] = takes[:] = watched.paid[:] = 0

    exact, rates = _equilibrium(game), []
    seats = range(game.seats if game.seats > 2 else 1)
    for holding, seat, size in itertools.product((1, 0), seats, range(sums.shape[-1])):
        for number, move in enumerate((*RAISES, TAKE)):
            cell = sums[:, number, holding, seat, size]
            if cell[0] and (holding or move != RAISES[0]):
                case = move, bool(holding), seat or None, size or None
                rates.append(MoveRate(*case, *_estimate(cell), exact.get((move, holding, size))))
    costs = zip(COST_CASES, paid.T, strict=True)
    return rates, [_mean_cost(case, cell) for case, cell in costs if cell[0]]


def _variance(sums: Array) -> float:
    """The variance of a mean over cases, from how much the groups differ."""
    cases, hits, of_cases, of_both, of_hits, groups = sums.tolist()
    spread = of_hits - 2 * hits / cases * of_both + (hits / cases) ** 2 * of_cases
    return float(max(0, spread) / cases**2 * groups / (groups - 1))


def _mean_cost(case: str, sums: Array) -> MeanCost:
    cases, mean, groups = round(sums[0]), float(sums[1] / sums[0]), sums[-1]
    if groups < 2:
        return MeanCost(case, cases, mean, None)
    reach = float(stdtrit(groups - 1, UPPER) * _variance(sums) ** 0.5)
    return MeanCost(case, cases, mean, (max(0.0, mean - reach), mean + reach))


def _estimate(sums: Array) -> tuple[int, float, Interval]:
    """Wilson's interval, for as many independent cases as these are worth."""
    cases, hits, *_, groups = sums.tolist()
    rate = min(max(hits / cases, 0.0), 1.0)
    if groups < 2:  # one match says nothing of how matches differ
        return round(cases), rate, (0.0, 1.0)
    variance = _variance(sums)
    worth = min(cases, rate * (1 - rate) / variance) if variance > 1e-12 else cases
    return round(cases), rate, wilson(rate, max(worth, 1), float(stdtrit(groups - 1, UPPER)))


def _equilibrium(game: Game) -> dict[tuple[str, int, int], float]:
    """Equilibrium rates by move, holding and hand size. With no stake, many ways would do."""
    options, exact = game.options, dict[tuple[str, int, int], float]()
    with contextlib.suppress(BeyondSolverError):
        if options.stake and options.raising and options.reward != "counters":
            mixes = equilibrium.mixes(questioning.duel_shape(game).even_classes, options.stake)
            for size, mix in enumerate(mixes[1:], 2):
                raises = mix.raise_old_maid, 1 - mix.raise_old_maid, 0.0
                exact |= {(move, 1, size): p for move, p in zip(RAISES, raises, strict=True)}
                exact |= {(TAKE, 0, size): mix.take, (TAKE, 1, size): 1.0}
    return exact
