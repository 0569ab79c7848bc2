"""A GRU that sees only the latest event, with a head that learns to read its opponent's habit."""

import sys

import gymnasium
import torch
from torch import nn

import oldmaid_training
from oldmaid_training.evaluation import benchmark

ROUNDS, WIDTH = 20, 64
# These families of train-pool are the rarest and the hardest to read, so it meets them more often.
RARE = "hand-size", "switching", "answering", "counting", "second-guessing"
POOL = "/".join(["train-pool*2", *(f"train-pool.{family}" for family in RARE)])
PPO = {"tables": 2048, "minibatch": 8192, "learning_rate": 0.008, "entropy_bonus": 0.015}
PPO |= {"round_gamma": 0, "gae_lambda": 0.3, "max_draws": 400}
PPO |= {"threads": 2, "validations": 0, "eval_rounds": 0}


class Reader(nn.Module):
    history, simple = 1, True  # at two seats, one draw passes between two of its decisions

    def __init__(self, layout):
        super().__init__()
        self.scale = nn.Buffer(torch.tensor(layout.high).rsqrt())
        self.scale[layout.parts["hand"]] = self.scale[layout.parts["discards"]] = 0  # only noise
        self.encoder = nn.Sequential(nn.Linear(layout.size, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU())
        self.cell, self.guess = nn.GRUCell(WIDTH, WIDTH), nn.Linear(WIDTH, 4)
        self.cell.bias_hh.data[WIDTH : 2 * WIDTH] = torch.linspace(0, 3, WIDTH)  # slow to forget
        self.head = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 5 + 1))

    def initial_state(self, count):
        return torch.zeros(count, WIDTH)

    def forward(self, observations, masks, state):
        seen = self.encoder(observations * self.scale)
        state = self.cell(seen, state)
        logits, values = self.head(torch.cat([seen, state], dim=1)).split([5, 1], dim=1)
        return logits, values, state, {"guess": self.guess(state)}

    def losses(self, batch):
        guess, habit = batch.extras["guess"], batch.labels["habit"][:, 0]
        return {"read": 3 * nn.functional.mse_loss(guess, habit)}


@torch.no_grad()
def print_reading(reader, pool, tables=1000):
    """Print the mean error in the opponent's four chances, as each round of a match begins."""
    table = {"opponents": [pool], "match_rounds": ROUNDS, "history": 1, "labels": True}
    envs = gymnasium.make_vec("oldmaid:OldMaidSimple-v0", tables, **table)
    (seen, info), state = envs.reset(seed=1), reader.initial_state(tables)
    errors = torch.full((tables, ROUNDS + 1), torch.nan)
    while errors[:, ROUNDS].isnan().any():
        logits, _, state, extras = reader(torch.tensor(seen), None, state)
        error = (extras["guess"] - torch.tensor(info["labels"]["habit"][:, 0])).abs().mean(dim=1)
        now = torch.arange(tables), torch.tensor(info["rounds"])
        first = errors[now].isnan() & errors[:, ROUNDS].isnan()  # in this round of its first match
        errors[now] = torch.where(first, error, errors[now])
        seen, *_, info = envs.step(torch.multinomial(logits.softmax(dim=1), 1)[:, 0].numpy())
    for number, error in enumerate(errors[:, :ROUNDS].nanmean(dim=0), 1):
        print(f"round {number}: its guess is off by {error:.3f}")


if __name__ == "__main__":
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 300
    seed = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    run = oldmaid_training.train(
        vs=POOL, match_rounds=ROUNDS, network=Reader, seconds=seconds, seed=seed, **PPO
    )
    print_reading(run.agent.network.module, "test-pool")
    print(benchmark(run.agent, ["test-pool"], match_rounds=ROUNDS, rounds=100_000, seed=100))
