"""Replaying a network that has a state, so that gradients flow from each decision to earlier ones.

A *sequence* is one seat's decisions within one match and one rollout. Its rows lie together, in
order. Each starts from the state that it had in play, so a minibatch can cut one anywhere.
"""

import numpy as np
import torch

from oldmaid_agents.networks.base import Network, NetworkOutputs
from oldmaid_training.trainer.rollout import Experience


def replay(network: Network, made: Experience) -> NetworkOutputs:
    """The network's outputs, with a row for each decision, in the order given."""
    if not network.has_state:
        return network.step(made.features)
    starts = np.flatnonzero(np.diff(made.history["sequence"].numpy(force=True), prepend=-1))
    lengths = np.diff(starts, append=len(made.features))
    # The longest come first, so those that go on at any time are the first rows: none is padded.
    starts = starts[np.argsort(-lengths, kind="stable")]
    widths = [np.count_nonzero(lengths > time) for time in range(lengths.max())]
    rows = np.concatenate([starts[:width] + time for time, width in enumerate(widths)])

    state, initial = made.history["state"][starts], network.initial_state(len(starts))
    if initial.requires_grad:  # it is learnt too
        first = made.history["opens_match"][starts]
        state[first] = initial[first]
    steps = []
    for features in made.features[rows].split(widths):
        steps.append(network.step(features, state[: len(features)]))
        state = steps[-1].state

    back = torch.from_numpy(rows.argsort()).to(network.device)
    with network.blaming():
        extras = {name: torch.cat([out.extras[name] for out in steps]) for name in steps[0].extras}
    return NetworkOutputs(
        torch.cat([out.logits for out in steps], dim=1).index_select(1, back),
        torch.cat([out.values for out in steps]).index_select(0, back),
        None,
        {name: extra.index_select(0, back) for name, extra in extras.items()},
    )
