"""`oldmaid_training.train`, with a user's own network, agents and callback."""

import contextlib
import importlib
import io
import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import oldmaid_agents
from helpers import same
from oldmaid import AgentError, Habit, InputError, Style
from oldmaid_training import train
from oldmaid_training.config.table import TableConfig
from oldmaid_training.config.training import TRAINING_KEYS, TrainConfig, TrainOptions
from oldmaid_training.evaluation import benchmark
from oldmaid_training.trainer import checkpoint
from runs import SMALL, settings

QUICK = {"tables": 64, "steps": 4096, "eval_rounds": 0, "validations": 0, "checkpoint_seconds": 0}
SOURCE = """
from torch import nn

class Net(nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(layout.size, 16), nn.Dropout(), nn.BatchNorm1d(16))
        self.head, self.unused = nn.Linear(16, layout.actions + 1), nn.Linear(1, 1)

    def forward(self, observations, masks):
        out = self.head(self.layers(observations).relu())
        return out[:, 1:].masked_fill(masks == 0, -float("inf")), out[:, 0]

class Alternating:
    history = 1

    def initial_state(self, count):
        return [0] * count

    def step(self, observations, masks, state):
        ranks = masks.cumsum(axis=1)
        return masks * (ranks == 1 + state[:, None] % ranks[:, -1:]), state + 1
"""


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("mine")
    del sys.modules["mine"]


def test_the_typed_keywords_are_a_configs_keys():
    assert {*TrainOptions.__annotations__, "network"} == {*TableConfig.KEYS, *TRAINING_KEYS}


def test_a_run_stopped_by_its_callback_resumes_to_the_same_weights(mine):
    vs = [["self", "past", mine.Alternating(), Habit(0.5), Style("late", Habit(), Habit(1))]]
    options = {"vs": vs, "network": mine.Net, "match_rounds": 3, "history": 2, **QUICK}
    steps = []
    whole = train(out="whole", callback=lambda progress: steps.append(progress.steps), **options)
    assert len(steps) == whole.progress.updates > 2
    stopped = train(out="run", callback=lambda progress: progress.updates < 2, **options)
    assert (stopped.folder, stopped.progress.steps) == (Path("run"), steps[1])
    with pytest.raises(InputError, match="<object Alternating>, which no file can hold"):
        train(out="run", resume=True)
    with ThreadPoolExecutor(1) as thread:  # as some notebooks run their cells
        resumed = thread.submit(train, out="run", resume=True, **options).result()
    assert same(resumed.agent.network.weights(), whole.agent.network.weights())


def test_its_file_holds_weights_only_and_says_which_class_to_give(mine, command, refused):
    command("train", *SMALL, "--vs", "rusty", "--network", "mine:Net", "--out", "run")
    del sys.modules["mine"]
    refused("the network 'mine:Net': give that class", "bench", "run", "--vs", "rusty")
    assert "mine" not in sys.modules
    sys.modules["mine"] = mine
    table = "--vs", "run", "--rounds", 100, "--json"
    (printed,) = json.loads(command("bench", "run", *table, "--network", "mine:Net").out)["results"]
    agent = oldmaid_agents.load("run", network=mine.Net)
    assert benchmark(agent, [agent], rounds=100).last_rate == printed["last_rate"]
    onward = train(vs=["run"], start_from=Path("run"), network=mine.Net, **QUICK)
    assert onward.agent.training.steps == 1024 + 4096


@pytest.mark.parametrize(
    ("culprit", "cause"),
    [
        ("nan", "the network .*Failing returned NaN"),
        ("shape", r"the network .*Failing returned the shapes \(\d+, 28\)"),
        ("raise", r"the network .*Failing raised KeyError.* \(line \d+ of test_api.py\)"),
    ],
)
def test_a_fault_is_named_and_the_last_checkpoint_stays_whole(mine, culprit, cause):
    updates = [0]

    class Failing(mine.Net):
        def forward(self, observations, masks):
            logits, values = super().forward(observations, masks)
            if updates[-1] == 2 and culprit == "raise":
                torch.no_grad()(lambda: {}[0])()
            if updates[-1] == 2:
                return (logits * torch.nan if culprit == "nan" else logits[:, 1:]), values
            return logits, values

    def count(progress):
        updates.append(progress.updates)

    with pytest.raises(AgentError, match=cause):
        train(out="run", network=Failing, callback=count, **QUICK)
    assert checkpoint.read(Path("run/checkpoint.safetensors")).progress.updates == 2
    updates.append(0)
    assert train(out="run", network=Failing, resume=True).progress.finished


