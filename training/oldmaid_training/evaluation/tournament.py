"""A round robin: each entrant in seat 0, against each other in all the remaining seats."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

from oldmaid.agents.lots import Pool
from oldmaid.game import Game
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.figures import LAST_RATE, MEAN_REWARD, Figure, leading
from oldmaid_training.evaluation.intervals import Interval
from oldmaid_training.evaluation.results import Benchmark


@dataclasses.dataclass(frozen=True)
class Meeting:
    """How the row's entrant did against the column's."""

    last_rate: float
    last_rate_ci95: Interval
    rounds: int
    truncated: int
    # How the interval stands to an even share: "wins", "loses" or "level". It is "undecided"
    # where the best and the worst case disagree. Where the mean reward leads, it is that against 0.
    verdict: str
    undecided: int
    best_case: float
    worst_case: float
    mean_reward: float
    mean_reward_ci95: Interval | None

    def mirrored(self) -> "Meeting":
        """The other's meeting, at two seats, where a truncated round is undecided for both."""
        (low, high), rewards = self.last_rate_ci95, self.mean_reward_ci95
        return dataclasses.replace(
            self,
            last_rate=1 - self.last_rate,
            last_rate_ci95=(1 - high, 1 - low),
            verdict={"wins": "loses", "loses": "wins"}.get(self.verdict, self.verdict),
            best_case=1 - self.worst_case,
            worst_case=1 - self.best_case,
            mean_reward=-self.mean_reward,
            mean_reward_ci95=rewards and (-rewards[1], -rewards[0]),
        )


@dataclasses.dataclass(frozen=True)
class Tournament:
    rules: str
    seats: int
    agents: list[str]
    matrix: list[list[Meeting | None]]  # None for itself, or where no round was decided
    all_undecided: list[tuple[str, str]]  # the row and column of such meetings
    leads_with_reward: bool

    @property
    def figure(self) -> Figure:
        return MEAN_REWARD if self.leads_with_reward else LAST_RATE

    @property
    def meetings(self) -> list[tuple[str, str, Meeting]]:
        return [
            (agent, other, meeting)
            for agent, row in zip(self.agents, self.matrix, strict=True)
            for other, meeting in zip(self.agents, row, strict=True)
            if meeting
        ]

    @property
    def wins(self) -> list[int]:
        return [sum(m is not None and m.verdict == "wins" for m in row) for row in self.matrix]


def round_robin(entrants: Sequence[Entrant], game: Game, sampling: Sampling) -> Tournament:
    matrix: list[list[Meeting | None]] = [[None] * len(entrants) for _ in entrants]
    game = game.changed(first=None)  # or an even share would not be 1 / seats
    mirrored = game.seats == 2  # one meeting says how both did
    pairings = itertools.combinations if mirrored else itertools.permutations
    pairs = list(pairings(range(len(entrants)), 2))
    stalled = []
    for done, (row, column) in enumerate(pairs):
        entrant, other = entrants[row], entrants[column]
        line_ups = ([Pool.of(agent)] * (game.seats - 1) for agent in other.agents)
        opponents = next((seats for seats in line_ups if entrant.fits(game, seats)), None)
        if opponents is None:
            continue
        part = sampling.part(done, len(pairs), "")
        met = evaluate([entrant], game, opponents, part, solved=False)
        matrix[row][column] = meeting = _judged(met)
        if meeting is None:
            stalled.append((entrant.name, other.name))
        elif mirrored:
            matrix[column][row] = meeting.mirrored()
    names, by_reward = [entrant.name for entrant in entrants], leading(game.options) == MEAN_REWARD
    return Tournament(game.rules.name, game.seats, names, matrix, stalled, by_reward)


def _judged(met: Benchmark) -> Meeting | None:
    (result,), (cases,), even = met.results, met.cases, 1 / met.game.seats
    if result.last_rate is None or result.last_rate_ci95 is None:
        return None
    at_best, at_worst = (
        "wins" if high < even else "loses" if low > even else "level"
        for low, high in (cases.best, cases.worst)
    )
    if met.figure == MEAN_REWARD:
        low, high = result.mean_reward_ci95 or (0, 0)
        at_best = at_worst = "wins" if low > 0 else "loses" if high < 0 else "level"
        if result.rests_on_cap:
            at_best = "undecided"
    found: dict[str, Any] = vars(result) | {
        "verdict": at_best if at_best == at_worst else "undecided"
    }
    return Meeting(**{field.name: found[field.name] for field in dataclasses.fields(Meeting)})
