"""What several test files share."""

import math
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import strategies as st

import oldmaid
import oldmaid_agents
import simulator
from oldmaid.agents.players import seat_agent
from oldmaid.agents.seated import Relay
from oldmaid.game import Game

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
ENV_ID = "oldmaid:OldMaid-v0"
SIMPLE_ID = "oldmaid:OldMaidSimple-v0"
SEAT_COUNTS = range(2, 13)
TINY_PACKS = [
    {"pictures": [["Cat", "Cat"], ["Jack", "Jill"], ["Peter"]]},
    {"pictures": [["Odd", "Odd", "Odder"], ["Ann", "Ann", "Bo", "Bo"], ["X", "Y"]], "sweep": "X"},
    {"ranks": ["J", "Q"], "removed": "random"},
    {"pictures": [[f"Card {n}"] * 2 for n in range(63)] + [["Peter"]]},  # the largest there is
]


def single(**options):
    return gymnasium.make(ENV_ID, disable_env_checker=True, **options).unwrapped


def vector(num_envs, **options):
    return gymnasium.make_vec(ENV_ID, num_envs=num_envs, **options)


def random_legal(masks, generator):
    return (generator.random(masks.shape) + masks).argmax(axis=-1)


def even_habits(count, seed):
    rng = generator(seed)
    return [
        oldmaid.Habit(*rng.dirichlet([1, 1, 1])[:2].tolist(), rng.random()) for _ in range(count)
    ]


def tracking_beside_belief(seats, rounds):
    """Seat 0's tracking and its exact belief, at each of its offers at a table of Mochis."""
    env, counted, exact = oldmaid.env(players=seats, tracking=True, history=256), [], []
    for seed in range(rounds):
        env.reset(seed=seed)
        while not any(env.last()[2:4]):
            if (
                env.agent_selection == "player_0"
                and (view := env.view("player_0")).phase == "raise"
            ):
                counted.append(env.last()[0]["observation"][env.layout.parts["tracking"]])
                exact.append(oldmaid_agents.belief(view, ["mochi"] * (seats - 1)).holds[1:].ravel())
            env.step(env.act("mochi"))
    return np.array(counted), np.array(exact)


def same(one, other):
    return data_equivalence(one, other, exact=True)


def play_out(env, choose):
    """Finish an AEC episode. Returns each seat's total reward and final info."""
    totals, infos = dict.fromkeys(env.possible_agents, 0.0), {}
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, infos[agent] = env.last()
        totals[agent] += reward
        env.step(None if terminated or truncated else choose(agent, seen))
    return list(totals.values()), [infos[agent] for agent in env.possible_agents]


def first_legal(_, seen):
    return int(seen["action_mask"].argmax())


def within_sampling_error(rate, expected, rounds):
    return abs(rate - expected) <= 4 * math.sqrt(expected * (1 - expected) / rounds) + 1e-6


class Wrapped:
    """Plays as a habit does, but through Python. It keeps the size of each batch."""

    def __init__(self, habit, memory=False):
        self.habit, self.memory, self.shapes = habit, memory, []

    def probabilities(self, observations, masks):
        self.shapes.append(observations.shape)
        return self.habit.probabilities(observations, masks)


class ThroughPython:
    """Plays as any agent does, but the engine never plays it by itself."""

    def __init__(self, agent):
        self.agent = agent

    def at_table(self, layout):
        return Relay(seat_agent(self.agent, Game.of(layout)))

    def probabilities(self, observations, masks):
        raise NotImplementedError


class Uniform:
    def probabilities(self, observations, masks):
        return masks / masks.sum(axis=1, keepdims=True)


@st.composite
def games(draw, rules=None):
    """Keywords for `oldmaid.env`, and the same rules as the simulator takes them."""
    rules = rules or draw(st.sampled_from([*simulator.RULE_SETS, *TINY_PACKS]))
    literal = simulator.RULE_SETS[rules] if isinstance(rules, str) else rules
    optional = {
        "order": st.sampled_from(["take-first", "give-first"]),
        "opens": st.sampled_from(["draw", "offer"]),
        "fan": st.sampled_from(["shuffled", "sorted"]),
        "late_discard": st.booleans(),
    }
    switches = {}
    if "pictures" not in literal:
        optional |= {"pairs_by": st.sampled_from(["rank", "colour"]), "packs": st.integers(1, 2)}
        odd_cards = [(True, None), (False, "random"), (False, "J♠"), (False, "Q♦")]
        if draw(st.booleans()):
            switches["joker"], switches["removed"] = draw(st.sampled_from(odd_cards))
    switches |= draw(st.fixed_dictionaries({}, optional=optional))
    if (literal | switches).get("removed") != "random":
        switches |= draw(st.sampled_from([{}, {}, {"stake": 0.25}, {"raising": False}]))
    options = {
        "rules": rules if isinstance(rules, str) else oldmaid.Rules(**rules),
        "players": draw(st.sampled_from(SEAT_COUNTS)),
        "memory": draw(st.booleans()),
        "tracking": draw(st.booleans()),
        **draw(st.sampled_from([{}, {}, {"history": 3}, {"history": 40, "dossiers": True}])),
        "reward": draw(
            st.sampled_from(["last", "places", *["counters"] * 2 * ("sweep" in literal)])
        ),
    }
    return options | switches, literal | switches


def generator(seed=0):
    return np.random.default_rng(seed)


def play_some(env, steps, rng):
    """Make up to so many random moves in an AEC environment. Says whether the episode goes on."""
    for _ in range(steps):
        seen, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            break
        env.step(int(random_legal(seen["action_mask"], rng)))
    return not any(env.last()[2:4])


def slow_but(quick, values):
    """Parameters, of which `make test` runs the quick ones and `make test-slow` the rest."""
    return [
        pytest.param(value, marks=() if value in quick else pytest.mark.slow) for value in values
    ]


def slow(*cases):
    """Tuples of parameters that only `make test-slow` runs."""
    return [pytest.param(*case, marks=pytest.mark.slow) for case in cases]
