"""What SB3 saves with stock parts plays as SB3 would play it."""

import io
import pickle
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor
from stable_baselines3.common.vec_env import VecExtractDictObs, VecNormalize
from torch import nn

import oldmaid
from helpers import generator, vector
from oldmaid import InputError
from oldmaid.agents.protocol import extras_of
from oldmaid.sb3 import SimpleVecEnv, VecEnv
from oldmaid_agents import load

SMALL = {DQN: {"buffer_size": 1}, QRDQN: {"buffer_size": 1}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scrambled(model):
    for weights in model.policy.parameters():
        nn.init.normal_(weights, std=0.3)
    model.policy.set_training_mode(False)
    return model


@torch.no_grad()
def assert_plays_alike(agent, model):
    seen = dict(vector(40).reset(seed=0)[0])
    given = seen if "Dict" in type(model.observation_space).__name__ else seen["observation"]
    if normalizing := model.get_vec_normalize_env():
        given = normalizing.normalize_obs(given)
    if isinstance(model, DQN | QRDQN | ARS):
        theirs = np.eye(agent.actions)[model.predict(given, deterministic=True)[0]]
    else:
        inputs = model.policy.obs_to_tensor(given)[0]
        theirs = model.policy.get_distribution(inputs).distribution.probs.numpy()
    if "action_mask" in agent.inputs:
        legal = seen["action_mask"]
        theirs = theirs * legal / (theirs * legal).sum(axis=1, keepdims=True)
    else:
        legal = np.ones_like(theirs)
    assert len(np.unique(theirs, axis=0)) > 1
    assert np.allclose(agent.probabilities(seen["observation"], legal), theirs, atol=1e-4)


@pytest.mark.parametrize(
    ("algorithm", "keywords"),
    [
        (PPO, {"share_features_extractor": False, "features_extractor_class": FlattenExtractor}),
        (PPO, {"net_arch": [np.int64(7), np.int32(6)], "activation_fn": nn.Mish}),
        (PPO, {"net_arch": np.array([12, 6]), "activation_fn": nn.PReLU}),
        (A2C, {"net_arch": {"pi": [np.int64(7)], "vf": []}, "activation_fn": nn.RReLU}),
        (TRPO, {"net_arch": (5, 5), "activation_fn": nn.Identity, "log_std_init": -2}),
        (DQN, {}),
        (DQN, {"net_arch": [9], "activation_fn": nn.SELU}),
        (QRDQN, {}),
        (QRDQN, {"n_quantiles": np.int64(3)}),
        (ARS, {"with_bias": False}),
    ],
)
def test_stock_parts(algorithm, keywords):
    envs = VecExtractDictObs(VecEnv(1), "observation")
    model = algorithm("MlpPolicy", envs, policy_kwargs=keywords, seed=0, **SMALL.get(algorithm, {}))
    scrambled(model).save("model")
    assert_plays_alike(load("model.zip"), model)


def test_a_dqn_takes_its_best_legal_action():
    keywords = {"features_extractor_class": CombinedExtractor}
    model = DQN("MultiInputPolicy", VecEnv(1), policy_kwargs=keywords, buffer_size=1, seed=0)
    scrambled(model).save("model")
    seen = dict(vector(40).reset(seed=0)[0])
    values = model.q_net(model.policy.obs_to_tensor(seen)[0]).detach().numpy()
    best = np.where(seen["action_mask"], values, -np.inf).argmax(axis=1)
    assert (best != values.argmax(axis=1)).any()
    ours = load("model").probabilities(seen["observation"], seen["action_mask"])
    assert (ours == np.eye(29)[best]).all()


@pytest.mark.parametrize("name", ["ppo_lr_0.001", "ppo", "ppo.safetensors", "runs/v1.2/best"])
def test_any_name_that_sb3s_own_load_takes(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    scrambled(PPO("MlpPolicy", SimpleVecEnv(1), seed=0)).save(name)
    assert_plays_alike(load(name), PPO.load(name))


def test_a_zip_does_not_hide_a_built_in_name():
    Path("champion.zip").touch()
    assert load("champion").name == "champion"


def trained_normalised(masked=False, callback=None, **normalising):
    envs = VecNormalize((VecEnv if masked else SimpleVecEnv)(4, seed=0), **normalising)
    algorithm, policy = (MaskablePPO, "MultiInputPolicy") if masked else (PPO, "MlpPolicy")
    model = algorithm(policy, envs, n_steps=16, n_epochs=1, seed=0).learn(64, callback)
    return scrambled(model) if callback is None else model


@pytest.mark.parametrize(
    ("masked", "normalising", "file", "protocol"),
    [
        (False, {}, "model_vecnormalize.pkl", 4),
        (False, {"clip_obs": np.float32(1.5), "epsilon": 0.01}, "vec_normalize.pkl", 5),
        (True, {"norm_obs_keys": ["observation"]}, "vecnormalize.pkl", 4),
        (True, {"clip_obs": 2}, "model/vecnormalize.pkl", 5),
    ],
)
def test_normalising_statistics_are_read_from_beside_it(masked, normalising, file, protocol):
    model = trained_normalised(masked, **normalising)
    model.save("model")
    with pytest.raises(InputError, match=r"save its VecNormalize as model_vecnormalize\.pkl"):
        load("model.zip")
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_bytes(pickle.dumps(model.get_vec_normalize_env(), protocol))
    assert_plays_alike(load("model.zip"), model)


def test_statistics_inside_the_zip_and_beside_a_checkpoint():
    model = trained_normalised(callback=CheckpointCallback(16, ".", save_vecnormalize=True))
    checkpoint = PPO.load("rl_model_64_steps", model.get_env())
    assert_plays_alike(load("rl_model_64_steps"), checkpoint)
    model.save("whole", include=["_vec_normalize_env"])
    assert_plays_alike(load("whole"), model)


def test_a_model_that_saw_plain_observations_takes_no_statistics():
    trained_normalised().get_vec_normalize_env().save("vecnormalize.pkl")
    (model := trained_normalised(norm_obs=False)).save("model")
    assert_plays_alike(load("model"), model)


def saved_again(model):
    model.save("first")
    type(model).load("first", model.get_env()).save("model")
    return model


def test_a_model_that_was_saved_again_keeps_its_own_policy(capsys):
    normalised = saved_again(trained_normalised())
    with pytest.raises(InputError, match=r"does not say whether.* or write model\.zip@none"):
        load("model.zip")
    normalised.get_vec_normalize_env().save("vec_normalize.pkl")
    assert_plays_alike(load("model.zip"), normalised)
    assert "model.zip uses the VecNormalize in vec_normalize.pkl" in capsys.readouterr().err

    plain = PPO("MlpPolicy", SimpleVecEnv(4, seed=0), n_steps=16, n_epochs=1, seed=0).learn(64)
    saved_again(scrambled(plain))
    assert_plays_alike(load("model.zip"), plain)
    with pytest.raises(InputError, match=r"plain observations, so vec_normalize\.pkl does not fit"):
        load("model.zip@vec_normalize.pkl")


@pytest.mark.parametrize("normalised", [False, True])
def test_an_off_policy_model_that_was_saved_again_is_in_doubt_until_the_user_says(normalised):
    envs = VecNormalize(SimpleVecEnv(4, seed=0))
    model = DQN("MlpPolicy", envs if normalised else envs.venv, buffer_size=64, seed=0).learn(64)
    saved_again(scrambled(model))
    envs.save("vec_normalize.pkl")
    with pytest.raises(InputError, match=r"name one, such as vec_normalize\.pkl"):
        load("model.zip")
    assert_plays_alike(load("model@" + ("vec_normalize.pkl" if normalised else "None")), model)


def test_statistics_are_never_guessed():
    envs = VecNormalize(SimpleVecEnv(1, seed=0))
    ARS("LinearPolicy", envs, n_delta=1).learn(1).save("model")  # it saw nothing below zero
    envs.save("vecnormalize.pkl")
    envs.save("vec_normalize.pkl")
    for name, cause in [
        ("model.zip", "such as vecnormalize.pkl or vec_normalize.pkl"),
        ("model.zip@none", "trained on normalised observations"),
        ("model.zip@lost.pkl", "no VecNormalize file at lost.pkl"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(name)


def test_a_whole_zip_of_another_kind_is_refused_for_its_real_reason():
    def in_torchs_old_format(model):
        model.save(saved := io.BytesIO())
        torch.save({}, weights := io.BytesIO(), _use_new_zipfile_serialization=False)
        with zipfile.ZipFile("model.zip", "w") as archive:
            archive.writestr("data", zipfile.ZipFile(saved).read("data"))
            archive.writestr("policy.pth", weights.getvalue())

    for model, cause in [
        (SAC("MlpPolicy", gymnasium.make("Pendulum-v1"), buffer_size=1), "sac.policies"),
        (ARS("LinearPolicy", gymnasium.make("Pendulum-v1")), "is not Discrete"),
        (ARS("LinearPolicy", SimpleVecEnv(1)), "format that torch has written since"),
    ]:
        in_torchs_old_format(model)
        with pytest.raises(InputError, match=cause):
            load("model.zip")
    (model := A2C("MlpPolicy", gymnasium.make("CartPole-v1"), seed=0).learn(5)).save("model")
    model.policy.save("policy.pth")
    for name, cause in ("model", "another game's observations"), ("policy.pth", "has no 'data'"):
        with pytest.raises(InputError, match=cause):
            load(name)


class Touches:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_statistics_that_are_wrong_are_refused_and_never_run():
    (model := trained_normalised()).save("model")
    other, whole = VecNormalize(SimpleVecEnv(1, ["mochi"])), model.get_vec_normalize_env()
    for content, cause in [
        (pickle.dumps(Touches()), "vecnormalize.pkl is damaged"),
        (pickle.dumps(whole)[:-50], "vecnormalize.pkl is damaged"),
        (generator().bytes(99), "vecnormalize.pkl is damaged"),
        (b"Nr\xff\xff\xff\x7f.", "its memo is larger"),
        (pickle.dumps(other), "are for other observations"),
    ]:
        Path("vecnormalize.pkl").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            load("model")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("policy", "envs", "options", "keywords"),
    [
        ("MlpLstmPolicy", SimpleVecEnv, {"history": 2}, {"n_lstm_layers": 2}),
        ("MlpLstmPolicy", SimpleVecEnv, {"memory": True}, {"enable_critic_lstm": False}),
        ("MultiInputLstmPolicy", VecEnv, {"memory": True, "history": 1}, {"net_arch": []}),
    ],
)
def test_a_recurrent_model_carries_its_state_and_finds_its_layout(policy, envs, options, keywords):
    envs = envs(8, ["bruno"], seed=0, match_rounds=9, **options)
    keywords = keywords | {"lstm_hidden_size": 6}
    model = scrambled(RecurrentPPO(policy, envs, n_steps=16, policy_kwargs=keywords))
    model.save("model.zip")
    agent = load("model.zip").at_table(oldmaid.env(players=2).layout)
    assert extras_of(agent) == envs.layout.extras
    state, theirs, tables = (
        agent.initial_state(8),
        None,
        vector(8, opponents=["bruno"], match_rounds=9, **options),
    )
    seen = tables.reset(seed=0)[0]
    for _ in range(4):
        probs, state = agent.step(*seen.values(), state)
        _, theirs = model.predict(dict(seen) if "Multi" in policy else seen["observation"], theirs)
        assert state.transpose(1, 2, 0, 3) == pytest.approx(np.array(theirs), abs=1e-5)
        assert ((probs > 0) <= seen["action_mask"]).all()
        assert probs.sum(axis=1) == pytest.approx(1, abs=1e-5)
        seen = tables.step(probs.argmax(axis=1))[0]


@pytest.mark.parametrize(
    "options",
    [{"tracking": True}, {"memory": True, "tracking": True, "history": 2}, {"history": 200}],
)
def test_a_model_finds_its_parts_among_all_that_have_its_size(options):
    envs = VecEnv(2, ["bruno", "rusty", "mochi"], **options)
    MaskablePPO("MultiInputPolicy", envs, policy_kwargs={"net_arch": []}).save("model.zip")
    assert extras_of(load("model.zip").at_table(oldmaid.env().layout)) == envs.layout.extras
