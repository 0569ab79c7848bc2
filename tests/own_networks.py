"""Networks as a user would write them."""

import torch
from torch import nn


class Recurrent(nn.Module):
    history, simple = 1, False

    def __init__(self, layout):
        super().__init__()
        self.cell, self.start = nn.GRUCell(layout.size, 8), nn.Parameter(torch.ones(8))
        self.head = nn.Linear(8, 1 + (5 if self.simple else layout.actions))
        self.guess = nn.Linear(8, 4)

    def initial_state(self, count):
        return self.start.expand(count, -1)

    def forward(self, observations, masks, state):
        state = self.cell(observations / 4, state)
        outputs = 4 * self.head(state)
        return outputs[:, 1:], outputs[:, 0], state, {"guess": self.guess(state)}


class Reading(Recurrent):
    simple = True

    def losses(self, batch):
        errors = batch.extras["guess"] - batch.labels["habit"][:, 0]
        return {"read": errors[torch.randperm(len(errors))[:50]].square().mean()}


class SometimesReading(Reading):
    """So its head has a gradient in some minibatches, and none in others."""

    def losses(self, batch):
        return super().losses(batch) if torch.rand(()) < 0.5 else {}


class Plain(nn.Module):
    def __init__(self, layout, activation="relu"):
        super().__init__()
        self.trunk, self.head = nn.Linear(layout.size, 8), nn.Linear(8, 1 + layout.actions)
        self.activation = getattr(torch, activation)

    def hidden(self, observations):
        return self.activation(self.trunk(observations))

    def forward(self, observations, masks):
        outputs = self.head(self.hidden(observations))
        return outputs[:, 1:], outputs[:, 0]
