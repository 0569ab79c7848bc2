"""Users' networks with unusual layers, and classes that are not the one that was trained."""

import shutil
from functools import partial
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

import oldmaid_agents
from helpers import FIXTURES, same
from oldmaid import AgentError, InputError
from oldmaid_training import train
from oldmaid_training.trainer import checkpoint
from own_networks import Plain, Recurrent

QUICK = {"vs": "rusty", "tables": 32, "rollout_steps": 8, "minibatch": 64, "steps": 768}
QUICK |= {"eval_rounds": 0, "validations": 0}


@pytest.fixture(autouse=True)
def _in_an_empty_folder_with_no_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("oldmaid_training.reports.curve.draw", lambda *_, **__: b"")


def trained_weights(network, **settings):
    return train(network=network, **QUICK | settings).agent.network.weights()


@pytest.mark.parametrize("algorithm", ["native", pytest.param("sb3", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "stored", [lambda weight: weight.T.contiguous().T, lambda weight: weight.repeat(1, 2)[:, :67]]
)
def test_a_network_learns_the_same_however_its_weights_lie_in_memory(stored, algorithm):
    class Strided(Plain):
        def __init__(self, layout):
            super().__init__(layout)
            self.trunk.weight = nn.Parameter(stored(self.trunk.weight.detach()))
            assert not self.trunk.weight.is_contiguous()

    plain, strided = (trained_weights(network, algorithm=algorithm) for network in (Plain, Strided))
    for name, weights in plain.items():
        assert strided[name] == pytest.approx(weights, abs=1e-4)


def with_hidden(change):
    """A network whose head starts at zero, and so hides at first what comes before it."""

    class Changed(Plain):
        def __init__(self, layout):
            super().__init__(layout)
            nn.init.zeros_(self.head.weight)
            self.dropout, self.norm = nn.Dropout(), nn.BatchNorm1d(8, track_running_stats=False)
            self.register_buffer("mean", torch.zeros(8))
            self.unseeded = next(numbers)

        def hidden(self, observations):
            return change(self, super().hidden(observations))

    numbers = iter(range(1, 1000))
    return Changed


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _, rows: functional.dropout(rows, 0.1), "asked again.*training=self.training"),
        (lambda _, rows: rows + 0.01 * torch.randn_like(rows), "asked again"),
        (lambda self, rows: rows - self.mean.lerp_(rows.detach().mean(0), 0.01), "asked again"),
        (lambda self, rows: self.norm(rows), "other rows of its batch"),
        (lambda self, rows: rows * self.unseeded, "made again.*buffer"),
    ],
)
def test_a_policy_that_would_not_be_the_one_that_played_is_refused_before_training(change, cause):
    with pytest.raises(AgentError, match=f"^the network .*Changed .*{cause}"):
        train(network=with_hidden(change), out="run", **QUICK)
    assert not Path("run").exists()


@pytest.mark.parametrize("algorithm", ["native", pytest.param("sb3", marks=pytest.mark.slow)])
def test_dropout_is_off_in_either_trainer(algorithm):
    changes = lambda _, rows: rows, lambda self, rows: self.dropout(rows)
    assert same(*(trained_weights(with_hidden(change), algorithm=algorithm) for change in changes))


@pytest.mark.parametrize(
    "settings",
    [
        {"magnet": 0.1, "magnet_rate": 0.5},
        pytest.param({"algorithm": "sb3"}, marks=pytest.mark.slow),
    ],
)
def test_spectral_norm_bounds_its_layer_throughout_training(settings):
    def bounded(layout):
        network = Plain(layout)
        spectral_norm(network.trunk)
        return network

    options = QUICK | settings | {"learning_rate": 0.03, "steps": 2048, "out": "run"}
    train(network=bounded, **options)
    opened = oldmaid_agents.load("run", network=bounded).network
    groups = checkpoint.read(Path("run/checkpoint.safetensors")).groups
    for name in {"network", "magnet"} & groups.keys():
        weight = opened.load_weights(groups[name]).module.trunk.weight
        assert torch.linalg.matrix_norm(weight, 2).item() == pytest.approx(1, abs=0.02)


def test_the_spectral_norm_that_cannot_be_kept_up_is_refused_with_the_one_that_can():
    def hooked(layout):
        network = Plain(layout)
        nn.utils.spectral_norm(network.trunk)
        return network

    with pytest.raises(AgentError, match=r"use torch\.nn\.utils\.parametrizations\.spectral_norm"):
        train(network=hooked, **QUICK)


def test_a_constructors_arguments_must_be_given_again(capsys):
    trained, options = partial(Plain, activation="tanh"), QUICK | {"out": "run", "snapshots": 3}
    train(network=trained, callback=lambda _: False, **options)
    assert "call train again" in capsys.readouterr().out
    differs = r"does not play as 'own_networks:Plain\(activation=\.\.\.\)' did in training"
    for path in ("run", "run/snapshots/snapshot-1.safetensors"):
        with pytest.raises(InputError, match=differs):
            oldmaid_agents.load(path, network=Plain)
    with pytest.raises(InputError, match="does not play as this run's network did"):
        train(network=Plain, resume=True, **options)
    with pytest.raises(InputError, match=differs):
        train(network=Plain, start_from="run", **QUICK)
    with pytest.raises(InputError, match=r"Plain\(activation=\.\.\.\)"):
        train("run/config.toml")
    assert train(network=trained, resume=True, **options).progress.finished
    assert oldmaid_agents.load("run", network=lambda layout: Plain(layout, "tanh"))


def test_an_edit_that_shows_only_in_later_decisions_is_noticed():
    class Forgetting(Recurrent):
        def forward(self, *inputs):
            logits, values, state, _ = super().forward(*inputs)
            return logits, values, 0.9 * state

    train(network=Recurrent, out="run", **QUICK)
    with pytest.raises(InputError, match="does not play as 'own_networks:Recurrent' did"):
        oldmaid_agents.load("run", network=Forgetting)


def test_stored_networks_still_open_and_resume():
    for name in ("agent-format-2-own", "agent-format-3-own"):
        assert oldmaid_agents.load(FIXTURES / f"{name}.safetensors", Plain).training.steps == 32
    with pytest.raises(InputError, match="does not play as"):
        oldmaid_agents.load(FIXTURES / f"{name}.safetensors", partial(Plain, activation="tanh"))
    Path("run").mkdir()
    shutil.copy(FIXTURES / "checkpoint-format-3-own.safetensors", "run/checkpoint.safetensors")
    assert train(out="run", network=Plain, resume=True).progress.updates == 4
