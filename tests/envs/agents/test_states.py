"""Agents with a state, and the history that they read."""

import copy
import pickle

import numpy as np
import pytest

import oldmaid
from helpers import Uniform, generator, random_legal, same, single, vector
from oldmaid import AgentError, InputError
from oldmaid.view import Event


class Counting:
    """Its state is its number of decisions, and it always makes legal move number that many."""

    def __init__(self):
        self.states = []

    def initial_state(self, count):
        return np.zeros((count, 1), np.int64)

    def step(self, observations, masks, state):
        self.states.append(state[:, 0].tolist())
        ranks = masks.cumsum(axis=1)
        return masks * (ranks == 1 + state % ranks[:, -1:]), state + 1


def test_the_history_tells_each_seat_what_it_saw():
    env = oldmaid.env(players=3, fan="sorted", history=2)
    env.reset(options={"hands": [["2C", "3C"], ["2D", "4C"], ["3D", "4D", "Joker"]]})
    assert env.view("player_0").events == ()
    env.step(env.layout.raise_action("4"))
    env.step(env.layout.draw_action(2))
    drawer, other, giver = (env.view(seat).events for seat in env.agents)
    assert drawer == (Event(2, 0, 3, True, False, False, True, "Joker", True, None, True),)
    assert other == (Event(1, 2, 3, True, False, False, True, None, False, None, True),)
    assert giver == (Event(0, 1, 3, True, False, False, True, "Joker", True, "4", True),)
    assert list(env.layout.parts)[-1] == "history"


@pytest.mark.parametrize("history", [-1, 257, 1.5])
def test_a_history_past_its_limit_is_refused(history):
    with pytest.raises(InputError, match="history should be"):
        oldmaid.env(history=history)


def test_each_agent_gets_the_parts_that_it_asks_for_and_memory_does_not_grow():
    widths = set()

    class Reader(Uniform):
        history = 5

        def probabilities(self, observations, masks):
            widths.add(observations.shape[1])
            return super().probabilities(observations, masks)

    sizes = set()
    for rounds in (1, 10_000):
        envs = vector(4, opponents=[Reader()], history=2, memory=True, match_rounds=rounds)
        seen, _ = envs.reset(seed=0)
        envs.step(seen["action_mask"].argmax(axis=1))
        sizes.add(len(pickle.dumps(envs._tables.batch.in_play())))
    assert widths == {oldmaid.env(players=2, history=5).layout.size}
    assert len(sizes) == 1


def test_a_state_is_kept_for_each_table_and_seat_and_starts_afresh_with_each_match():
    options = {"pool": [Counting(), Counting(), "bruno"], "players": 3, "match_rounds": 2}
    envs, alone = vector(5, **options), [single(**options) for _ in range(5)]
    seen, rng = envs.reset(seed=0)[0], generator()
    outcomes, ends = [(env.reset(seed=row)[0], 0, False) for row, env in enumerate(alone)], 0
    for _ in range(120):
        assert same(list(seen["observation"]), [one[0]["observation"] for one in outcomes])
        actions = random_legal(seen["action_mask"], rng)
        seen = envs.step(actions)[0]
        ends += sum(one[2] for one in outcomes)
        outcomes = [
            (env.reset()[0], 0, False) if one[2] else env.step(action)
            for env, action, one in zip(alone, actions, outcomes, strict=True)
        ]
    assert ends > 5


def test_a_state_lasts_through_a_matchs_rounds_and_no_longer():
    env = oldmaid.env(players=2, match_rounds=3)
    for seed in range(2):
        agent = Counting()
        env.reset(seed=seed)
        for seat in env.agent_iter():
            action = env.act(agent if seat == "player_1" else "mochi")
            assert env.act(agent if seat == "player_1" else "mochi") == action
            env.step(action)
        assert agent.states == [[number] for number in range(len(agent.states))]
        assert len(agent.states) == sum(len(replay.moves) for replay in env.replays()) // 2


@pytest.mark.parametrize(
    "copied", [lambda env: env.clone(), copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)
def test_a_state_survives_a_copy_and_is_then_its_own(copied):
    def rest(env, steps):
        return [env.step(int(env.action_masks().argmax()))[0] for _ in range(steps)]

    env = single(opponents=[Counting()], match_rounds=9)
    env.reset(seed=0)
    rest(env, 7)
    twin = copied(env)
    assert same(rest(env, 30), rest(twin, 30))


def test_replays_follow_an_agents_state_across_rounds():
    env, ended, places = single(opponents=[Counting()], match_rounds=6), False, {}
    env.reset(seed=0)
    while not ended:
        _, _, ended, _, info = env.step(int(env.action_masks().argmax()))
        places[info["rounds"]] = info["place"]
    told = [2 if " last  you" in replay.tell() else 1 for replay in env.replays()]
    assert told == [places[number] for number in range(1, 7)]


def test_a_redeal_leaves_other_seats_no_state():
    env, agent = oldmaid.env(players=2), Counting()
    env.reset(seed=0)
    for _ in range(4):
        env.step(env.act(agent))
    env.redeal("player_0", 0)
    asked = {}
    for _ in range(2):
        seat = env.agent_selection
        env.step(env.act(agent))
        asked[seat] = agent.states[-1]
    assert asked == {"player_0": [2], "player_1": [0]}


@pytest.mark.parametrize(
    ("method", "broken", "cause"),
    [
        (
            "initial_state",
            lambda count: np.zeros(count + 1),
            "initial state of float64 with the shape",
        ),
        ("initial_state", lambda count: [None] * count, "initial state of object"),
        ("initial_state", lambda count: (np.zeros(count),) * 2, "join the parts of its state"),
        ("initial_state", lambda count: 1 / 0, "raised ZeroDivisionError.* in initial_state"),
        (
            "step",
            lambda o, m, s: (m / m.sum(1, keepdims=True), s[:, 0]),
            r"state of the shape \(\d,\), not",
        ),
        ("step", lambda o, m, s: (m / m.sum(1, keepdims=True), s + 0.5), "state of float64, where"),
        ("step", lambda o, m, s: m / m.sum(1, keepdims=True), "must return the probabilities and"),
    ],
)
def test_a_bad_state_is_named(method, broken, cause):
    setattr(agent := Counting(), method, broken)
    with pytest.raises(AgentError, match=f"agent Counting .*{cause}"):
        vector(4, opponents=[agent]).reset(seed=0)


def test_two_agents_of_one_class_need_names_to_be_asked_at_one_seat():
    env, one, other = oldmaid.env(players=2), Counting(), Counting()
    env.reset(seed=0)
    assert env.act(one) == env.act(one)
    with pytest.raises(InputError, match="give each a name"):
        env.act(other)
    other.name = "other"
    env.act(other)
    assert one.states == other.states == [[0]]
