"""A plain torch module of your own, trained against Bruno."""

import sys
import tempfile

from torch import nn

import oldmaid_training
from oldmaid_training.evaluation import benchmark


class TwoLayers(nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(layout.size, 64), nn.ReLU())
        self.logits, self.value = nn.Linear(64, layout.actions), nn.Linear(64, 1)

    def forward(self, observations, masks):
        hidden = self.hidden(observations)
        return self.logits(hidden), self.value(hidden)


if __name__ == "__main__":
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 60
    with tempfile.TemporaryDirectory() as folder:
        run = oldmaid_training.train(
            vs=["bruno"], seconds=seconds, network=TwoLayers, out=folder, eval_rounds=0
        )
    print(benchmark(run.agent, ["bruno"], seed=100))
