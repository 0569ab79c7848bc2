"""`oldmaid bench` as a function, for an agent that lives in your own program."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

from oldmaid.agents import as_agent, name_of
from oldmaid.errors import whole_number
from oldmaid.game import Game
from oldmaid.limits import MAX_SEED
from oldmaid.options import Options
from oldmaid.seating import Opponent, opponent_seats
from oldmaid_training.bench import Effort, Result, bench
from oldmaid_training.entrants import Entrant, load_entrants

__all__ = ["benchmark"]


class _Printable(Result):
    def __str__(self) -> str:
        if self.last_rate is None or self.last_rate_ci95 is None:
            return f"{self.agent}: all {self.truncated:,} rounds were truncated"
        low, high = self.last_rate_ci95
        return (
            f"{self.agent}: last in {self.last_rate:.4f} of {self.rounds:,} rounds "
            f"(95% interval {low:.4f} to {high:.4f})"
        ) + f", and {self.truncated:,} more were truncated" * (self.truncated > 0)


def benchmark(
    agent: object,
    opponents: Sequence[Opponent] | None = None,
    *,
    pool: Opponent | None = None,
    players: int | None = None,
    rounds: int = 200_000,
    seed: int = 0,
    **options: Any,
) -> Result:
    """How often an agent comes last from seat 0, on the deals that the command plays.

    `agent` is an `Agent`, a function of the view, or a name or path that the command takes. The
    table is chosen as for an environment. The result has the fields of `--json`'s `results`.
    """
    others = opponent_seats(opponents, pool, players)
    game = Game(Options(**options), len(others) + 1)
    if isinstance(agent, str | os.PathLike):
        (entrant,) = load_entrants([os.fspath(agent)])
    else:
        entrant = Entrant(name_of(player := as_agent(agent)), (player,))
    effort = Effort(rounds, whole_number("seed", seed, 0, MAX_SEED))
    (result,) = bench([entrant], game, others, effort).results
    return _Printable(*(getattr(result, field.name) for field in dataclasses.fields(result)))
