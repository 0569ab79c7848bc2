"""`oldmaid bench` as a function, for an agent that lives in your own program."""

import os
from collections.abc import Sequence
from typing import Unpack

from oldmaid.agents.seating import Opponent, as_agent, opponent_seats
from oldmaid.errors import check_integer
from oldmaid.game import Game
from oldmaid.limits import MAX_SEED
from oldmaid.rules.options import GameOptions, Options
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import Entrant, load_entrants
from oldmaid_training.evaluation.results import Result


def benchmark(
    agent: object,
    opponents: Sequence[Opponent] | None = None,
    *,
    pool: Opponent | None = None,
    players: int | None = None,
    rounds: int = 200_000,
    seed: int = 0,
    threads: int | None = 1,
    **options: Unpack[GameOptions],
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
        entrant = Entrant.of(as_agent(agent))
    sampling = Sampling(rounds, check_integer("seed", seed, 0, MAX_SEED), threads)
    return evaluate([entrant], game, others, sampling).results[0]
