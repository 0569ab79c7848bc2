"""An agent's `sha256`, and its fingerprint in a run, cover all that fixes its play."""

import hashlib
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from helpers import FIXTURES, ROOT
from oldmaid import InputError
from oldmaid.agents.origin import digest_of
from oldmaid.sb3 import SimpleVecEnv
from oldmaid_agents import load
from oldmaid_training import train
from oldmaid_training.sweep.folder import Plan
from oldmaid_training.trainer import checkpoint
from own_networks import Plain

QUICK = {"tables": 8, "steps": 256, "eval_rounds": 0, "validations": 0, "out": "run"}
OWN_NETWORK = FIXTURES / "agent-format-2-own.safetensors"  # which has no probes
SAVED = Path("run/checkpoint.safetensors")


@pytest.fixture(autouse=True)
def _in_an_empty_folder_with_no_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("oldmaid_training.reports.curve.draw", lambda *_, **__: b"")


@pytest.fixture
def model_with_two_statistics():
    envs = VecNormalize(SimpleVecEnv(4, ["rusty"], seed=0))
    PPO("MlpPolicy", envs, n_steps=16, n_epochs=1, seed=0).learn(64).save("model")
    envs.save("a.pkl")
    envs.obs_rms.mean += 1
    envs.save("b.pkl")


def sha256(*files):
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()


@pytest.mark.usefixtures("model_with_two_statistics")
def test_a_models_statistics_are_part_of_it():
    for statistics in ("a.pkl", "b.pkl"):
        assert digest_of([load(f"model.zip@{statistics}")]) == sha256("model.zip", statistics)
    options = QUICK | {"vs": "model.zip@a.pkl/model.zip@b.pkl"}
    train(callback=lambda _: False, **options)
    shutil.copy("b.pkl", "a.pkl")
    with pytest.raises(InputError, match=r"the opponent model\.zip@a\.pkl has changed"):
        train(resume=True, **options)


@pytest.mark.usefixtures("model_with_two_statistics")
def test_what_was_stored_without_the_statistics_still_resumes():
    shutil.copy("a.pkl", "model_vecnormalize.pkl")
    for vs in ("model.zip", "model.zip@b.pkl"):
        train(vs=vs, callback=lambda _: False, **QUICK)
        released = checkpoint.read(SAVED)._replace(opponents={"model.zip": sha256("model.zip")})
        checkpoint.write(released, SAVED)
        plan = Plan(Path("sweep"))
        plan.agents = dict(released.opponents)
        plan.check_agents(released.config)
        assert train(vs=vs, resume=True, **QUICK).progress.finished
        shutil.rmtree("run")


def test_a_networks_code_and_arguments_are_part_of_it():
    assert digest_of([load(OWN_NETWORK, Plain)]) == sha256(
        OWN_NETWORK, ROOT / "tests/own_networks.py"
    )
    networks = [Plain, *(partial(Plain, activation=name) for name in ("tanh", "sigmoid"))]
    assert len({digest_of([load(OWN_NETWORK, network)]) for network in networks}) == 3
    plain = FIXTURES / "agent-format-2.safetensors"
    assert digest_of([load(plain)]) == sha256(plain)


def test_an_edit_of_an_opponents_network_is_noticed(capsys):
    source = (ROOT / "tests/own_networks.py").read_text()
    options = QUICK | {"vs": [OWN_NETWORK], "network": "edited:Plain"}
    Path("edited.py").write_text(source)
    train(callback=lambda _: False, **options)
    Path("edited.py").write_text(source + "# mended\n")
    del sys.modules["edited"]
    train(resume=True, **options)
    del sys.modules["edited"]
    assert f"The code of {OWN_NETWORK} has changed" in capsys.readouterr().out


def test_the_file_that_a_module_loads_is_part_of_it():
    Path("loads.py").write_text("import oldmaid_agents\nagent = oldmaid_agents.load('a')\n")
    for number in (1, 2):
        shutil.copy(FIXTURES / f"agent-format-{number}.safetensors", "a")
        assert digest_of([load("loads:agent")]) == sha256("loads.py", "a")
        del sys.modules["loads"]


def test_a_modules_guard_that_was_stored_by_its_contents_still_resumes():
    code = "import oldmaid_agents\nagent = oldmaid_agents.guard('bruno', {})\n"
    Path("guards.py").write_text(code.format(0.2))
    train(vs="guards:agent", callback=lambda _: False, **QUICK)
    released = hashlib.sha256(f"guard 0.2{load('bruno')!r}".encode()).hexdigest()
    checkpoint.write(checkpoint.read(SAVED)._replace(opponents={"guards:agent": released}), SAVED)
    Path("guards.py").write_text(code.format(0.25))
    del sys.modules["guards"]
    with pytest.raises(InputError, match="the opponent guards:agent has changed"):
        train(vs="guards:agent", resume=True, **QUICK)
    Path("guards.py").write_text(code.format(0.2))
    del sys.modules["guards"]
    assert train(vs="guards:agent", resume=True, **QUICK).progress.finished
    del sys.modules["guards"]
