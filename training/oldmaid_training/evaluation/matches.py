"""A benchmark's fixed deals, a batch at a time."""

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from oldmaid.agents.protocol import Agent, concurrency_of
from oldmaid.engine.records import Array
from oldmaid.errors import check_integer
from oldmaid.game import Game
from oldmaid_training.seeds import benchmark_deals

MAX_ROUNDS = 10**12
FEW_ROUNDS = 200  # for an agent that is slow or paid for


def usual_rounds(pools: Iterable[Iterable[Agent]], usual: int, few: int = FEW_ROUNDS) -> int:
    """How many to play if the user does not say."""
    return few if any(map(concurrency_of, itertools.chain(*pools))) else usual


def matches_for(game: Game, rounds: int) -> int:
    return math.ceil(check_integer("rounds", rounds, 1, MAX_ROUNDS) / game.options.match_rounds)


def deals(game: Game, rounds: int, seed: int, at_once: int) -> Iterator[tuple[Array, Array]]:
    """The seeds and first seats of whole matches of at least `rounds` rounds, so many at a time."""
    matches, first = matches_for(game, rounds), game.options.first
    for start in range(0, matches, at_once):
        numbers = np.arange(start, min(start + at_once, matches))
        firsts = numbers % game.seats if first is None else np.full(len(numbers), first)
        yield benchmark_deals(seed, start, len(numbers)), firsts
