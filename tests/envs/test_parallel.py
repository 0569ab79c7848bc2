import pickle
from types import SimpleNamespace

import numpy as np
import pettingzoo
import pytest
from hypothesis import given, settings
from pettingzoo import test as zoo
from pettingzoo.utils import parallel_to_aec

import oldmaid
from helpers import games, generator, random_legal, same
from oldmaid import InputError


@pytest.mark.filterwarnings("ignore:a masked-out action")  # the seed test samples without masks
@pytest.mark.parametrize(
    "options",
    [{}, {"simple": True}, {"players": 2, "memory": True, "match_rounds": 3}, {"max_draws": 1}],
    ids=str,
)
def test_pettingzoos_checks(options):
    zoo.parallel_api_test(oldmaid.parallel_env(**options))
    zoo.parallel_seed_test(lambda: oldmaid.parallel_env(**options), num_cycles=50)


def test_pettingzoos_check_of_max_cycles():
    """It sends no masks and no seed, and wants every seat to step in every cycle. Twelve seats
    cannot finish a round in its four steps."""

    def make(max_cycles):
        return oldmaid.parallel_env(12, simple=True, max_cycles=max_cycles)

    zoo.max_cycles_test(
        SimpleNamespace(parallel_env=make, env=lambda **k: parallel_to_aec(make(**k)))
    )


@settings(max_examples=25)
@given(games())
def test_it_plays_as_the_aec_environment_and_idle_seats_can_only_wait(game):
    options = game[0] | {"match_rounds": 2, "max_draws": 15, "illegal": "error"}
    env, turns, rng = oldmaid.parallel_env(**options), oldmaid.env(**options), generator()
    seen, infos = env.reset(seed=1)
    turns.reset(seed=1)
    while env.agents:
        assert env.agents == env.possible_agents
        assert env.to_act == turns.agent_selection
        for seat, own in seen.items():
            assert same(own["observation"], turns.observe(seat)["observation"])
            assert seat == env.to_act or np.flatnonzero(own["action_mask"]).tolist() == [0]
        actions = {seat: random_legal(own["action_mask"], rng) for seat, own in seen.items()}
        infos["player_0"]["stray"] = 1  # as SuperSuit writes in it
        turns.step(actions[env.to_act])
        seen, *outcome, infos = env.step(actions)
        assert outcome == [turns.rewards, turns.terminations, turns.truncations]
        assert infos == turns.infos
    assert env.to_act is None
    assert env.replays() == turns.replays()


def test_only_the_seat_to_act_can_forfeit():
    env = oldmaid.parallel_env(2, first=1)
    env.reset(seed=0)
    *_, infos = env.step({"player_0": 0, "player_1": 20})
    assert (env.to_act, infos["player_1"]["illegal"]) == ("player_1", 0)
    with pytest.warns(UserWarning, match="forfeited"):
        _, rewards, terminated, _, infos = env.step({"player_0": 0, "player_1": 0})
    assert (rewards, infos["player_1"]["illegal"]) == ({"player_0": 1, "player_1": -1}, 1)
    assert all(terminated.values())
    with pytest.raises(InputError, match="the episode is over"):
        env.step({})


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([0, 0], "a dict of actions"),
        ({"player_1": 0}, "player_0 is to act"),
        ({"player_0": 0, "player_2": 0}, "unknown seat"),
        ({"player_0": 0, "player_1": 99}, "outside the action space"),
        ({"player_0": 0, "player_1": 1}, "player_1, who is to wait"),
        ({"player_0": 99, "player_1": 0}, "not one of 0 to 28"),
    ],
)
def test_refused_actions_change_nothing(actions, cause):
    env = oldmaid.parallel_env(2, first=1, illegal="error")
    with pytest.raises(InputError, match="call reset"):
        env.step(actions)
    env.reset(seed=0)
    before = env.state()
    with pytest.raises(InputError, match=cause):
        env.step(actions)
    assert same(env.state(), before)


@pytest.mark.parametrize("options", [{"simple": "no"}, {"max_cycles": 0}, {"max_cycles": 1.5}])
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        oldmaid.parallel_env(**options)


def test_a_pickled_copy_keeps_the_round():
    env = oldmaid.parallel_env(simple=True)
    env.reset(seed=0)
    twin = pickle.loads(pickle.dumps(env))
    for _ in range(10):
        assert same(*(one.step(dict.fromkeys(env.agents, 2)) for one in (twin, env)))


def test_the_registry_where_there_is_one():
    if pettingzoo.__version__.startswith("1.26."):
        assert not hasattr(pettingzoo, "make")
        return
    assert pettingzoo.make("aec", "OldMaid-v0", players=3).possible_agents[-1] == "player_2"
    assert pettingzoo.make("parallel", "OldMaid-v0").action_space("player_0").n == 29
    env = pettingzoo.make("parallel", "OldMaidSimple-v0", max_cycles=7)
    assert (env.action_space("player_0").n, env.max_cycles) == (5, 7)
