"""Each use of randomness has a stream of its own, unrelated to the others with the same `--seed`.

Training's streams are named by the update and the rank, so a checkpoint holds no generator.
"""

import numpy as np

from oldmaid.engine.records import Array

_TABLES, _BENCHMARK, _WEIGHTS, _UPDATE, _LEAGUE, _VALIDATION, _SUMMARY, _PRACTICE = range(8)


def for_tables(seed: int, update: int, rank: int) -> int:
    """Tables count on from the first one's seed, so neighbouring seeds must not be neighbours."""
    return _derived(seed, _TABLES, update, rank)


def for_weights(seed: int) -> int:
    return _derived(seed, _WEIGHTS)


def for_validation(seed: int) -> int:
    return _derived(seed, _VALIDATION)


def for_summary(seed: int) -> int:
    """No run of a sweep has met these deals, in training or in choosing its best agent."""
    return _derived(seed, _SUMMARY)


def for_practice(seed: int) -> int:
    """A local reply is not measured on the deals that it has practised on."""
    return _derived(seed, _PRACTICE)


def for_update(seed: int, update: int, rank: int) -> np.random.Generator:
    return np.random.default_rng(_derived(seed, _UPDATE, update, rank))


def for_league(seed: int, update: int) -> np.random.Generator:
    return np.random.default_rng(_derived(seed, _LEAGUE, update))


def benchmark_deals(seed: int, start: int, count: int) -> Array:
    """The deal seeds of a benchmark's matches from number `start`, however they are batched."""
    stream = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=[_BENCHMARK]))
    return (stream.advance(start).random_raw(count) >> 1).astype(np.int64)


def _derived(seed: int, *stream: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=stream).generate_state(1, "u8")[0] >> 1)
