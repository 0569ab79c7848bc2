"""What the native trainer learns from: who is paid what, and with which probabilities."""

import collections

import numpy as np
import pytest
import torch

from helpers import generator, within_sampling_error
from oldmaid_agents.networks.factory import build_network
from oldmaid_training import seeds
from oldmaid_training.config import stand_ins
from oldmaid_training.config.training import PPOConfig, TrainConfig
from oldmaid_training.trainer import buffer, ppo
from oldmaid_training.trainer.buffer import ENDED, OPEN, TRUNCATED, RolloutBuffer
from oldmaid_training.trainer.league import League
from oldmaid_training.trainer.plan import new_run
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.rollout import Rollouts
from oldmaid_training.trainer.run import Run


def network_for(config, sharpness=1):
    network = build_network(config.network_spec()).randomise(torch.Generator().manual_seed(0))
    network.head.weight.data *= sharpness
    return network


def rollouts_of(sharpness=1, **settings):
    table = (config := TrainConfig(**settings)).table
    return Rollouts(
        network_for(config, sharpness), table.game(), config.ppo, table.opponents_in_training(), 0
    )


def test_advantages_follow_each_seats_own_decisions():
    made = RolloutBuffer.blank(6, 1, 1)
    made.successors[:] = 2, 3, ENDED, 4, OPEN, TRUNCATED
    made.values[:] = 0.5, -0.5, 0.25, 0.1, 0.3, 0.7
    made.rewards[:], made.discounts[:] = (0, 1, -1, 0, 0, 0), (1, 0.5, 1, 1, 1, 1)
    advantages = np.empty(6, np.float32)
    buffer.estimate_advantages(tuple(made), 0.9, 0.8, advantages)
    third, fourth = -1 - 0.25, 0.9 * 0.3 - 0.1
    first, second = 0.9 * (0.25 + 0.8 * third) - 0.5, 1 + 0.45 * (0.1 + 0.8 * fourth) + 0.5
    assert advantages == pytest.approx([first, second, third, fourth, 0, 0.9 * 0.7 - 0.7])


def test_every_learning_seat_is_paid_its_own_reward_whoever_ends_the_round():
    # With these settings a decision's return is exactly what its seat got for the round.
    rollouts = rollouts_of(
        0, vs="self", tables=500, rollout_steps=400, gae_lambda=1, architecture="mlp"
    )
    experience, played = rollouts.play(generator(), 1)
    hand, sizes = (rollouts.network.layout.parts[name] for name in ("hand", "hand_sizes"))
    ended = experience.returns != 0
    assert set(experience.returns[ended].tolist()) == {-1, 1}
    assert within_sampling_error(played.lasts / played.rounds, 0.5, played.rounds)
    # A drawer with one plain card, from a hand of two, wins at once or goes on as the giver.
    scale = torch.from_numpy(rollouts.network.layout.high).rsqrt()
    one_against_two = (experience.features[:, sizes] / scale[sizes]).round() == torch.tensor([1, 2])
    drawing = ended & one_against_two.all(dim=1) & (experience.features[:, 1] == 1)
    assert (experience.features[drawing][:, hand] > 0).sum(dim=1).eq(1).all()
    assert experience.returns[drawing].mean() == pytest.approx(1 / 3, abs=0.04)


def test_no_decision_is_lost_or_learnt_twice_between_rollouts():
    rollouts = rollouts_of(vs="self,bruno", tables=50, rollout_steps=3, architecture="mlp")
    results = [rollouts.play(generator(seed), 1) for seed in range(30)]
    learnt = sum(len(experience.choices) for experience, _ in results)
    assert learnt + (rollouts.latest >= 0).sum() == sum(played.steps for _, played in results)


@pytest.mark.parametrize("architecture", ["symmetric", "mlp"])
def test_actions_are_sampled_with_the_agents_own_probabilities(architecture):
    rollouts = rollouts_of(100, vs="bruno", tables=1024, architecture=architecture, memory=True)
    experience, _ = rollouts.play(generator(), 1)
    figures = ppo.loss_of(rollouts.network, experience, PPOConfig(clip_range=1e-9))[1]
    assert figures["policy_loss"].item() == pytest.approx(
        -experience.advantages.mean().item(), abs=1e-5
    )

    logits = rollouts.network.step(experience.features).logits
    probs = (logits + experience.log_counts.T).softmax(dim=0)
    shares = experience.choices.bincount(minlength=len(probs)) / len(experience.choices)
    assert shares.tolist() == pytest.approx(probs.mean(dim=1).tolist(), abs=0.02)


def test_the_entropy_is_that_of_actions_not_of_choices():
    rollouts = rollouts_of(0, vs="bruno", tables=64)
    experience, _ = rollouts.play(generator(), 1)
    legal = experience.log_counts.exp().sum(dim=1)
    entropy = ppo.loss_of(rollouts.network, experience, PPOConfig())[1]["entropy"]
    assert entropy.item() == pytest.approx(legal.log().mean().item(), rel=1e-4)


def test_past_is_a_uniform_sample_of_frozen_copies_drawn_as_often_as_any_other_entry():
    config = TrainConfig(vs="past/bruno,self")
    learner, opponents = network_for(config), config.table.opponents_in_training()
    filled = League(learner, opponents, 4).fill(opponents)
    assert [agent.name for agent in filled[0]] == ["past"] * 4 + ["bruno"]
    assert filled[0].chances == [1 / 8] * 4 + [1 / 2]

    league = League(learner, opponents, 64)
    for update in range(1, 2001):
        learner.head.bias.data[:] = update
        league.consider(update, seeds.for_league(0, update), Ranks())
    ages = [member.network.head.bias[0].item() for member in league.members]
    assert len(set(ages)) > 50
    assert within_sampling_error(np.mean(np.less(ages, 1000)), 1064 / 2064, 64)


def test_past_keeps_its_weights_for_a_whole_match():
    table = {"vs": "past,past/bruno", "match_rounds": 2}
    start = new_run(table | {"tables": 16, "steps": 10_000, "validations": 0})
    run = Run(start, start.config.table.opponents_in_training(), Ranks())
    batch, met = run.learner.algorithm.tables[0].batch, collections.defaultdict(set)
    for _ in run.updates():
        for row, match in enumerate(batch.tables["matches"].tolist()):
            for seat, player in enumerate(batch.players(row)):
                if getattr(player, "name", None) == "past":
                    met[row, match, seat].add(player.agent.network.weights()["head.bias"].tobytes())
    assert {len(versions) for versions in met.values()} == {1}
    assert len(set.union(*met.values())) > 4


def test_validation_faces_the_opponents_that_do_not_change():
    fixed = stand_ins.fixed_opponents(
        TrainConfig(vs=" Self/mochi/mochi,PAST").table.opponents_in_training()
    )
    assert [[agent.name for agent in pool] for pool in fixed] == [["mochi"], ["rusty"]]
