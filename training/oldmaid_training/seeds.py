"""Training and benchmarks take their deals from unrelated streams, even with the same `--seed`."""

import numpy as np

from oldmaid.engine.records import Array

_TRAINING, _BENCHMARK = range(2)


def first_table_seed(seed: int) -> int:
    """Tables count on from the first one's seed, so neighbouring seeds must not be neighbours."""
    return int(np.random.SeedSequence(seed, spawn_key=[_TRAINING]).generate_state(1, "u8")[0] >> 1)


def benchmark_deals(seed: int, start: int, count: int) -> Array:
    """The deal seeds of a benchmark's matches from number `start`, however they are batched."""
    stream = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=[_BENCHMARK]))
    return (stream.advance(start).random_raw(count) >> 1).astype(np.int64)
