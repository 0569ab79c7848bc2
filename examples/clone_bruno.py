"""Clone Bruno from his recorded decisions, and benchmark the clone beside him.

oldmaid record bruno --vs rusty,bruno --rounds 5000 --out bruno.parquet
python examples/clone_bruno.py bruno.parquet
"""

import sys

import numpy as np
import pandas as pd
import torch

from oldmaid_training.evaluation import benchmark


class Clone(torch.nn.Module):
    """A network that scores each action by a few facts, so what it learns holds for every slot."""

    def __init__(self, parts):
        super().__init__()
        self.parts = {name: slice(*ends) for name, ends in parts.items()}
        self.score = torch.nn.Sequential(
            torch.nn.Linear(5, 32), torch.nn.Tanh(), torch.nn.Linear(32, 1)
        )

    def forward(self, observations, masks):
        old_maid, raised = (
            observations[:, self.parts[name]] for name in ("old_maid", "raised_slot")
        )
        marked = torch.cat([torch.zeros_like(raised[:, :1]), old_maid, raised], dim=1)
        facts = torch.broadcast_tensors(
            marked,
            (torch.arange(masks.shape[1]) == 0).float(),  # the action that raises nothing
            old_maid.sum(dim=1, keepdim=True),
            observations[:, self.parts["phase"]][:, :1],
            (masks.sum(dim=1, keepdim=True) - 1).clamp(min=1).log(),
        )
        return self.score(torch.stack(facts, dim=2))[..., 0].masked_fill(masks == 0, -1e9)

    @torch.no_grad()
    def probabilities(self, observations, masks):
        return self(torch.tensor(observations), torch.tensor(masks)).softmax(dim=1).numpy()


def clone(path, player="bruno", steps=600):
    rows = pd.read_parquet(path)
    decisions = rows[rows["player"] == player]
    seen, masks = (
        torch.tensor(np.stack(decisions[name])) for name in ("observation", "action_mask")
    )
    actions = torch.tensor(decisions["action"].to_numpy()).long()

    torch.manual_seed(0)
    network = Clone(rows.attrs["oldmaid"]["layout"]["parts"])
    optimizer = torch.optim.Adam(network.parameters(), lr=0.03)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        some = torch.randint(len(actions), (1024,))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(
            network(seen[some], masks[some]), actions[some]
        ).backward()
        optimizer.step()
        schedule.step()
    return network


if __name__ == "__main__":
    for agent in (clone(sys.argv[1]), "bruno"):
        print(benchmark(agent, ["rusty", "bruno"], rounds=20_000))
