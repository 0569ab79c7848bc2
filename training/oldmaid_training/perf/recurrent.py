"""One LSTM, as `oldmaid speed` times it: in the native trainer, in RecurrentPPO, and alone."""

from time import perf_counter
from typing import Any

import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.logger import Logger

from oldmaid import Layout, SimpleAction
from oldmaid.sb3 import SimpleVecEnv
from oldmaid_agents.networks.shared_state import torch_threads
from oldmaid_training.config.table import TableConfig
from oldmaid_training.perf.trainers import THREADS, ours, timed
from oldmaid_training.perf.workloads import Workload

NATIVE_LSTM, RECURRENT, LSTM_ALONE = "native PPO, LSTM", "RecurrentPPO, tuned", "the LSTM alone"
RATIOS = [(NATIVE_LSTM, RECURRENT), (LSTM_ALONE, RECURRENT)]
WIDTH = 64  # of the LSTM, and of the layer after it


class Lstm(torch.nn.Module):
    """The network that RecurrentPPO is given below."""

    simple = True

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.cell = torch.nn.LSTMCell(layout.size, WIDTH)
        self.hidden = torch.nn.Linear(WIDTH, 2 * WIDTH)  # a half each, for policy and value
        self.policy = torch.nn.Linear(WIDTH, len(SimpleAction))
        self.value = torch.nn.Linear(WIDTH, 1)

    def initial_state(self, count: int) -> torch.Tensor:
        return torch.zeros(count, 2, WIDTH)

    def forward(self, seen: torch.Tensor, _: torch.Tensor, state: torch.Tensor) -> Any:
        after = self.cell(seen, state.unbind(1))
        for_policy, for_value = self.hidden(after[0]).relu().chunk(2, dim=1)
        return self.policy(for_policy), self.value(for_value), torch.stack(after, dim=1)


def _lstm_alone(tables: int, steps: int) -> Workload:
    """The sums that no PPO can leave out: forward to play, then forward and backward to learn."""
    layout = TableConfig().game().layout
    lstm, rollout = Lstm(layout), torch.rand(steps, tables, layout.size)

    def forward() -> Any:
        state, total = lstm.initial_state(tables), 0
        for seen in rollout:
            logits, values, state = lstm(seen, None, state)
            total += logits.sum() + values.sum()
        return total

    while True:
        start = perf_counter()
        with torch_threads(THREADS):
            torch.no_grad()(forward)()
            forward().backward()
        yield steps * tables, perf_counter() - start


def workloads() -> dict[str, Workload]:
    """The trainers, each with the sizes of rollout and minibatch that suit it best."""
    network = {"lstm_hidden_size": WIDTH, "net_arch": [WIDTH], "activation_fn": torch.nn.ReLU}
    model = RecurrentPPO(
        "MlpLstmPolicy",
        SimpleVecEnv(2048, seed=0),
        n_steps=16,
        batch_size=4096,
        n_epochs=1,
        policy_kwargs=network | {"shared_lstm": True, "enable_critic_lstm": False},
        device="cpu",
    )
    model.set_logger(Logger(None, []))

    @torch_threads(THREADS)
    def steps_so_far() -> int:
        return model.learn(1, reset_num_timesteps=False).num_timesteps

    native = ours(network=f"{__name__}:Lstm", tables=4096, minibatch=32768)
    alone = _lstm_alone(tables=2048, steps=16)
    return {NATIVE_LSTM: native.updates, RECURRENT: timed(steps_so_far), LSTM_ALONE: alone}
