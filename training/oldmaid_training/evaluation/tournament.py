"""A round robin: each entrant in seat 0, against each other in all the remaining seats."""

import dataclasses
import itertools
from collections.abc import Sequence

from oldmaid import InputError
from oldmaid.errors import reraise_agent_error
from oldmaid.game import Game
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.intervals import Interval


@dataclasses.dataclass(frozen=True)
class Meeting:
    """How the row's entrant did against the column's."""

    last_rate: float
    last_rate_ci95: Interval
    rounds: int
    truncated: int
    verdict: str  # "wins", "loses" or "level": how the interval stands to an even share


@dataclasses.dataclass(frozen=True)
class Tournament:
    rules: str
    seats: int
    agents: list[str]
    matrix: list[list[Meeting | None]]  # None for itself, or where no round could be finished

    @property
    def wins(self) -> list[int]:
        return [sum(m is not None and m.verdict == "wins" for m in row) for row in self.matrix]


def round_robin(entrants: Sequence[Entrant], game: Game, sampling: Sampling) -> Tournament:
    matrix: list[list[Meeting | None]] = [[None] * len(entrants) for _ in entrants]
    game = game.changed(first=None)  # or an even share would not be 1 / seats
    mirrored = game.seats == 2  # one meeting says how both did
    pairings = itertools.combinations if mirrored else itertools.permutations
    pairs = list(pairings(range(len(entrants)), 2))
    for done, (row, column) in enumerate(pairs):

        def show(share: float, _: str, done: int = done) -> None:
            sampling.show((done + share) / len(pairs), "tournament")

        own = dataclasses.replace(sampling, show=show)
        matrix[row][column] = meeting = _meet(entrants[row], entrants[column], game, own)
        if mirrored and meeting:
            low, high = meeting.last_rate_ci95
            counts = meeting.rounds, meeting.truncated
            matrix[column][row] = _judged(1 - meeting.last_rate, (1 - high, 1 - low), *counts, 2)
    return Tournament(game.rules.name, game.seats, [entrant.name for entrant in entrants], matrix)


def _meet(one: Entrant, other: Entrant, game: Game, sampling: Sampling) -> Meeting | None:
    for opponent in other.agents:
        try:
            opponents = [(opponent,)] * (game.seats - 1)
            result = evaluate([one], game, opponents, sampling, solved=False).results[0]
        except InputError as refusal:
            reraise_agent_error(refusal)
            continue  # these two cannot sit at this table together
        if result.last_rate is not None and result.last_rate_ci95:
            counts = result.rounds, result.truncated
            return _judged(result.last_rate, result.last_rate_ci95, *counts, game.seats)
    return None


def _judged(rate: float, interval: Interval, rounds: int, truncated: int, seats: int) -> Meeting:
    low, high = interval
    verdict = "wins" if high < 1 / seats else "loses" if low > 1 / seats else "level"
    return Meeting(rate, interval, rounds, truncated, verdict)
