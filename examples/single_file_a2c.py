"""A whole algorithm in one file, in CleanRL's manner: it needs only an id, a Box and a Discrete."""

import gymnasium
import torch
from torch import nn
from torch.distributions import Categorical

from oldmaid import SimpleAgent
from oldmaid_training.evaluation import benchmark

torch.manual_seed(0)
envs = gymnasium.make_vec("oldmaid:OldMaidSimple-v0", num_envs=512, opponents=["rusty"])
(inputs,), actions = envs.single_observation_space.shape, envs.single_action_space.n
actor = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, actions))
critic = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 1), nn.Flatten(0))
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], lr=3e-3)

seen = torch.tensor(envs.reset(seed=0)[0])
playing = torch.ones(envs.num_envs, dtype=torch.bool)
for _ in range(1000):
    choice, value = Categorical(logits=actor(seen)), critic(seen)
    action = choice.sample()
    seen, reward, terminated, truncated = map(torch.tensor, envs.step(action.numpy())[:4])
    advantage = reward + critic(seen).detach() * ~terminated - value
    loss = advantage**2 - choice.log_prob(action) * advantage.detach() - 0.01 * choice.entropy()
    optimizer.zero_grad()
    loss[playing].mean().backward()
    optimizer.step()
    playing = ~(terminated | truncated)  # the step after an episode's end only deals again


@torch.no_grad()
def policy(observations):
    return actor(torch.tensor(observations)).softmax(dim=1)


print(benchmark(SimpleAgent(policy, "single-file"), ["rusty"], rounds=20_000))
