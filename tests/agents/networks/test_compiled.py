"""The engine's networks, beside torch's sums and beside the same agents asked through Python."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import oldmaid
from helpers import ThroughPython, games, generator, random_legal, same, vector
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents import load
from oldmaid_agents.formats.onnx_features import features_in_torch
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_agents.networks.factory import build_network
from oldmaid_agents.networks.spec import GENERAL, NetworkSpec


def lively(spec):
    """With weights large enough that its moves are far from even."""
    network = build_network(spec).randomise(torch.Generator().manual_seed(0))
    with torch.no_grad():
        network.head.weight *= 100
        for layer in (*network.trunk, network.head):
            layer.bias += torch.linspace(-0.3, 0.3, len(layer.bias))
    return network


def trajectory(opponents, steps=40, **options):
    envs, chooser = vector(24, opponents=opponents, max_draws=100, **options), generator()
    seen, kept = envs.reset(seed=0)[0], []
    for _ in range(steps):
        seen, *rest = envs.step(random_legal(seen["action_mask"], chooser))
        kept.append((seen, *rest))
    return tuple(kept)


@settings(max_examples=24)
@given(games(), st.sampled_from(["symmetric", "mlp", *GENERAL]), st.sampled_from([(7,), (33, 100)]))
def test_the_compiled_sums_are_torchs(game, architecture, hidden):
    general = {"memory": True, "dossiers": True, "history": 0} if architecture in GENERAL else {}
    envs = vector(32, pool="train-pool", match_rounds=5, **game[0] | general)
    seen, chooser = envs.reset(seed=0)[0], generator()
    for _ in range(25):
        seen, *_ = envs.step(random_legal(seen["action_mask"], chooser))
    playing = seen["observation"][:, :2].any(axis=1)
    observations, masks = (seen[key][playing] for key in ("observation", "action_mask"))
    network = lively(NetworkSpec(envs.layout, architecture, hidden))

    inputs = torch.from_numpy(observations), torch.from_numpy(masks)
    (features, choices), in_torch = (
        network.encode(*inputs),
        features_in_torch(network.spec)(inputs[0]),
    )
    assert features.numpy() == pytest.approx(in_torch[0].numpy(), abs=1e-4)
    assert choices.equal(in_torch[1])
    with torch.no_grad():
        log_probs, values = network(*inputs, in_torch)
    compiled, outputs = network.compiled(), np.empty((len(masks), network.spec.choices() + 1), "f4")
    compiled.evaluate(observations, features.numpy(), choices.numpy(), outputs)
    assert outputs[:, -1] == pytest.approx(values.numpy(), abs=1e-4)
    probs = compiled.probabilities(observations, masks)
    assert probs == pytest.approx(log_probs.exp().numpy(), abs=1e-4)


@pytest.mark.parametrize("name", ["champion", "generalist", "veteran", "mlp"])
def test_the_engine_makes_the_moves_that_python_would_ask_for(name, monkeypatch):
    game = Game(Options(history=2), 4)
    own = NeuralAgent(lively(NetworkSpec(game.layout, "mlp", (16,))), name)
    agent = own if name == "mlp" else load(name)
    asked = trajectory(
        [ThroughPython(agent), ["bruno", ThroughPython(agent)], "rusty"], match_rounds=3
    )
    monkeypatch.setattr(NeuralAgent, "probabilities", lambda *_: pytest.fail("asked"))
    assert same(trajectory([agent, ["bruno", agent], "rusty"], match_rounds=3), asked)


def test_a_network_whose_sums_overflow_is_named():
    network = lively(NetworkSpec(Game(Options(), 2).layout, "symmetric", (8, 8)))
    network.load_weights({name: abs(array) * 1e30 for name, array in network.weights().items()})
    with pytest.raises(oldmaid.AgentError, match="agent huge returned NaN in seat 1 of deal"):
        trajectory([NeuralAgent(network, "huge")])


def test_observations_that_no_table_gives_stay_within_bounds():
    agent = load("champion")
    for junk in (np.nan, -1e9, 1e9, np.inf):
        seen = np.full((3, agent.layout.size), junk, np.float32)
        masks = np.ones((3, agent.layout.actions), np.int8)
        assert agent.probabilities(seen, masks).shape == masks.shape


@pytest.mark.slow
def test_benchmarking_a_shipped_agent_loads_no_torch():
    program = """
import sys
from oldmaid_training.cli import main
try:
    main(["bench", "generalist", "bluffer", "--vs", "champion", "--rounds", "50"])
finally:
    assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
