"""Self-play PPO with a centralised critic, in plain torch: one policy plays every seat.

Usage: python self_play_ppo.py [SEATS] [UPDATES] [SEED]
"""

import copy
import sys

import torch
from torch import nn
from torch.distributions import Categorical, kl_divergence

import oldmaid
from oldmaid_training import exploit
from oldmaid_training.evaluation import benchmark

SEATS, UPDATES, SEED = [*map(int, sys.argv[1:]), *(2, 2000, 0)[len(sys.argv) - 1 :]]
TABLES, STEPS, MINIBATCHES, STAKE = 1024, 8, 2, 0.1
LEARNING_RATE, GAE_LAMBDA, CLIP = 3e-3, 0.0, 0.2
# Plain self-play circles the equilibrium. It settles if the policy is pulled towards a magnet,
# which is a copy that follows it slowly (Sokota et al., 2023).
MAGNET_PULL, MAGNET_RATE = 0.6, 0.04

torch.manual_seed(SEED)
torch.set_num_threads(1)
tables = oldmaid.batch_env(TABLES, SEATS, simple=True, stake=STAKE, max_draws=200)
layout, rows = tables.layout, torch.arange(TABLES)


def public(seen):
    """What matters in an observation, or in a state, which opens with seat 0's observation."""
    part = {name: seen[:, where] for name, where in layout.parts.items()}
    marks = [part[name].sum(1, keepdim=True) for name in ("old_maid", "raised_slot")]
    sizes = torch.eye(layout.slots + 1)[part["hand_sizes"].long()].flatten(1)
    return torch.cat([part["phase"], *marks, part["giver"], part["drawer"], sizes], dim=1)


def private(state):
    """Only the critic sees who holds the Old Maid, and whether the raised card is that."""
    hidden = state[
        :, layout.state_parts["other_hands"].start : layout.state_parts["raised_card"].stop
    ]
    return torch.cat([public(state), hidden[:, layout.odd_class :: len(layout.classes)]], dim=1)


def perceptron(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, outputs))


step = tables.reset(seed=SEED * TABLES)
actor = perceptron(public(torch.tensor(step.observation)).shape[1], tables.num_actions)
critic = perceptron(private(torch.tensor(tables.state())).shape[1], SEATS)  # a value for each seat
magnet = copy.deepcopy(actor).requires_grad_(False)
parameters = [*actor.parameters(), *critic.parameters()]
optimizer = torch.optim.Adam(parameters, betas=(0.0, 0.99), fused=True)  # momentum would overshoot

for update in range(UPDATES):
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / UPDATES)

    # Play. The step after a match's end only deals again, so it is no decision.
    played = []
    with torch.no_grad():
        for _ in range(STEPS):
            seen, state = (
                public(torch.tensor(step.observation)),
                private(torch.tensor(tables.state())),
            )
            seat, decides = step.current_player, ~(step.terminated | step.truncated)
            choice = Categorical(logits=actor(seen), validate_args=False)
            action = choice.sample()
            step = tables.step(action.numpy())
            facts = seat, decides, step.rewards.astype("float32"), step.terminated | step.truncated
            played.append((seen, state, action, choice.log_prob(action), *map(torch.tensor, facts)))
        columns = map(torch.stack, zip(*played, strict=True))
        seen, states, actions, log_probs, seats, decided, rewards, ended = columns
        values, ahead = critic(states), critic(private(torch.tensor(tables.state())))

    # A seat is mostly paid on other seats' turns. So its decision earns all that it is paid until
    # its own next turn, and then that turn's value. `ahead` holds that sum for every seat.
    returns = torch.empty_like(values)
    for t in reversed(range(STEPS)):
        returns[t] = ahead = rewards[t] + ahead * ~ended[t, :, None]
        mover = rows, seats[t]
        ahead[mover] = torch.lerp(values[t][mover], ahead[mover], GAE_LAMBDA)
    advantages = (returns - values).gather(2, seats[..., None])[..., 0]

    # Learn.
    batch = [column[decided] for column in (seen, states, actions, log_probs, advantages, returns)]
    for some in torch.randperm(len(batch[0])).chunk(MINIBATCHES):
        seen, states, actions, log_probs, advantages, returns = (column[some] for column in batch)
        choice = Categorical(logits=actor(seen), validate_args=False)
        ratio = (choice.log_prob(actions) - log_probs).exp()
        gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
        pull = kl_divergence(choice, Categorical(logits=magnet(seen), validate_args=False))
        loss = (critic(states) - returns).square().mean() - gain.mean() + MAGNET_PULL * pull.mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    for following, leading in zip(magnet.parameters(), actor.parameters(), strict=True):
        following.lerp_(leading.detach(), MAGNET_RATE)


@torch.no_grad()
def policy(observations):
    return actor(public(torch.tensor(observations))).softmax(dim=1)


agent = oldmaid.SimpleAgent(policy, "self-play")
if SEATS == 2:
    print(f"A best reply gets {exploit(agent, stake=STAKE).best_reply_reward:.4f} a round")
print(benchmark(agent, pool="mochi", players=SEATS, stake=STAKE, rounds=20_000))
