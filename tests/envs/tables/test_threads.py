"""Threads change how long a step takes and nothing else."""

import multiprocessing
import os
import pickle
import sys
import threading
import time

import numpy as np
import pytest

import oldmaid
from helpers import Wrapped, generator, random_legal, same, vector
from oldmaid import Habit
from oldmaid.agents.lots import as_pool
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.tables.play import Tables
from oldmaid.threads import share_out, thread_count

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
def test_any_number_of_threads_gives_the_same_steps(options):
    tables = 5 * 1024 + 13  # enough to wake five threads
    alone = trajectory(vector(tables, **options))
    for threads in (2, 5):
        assert same(trajectory(vector(tables, threads=threads, **options)), alone)


def test_a_threads_last_row_does_not_stay_in_the_next_threads_first(monkeypatch):
    def last_to_first(work, pieces, threads):
        return [work(piece) for piece in pieces[::-1]][::-1]

    monkeypatch.setattr("oldmaid.tables.batch._QUICK_ROWS", 16)
    monkeypatch.setattr("oldmaid.tables.batch._QUICKER_ROWS", 16)
    monkeypatch.setattr("oldmaid.tables.batch.share_out", last_to_first)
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


def test_every_piece_is_done_once_however_the_threads_are_interrupted():
    done, usual = [], sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        share_out(done.append, range(5000), 8)
    finally:
        sys.setswitchinterval(usual)
    assert sorted(done) == list(range(5000))


def test_an_agent_is_asked_once_about_each_position_that_arises():
    agent = Wrapped(Habit(0.3, 0.3, 0.5, 0.4))
    tables = Tables(Game(Options(), 3), [as_pool(agent)] * 3, 40, keep_results=True)
    tables.reset(seed=0)
    asked = sum(shape[0] for shape in agent.shapes)
    assert asked == 2 * tables.batch.results["draws"].sum()


def test_an_agent_that_fails_only_when_it_draws_is_blamed_for_that_move():
    class BadDrawer(Wrapped):
        def probabilities(self, observations, masks):
            return np.where(
                observations[:, 1:2], np.nan, super().probabilities(observations, masks)
            )

    with pytest.raises(oldmaid.AgentError, match="returned NaN in seat"):
        trajectory(vector(8, opponents=[BadDrawer(Habit())] * 3))


def test_every_core_means_those_that_the_process_may_use(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # which counts as a container's quota does
    assert thread_count(None) == 1
