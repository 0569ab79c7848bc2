"""SB3's subprocesses and wrappers. Each spawned process imports torch, so these are slow."""

import numpy as np
import pytest
import supersuit
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable import callbacks, evaluation
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import load_results
from stable_baselines3.common.vec_env import SubprocVecEnv, VecCheckNan, VecMonitor, VecNormalize

import oldmaid
from helpers import ENV_ID, SIMPLE_ID, generator, random_legal, same
from oldmaid.sb3 import SelfPlayVecEnv, SimpleVecEnv, VecEnv
from oldmaid_training.evaluation import benchmark

OPTIONS = {"opponents": ["rusty"], "illegal": "error"}


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("method", ["spawn", "fork"])
@pytest.mark.parametrize(("env_id", "native"), [(ENV_ID, VecEnv), (SIMPLE_ID, SimpleVecEnv)])
def test_monitored_subprocesses_play_as_the_native_batch(env_id, native, method, tmp_path):
    count = 1 if method == "spawn" else 2
    apart = make_vec_env(
        env_id,
        count,
        seed=4,
        monitor_dir=str(tmp_path),
        env_kwargs=OPTIONS,
        vec_env_cls=SubprocVecEnv,
        vec_env_kwargs={"start_method": method},
    )
    ours, rng, paid = native(count, seed=4, **OPTIONS), generator(), []
    try:
        apart.reset(), ours.reset()
        for _ in range(60):
            assert same(np.array(apart.env_method("action_masks")), ours.action_masks())
            actions = random_legal(ours.action_masks(), rng)
            (seen, rewards, dones, _), expected = apart.step(actions), ours.step(actions)
            assert same((seen, rewards.astype(np.float32), dones), expected[:3])
            paid += rewards[dones].tolist()
    finally:
        apart.close()
    assert len(paid) > 2
    assert sorted(load_results(str(tmp_path))["r"]) == sorted(paid)


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN, MaskablePPO])
def test_training_under_monitoring_normalising_and_evaluation(algorithm, tmp_path):
    masked = algorithm is MaskablePPO

    def wrapped(seed):
        envs = VecMonitor((VecEnv if masked else SimpleVecEnv)(4, seed=seed, **OPTIONS))
        keys = ["observation"] if masked else None  # the mask is to stay a mask
        return VecCheckNan(VecNormalize(envs, norm_obs_keys=keys), raise_exception=True)

    rollout = {} if algorithm is DQN else {"n_steps": 16}
    policy = "MultiInputPolicy" if masked else "MlpPolicy"
    small = {"buffer_size": 1000} if algorithm is DQN else {}
    model = algorithm(policy, wrapped(0), seed=0, **rollout, **small)
    callback = (callbacks.MaskableEvalCallback if masked else EvalCallback)(
        wrapped(100), eval_freq=32, log_path=str(tmp_path), deterministic=False, verbose=0
    )
    model.learn(256, callback)
    assert {episode["r"] for episode in model.ep_info_buffer} == {-1, 1}
    assert set(np.ravel(callback.evaluations_results)) == {-1, 1}
    evaluate = evaluation.evaluate_policy if masked else evaluate_policy
    rewards, _ = evaluate(model, wrapped(200), 20, deterministic=False, return_episode_rewards=True)
    assert (len(rewards), set(rewards)) == (20, {-1, 1})


def seats(base_class="gymnasium", **options):
    table = supersuit.pettingzoo_env_to_vec_env_v1(oldmaid.parallel_env(2, **options))
    return SelfPlayVecEnv(supersuit.concat_vec_envs_v1(table, 4, base_class=base_class))


@pytest.mark.parametrize("base_class", ["gymnasium", "stable_baselines3"])
def test_maskable_ppo_plays_itself_through_supersuit(base_class, tmp_path):
    def trained():
        envs = VecMonitor(seats(base_class, illegal="error"))
        return MaskablePPO("MultiInputPolicy", envs, n_steps=64, n_epochs=1, seed=0).learn(512)

    model = trained()
    assert {episode["r"] for episode in model.ep_info_buffer} == {-1, 1}
    assert same(*(one.policy.parameters_to_vector() for one in (model, trained())))
    model.save(tmp_path / "self_play")
    assert benchmark(tmp_path / "self_play", ["mochi"], rounds=100).rounds == 100


@pytest.mark.parametrize("simple", [False, True])
def test_self_play_tells_sb3_of_a_truncation(simple):
    envs = seats(max_cycles=1, simple=simple)
    envs.seed(0)
    envs.reset()
    _, _, dones, infos = envs.step(get_action_masks(envs).argmax(axis=1))
    assert dones.all()
    assert all(info["TimeLimit.truncated"] and "terminal_observation" in info for info in infos)
    with pytest.raises(oldmaid.InputError, match="the batch that SuperSuit makes"):
        SelfPlayVecEnv(oldmaid.parallel_env())
