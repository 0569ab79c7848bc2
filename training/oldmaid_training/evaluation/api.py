"""`oldmaid bench` as a function, for an agent that lives in your own program."""

from collections.abc import Sequence
from typing import Unpack

from oldmaid.agents.seating import Opponent, opponent_seats
from oldmaid.errors import check_integer
from oldmaid.game import Game
from oldmaid.limits import MAX_SEED
from oldmaid.rules.options import GameOptions, Options
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import as_entrant
from oldmaid_training.evaluation.matches import usual_rounds
from oldmaid_training.evaluation.results import Result


def benchmark(
    agent: object,
    opponents: Sequence[Opponent] | None = None,
    *,
    pool: Opponent | None = None,
    players: int | None = None,
    rounds: int | None = None,
    seed: int = 0,
    threads: int | None = 1,
    **options: Unpack[GameOptions],
) -> Result:
    """Measure an agent in seat 0, on the deals that `oldmaid bench` plays.

    Args:
        agent: An `Agent`, a function of the view, or a name or path that the commands take.
        opponents: Who sits in seats 1 onward: for each, a bot's name, an agent or a pool. The
            default is Bruno, Rusty and Mochi.
        pool: Fills every opponent's seat afresh for each match.
        players: The number of seats, if `opponents` does not give it.
        rounds: The number of rounds to play. The default is 200,000, or 200 if any agent is a
            `TextAgent` or sets `concurrency`.
        seed: Fixes the deals.
        threads: The number of threads, or None for every core. The result does not depend on it.
        **options: The game options and switches of the manual's environment page, such as `rules`,
            `stake`, `match_rounds` and `memory`.

    Raises:
        InputError: An option is wrong, or the agent cannot play at this table.
        AgentError: An agent failed in play.

    Examples:
        >>> from oldmaid_training.evaluation import benchmark
        >>> benchmark("rusty", ["bruno"], rounds=2000).last_rate < 0.5
        True
    """
    others = opponent_seats(opponents, pool, players)
    game = Game(Options(**options), len(others) + 1)
    entrant = as_entrant(agent)
    rounds = usual_rounds([entrant.agents, *others], 200_000) if rounds is None else rounds
    sampling = Sampling(rounds, check_integer("seed", seed, 0, MAX_SEED), threads)
    return evaluate([entrant], game, others, sampling).results[0]
