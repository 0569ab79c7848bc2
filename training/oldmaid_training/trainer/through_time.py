"""Replaying a network that has a state, so that gradients flow from each decision to earlier ones.

A *sequence* is one seat's decisions within one match and one rollout. Its rows lie together, in
order. Each starts from the state that it had in play, so a minibatch can cut one anywhere.
"""

import numpy as np
import torch

from oldmaid_agents.networks.base import Network, Outputs
from oldmaid_training.trainer.rollout import Experience


def replay(network: Network, made: Experience) -> Outputs:
    """With a row for each decision, in the order given."""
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
        extras = {name: torch.cat([one.extras[name] for one in steps]) for name in steps[0].extras}
    return Outputs(
        torch.cat([one.logits for one in steps], dim=1).index_select(1, back),
        torch.cat([one.values for one in steps]).index_select(0, back),
        None,
        {name: extra.index_select(0, back) for name, extra in extras.items()},
    )
