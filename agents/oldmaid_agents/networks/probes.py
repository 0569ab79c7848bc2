"""Probes: a few decisions from real play, by whose answers a user's network is checked.

A file keeps them beside the weights, and so can tell whether the class that it is given plays as
the trained one did.
"""

from typing import Any

import numpy as np
import torch

from oldmaid import Habit, InputError, Layout
from oldmaid.engine.records import Array, NamedArrays
from oldmaid.vector import OldMaidVectorEnv
from oldmaid_agents.networks.agent import RecurrentAgent, agent_of
from oldmaid_agents.networks.base import Network
from oldmaid_agents.networks.custom import CustomNetwork
from oldmaid_agents.networks.shared_state import seeded, torch_threads
from oldmaid_agents.networks.spec import NetworkError

NAMES = "probes.observations", "probes.masks", "probes.answers"
_DECISIONS, _TABLES = 6, 8  # decisions follow each other at a table, so that a state counts too
# The share by which a probability may differ: on another machine, and on this one.
_ELSEWHERE, _HERE = 1e-2, 1e-4


def recorded(network: Network) -> NamedArrays:
    """A user's network's probes. One that fails at them has none, so that it can still be saved."""
    if not network.spec.module:
        return {}
    positions = _positions(network.layout)
    try:
        answers = _answers(network.frozen_copy(), *positions)
    except NetworkError:
        return {}
    return dict(zip(NAMES, (*positions, answers), strict=True))


def check_same_play(network: Network, stored: NamedArrays, trained: str) -> None:
    """Refuse a network that answers otherwise than the one that was `trained`."""
    widths = network.layout.size, network.layout.actions, network.layout.actions
    shapes = {name: (_DECISIONS, _TABLES, width) for name, width in zip(NAMES, widths, strict=True)}
    if {name: array.shape for name, array in stored.items()} != shapes:
        raise InputError("its probes do not fit its header")
    observations, masks, answers = (stored[name] for name in NAMES)
    if not _alike(_answers(network, observations, masks), answers, _ELSEWHERE):
        raise InputError(
            f"the class that was given does not play as {trained} did in training: "
            "give it the code and the arguments that it had then"
        )


def check_trainable(network: CustomNetwork) -> None:
    """PPO must learn from the very policy that played, so a row alone must fix the answer."""
    names = network.state_dict().keys()
    if any(name.endswith("_orig") and f"{name[:-5]}_u" in names for name in names):
        raise network.fault(
            "has torch.nn.utils.spectral_norm, which bounds nothing in evaluation mode: "
            "use torch.nn.utils.parametrizations.spectral_norm"
        )
    copy, positions = network.frozen_copy(), _positions(network.layout)
    with torch.no_grad(), seeded(0):
        for parameter in copy.parameters():
            if parameter.is_floating_point() and not parameter.any():
                parameter.uniform_(0, 0.1)  # a layer of zeros would hide those before it
    first = _answers(copy, *positions)
    if not _alike(_answers(copy, *positions, seed=1), first, _HERE):
        raise network.fault(
            "plays differently when asked again: forward must draw no random numbers and change "
            "nothing in the module, so give a dropout function training=self.training"
        )
    if not _alike(_answers(copy.frozen_copy(), *positions), first, _HERE):
        raise network.fault(
            "plays differently when made again with the same weights: "
            "keep what its constructor draws at random in a buffer"
        )
    half = _TABLES // 2
    observations, masks = (array[:, np.arange(_TABLES) % half] for array in positions)
    if not _alike(_answers(copy, observations, masks)[:, :half], first[:, :half], _HERE):
        raise network.fault(
            "plays a row by the other rows of its batch, which are other tables: "
            "take no statistics or attention across the first axis"
        )


def _positions(layout: Layout) -> tuple[Array, Array]:
    """Observations and masks, by decision and table, of a seat that plays at random."""
    assert layout.options is not None
    options: dict[str, Any] = dict(layout.options) | {"match_rounds": 100}
    tables = OldMaidVectorEnv(_TABLES, [Habit(0.4, 0.4)] * (layout.seats - 1), **options)
    seen, generator = tables.reset(seed=0)[0], np.random.default_rng(0)
    observations, masks = [], []
    for _ in range(_DECISIONS):
        observations.append(seen["observation"])
        masks.append(legal := seen["action_mask"])
        seen, *_ = tables.step((legal * generator.random(legal.shape)).argmax(axis=1))
    return np.stack(observations), np.stack(masks)


def _answers(network: Network, observations: Array, masks: Array, seed: int = 0) -> Array:
    agent, answers = agent_of(network, "probed"), np.empty(masks.shape, np.float32)
    with seeded(seed), torch_threads(1):
        if not isinstance(agent, RecurrentAgent):
            return np.array([*map(agent.probabilities, observations, masks)], np.float32)
        state = agent.initial_state(_TABLES)
        for decision in range(_DECISIONS):
            answers[decision], state = agent.step(observations[decision], masks[decision], state)
    return answers


def _alike(answers: Array, expected: Array, share: float) -> bool:
    return np.allclose(answers, expected, rtol=share, atol=share / 100)
