"""What `oldmaid speed` times: our environments and the peers', all under random legal play.

A workload is a generator. Each `next` plays a little, and yields the decisions made and the seconds
spent in the environment. Choosing actions is not timed. Dealing again is, but is not a decision.
"""

import itertools
import random
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import gymnasium
import numba
import numpy as np

import oldmaid
from oldmaid.engine.records import Array

Workload = Iterator[tuple[int, float]]
_SCAN_STEPS = 8


def _random_legal(masks: Array, generator: np.random.Generator) -> Array:
    return _legal_at(masks, generator.random(len(masks)))


@numba.njit()
def _legal_at(masks: Array, fractions: Array) -> Array:
    """A legal action for each row. NumPy's temporaries would push the tables out of the cache."""
    actions = np.zeros(len(masks), np.int32)
    for row in range(len(masks)):
        wanted, seen = int(fractions[row] * masks[row].sum()), 0
        for action in range(masks.shape[1]):
            seen += masks[row, action]
            actions[row] += seen <= wanted
    return actions


def vector(tables: int, **options: Any) -> Workload:
    envs = gymnasium.make_vec("oldmaid:OldMaid-v0", num_envs=tables, **options)
    generator = np.random.default_rng(0)
    seen, _ = envs.reset(seed=0)
    deciding = tables
    while True:
        actions = _random_legal(seen["action_mask"], generator)
        start = perf_counter()
        seen, _, terminated, truncated, _ = envs.step(actions)
        yield deciding, perf_counter() - start
        deciding = tables - int(np.count_nonzero(terminated | truncated))


def every_seat(tables: int, **options: Any) -> Workload:
    batch, generator = oldmaid.batch_env(tables, **options), np.random.default_rng(0)
    step = batch.reset(seed=0)
    while True:
        deciding = tables - int(np.count_nonzero(step.terminated | step.truncated))
        actions = _random_legal(step.legal_action_mask.view(np.int8), generator)
        start = perf_counter()
        step = batch.step(actions)
        yield deciding, perf_counter() - start


def _aec(env: Any) -> Workload:
    generator = random.Random(0)
    env.reset(seed=0)
    while True:
        decisions, choosing, start = 0, 0.0, perf_counter()
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            action = None
            if not (terminated or truncated):
                before = perf_counter()
                action = generator.choice(np.flatnonzero(seen["action_mask"]).tolist())
                choosing += perf_counter() - before
                decisions += 1
            env.step(action)
        env.reset()
        yield decisions, perf_counter() - start - choosing


def aec() -> Workload:
    return _aec(oldmaid.env())


def pettingzoo_leduc() -> Workload:
    from pettingzoo.classic.rlcard_envs import leduc_holdem  # what leduc_holdem_v4 exports

    yield from _aec(leduc_holdem.env())


def _leduc(tables: int) -> tuple[Callable[..., Any], Any]:
    """Pgx's step, from a state, actions and a key for each table; and its first state."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    jax.config.update("jax_platforms", "cpu")
    game, keys = pgx.make("leduc_holdem"), jax.random.split(jax.random.key(0), tables)
    return jax.jit(jax.vmap(auto_reset(game.step, game.init))), jax.jit(jax.vmap(game.init))(keys)


def pgx_leduc(tables: int) -> Workload:
    import jax

    (step, state), generator, key = _leduc(tables), np.random.default_rng(0), jax.random.key(1)
    while True:
        key, fresh = jax.random.split(key)
        actions = _random_legal(np.asarray(state.legal_action_mask), generator)
        inputs = jax.block_until_ready(
            (jax.numpy.asarray(actions), jax.random.split(fresh, tables))
        )
        start = perf_counter()
        state = jax.block_until_ready(step(state, *inputs))
        yield tables, perf_counter() - start


def pgx_leduc_in_scan(tables: int) -> Workload:
    import jax

    step, first = _leduc(tables)
    yield from _in_scan(
        lambda state, actions, key: (step(state, actions, jax.random.split(key, tables)), tables),
        first,
    )


def every_seat_in_scan(tables: int) -> Workload:
    import jax
    from jax.experimental import io_callback

    jax.config.update("jax_platforms", "cpu")
    batch = oldmaid.batch_env(tables)
    first = jax.tree.map(jax.numpy.asarray, batch.reset(seed=0))  # in JAX's 32-bit types

    def step(before: Any, actions: Any, _: Any) -> tuple[Any, Any]:
        deciding = tables - (before.terminated | before.truncated).sum()
        return io_callback(batch.step, first, actions, ordered=True), deciding

    yield from _in_scan(step, first)


def _in_scan(step: Callable[[Any, Any, Any], tuple[Any, Any]], state: Any) -> Workload:
    """`step` gives the next state and the decisions made. Here choosing actions is timed too."""
    import jax

    def play(state: Any, key: Any) -> tuple[Any, Any]:
        choosing, stepping = jax.random.split(key)
        ranks = state.legal_action_mask.cumsum(axis=1, dtype="int8")
        wanted = jax.random.uniform(choosing, (len(ranks), 1)) * ranks[:, -1:]
        return step(state, (ranks <= wanted).sum(axis=1), stepping)

    scan = jax.jit(lambda state, key: jax.lax.scan(play, state, jax.random.split(key, _SCAN_STEPS)))
    for seed in itertools.count():
        key, start = jax.random.key(seed), perf_counter()
        state, decisions = jax.block_until_ready(scan(state, key))
        seconds = perf_counter() - start
        yield int(decisions.sum()), seconds
