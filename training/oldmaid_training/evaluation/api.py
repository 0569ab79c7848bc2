"""`oldmaid bench` as functions, for agents that live in your own program."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from oldmaid.agents.seating import Opponent, opponent_seats
from oldmaid.errors import InputError, check_integer, short_repr
from oldmaid.game import Game
from oldmaid.limits import MAX_SEED
from oldmaid.rules.options import GameOptions, Options
from oldmaid.settings import is_list
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import MAX_ENTRANTS, as_entrant
from oldmaid_training.evaluation.matches import usual_rounds
from oldmaid_training.evaluation.results import Difference, Result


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
        opponents: Who sits in seats 1 onward: for each, an agent, its name, or a pool. The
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
    return compare(
        [agent],
        opponents,
        pool=pool,
        players=players,
        rounds=rounds,
        seed=seed,
        threads=threads,
        **options,
    ).results[0]


@dataclass(frozen=True)
class Comparison:
    """What `compare` finds.

    Attributes:
        results: Each agent's figures, in the order given.
        differences: The paired differences between each agent and each later one.
    """

    results: list[Result]
    differences: list[Difference]


def compare(
    agents: Sequence[object],
    opponents: Sequence[Opponent] | None = None,
    *,
    pool: Opponent | None = None,
    players: int | None = None,
    rounds: int | None = None,
    seed: int = 0,
    threads: int | None = 1,
    **options: Unpack[GameOptions],
) -> Comparison:
    """Measure several agents on the same deals, so that much of the luck cancels between them.

    Args:
        agents: A list of agents, each as `benchmark` takes one.
        opponents: As for `benchmark`.
        pool: As for `benchmark`.
        players: As for `benchmark`.
        rounds: The number of rounds that each agent plays.
        seed: As for `benchmark`.
        threads: As for `benchmark`.
        **options: The game options and switches.

    Raises:
        InputError: An option is wrong, or an agent cannot play at this table.
        AgentError: An agent failed in play.

    Examples:
        >>> from oldmaid_training.evaluation import compare
        >>> compare(["rusty", "mochi"], ["bruno"], rounds=2000).differences[0].difference < 0
        True
    """
    if not is_list(agents) or not 1 <= len(agents) <= MAX_ENTRANTS:
        raise InputError(
            f"compare takes a list of 1 to {MAX_ENTRANTS} agents, not {short_repr(agents)}"
        )
    others = opponent_seats(opponents, pool, players)
    game = Game(Options(**options), len(others) + 1)
    entrants = list(map(as_entrant, agents))
    if rounds is None:
        rounds = usual_rounds([*(entrant.agents for entrant in entrants), *others], 200_000)
    sampling = Sampling(rounds, check_integer("seed", seed, 0, MAX_SEED), threads)
    found = evaluate(entrants, game, others, sampling)
    return Comparison(found.results, found.differences)
