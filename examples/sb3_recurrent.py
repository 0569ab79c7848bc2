"""sb3-contrib's RecurrentPPO on the simple view. Its zip loads as an agent with a state."""

from sb3_contrib import RecurrentPPO

from oldmaid.sb3 import SimpleVecEnv
from oldmaid_training.evaluation import benchmark

envs = SimpleVecEnv(256, opponents=["rusty"], history=1, seed=0)
network = {
    "lstm_hidden_size": 32,
    "net_arch": [32],
    "shared_lstm": True,
    "enable_critic_lstm": False,
}
settings = {"n_steps": 8, "batch_size": 512, "n_epochs": 4, "learning_rate": 1e-2}
model = RecurrentPPO(
    "MlpLstmPolicy", envs, gae_lambda=0.8, policy_kwargs=network, seed=0, **settings
)
model.learn(60_000).save("recurrent.zip")

print(benchmark("recurrent.zip", ["rusty"], rounds=20_000))
