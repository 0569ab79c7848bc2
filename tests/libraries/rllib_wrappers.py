"""RLlib's PettingZoo wrappers under its own pre-check and env runner. test_rllib.py runs it."""

import pytest
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv, PettingZooEnv
from ray.rllib.utils.pre_checks.env import check_multiagent_environments

import oldmaid
from helpers import first_legal

check_multiagent_environments(PettingZooEnv(oldmaid.env()))
check_multiagent_environments(ParallelPettingZooEnv(oldmaid.parallel_env()))

# A seat that is out at the deal still acts once, and so is paid.
env = PettingZooEnv(oldmaid.env(3))
seen, _ = env.reset(seed=0, options={"hands": [["2C", "2D"], ["3C", "Joker"], ["3D"]]})
acted, ended = set(), {"__all__": False}
while not ended["__all__"]:
    acted |= seen.keys()
    seen, rewards, ended, *_ = env.step({seat: first_legal(seat, seen[seat]) for seat in seen})
assert len(acted) == 3
assert sorted(rewards.values()) == [-1, 0.5, 0.5]


class SelfPlay(ParallelPettingZooEnv):
    def __init__(self, config):
        super().__init__(oldmaid.parallel_env(3, simple=True))


config = (
    PPOConfig()
    .environment(SelfPlay)
    .env_runners(num_env_runners=0)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .training(use_kl_loss=False)
    .debugging(seed=0)
)
runner = MultiAgentEnvRunner(config=config)
episodes = runner.sample(num_episodes=4)
for episode in episodes:
    returns = sorted(seat.get_return() for seat in episode.agent_episodes.values())
    assert returns == pytest.approx([-1, 0.5, 0.5])
config.build_learner(spaces=runner.get_spaces()).update(episodes=episodes)
print(f"{len(episodes)} episodes")
