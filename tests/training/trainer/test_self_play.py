"""Self-play with a magnet, what a run logs of its behaviour, and its threads."""

from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import oldmaid
from helpers import ROOT, within_sampling_error
from oldmaid.agents.lots import as_pool
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents import load
from oldmaid_agents.loading import users_module, using_networks
from oldmaid_agents.solver import solve
from oldmaid_training import seeds, train
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.profiles import TAKE, move_rates
from oldmaid_training.trainer.plan import new_run
from oldmaid_training.trainer.ppo import NativePPO
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.run import Run
from runs import rows_of, settings

BLUFFER = ROOT / "configs" / "bluffer.toml"
QUICK = {"tables": 64, "steps": 4096, "eval_rounds": 0, "validations": 4, "validation_rounds": 20}


def run_of(**values):
    start = new_run({"validations": 0} | values)
    return Run(start, start.config.table.opponents_in_training(), Ranks())


def test_self_play_keeps_its_least_exploitable_version_and_says_so(command, monkeypatch):
    # Each update leaves it part of the way from play at random to `bluffer`, which the third is.
    shares, update = iter([0, 0.5, 1, 0.25]), NativePPO.update
    bluffer = load("bluffer").at_table(oldmaid.env(players=2).layout).network.weights()

    def scripted(ppo, generator):
        played, share = update(ppo, generator), next(shares, 1)
        ppo.network.load_weights({k: v * (share if "head" in k else 1) for k, v in bluffer.items()})
        return played

    monkeypatch.setattr(NativePPO, "update", scripted)
    flags = settings(
        tables=64, rollout_steps=16, eval_rounds=0, validations=4, validation_rounds=20
    )
    ran = command("train", BLUFFER, *flags, "--steps", 4096, "--set", "snapshots=4", "--out", "a")
    game, logged = Game(Options(stake=0.1), 2), rows_of("a/validation.csv")
    snapshots = [load(path) for path in sorted(Path("a/snapshots").iterdir())]
    assert [one.training.steps for one in snapshots] == [row["steps"] for row in logged]
    exact = [solve.exploitability(game, one) for one in snapshots]
    assert exact == pytest.approx([row["exploitability"] for row in logged])
    assert solve.exploitability(game, load("a/best.safetensors")) == exact[2] == min(exact)
    assert f"exploitability {exact[-1]:.6f} at joker, stake 0.1" in ran.out
    assert f"validated: {min(exact):.6f}" in ran.out

    again = settings(snapshots=1, steps=256)
    command("train", BLUFFER, *flags, *again, "--out", "a", "--overwrite")
    assert [path.name for path in Path("a/snapshots").iterdir()] == ["snapshot-1.safetensors"]


def test_a_run_with_a_magnet_resumes_to_the_same_weights_and_snapshots(tmp_path):
    options = QUICK | {"snapshots": 2, "magnet_rate": 0.3}
    whole = train(BLUFFER, out=tmp_path / "whole", **options).folder
    train(BLUFFER, out=tmp_path / "cut", callback=lambda now: now.updates < 9, **options)
    cut = train(BLUFFER, out=tmp_path / "cut", resume=True, **options).folder
    for name in ("agent", "best", "snapshots/snapshot-1", "snapshots/snapshot-2"):
        assert (cut / f"{name}.safetensors").read_bytes() == (
            whole / f"{name}.safetensors"
        ).read_bytes()


def test_the_magnet_follows_at_its_rate_and_pulls_the_policy_towards_its_own():
    def bias_after_an_update(magnets):
        run = run_of(vs="self", tables=64, steps=10**6, minibatch=64, magnet=100, magnet_rate=0.25)
        magnet = run.learner.algorithm.magnet
        magnet.head.bias[0] = magnets  # of raising nothing
        began = magnet.weights()
        next(run.updates())
        for name, own in run.network.weights().items():
            expected = 0.75 * began[name] + 0.25 * own
            assert magnet.weights()[name] == pytest.approx(expected, abs=1e-6)
        return run.network.head.bias[0].item()

    furthest = 16 * 0.003  # that Adam moves a weight in 16 steps, all of them one way
    assert bias_after_an_update(3) == pytest.approx(furthest, rel=0.3)
    assert bias_after_an_update(-3) == pytest.approx(-furthest, rel=0.3)


