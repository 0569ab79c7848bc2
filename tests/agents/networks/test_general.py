"""One network for every table."""

import pytest
import torch

import oldmaid
from helpers import generator, random_legal, vector
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_agents.networks.factory import build_network
from oldmaid_agents.networks.spec import NetworkSpec


def general():
    layout = oldmaid.env(memory=True, dossiers=True).layout
    network = build_network(NetworkSpec(layout, "general", (16,)))
    network.randomise(torch.Generator().manual_seed(0)).head.weight.data *= 100
    return network


def positions(options):
    extras = {"memory": True, "dossiers": True, "history": 0, "match_rounds": 9}
    envs, chance = vector(16, pool="train-pool", **options | extras), generator()
    seen = envs.reset(seed=0)[0]
    for _ in range(40):
        seen = envs.step(random_legal(seen["action_mask"], chance))[0]
    return envs.layout, *seen.values()


def test_seats_in_one_role_are_a_set():
    layout, seen, masks = positions({"players": 8})
    agent, swapped = NeuralAgent(general(), "general").at_table(layout), seen.copy()
    for name in ("hand_sizes", "passed", "latest_offer", "tallies", "dossiers"):
        first = name == "hand_sizes"
        by_seat = swapped[:, layout.parts[name]].reshape(len(seen), 7 + first, -1)
        by_seat[:, [3 + first, 4 + first]] = by_seat[:, [4 + first, 3 + first]]
    everyone_in = (seen[:, layout.parts["hand_sizes"]] > 0).all(axis=1)
    assert (swapped != seen)[everyone_in].any()
    before, after = (agent.probabilities(one, masks)[everyone_in] for one in (seen, swapped))
    assert after == pytest.approx(before, abs=1e-4)
