"""Threads, and asking agents ahead, change how long a step takes and nothing else."""

import multiprocessing
import os
import pickle
import threading
import time

import numpy as np
import pytest

import oldmaid
from helpers import Wrapped, generator, random_legal, same, vector
from oldmaid import Habit
from oldmaid.threads import share_out

TINY = {"pictures": [["Cat", "Cat"], ["Peter"]]}  # a row of its masks is shorter than a vector


def trajectory(envs, steps=12):
    seen, chooser, kept = envs.reset(seed=0)[0], generator(), []
    for _ in range(steps):
        seen, *rest = envs.step(random_legal(seen["action_mask"], chooser))
        kept.append((seen, *rest))
    return tuple(kept)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rules": TINY, "players": 2},
        {"memory": True, "history": 3, "stake": 0.5, "pool": "train-pool"},
        {"opponents": [Wrapped(Habit(0.3, 0.3, 0.5)), "bruno"], "max_draws": 10**6},
    ],
)
def test_any_number_of_threads_gives_the_same_steps(options, monkeypatch):
    monkeypatch.setattr("oldmaid.tables.batch._QUICK_ROWS", 16)
    alone = trajectory(vector(333, **options))
    for threads in (2, 5):
        assert same(trajectory(vector(333, threads=threads, **options)), alone)


def test_a_threads_last_row_does_not_stay_in_the_next_threads_first(monkeypatch):
    def last_to_first(work, pieces, threads):
        return [work(piece) for piece in pieces[::-1]][::-1]

    monkeypatch.setattr("oldmaid.tables.batch._QUICK_ROWS", 16)
    # The last thread, left to itself, writes its own share and then those before it.
    monkeypatch.setattr("oldmaid.tables.outputs.share_out", last_to_first)
    for options in ({}, {"rules": TINY, "players": 2}):
        assert same(
            trajectory(vector(333, threads=4, **options)), trajectory(vector(333, **options))
        )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_work_after_a_fork_and_in_a_copy():
    envs = vector(4096, threads=2)
    expected = trajectory(envs, 3)
    assert same(trajectory(pickle.loads(pickle.dumps(envs)), 3), expected)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(not same(trajectory(envs, 3), expected)), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_shared_work_can_share_its_own_and_keeps_its_order():
    def row(number):
        return share_out(lambda column: (number, column), range(5), 3)

    for _ in range(50):
        assert share_out(row, range(7), 4) == [[(n, c) for c in range(5)] for n in range(7)]


@pytest.mark.parametrize("fails_here", [True, False])
def test_a_failure_in_either_thread_is_raised_once_the_other_has_finished(fails_here):
    both, finished, here = threading.Barrier(2, timeout=60), [], threading.current_thread()

    def work(_):
        both.wait()
        if (threading.current_thread() is here) == fails_here:
            raise KeyError("in a piece")
        time.sleep(0.05)
        finished.append(True)

    with pytest.raises(KeyError, match="in a piece"):
        share_out(work, range(2), 2)
    assert finished == [True]


@pytest.mark.parametrize("threads", [0, 257, 1.5, "2"])
def test_a_bad_number_of_threads_is_refused(threads):
    with pytest.raises(oldmaid.InputError, match="threads must be"):
        vector(2, threads=threads)


def test_a_python_agent_is_asked_far_less_often_and_plays_the_same(monkeypatch):
    def play():
        agent = Wrapped(Habit(0.3, 0.3, 0.5, 0.4), memory=True)
        return trajectory(vector(64, opponents=[agent] * 3), 40), len(agent.shapes)

    ahead, calls = play()
    monkeypatch.setattr("oldmaid.tables.asking._FEW_TABLES", 0)
    in_turn, more_calls = play()
    assert same(ahead, in_turn)
    assert calls < 0.6 * more_calls


def test_an_agent_that_fails_only_when_it_draws_is_blamed_for_that_move():
    class BadDrawer(Wrapped):
        def probabilities(self, observations, masks):
            return np.where(
                observations[:, 1:2], np.nan, super().probabilities(observations, masks)
            )

    with pytest.raises(oldmaid.AgentError, match="returned NaN in seat"):
        trajectory(vector(8, opponents=[BadDrawer(Habit())] * 3))
