import numpy as np
import pytest
import torch
from hypothesis import given, settings

import oldmaid
import oldmaid_agents
from helpers import FIXTURES, games, generator, random_legal, vector
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_agents.networks.factory import build_network
from oldmaid_agents.networks.spec import NetworkSpec
from oldmaid_training.config.training import TrainConfig

STORED = FIXTURES / "agent-format-1-symmetric.safetensors"


def sharp(spec):
    network = build_network(spec).randomise(torch.Generator().manual_seed(0))
    network.head.weight.data *= 100
    return NeuralAgent(network, "sharp")


def positions(tables=32, steps=9, **options):
    envs, chance = vector(tables, **options), generator()
    seen = envs.reset(seed=0)[0]
    for _ in range(steps):
        seen = envs.step(random_legal(seen["action_mask"], chance))[0]
    return envs.unwrapped.layout, seen["observation"], seen["action_mask"]


def relabelled(layout, classes, slots):
    """Where each entry of an observation, and each action, comes from."""
    entries, count = np.arange(layout.size), len(classes)
    for name in {"old_maid", "hand", "discards", "passed", "tracking"} & layout.parts.keys():
        part = layout.parts[name]
        entries[part] = entries[part].reshape(-1, count)[:, classes].ravel()
    entries[layout.parts["raised_slot"]] = entries[layout.parts["raised_slot"]][slots]
    return entries, np.concatenate([[0], 1 + classes, 1 + count + slots])


@settings(max_examples=12)
@given(games())
def test_relabelling_alike_classes_and_slots_relabels_the_probabilities(game):
    layout, seen, masks = positions(**game[0])
    chance, classes = generator(), np.arange(len(layout.classes))
    for size in set(layout.class_sizes):
        alike = np.flatnonzero(np.array(layout.class_sizes) == size)
        classes[alike] = chance.permutation(alike)
    entries, actions = relabelled(layout, classes, chance.permutation(layout.slots))
    agent = sharp(NetworkSpec(layout, "symmetric", (16,)))
    probs = agent.probabilities(seen, masks)
    assert ((probs > 0) == masks).all()
    moved = agent.probabilities(seen[:, entries], masks[:, actions])
    assert moved == pytest.approx(probs[:, actions], abs=1e-4)


def raise_probs(agent, hands, names, **options):
    env = oldmaid.env(players=2, opens="offer", **options)
    env.reset(options={"hands": hands})
    seen = env.last()[0]
    probs = agent.probabilities(seen["observation"][None], seen["action_mask"][None])[0]
    return [float(probs[env.layout.raise_action(name)]) for name in names]


def test_the_odd_class_and_the_one_that_sweeps_are_set_apart():
    rules = {"pictures": [["A", "A"], ["B", "B"], ["C", "C"], ["Odd"]], "sweep": "C"}
    config = TrainConfig(rules=rules, vs="mochi")
    hands = [["A", "B", "C", "Odd"], ["A", "B", "C"]]
    a, b, sweeping, odd = raise_probs(
        sharp(config.network_spec()), hands, hands[0], rules=config.table.options.rules
    )
    assert a == b
    assert len({a, sweeping, odd}) == 3


def test_a_sorted_fan_gets_the_plain_network():
    chosen = [TrainConfig(**one).network.architecture for one in ({}, {"fan": "sorted"})]
    assert chosen == ["symmetric", "mlp"]


def test_the_third_format_still_gives_the_same_probabilities_with_tracking():
    _, seen, masks = positions(200, tracking=True)
    agent = oldmaid_agents.load(FIXTURES / "agent-format-3-tracking.safetensors")
    probs = agent.probabilities(seen, masks)
    assert (probs * np.arange(probs.shape[1])).sum() == pytest.approx(1723.3516, abs=1e-2)
    assert (probs**2).sum() == pytest.approx(134.5479, abs=1e-2)


def test_the_first_format_still_gives_the_same_probabilities():
    _, seen, masks = positions(200, memory=True)
    probs = oldmaid_agents.load(STORED).probabilities(seen, masks)
    assert (probs * np.arange(probs.shape[1])).sum() == pytest.approx(1387.5655, abs=1e-2)
    assert (probs**2).sum() == pytest.approx(65.0953, abs=1e-3)
