"""An actor-critic in JAX, whose training is one `jit` of a `scan`. It needs `pip install jax`.

The tables stay on the host, and `io_callback` steps them. `oldmaid.batch_env` goes in the same way.
"""

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback

from oldmaid import SimpleAgent
from oldmaid_training.evaluation import benchmark

TABLES, STEPS, UPDATES, HIDDEN = 1024, 8, 400, 64
LEARNING_RATE, GAE_LAMBDA, ENTROPY_BONUS = 3e-3, 0.8, 0.003

envs = gymnasium.make_vec("oldmaid:OldMaidSimple-v0", num_envs=TABLES)
parts, choices = envs.unwrapped.layout.parts, int(envs.single_action_space.n)
first_seen = envs.reset(seed=0)[0]


def step_on_host(actions):
    """Its results need fixed shapes and 32-bit types."""
    seen, rewards, terminated, truncated, _ = envs.step(np.asarray(actions))
    return seen, rewards.astype(np.float32), terminated | truncated


SHAPES = first_seen, np.zeros(TABLES, np.float32), np.zeros(TABLES, bool)


def features(seen):
    marks = [seen[..., parts[name]].sum(-1, keepdims=True) for name in ("old_maid", "raised_slot")]
    roles = [seen[..., parts[name]] for name in ("phase", "giver", "drawer")]
    return jnp.concatenate([*marks, *roles, 1 / (1 + seen[..., parts["hand_sizes"]])], axis=-1)


def network(weights, seen):
    """The logits and the value."""
    outputs = jnp.tanh(features(seen) @ weights["hidden"] + weights["bias"]) @ weights["head"]
    return outputs[..., :choices], outputs[..., choices]


def loss(weights, seen, actions, returns, decided):
    logits, values = network(weights, seen)
    log_probs = jax.nn.log_softmax(logits)
    chosen = jnp.take_along_axis(log_probs, actions[..., None], axis=-1)[..., 0]
    entropy = -(jnp.exp(log_probs) * log_probs).sum(-1)
    gain = chosen * jax.lax.stop_gradient(returns - values) + ENTROPY_BONUS * entropy
    return jnp.mean((returns - values) ** 2 / 2 - gain, where=decided)


def update(carried, key):
    weights, squares, tables = carried

    def play(tables, key):
        seen, dealing = tables  # the step after a match's end only deals again
        actions = jax.random.categorical(key, network(weights, seen)[0])
        after, rewards, ended = io_callback(step_on_host, SHAPES, actions, ordered=True)
        return (after, ended), (seen, actions, ~dealing, rewards, ended, network(weights, after)[1])

    def look_back(later, step):
        rewards, ended, next_values = step
        returns = rewards + ~ended * ((1 - GAE_LAMBDA) * next_values + GAE_LAMBDA * later)
        return returns, returns

    tables, (seen, actions, decided, *paid) = jax.lax.scan(
        play, tables, jax.random.split(key, STEPS)
    )
    returns = jax.lax.scan(look_back, paid[-1][-1], paid, reverse=True)[1]
    slopes = jax.grad(loss)(weights, seen, actions, returns, decided)
    squares = jax.tree.map(
        lambda old, slope: 0.9 * old + 0.1 * slope**2, squares, slopes
    )  # RMSProp
    moves = jax.tree.map(lambda slope, square: slope / (square**0.5 + 1e-6), slopes, squares)
    weights = jax.tree.map(lambda weight, move: weight - LEARNING_RATE * move, weights, moves)
    return (weights, squares, tables), None


@jax.jit
def train(key):
    inputs, (key, start) = features(first_seen).shape[1], jax.random.split(key)
    weights = {
        "hidden": jax.random.normal(start, (inputs, HIDDEN)) / inputs**0.5,
        "bias": jnp.zeros(HIDDEN),
        "head": jnp.zeros((HIDDEN, choices + 1)),
    }
    carried = weights, jax.tree.map(jnp.zeros_like, weights), (first_seen, jnp.zeros(TABLES, bool))
    return jax.lax.scan(update, carried, jax.random.split(key, UPDATES))[0][0]


weights = train(jax.random.key(0))
probabilities = jax.jit(lambda seen: jax.nn.softmax(network(weights, seen)[0]))


def policy(seen):
    """An agent is asked about only the tables at which it is to act, so it meets hundreds of batch
    sizes. JAX would compile for each, so the batch is padded to a power of two."""
    padding = 2 ** (len(seen) - 1).bit_length() - len(seen)
    return np.asarray(probabilities(np.pad(seen, [(0, padding), (0, 0)])))[: len(seen)]


agent = SimpleAgent(policy, "jax")
print(benchmark(agent, rounds=20_000))
print(benchmark("mochi", pool=agent, rounds=20_000))  # with the jitted policy as every opponent