@pytest.mark.parametrize(
    ("answer", "raised"),
    [
        (lambda: torch.tensor(False), None),
        (lambda: np.array([False]), None),
        (lambda: 1 / 0, AgentError),
        (lambda: signal.default_int_handler(signal.SIGINT, None), KeyboardInterrupt),
        (lambda: sys.exit(3), SystemExit),
    ],
)
def test_however_a_callback_ends_a_run_it_resumes_from_there(answer, raised, capsys):
    options = QUICK | {"out": "run", "checkpoint_seconds": 1000}
    with pytest.raises(raised) if raised else contextlib.nullcontext():
        train(callback=lambda progress: progress.updates < 2 or answer(), **options)
    assert oldmaid_agents.load("run").training.steps == 2048
    assert train(resume=True, callback=lambda _: 0, **options).progress.finished
    assert "Resuming after 2,048 steps" in capsys.readouterr().out


def test_a_compiled_network_opens_with_its_plain_class(mine):
    def compiled(layout):
        network = mine.Net(layout)
        network.layers = torch.compile(network.layers, backend="eager")
        return torch.compile(network, backend="eager")

    with torch.compiler.set_stance("force_eager"):
        weights = train(out="run", network=compiled, **QUICK).agent.network.weights()
        for network in (mine.Net, compiled):
            assert same(oldmaid_agents.load("run", network=network).network.weights(), weights)
    released = {name.replace(".", "._orig_mod.", 1): one for name, one in weights.items()}
    assert same(
        oldmaid_agents.load("run", mine.Net).network.load_weights(released).weights(), weights
    )


def test_a_mix_of_tables_trains_one_network_and_resumes():
    mix = [{"players": 5, "tables": 8}, {"rules": "black-peter", "vs": "past,train-pool"}]
    options = {"vs": "self/train-pool", "mix": mix, "match_rounds": 2, **QUICK, "steps": 8000}
    whole = train(out="whole", **options)
    train(out="run", callback=lambda _: False, **options)
    assert same(
        train(out="run", resume=True).agent.network.weights(), whole.agent.network.weights()
    )
    assert benchmark("run", players=7, rules="hidden", rounds=20).rounds == 20
    with pytest.raises(InputError, match='needs architecture = "general"'):
        train(out="other", architecture="mlp", **options)


def test_an_agent_with_a_state_does_all_that_another_can(command, refused, monkeypatch):
    match = "--set", "match_rounds=3", "--rounds", 30
    assert command(
        "bench", "mine:Alternating", "--vs", "mine:Alternating/bruno", *match, "--report", "a.html"
    ).out
    assert "mine:Alternating" in command("tournament", "mine:Alternating", *match).out
    refused("mine:Alternating has a state", "solve", "--vs", "bruno", "--agent", "mine:Alternating")
    monkeypatch.setattr("sys.stdin", io.StringIO("0\n\n" * 200))
    assert "Deal code" in command("play", "--vs", "mine:Alternating", "--seed", 0).out


def test_a_mix_plays_each_rule_set_for_its_own_reward_unless_one_is_chosen():
    def rewards(**settings):
        return [table.options.reward for table, _ in TrainConfig(**settings).tables()]

    assert rewards(mix=[{"rules": "merry-matches"}]) == ["last", "counters"]
    assert rewards(rules="merry-matches", mix=[{"rules": "joker"}]) == ["counters", "last"]
    assert rewards(reward="places", mix=[{"rules": "merry-matches"}]) == ["places"] * 2


def test_the_command_goes_on_from_an_own_network_and_trains_against_it(mine, command):
    quick = *SMALL, *settings(eval_rounds=0, validations=0), "--network", "mine:Net"
    command("train", *quick, "--vs", "rusty", "--out", "a")
    command("train", *quick, "--vs", "a", "--set", "start_from=a", "--out", "b")
    command("train", *quick, "--vs", "b", "--set", "architecture=symmetric", "--out", "c")
    assert oldmaid_agents.load("c").network.spec.architecture == "symmetric"
    assert train("b/config.toml", out="d").agent.training.steps == 2048


def test_a_network_may_be_lazy_keep_a_tensor_and_ask_for_history(mine, capsys):
    class Casual(torch.nn.Module):
        history = 2

        def __init__(self, layout):
            super().__init__()
            self.layer = torch.nn.LazyLinear(layout.actions + 1)

        def forward(self, observations, masks):
            self.last = self.layer(observations)
            return self.last[:, 1:], self.last[:, :1].squeeze()

    Casual.__module__ = "__main__"
    options = QUICK | {"validations": 2, "validation_rounds": 1, "out": "run", "network": Casual}
    train(callback=lambda _: False, **options)
    assert "call train again, with resume=True and out='run'" in capsys.readouterr().out
    Casual.__module__ = "moved"
    assert train(resume=True, **options).agent.history == 2
