import json

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.logger import configure
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

from helpers import SIMPLE_ID, generator, same, single
from oldmaid.sb3 import SimpleVecEnv, VecEnv


class Timeless(Monitor):
    def step(self, action):
        *rest, info = super().step(action)
        info.get("episode", {}).pop("t", None)
        return *rest, info


@pytest.mark.filterwarnings("ignore:a masked-out action")
@pytest.mark.parametrize("options", [{}, {"rules": "hidden", "memory": True}])
def test_sb3s_checks(options):
    check_env(single(**options))


@pytest.mark.parametrize("options", [{}, {"max_draws": 6}, {"match_rounds": 2, "memory": True}])
def test_the_native_batch_is_sb3s_own_batch_of_single_tables(options):
    both = VecEnv(4, **options), DummyVecEnv([lambda: Timeless(single(**options))] * 4)
    for envs in both:
        envs.seed(11)
    assert same(*(dict(sorted(envs.reset().items())) for envs in both))
    ends = 0
    for _ in range(100):
        masks = get_action_masks(both[0])
        assert same(masks, get_action_masks(both[1]))
        ours, theirs = (envs.step(masks.shape[1] - 1 - masks[:, ::-1].argmax(1)) for envs in both)
        assert same((ours[0], *ours[1:]), (dict(theirs[0]), *theirs[1:]))
        assert both[0].reset_infos == both[1].reset_infos
        for info, done in zip(ours[3], ours[2], strict=True):
            assert info["TimeLimit.truncated"] == (done and "max_draws" in options)
            ends += done
    assert ends > 8
    assert (
        both[0].deal_codes() == both[0].env_method("deal_code") == both[1].env_method("deal_code")
    )


def test_options_reach_each_table():
    envs = VecEnv(2)
    envs.set_options([{"deal": "J401739204"}, {}])
    envs.reset()
    assert envs.env_method("deal_code", indices=0) == ["J401739204"]
    assert envs.deal_codes()[1] != "J401739204"
    assert envs.env_method("view", indices=0)[0].hand == ("A", "2", "3", "6", "9", "J")
    assert not envs.has_attr("no_such_thing")


def test_stock_maskable_ppo_trains_and_evaluates_without_an_illegal_move():
    envs = VecMonitor(VecEnv(8, illegal="error", seed=0))
    model = MaskablePPO("MultiInputPolicy", envs, n_steps=32, n_epochs=1, seed=0).learn(512)
    rewards, _ = evaluate_policy(model, envs, 16, deterministic=False, return_episode_rewards=True)
    assert len(rewards) == 16
    assert set(np.round(np.array(rewards, float), 3)) <= {-1, 0.333}


@pytest.mark.slow
def test_masks_survive_a_subprocess():
    def make():
        import gymnasium

        return gymnasium.make("oldmaid:OldMaid-v0", illegal="error")

    envs = SubprocVecEnv([make], start_method="spawn")
    try:
        seen = envs.reset()
        assert is_masking_supported(envs)
        for _ in range(40):
            masks = get_action_masks(envs)
            assert (masks == seen["action_mask"]).all()
            seen, *_ = envs.step(masks.argmax(axis=1))
    finally:
        envs.close()


def test_sb3_tiles_the_tables():
    envs = VecEnv(2, render_mode="rgb_array")
    envs.reset()
    assert envs.render().size == 2 * 640 * 960 * 3


@pytest.mark.parametrize("options", [{}, {"max_draws": 6, "memory": True}])
def test_the_native_simple_batch_is_sb3s_own(options):
    def make():
        return gymnasium.make(SIMPLE_ID, **options)

    check_env(make())
    both, ends = (SimpleVecEnv(4, **options), DummyVecEnv([lambda: Timeless(make())] * 4)), 0
    for envs in both:
        envs.seed(11)
    assert same(*(envs.reset() for envs in both))
    for choices in generator().integers(5, size=(100, 4)):
        ours, theirs = (envs.step(choices) for envs in both)
        assert same(ours, theirs)
        ends += ours[2].sum()
    assert ends > 8
    assert same(*map(get_action_masks, both))


def test_sb3_logs_the_mean_episode_with_no_monitor(tmp_path):
    model = MaskablePPO("MultiInputPolicy", VecEnv(8, ["mochi"]), n_steps=32, n_epochs=1, seed=0)
    model.set_logger(configure(str(tmp_path), ["json"]))
    model.learn(256).logger.close()
    logged = json.loads((tmp_path / "progress.json").read_text())
    assert {episode["r"] for episode in model.ep_info_buffer} == {-1, 1}
    assert -1 < logged["rollout/ep_rew_mean"] < 1 < logged["rollout/ep_len_mean"]


def test_a_reset_starts_the_count_of_an_episode_again():
    envs = VecEnv(1, max_draws=6, first=1)

    def first_episode(most_steps):
        envs.seed(0)
        envs.reset()
        infos = [envs.step(envs.action_masks().argmax(axis=1))[3][0] for _ in range(most_steps)]
        return next((info["episode"] for info in infos if "episode" in info), None)

    whole = first_episode(20)
    assert first_episode(whole["l"] - 1) is None
    assert first_episode(20) == whole


def test_labels_are_those_of_single_environments_under_sb3s_own_batch():
    options = {"opponents": ["train-pool"], "labels": True, "max_draws": 6}
    ours, theirs = VecEnv(3, **options), DummyVecEnv([lambda: single(**options)] * 3)
    for envs in (ours, theirs):
        envs.seed(0)
        envs.reset()
    for _ in range(20):
        actions = ours.action_masks().argmax(axis=1)
        both = [[*envs.step(actions)[3], *envs.reset_infos] for envs in (ours, theirs)]
        assert same(*([info["labels"] for info in infos] for infos in both))


def test_opponents_change_through_a_wrapper_from_each_tables_next_match():
    envs = VecMonitor(VecEnv(4, opponents=["bruno"], labels=True, seed=0))
    envs.reset()
    envs.env_method("set_opponents", ["rusty"])
    met = [[] for _ in range(4)]
    for _ in range(40):
        _, _, dones, infos = envs.step(envs.action_masks().argmax(axis=1))
        for row in np.flatnonzero(dones):
            met[row].append(infos[row]["labels"]["habit"][0, 0])
    assert [habits[:2] for habits in met] == [[0.75, 0]] * 4


def test_opponents_are_an_attribute_of_every_table():
    envs = VecMonitor(VecEnv(2, opponents=["bruno"]))
    envs.set_attr("opponents", ["rusty"])
    assert [pool.name for (pool,) in envs.get_attr("opponents")] == ["rusty"] * 2
