"""RLlib's PPO on the simple view, in this process alone. Needs `pip install "ray[rllib]"`.

`config.build_algo()` would start a Ray cluster. This drives the env runner and the learner itself.
"""

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

from oldmaid import SimpleAgent
from oldmaid_training.evaluation import benchmark

config = (
    PPOConfig()
    .environment("oldmaid:OldMaidSimple-v0", env_config={"opponents": ["rusty"]})
    .env_runners(num_env_runners=0, num_envs_per_env_runner=64)
    .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[64, 64], vf_share_layers=False))
    .training(lr=3e-3, lambda_=0.8, use_kl_loss=False, entropy_coeff=0.01)
    .debugging(seed=0)
)
runner = SingleAgentEnvRunner(config=config)
learner = config.build_learner(spaces=runner.get_spaces())
(module,) = learner.module.values()

for _ in range(14):
    runner.module.set_state(module.get_state(inference_only=True))
    episodes = runner.sample(num_timesteps=2048)
    learner.update(
        episodes=episodes, num_epochs=4, minibatch_size=512, shuffle_batch_per_epoch=True
    )


def policy(observations):
    outputs = module.forward_inference({"obs": torch.tensor(observations)})
    return outputs["action_dist_inputs"].detach().softmax(dim=1)


print(benchmark(SimpleAgent(policy, "rllib"), ["rusty"], rounds=20_000))
