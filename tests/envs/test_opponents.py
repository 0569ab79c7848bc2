"""Opponents by name and by weight, and changing them while tables play."""

import copy
import shutil

import gymnasium
import numpy as np
import pytest

import oldmaid
from helpers import ENV_ID, ROOT, Uniform, generator, random_legal, same, single, vector
from oldmaid import Habit, InputError, Style
from oldmaid.agents import BOTS

STORED = ROOT / "agents" / "oldmaid_agents" / "trained" / "rusty.safetensors"


class Reader:
    """Its every move depends on all that it sees, and on all that it has seen."""

    def __init__(self, **parts):
        vars(self).update(parts)

    def initial_state(self, count):
        return np.zeros((count, 1), np.int64)

    def step(self, observations, masks, state):
        state = state + (observations * np.arange(observations.shape[1])).sum(1, int, keepdims=True)
        ranks = masks.cumsum(axis=1)
        return masks * (ranks == 1 + state % ranks[:, -1:]), state


def members(pool, tables=500):
    return vector(tables, opponents=[pool], labels=True).reset(seed=0)[1]["labels"]["member"][:, 0]


def test_a_dict_draws_as_the_same_weights_do_in_text():
    weights = {"bruno": 0.7, Uniform(): np.float32(0.3), "test-pool.copying": 2}
    assert np.array_equal(members(weights), members("bruno*0.7/mochi*0.3/test-pool.copying*2"))


@pytest.mark.parametrize("weight", [0, -1, float("nan"), float("inf"), "2", True, None])
def test_a_bad_weight(weight):
    with pytest.raises(InputError, match="'rusty' needs a weight above 0"):
        members({"bruno": 1, "rusty": weight})


def test_whatever_the_commands_take_is_an_opponent():
    (pool,) = single(
        opponents=[["generalist", "guard(bruno, 0.2)*2/Habit(0.5)", "bayes"]]
    ).opponents
    assert pool.name == "generalist/guard(bruno, 0.2)/guard(bruno, 0.2)/Habit(0.5, 0, None)/bayes"
    for named in STORED, str(STORED), {STORED: 2}, f"{STORED}*2/bruno":
        assert str(STORED) in single(opponents=[named]).opponents[0].name


def test_act_takes_a_name():
    (env := oldmaid.env()).reset(seed=0)
    assert env.last()[0]["action_mask"][env.act("generalist")]


SWITCHING = Style("read", BOTS["bruno"], BOTS["rusty"], span="few")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["bruno", "train-pool"], [Reader(memory=True, history=9), "generalist"]),
        (["bruno", "veteran"], ["veteran", "mochi"]),
        ([SWITCHING, Reader(memory=True, history=3)], [Reader(memory=True, history=7), "champion"]),
        ([Reader(history=5), [Reader(dossiers=True), "generalist"]], ["mochi", SWITCHING]),
    ],
)
def test_each_table_plays_out_its_match_and_then_meets_the_new_opponents(before, after):
    options = {"match_rounds": 3, "memory": True, "history": 2, "max_draws": 60}
    envs, rng = vector(6, opponents=before, **options), generator()
    seen = envs.reset(seed=0)[0]
    for _ in range(25):
        seen, _, terminated, truncated, _ = envs.step(random_legal(seen["action_mask"], rng))
    unchanged, over = copy.deepcopy(envs), terminated | truncated
    envs.set_opponents(after)
    envs.set_opponents(after)  # which must not forget who is still seated
    alone = {}
    for _ in range(200):
        actions, dealing = random_legal(seen["action_mask"], rng), terminated | truncated
        seen, rewards, terminated, truncated, _ = envs.step(actions)
        as_before = unchanged.step(np.where(over, unchanged.action_masks().argmax(axis=1), actions))
        for row in range(6):
            if dealing[row]:
                over[row], alone[row] = True, single(opponents=after, **options)
                due = alone[row].reset(options={"deal": envs.deal_codes()[row]})[0], 0
            elif over[row]:
                due = alone[row].step(actions[row])
            else:
                due = {"observation": as_before[0]["observation"][row]}, as_before[1][row]
            assert same(
                (seen["observation"][row], float(rewards[row])),
                (due[0]["observation"], float(due[1])),
            )
    assert over.all()


def test_an_opponent_that_stays_keeps_its_label_and_one_that_leaves_has_none():
    stays = Uniform()
    envs = vector(
        200, opponents=[[stays, "bruno"]], labels=True, match_rounds=9, render_mode="ansi"
    )
    seen, info = envs.reset(seed=0)
    envs.opponents = [{"rusty": 1, stays: 1}]
    after = envs.step(seen["action_mask"].argmax(axis=1))[-1]["labels"]["member"][:, 0]
    assert np.array_equal(after, np.where(info["labels"]["member"][:, 0] == 0, 1, -1))
    assert ["an earlier opponent" in text for text in envs.render()] == (after == -1).tolist()


def lowest_action(view):
    return view.legal_actions[0]


@pytest.mark.parametrize("stays", ["generalist", "Habit(0.2)", STORED, lowest_action])
def test_an_opponent_that_is_named_again_is_the_one_that_sits_there(stays):
    envs = vector(4, opponents=[stays], labels=True, match_rounds=9)
    envs.reset(seed=0)
    envs.set_opponents([["bruno", stays]])
    labels = envs.step(envs.action_masks().argmax(axis=1))[-1]["labels"]
    assert labels["member"][:, 0].tolist() == [1] * 4


def test_a_file_that_was_replaced_is_a_new_opponent(tmp_path):
    latest = shutil.copy(STORED, tmp_path / "latest.safetensors")
    envs = vector(4, opponents=[latest], labels=True, match_rounds=9)
    envs.reset(seed=0)
    shutil.copy(STORED.with_stem("bluffer"), latest)
    envs.set_opponents([latest])
    labels = envs.step(envs.action_masks().argmax(axis=1))[-1]["labels"]
    assert labels["member"][:, 0].tolist() == [-1] * 4


def test_one_seat_cannot_be_assigned_to_no_effect():
    with pytest.raises(TypeError):
        vector(2).opponents[0] = "mochi"


def test_one_table_changes_at_its_next_reset():
    env = gymnasium.make(ENV_ID, opponents=["bruno"] * 2, labels=True)
    env.unwrapped.set_opponents(pool=Habit(0.25))
    assert env.reset(seed=0)[1]["labels"]["habit"][:, 0].tolist() == [0.25, 0.25]


@pytest.mark.parametrize(
    ("opponents", "cause"),
    [
        (None, "takes opponents, or a pool"),
        (["bruno"], "need 3 opponents, not 1"),
        (["bruno", "rusty", "reader"], "made for joker at 2 seats"),
        ([{}] * 3, "names none"),
    ],
)
def test_opponents_that_are_refused_change_nothing(opponents, cause):
    envs = vector(2)
    with pytest.raises(InputError, match=cause):
        envs.set_opponents(opponents)
    assert [pool.name for pool in envs.opponents] == ["bruno", "rusty", "mochi"]