@pytest.mark.slow
def test_the_magnet_converges_where_plain_self_play_goes_round(tmp_path):
    def left(name, **more):
        """Over the second half of the run, because where a circle ends is luck."""
        options = {"steps": 8_000_000, "validations": 20, "validation_rounds": 1, "eval_rounds": 0}
        rows = train(BLUFFER, out=tmp_path / name, **options, **more).progress.validations
        return np.mean([row.exploitability for row in rows[10:]])

    assert left("magnet") < left("plain", magnet=0.0, momentum=0.9) / 2


class Habitual(torch.nn.Module):
    habit = oldmaid.Habit(0.6, 0.3, 0.2)

    def __init__(self, layout):
        super().__init__()
        self.value = torch.nn.Linear(layout.size, 1)

    def forward(self, observations, masks):
        probs = self.habit.probabilities(observations.numpy(), masks.numpy())
        return torch.tensor(probs).clamp(min=1e-9).log(), self.value(observations)


@pytest.mark.parametrize("algorithm", ["native", pytest.param("sb3", marks=pytest.mark.slow)])
def test_the_logged_rates_are_the_learners(algorithm):
    with using_networks(Habitual):
        network = users_module(Habitual).name
        run = run_of(vs="bruno", tables=512, steps=80_000, algorithm=algorithm, network=network)
    [*run.updates()]
    last, behind = run.progress.points[-1], run.progress.behaviour_at_point
    assert within_sampling_error(last.raise_old_maid_rate, 0.6, behind.offers)
    assert within_sampling_error(last.take_rate, 0.2, behind.raises_faced)
    assert 0.15 < last.bluff_rate < 0.4  # under 0.3, as a lone Old Maid has no plain card beside it
    assert min(behind.offers, behind.raises_faced) > 200
    assert last.mean_reward == pytest.approx(1 - 2 * last.last_rate)


def test_any_number_of_threads_gives_the_same_weights():
    def weights(threads):
        run = run_of(vs="self/past/champion,rusty,bruno", steps=100_000, threads=threads)
        [*run.updates()]
        return {name: array.tobytes() for name, array in run.network.weights().items()}

    assert weights(1) == weights(3)


def test_an_update_waits_for_its_device_no_more_often_when_it_has_more_steps():
    class Waits(TorchDispatchMode):
        count = 0

        def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
            waiting = torch.ops.aten._local_scalar_dense, torch.ops.aten.nonzero
            self.count += operation.overloadpacket in waiting
            return operation(*arguments, **keywords or {})

    def waits(**more):
        run = run_of(tables=64, steps=10**6, threads=1, magnet=0.1, **more)
        with Waits() as counter:
            run.learner.algorithm.update(seeds.for_update(0, 0, 0))
        return counter.count

    assert waits() == waits(minibatch=64, epochs=3, rollout_steps=32)


class Shifting(Habitual):
    """Its habit changes with its hand, so a sample must spread over the round to give its rates."""

    def forward(self, observations, masks):
        habits = oldmaid.Habit(0.1, 0.8, 0.1), oldmaid.Habit(0.8, 0.1, 0.9)
        early, late = (habit.probabilities(observations.numpy(), masks.numpy()) for habit in habits)
        probs = np.where(masks.sum(axis=1, keepdims=True).numpy() > 4, early, late)
        return torch.tensor(probs).clamp(min=1e-9).log(), self.value(observations)


@pytest.mark.parametrize(
    "table",
    [
        {"vs": "self"},
        pytest.param({"vs": "self,self", "match_rounds": 3}, marks=pytest.mark.slow),
    ],
)
def test_the_logged_rates_are_those_of_profile(table):
    with using_networks(Shifting):
        run = run_of(network=users_module(Shifting).name, tables=32, steps=25_000, **table)
    [*run.updates()]
    agent, game = run.agent("shifting"), run.config.table.game()
    opponents = [as_pool(agent if name == "self" else name) for name in run.config.table.vs]
    profile = move_rates(Entrant.of(agent), game, opponents, Sampling(4000, 0, 1))
    overall = [rate for rate in profile if rate.opponent is None and rate.hand_size is None]
    for column, move in (
        ("raise_old_maid", "raise-old-maid"),
        ("bluff", "raise-plain"),
        ("take", TAKE),
    ):
        cases = [r for r in overall if r.move == move and (r.holding_old_maid or move == TAKE)]
        expected = np.average([r.rate for r in cases], weights=[r.cases for r in cases])
        logged = np.mean([getattr(point, f"{column}_rate") for point in run.progress.points])
        assert logged == pytest.approx(expected, abs=0.025), column
