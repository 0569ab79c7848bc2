import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch

import oldmaid
import oldmaid_agents
from helpers import FIXTURES, same, single, vector
from oldmaid import InputError
from oldmaid_agents import shipped
from oldmaid_agents.formats import agent_file, tensor_file
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_agents.networks.factory import build_network
from oldmaid_agents.networks.spec import NetworkSpec

STORED = FIXTURES / "agent-format-1.safetensors"


@pytest.fixture(params=["mlp", "symmetric"])
def network(request):
    torch.manual_seed(0)
    return build_network(NetworkSpec(oldmaid.env().layout, request.param, (8,))).randomise()


@pytest.fixture
def path(network, tmp_path):
    agent_file.write(network, tmp_path / "agent.safetensors")
    return tmp_path / "agent.safetensors"


def refused(path, cause):
    with pytest.raises(InputError, match=re.escape(cause)) as caught:
        oldmaid_agents.load(path)
    assert str(path) in str(caught.value)


def rewrite(path, **changes):
    """Change the header, and keep the checksum true."""
    with safetensors.safe_open(path, "pt") as file:
        header = json.dumps(json.loads(file.metadata()["oldmaid"]) | changes)
    weights = safetensors.numpy.load(path.read_bytes())
    metadata = {"oldmaid": header, "sha256": tensor_file.checksum(header, weights)}
    safetensors.numpy.save_file(weights, path, metadata)


def test_a_saved_agent_plays_as_it_did(network, path):
    seen, _ = vector(5000).reset(seed=0)
    generator_state = torch.get_rng_state()
    loaded = oldmaid_agents.load(path.parent).probabilities(*seen.values())
    assert torch.equal(torch.get_rng_state(), generator_state)
    assert same(loaded, NeuralAgent(network, "").probabilities(*seen.values()))
    assert ((loaded > 0) == seen["action_mask"]).all()
    assert loaded.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_the_first_format_still_opens_and_still_outplays_rusty():
    agent, env = oldmaid_agents.load(STORED), oldmaid.env(players=2, memory=True, fan="sorted")
    env.reset(options={"hands": [["2C", "3C"], ["2D", "3D", "Joker"]]})
    env.step(env.layout.raise_action("3"))
    seen, view = env.last()[0], env.view("player_0")
    probs = agent.probabilities(seen["observation"][None], seen["action_mask"][None])[0]
    assert probs[view.draw_action(view.raised_slot)] == pytest.approx(0.982671, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "table"),
    [({"players": 3}, "joker at 3 seats"), ({"rules": "hidden"}, "hidden at 4 seats")],
)
def test_an_agent_for_another_table_is_refused_when_seated(path, options, table):
    with pytest.raises(InputError, match=f"made for joker at 4 seats .*, not for {table}"):
        single(pool=[oldmaid_agents.load(path)], **options)


def test_tables_of_one_shape_but_another_old_maid_differ():
    layouts = [oldmaid.env(rules=name).layout for name in ("hidden", "classic", "papaz-kacti")]
    assert len({layout.size for layout in layouts}) == 1
    assert len(set(layouts)) == 3
    assert oldmaid.env(fan="sorted", reward="places").layout == oldmaid.env().layout


def test_observations_of_another_table_are_refused(path):
    with pytest.raises(InputError, match="75 numbers and 29 actions a row, not 67 and 29"):
        oldmaid_agents.load(path).probabilities(np.zeros((1, 67)), np.ones((1, 29)))


def test_damage_anywhere_is_noticed(path):
    whole = path.read_bytes()
    for length in (0, 7, 100, len(whole) - 1):
        path.write_bytes(whole[:length])
        refused(path, "damaged")
    for place in range(0, len(whole), 13):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        refused(path, path.name)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 4}, "it has format 4, and this release reads up to 3"),
        (
            {"architecture": "lstm"},
            "architecture should be 'symmetric', 'mlp', 'general', 'staked', 'custom' or",
        ),
        ({"hidden_sizes": [10**6, 10**6]}, "over the limit of 256 MB"),
        ({"hidden_sizes": [9]}, "its weights do not fit its header"),
        ({"class_sizes": [4]}, "does not give one size for each class"),
        ({"seats": 10**9}, "seats should be less than or equal to 12"),
    ],
)
def test_a_bad_header_is_refused(path, changes, cause):
    rewrite(path, **changes)
    refused(path, cause)


def test_a_file_over_the_limit_is_refused_unread(path):
    with path.open("r+b") as file:
        file.truncate(256 * 2**20 + 1)
    refused(path, "over the limit of 256 MB")


def test_other_weights_are_refused(network, path):
    network.head.bias.data[0] = float("nan")
    agent_file.write(network, path)
    refused(path, "not all finite")
    safetensors.torch.save_file({"weight": torch.zeros(2)}, path)
    refused(path, "oldmaid did not write it")
    halves = {"weight": torch.zeros(2, dtype=torch.bfloat16)}
    safetensors.torch.save_file(halves, path, {"oldmaid": '{"format": 1}'})
    refused(path, "it is damaged")


def test_loading_never_runs_a_files_code(path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (path.with_name("ran"),)

    path.write_bytes(pickle.dumps(Touches()))
    refused(path, "is not an agent file")
    assert not path.with_name("ran").exists()


def test_a_failed_save_keeps_the_old_file(network, path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"No space left on device: .*agent\.safetensors"):
        agent_file.write(network.randomise(), path)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: before}


def test_the_second_format_still_opens():
    agent = oldmaid_agents.load(FIXTURES / "agent-format-2.safetensors")
    assert (agent.network.spec.architecture, agent.training) == ("general", (1024, True))
    assert (agent.memory, agent.dossiers) == (True, True)
    stored = safetensors.numpy.load_file(FIXTURES / "agent-format-2.safetensors")
    assert same(agent.network.weights(), stored)


def test_a_stored_best_reply_still_opens_and_takes_what_it_took(command):
    flags = "--agent", FIXTURES / "agent-format-2-tabular.safetensors", "--vs", "rusty"
    solved = json.loads(command("solve", *flags, "--set", "stake=0.1", "--json").out)
    assert solved["mean_reward"] == pytest.approx(1.432501, abs=1e-6)


@pytest.mark.parametrize("hidden_sizes", [(8,), (512, 512)])  # the engine plays one, and torch one
def test_a_staked_network_plays_for_its_own_stake_until_it_is_seated(hidden_sizes, tmp_path):
    staked, free = (vector(8, memory=True, dossiers=True, stake=stake) for stake in (0.3, 0))
    network = build_network(NetworkSpec(staked.layout, "staked", hidden_sizes))
    agent_file.write(network.randomise(torch.Generator().manual_seed(0)), tmp_path / "a")
    opened, seen = oldmaid_agents.load(tmp_path / "a"), staked.reset(seed=0)[0].values()
    expected = NeuralAgent(network, "").probabilities(*seen)
    assert same(opened.probabilities(*seen), expected)
    assert same(opened.at_table(opened.layout).probabilities(*seen), expected)
    assert not same(opened.at_table(free.layout).probabilities(*seen), expected)


def test_an_older_staked_file_must_be_told_its_stake():
    source = shipped.FOLDER / "sharp.safetensors"
    opened, envs = oldmaid_agents.load(source), vector(2, players=2, memory=True, dossiers=True)
    seen = envs.reset(seed=0)[0].values()
    with pytest.raises(InputError, match="does not say which stake it was made for"):
        opened.probabilities(*seen)
    assert opened.at_table(envs.layout).probabilities(*seen).sum() == pytest.approx(2)
