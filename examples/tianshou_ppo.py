"""Tianshou's PPO on the simple view. Needs `pip install "tianshou>=2"`."""

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import Net
from tianshou.utils.net.discrete import DiscreteActor, DiscreteCritic

from oldmaid import SimpleAgent
from oldmaid_training.evaluation import benchmark

torch.manual_seed(0)
np.random.seed(0)  # Tianshou shuffles with it
envs = DummyVectorEnv(
    [lambda: gymnasium.make("oldmaid:OldMaidSimple-v0", opponents=["rusty"])] * 64
)
envs.seed(0)
seen, actions = envs.observation_space[0], envs.action_space[0]


def trunk():
    return Net(state_shape=seen.shape, hidden_sizes=[64, 64], activation=torch.nn.Tanh)


actor = DiscreteActor(preprocess_net=trunk(), action_shape=actions.n, softmax_output=False)
ppo = PPO(
    policy=DiscreteActorPolicy(actor=actor, action_space=actions),
    critic=DiscreteCritic(preprocess_net=trunk()),
    optim=AdamOptimizerFactory(lr=2e-3),
    gae_lambda=0.8,
)
ppo.run_training(
    OnPolicyTrainerParams(
        training_collector=Collector(ppo, envs, VectorReplayBuffer(2048, len(envs))),
        max_epochs=1,
        epoch_num_steps=16 * 2048,
        batch_size=512,
        update_step_num_repetitions=4,
        show_progress=False,
        verbose=False,
    )
)


@torch.no_grad()
def policy(observations):
    return actor(observations)[0].softmax(dim=1)


print(benchmark(SimpleAgent(policy, "tianshou"), ["rusty"], rounds=20_000))
