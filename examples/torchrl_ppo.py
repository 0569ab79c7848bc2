"""TorchRL's PPO on the simple view. Needs `pip install torchrl`."""

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from oldmaid import SimpleAgent
from oldmaid_training.evaluation import benchmark

torch.manual_seed(0)
# TorchRL refuses a batch that deals again on the next step, as the native one does.
no_reset = {"autoreset_mode": gymnasium.vector.AutoresetMode.DISABLED}
tables = gymnasium.make_vec("oldmaid:OldMaidSimple-v0", 128, "sync", no_reset, opponents=["rusty"])
env = GymWrapper(tables, categorical_action_encoding=True)
env.set_seed(0)

(inputs,), actions = tables.single_observation_space.shape, int(tables.single_action_space.n)
logits = MLP(inputs, actions, num_cells=[64, 64])
actor = ProbabilisticActor(
    TensorDictModule(logits, ["observation"], ["logits"]),
    in_keys=["logits"],
    distribution_class=torch.distributions.Categorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(inputs, 1, num_cells=[64, 64]))
advantage = GAE(gamma=0.99, lmbda=0.8, value_network=critic, average_gae=True)
loss = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(loss.parameters(), lr=2e-3)

sizes = {"frames_per_batch": 2048, "total_frames": 16 * 2048}
for rollout in Collector(env, actor, auto_register_policy_transforms=True, **sizes):
    with torch.no_grad():
        steps = advantage(rollout).reshape(-1)
    for _ in range(4):
        for rows in torch.randperm(len(steps)).split(512):
            parts = loss(steps[rows])
            optimizer.zero_grad()
            (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
            optimizer.step()


@torch.no_grad()
def policy(observations):
    return logits(torch.tensor(observations)).softmax(dim=1)


print(benchmark(SimpleAgent(policy, "torchrl"), ["rusty"], rounds=20_000))
