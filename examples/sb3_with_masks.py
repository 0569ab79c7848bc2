"""MaskablePPO on the native batch, with every action. `oldmaid bench` reads the zip too."""

from sb3_contrib import MaskablePPO

from oldmaid.sb3 import VecEnv
from oldmaid_training.evaluation import benchmark

envs = VecEnv(256, opponents=["rusty"])
settings = {"n_steps": 16, "batch_size": 512, "n_epochs": 4, "learning_rate": 3e-3}
model = MaskablePPO("MultiInputPolicy", envs, gae_lambda=0.8, seed=0, **settings)
model.learn(80_000).save("maskable.zip")

print(benchmark("maskable.zip", ["rusty"], rounds=20_000))
