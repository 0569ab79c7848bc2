"""The PettingZoo environments under other libraries' wrappers."""

import numpy as np
import pytest
import supersuit
from stable_baselines3 import PPO
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector
from tianshou.env import DummyVectorEnv, PettingZooEnv
from torchrl.envs import GymWrapper, PettingZooWrapper, check_env_specs

import oldmaid
from helpers import generator, random_legal, vector


def test_supersuit_makes_a_batch_of_every_seat():
    seats = supersuit.pettingzoo_env_to_vec_env_v1(oldmaid.parallel_env(illegal="error"))
    envs, rng, ends = supersuit.concat_vec_envs_v1(seats, 2), generator(), 0
    seen, _ = envs.reset(seed=0)
    assert (seen["observation"][:4] != seen["observation"][4:]).any()
    for _ in range(300):
        seen, rewards, terminated, *_ = envs.step(random_legal(seen["action_mask"], rng))
        for paid, ended in zip(rewards.reshape(2, 4), terminated.reshape(2, 4), strict=True):
            assert sorted(paid) == pytest.approx([-1, *[1 / 3] * 3] if ended.all() else [0] * 4)
            ends += ended.all()
    assert ends > 3


def test_stock_ppo_plays_itself_through_supersuits_wrappers():
    env = supersuit.frame_stack_v1(supersuit.normalize_obs_v0(oldmaid.parallel_env(simple=True)), 2)
    seats = supersuit.pettingzoo_env_to_vec_env_v1(env)
    envs = supersuit.concat_vec_envs_v1(seats, 2, base_class="stable_baselines3")
    model = PPO("MlpPolicy", envs, n_steps=256, n_epochs=1).learn(2048)
    assert model.rollout_buffer.rewards.min() == -1
    assert model.rollout_buffer.rewards.sum() == pytest.approx(0, abs=1e-4)


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested using")
@pytest.mark.parametrize("make", [oldmaid.env, oldmaid.parallel_env])
def test_torchrls_wrapper_plays_a_whole_round_within_the_masks(make):
    ours = make(illegal="error")
    env = PettingZooWrapper(ours, use_mask=True, categorical_actions=True, seed=0)
    check_env_specs(env)
    last = env.rollout(10_000)[-1]["next"]
    rewards = np.concatenate([last[group, "reward"].flatten() for group in env.group_map])
    assert sorted(rewards) == pytest.approx([-1, *[1 / 3] * 3])


def test_torchrl_refuses_the_native_batch_as_the_manual_says():
    with pytest.raises(RuntimeError, match="must be one of SAME_STEP or DISABLED"):
        GymWrapper(vector(2))


def test_tianshous_wrapper_collects_whole_rounds_within_the_masks():
    env = PettingZooEnv(oldmaid.env(illegal="error"))
    players = [MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space) for _ in env.agents]
    table = MultiAgentOffPolicyAlgorithm(algorithms=players, env=env)
    stats = Collector(table, DummyVectorEnv([lambda: env])).collect(
        n_episode=5, reset_before_collect=True
    )
    assert np.sort(stats.returns) == pytest.approx(np.tile([-1, *[1 / 3] * 3], (5, 1)))
