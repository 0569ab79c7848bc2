"""Any sequence serves as a list, and any mapping as a dict, as Hydra's and OmegaConf's must."""

from collections import UserDict, UserList

import numpy as np
import pytest

import oldmaid
from helpers import same, single, vector
from oldmaid_training import train
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.evaluation import benchmark

PETS = {"name": "pets", "pictures": [["Cat", "Cat"], ["Dog", "Bone"], ["Flea"]]}
STYLE = {"trigger": "late", "usual": {"raise_plain": 0.5}, "triggered": "bruno"}


def foreign(value):
    """The same, in containers that are neither lists nor dicts."""
    if isinstance(value, list):
        return UserList(map(foreign, value))
    if isinstance(value, dict):
        return UserDict({key: foreign(item) for key, item in value.items()})
    return value


def test_a_run_takes_them_and_stores_plain_values(tmp_path, monkeypatch):
    monkeypatch.setattr("oldmaid_training.reports.curve.draw", lambda *_, **__: b"")
    settings = {
        "vs": ["bruno", ["rusty", STYLE, ["mochi"]]],
        "mix": [{"rules": PETS, "vs": [["self", "bruno"]]}, {"players": 4, "vs": ["rusty"]}],
        "hidden_sizes": [4, 4],
    } | {"tables": 8, "steps": 1, "eval_rounds": 0, "validations": 0}
    folder = train(out=tmp_path, **foreign(settings)).folder
    assert (folder / "config.toml").read_text() == TrainConfig(**settings).as_toml()
    assert TrainConfig(hidden_sizes=np.array([4, 2])).network.hidden_sizes == (4, 2)


@pytest.mark.parametrize(
    "table",
    [
        {"opponents": ["bruno", ["rusty", "mochi"]], "rules": PETS},
        {"pool": ["bruno*2", "rusty"], "rules": {"ranks": ["2", "3"], "joker": True}},
    ],
)
def test_the_benchmark_and_the_environments_take_them(table):
    plain, other = (
        (
            benchmark("rusty", rounds=50, **given).last_rate,
            single(**given).reset(seed=1)[0],
            vector(3, **given).reset(seed=1)[0],
        )
        for given in (table, foreign(table))
    )
    assert same(plain, other)


def test_reset_takes_them():
    envs = vector(2, players=2)
    envs.reset(seed=0)
    hands = [["2C", "3C"], ["2D", "3D", "Joker"]]
    for given in (
        {"seed": [4, 9]},
        {"seed": 1, "options": {"deal": envs.deal_codes()}},
        {"seed": 1, "options": {"hands": hands}},
        {"seed": 1, "options": {"hands": dict(enumerate(hands))}},
    ):
        assert same(envs.reset(**foreign(given))[0], envs.reset(**given)[0])


def test_text_is_not_a_list():
    with pytest.raises(oldmaid.InputError, match="opponents must be a list"):
        single(opponents="bruno")
    with pytest.raises(oldmaid.InputError, match="hidden_sizes should be a list"):
        TrainConfig(hidden_sizes=b"\x04")
