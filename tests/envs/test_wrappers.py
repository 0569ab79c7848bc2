"""Gymnasium's own batches and wrappers."""

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers

from helpers import ENV_ID, SIMPLE_ID, generator, random_legal, same

BOTH_VIEWS = pytest.mark.parametrize("env_id", [ENV_ID, SIMPLE_ID])


def any_actions(envs, rng):
    return random_legal(np.array(envs.unwrapped.action_masks()), rng)


@pytest.mark.slow
# Python warns of any fork in a process with threads, and NumPy's BLAS starts some.
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("context", ["spawn", "fork"])
@BOTH_VIEWS
def test_a_subprocess_plays_as_the_native_batch(env_id, context):
    options, rng, ends = {"illegal": "error", "memory": True, "players": 2}, generator(), 0
    count = 1 if context == "spawn" else 2  # each spawned process costs a second
    native = gymnasium.make_vec(env_id, count, **options)
    apart = gymnasium.make_vec(env_id, count, "async", {"context": context}, **options)
    try:
        assert same(apart.reset(seed=3)[0], native.reset(seed=3)[0])
        for _ in range(60):
            assert same(np.array(apart.call("action_masks")), native.action_masks())
            actions = any_actions(native, rng)
            outcome = apart.step(actions)[:4]
            assert same(outcome, native.step(actions)[:4])
            ends += outcome[2].sum()
        assert ends > 2
    finally:
        apart.close()


@BOTH_VIEWS
def test_monitoring_and_normalising_one_table(env_id):
    monitored = wrappers.RecordEpisodeStatistics(gymnasium.make(env_id, illegal="error"))
    env = wrappers.NormalizeObservation(wrappers.FlattenObservation(monitored))
    env, rng = wrappers.FrameStackObservation(wrappers.NormalizeReward(env), 2), generator()
    for seed in range(4):
        env.reset(seed=seed)
        steps, ended = 0, False
        while not ended:
            seen, _, ended, _, info = env.step(any_actions(env, rng))
            assert np.isfinite(seen).all()
            steps += 1
        assert info["episode"]["l"] == steps
        assert info["episode"]["r"] == pytest.approx(-1 if info["lasts"] else 1 / 3)


@BOTH_VIEWS
def test_monitoring_and_normalising_the_native_batch(env_id):
    envs = wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(env_id, 8, illegal="error"))
    envs = wrappers.vector.NormalizeObservation(wrappers.vector.FlattenObservation(envs))
    envs, rng, ends = (
        wrappers.vector.DictInfoToList(wrappers.vector.NormalizeReward(envs)),
        generator(),
        0,
    )
    envs.reset(seed=0)
    for _ in range(50):
        seen, _, ended, _, infos = envs.step(any_actions(envs, rng))
        assert np.isfinite(seen).all()
        assert ["episode" in info for info in infos] == ended.tolist()
        for info in (infos[row] for row in np.flatnonzero(ended)):
            assert info["episode"]["r"] == pytest.approx(-1 if info["lasts"] else 1 / 3)
            ends += 1
    assert ends > 8
