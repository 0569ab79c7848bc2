"""A benchmark's fixed deals, a batch at a time."""

import math
from collections.abc import Iterator

import numpy as np

from oldmaid.engine.records import Array
from oldmaid.errors import check_integer
from oldmaid.game import Game
from oldmaid_training.seeds import benchmark_deals

MAX_ROUNDS = 10**12


def matches_for(game: Game, rounds: int) -> int:
    return math.ceil(check_integer("rounds", rounds, 1, MAX_ROUNDS) / game.options.match_rounds)


def deals(game: Game, rounds: int, seed: int, at_once: int) -> Iterator[tuple[Array, Array]]:
    """The seeds and first seats of whole matches of at least `rounds` rounds, so many at a time."""
    matches, first = matches_for(game, rounds), game.options.first
    for start in range(0, matches, at_once):
        numbers = np.arange(start, min(start + at_once, matches))
        firsts = numbers % game.seats if first is None else np.full(len(numbers), first)
        yield benchmark_deals(seed, start, len(numbers)), firsts
