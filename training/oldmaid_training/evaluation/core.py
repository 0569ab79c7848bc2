"""The one evaluation: agents in seat 0, over the same deals, beside the best possible."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from oldmaid import Agent, InputError
from oldmaid.agents import BOTS
from oldmaid.agents.protocol import has_memory
from oldmaid.agents.seating import Pool, Seating
from oldmaid.engine.records import Array
from oldmaid.errors import reraise_agent_error
from oldmaid.game import Game
from oldmaid.rules.deal_codes import DealCode
from oldmaid_agents.profile import Profile, ProfilingAgent
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.shape import BeyondSolverError
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.intervals import Interval, RateEstimator
from oldmaid_training.evaluation.matches import matches_for, play
from oldmaid_training.evaluation.results import (
    Benchmark,
    Difference,
    LostRound,
    Result,
    SolvedReference,
)

SAMPLE_LOSSES = 3

ShowProgress = Callable[[float, str], None]


@dataclass(frozen=True)
class Sampling:
    """Which deals are played, and how."""

    rounds: int
    seed: int = 0
    threads: int | None = 1  # None is every core
    show: ShowProgress = lambda share, note: None


class _Totals:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.places = np.zeros((game.seats, game.seats + 1), np.int64)
        self.truncated = self.draws = self.opening_pairs = 0
        self.losses: list[LostRound] = []

    def add(self, results: Array) -> Array:
        """Returns each match's lasts and finished rounds."""
        seats, finished = self.game.seats, results["played"] & ~results["truncated"]
        for seat in range(seats):
            self.places[seat] += np.bincount(
                results["places"][..., seat][finished], minlength=seats + 1
            )
        self.truncated += int(np.count_nonzero(results["played"] & results["truncated"]))
        self.draws += int(results["draws"].sum(where=finished))
        self.opening_pairs += int(results["opening_pairs"].sum(where=finished))
        lost = finished & (results["places"][..., 0] == seats)
        for match, number in np.argwhere(lost)[: SAMPLE_LOSSES - len(self.losses)].tolist():
            first, seed = (int(results[match, 0][key]) for key in ("first", "deal_seed"))
            self.losses.append(
                LostRound(str(DealCode(self.game.letter, seats, first, seed)), number + 1)
            )
        return np.array([lost.sum(axis=1), finished.sum(axis=1)])

    def result(
        self, name: str, rate: float, interval: Interval, reference: SolvedReference | None
    ) -> Result:
        rounds = int(self.places[0].sum())
        return Result(
            agent=name,
            rounds=rounds,
            truncated=self.truncated,
            last_rate=rate,
            last_rate_ci95=interval,
            mean_draws=self.draws / rounds,
            mean_opening_pairs=self.opening_pairs / rounds,
            places=(self.places[:, 1:] / rounds).tolist(),
            gain_share=reference.gain_share(rate) if reference else None,
            sample_losses=tuple(self.losses),
        )


def evaluate(
    entrants: Sequence[Entrant],
    game: Game,
    opponents: Sequence[Pool],
    sampling: Sampling,
    solved: bool = True,
) -> Benchmark:
    line_ups = [entrant.seats(game, opponents) for entrant in entrants]
    for seats in line_ups:
        Seating(game, seats)  # refuses an opponent that does not fit, before any play
    totals, rates = [_Totals(game) for _ in entrants], RateEstimator(len(entrants))
    matches = matches_for(game, sampling.rounds)
    plays = [
        play(game, seats, sampling.rounds, sampling.seed, sampling.threads) for seats in line_ups
    ]
    for batches in zip(*plays, strict=True):
        rates.add(np.array([one.add(batch) for one, batch in zip(totals, batches, strict=True)]))
        sampling.show(rates.matches / matches, "playing")

    reference, beyond = _reference(game, opponents, sampling.show) if solved else (None, None)
    results = [Result(e.name, 0, one.truncated) for e, one in zip(entrants, totals, strict=True)]
    rated = [index for index in range(len(entrants)) if rates.rounds(index)]
    for index in rated:
        interval = rates.interval(index, _independent_rounds(game, line_ups[index]))
        results[index] = totals[index].result(
            entrants[index].name, rates.rate(index), interval, reference
        )
    differences = [
        Difference(entrants[one].name, entrants[other].name, *rates.difference(one, other))
        for one, other in itertools.combinations(rated, 2)
    ]
    return Benchmark(game, opponents, sampling.seed, results, differences, reference, beyond)


def result_of(agent: Agent, game: Game, opponents: Sequence[Pool], sampling: Sampling) -> Result:
    """`evaluate` for one agent, without the solver."""
    return evaluate([Entrant.of(agent)], game, opponents, sampling, solved=False).results[0]


def profile(entrant: Entrant, game: Game, opponents: Sequence[Pool], sampling: Sampling) -> Profile:
    (agent,), *others = entrant.seats(game, opponents)
    watched = ProfilingAgent(agent, game.plain_layout)
    for _ in play(game, [(watched,), *others], sampling.rounds, sampling.seed):
        sampling.show(0, f"watching {entrant.name}")
    return watched.profile()


def _reference(
    game: Game, opponents: Sequence[Pool], show: ShowProgress
) -> tuple[SolvedReference | None, str | None]:
    try:
        best = solve.best(game, opponents, lambda share: show(share / 2, "solving"))
        mochi = solve.solve(
            game, BOTS["mochi"], opponents, lambda share: show((1 + share) / 2, "solving")
        )
    except InputError as refusal:
        reraise_agent_error(refusal)
        return None, refusal.reason if isinstance(refusal, BeyondSolverError) else str(refusal)
    return SolvedReference(best.last_rate, best.exact, mochi.last_rate), None


def _independent_rounds(game: Game, seats: Sequence[Pool]) -> bool:
    """A match ties its rounds together only through who was drawn, and what they remember."""
    fixed = all(len(pool) == 1 and not has_memory(pool[0]) for pool in seats)
    return fixed or game.options.match_rounds == 1
