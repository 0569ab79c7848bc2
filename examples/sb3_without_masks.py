"""Stock PPO, A2C or DQN on the simple view: `python sb3_without_masks.py [ppo|a2c|dqn]`."""

import argparse

import torch
from stable_baselines3 import A2C, DQN, PPO

from oldmaid import SimpleAgent
from oldmaid.sb3 import SimpleVecEnv
from oldmaid_training.evaluation import benchmark

ALGORITHMS = {
    "ppo": (PPO, {"n_steps": 32, "batch_size": 512, "n_epochs": 4, "gae_lambda": 0.8}),
    "a2c": (A2C, {"gae_lambda": 0.8}),
    "dqn": (DQN, {"batch_size": 256, "train_freq": 1, "target_update_interval": 2000}),
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("algorithm", nargs="?", default="ppo", type=str.lower, choices=ALGORITHMS)
name = parser.parse_args().algorithm

algorithm, settings = ALGORITHMS[name]
envs = SimpleVecEnv(64, opponents=["rusty"])
model = algorithm("MlpPolicy", envs, learning_rate=2e-3, seed=0, **settings).learn(60_000)


@torch.no_grad()
def policy(observations):
    """Probabilities where the model has them, so that the benchmark does the sampling."""
    if algorithm is DQN:
        return model.predict(observations, deterministic=True)[0]
    seen, _ = model.policy.obs_to_tensor(observations)
    return model.policy.get_distribution(seen).distribution.probs.cpu()


print(benchmark(SimpleAgent(policy, name), ["rusty"], rounds=20_000))
