"""Self-play with a magnet, what a run logs of its behaviour, and its threads."""

import math
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from helpers import ROOT
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents import load
from oldmaid_agents.provenance import training_of
from oldmaid_agents.solver import solve
from oldmaid_training import seeds, train
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.run import Run
from runs import rows_of, settings

BLUFFER = ROOT / "configs" / "bluffer.toml"
QUICK = {"tables": 64, "steps": 4096, "eval_rounds": 0, "validations": 4, "validation_rounds": 20}


def run_of(**values):
    config = TrainConfig(validations=0, **values)
    return Run(config, config.table.opponents_in_training(), Ranks())


def test_self_play_keeps_its_least_exploitable_version_and_says_so(command):
    flags = settings(tables=64, eval_rounds=0, validations=6, validation_rounds=20, snapshots=6)
    ran = command(
        "train", BLUFFER, *flags, "--steps", 6144, "--set", "learning_rate=0.03", "--out", "a"
    )
    game, logged = Game(Options(stake=0.1), 2), rows_of("a/validation.csv")
    snapshots = [load(path) for path in sorted(Path("a/snapshots").iterdir())]
    assert [training_of(one).steps for one in snapshots] == [row["steps"] for row in logged]
    exact = [solve.exploitability(game, one) for one in snapshots]
    assert exact == pytest.approx([row["exploitability"] for row in logged])
    assert solve.exploitability(game, load("a/best.safetensors")) == min(exact) < exact[-1]
    assert f"exploitability {exact[-1]:.6f} at joker, stake 0.1" in ran.out
    assert f"validated: {min(exact):.6f}" in ran.out
    assert "Wrote a.pdf" in command("plot", "a", "--out", "a.pdf").out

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


def test_a_magnet_that_never_moves_holds_the_policy_where_it_began():
    def entropy(**more):
        run = run_of(vs="rusty", tables=256, steps=400_000, entropy_bonus=0.0, **more)
        [*run.updates()]
        return run.progress.points[-1].entropy

    assert entropy(magnet=10.0, magnet_rate=0.0) > entropy() + 0.2


@pytest.mark.slow
def test_the_magnet_converges_where_plain_self_play_goes_round(tmp_path):
    def left(name, **more):
        run = train(
            BLUFFER, out=tmp_path / name, steps=8_000_000, validations=1, eval_rounds=0, **more
        )
        return 2 * run.progress.validations[-1].exploitability

    assert left("magnet") < 0.1 < 0.28 < left("plain", magnet=0.0, momentum=0.9)


@pytest.mark.parametrize("algorithm", ["native", pytest.param("sb3", marks=pytest.mark.slow)])
def test_the_logged_rates_are_the_learners(algorithm):
    run = run_of(
        vs="bruno", tables=1024, steps=100_000, algorithm=algorithm, stake=0.1, learning_rate=1e-9
    )
    [*run.updates()]
    last = run.progress.points[-1]
    # A fresh network gives each legal action the same chance, so it passes as often as it shows it.
    assert last.bluff_rate == pytest.approx(1 - 2 * last.raise_old_maid_rate, abs=0.12)
    assert 0.15 < last.take_rate < 0.5
    exact = solve.solve(
        run.config.table.game(), run.agent("fresh"), run.fixed_opponents
    ).mean_reward
    assert last.mean_reward == pytest.approx(exact, abs=5 / math.sqrt(last.rounds))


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
            run.algorithm.update(seeds.for_update(0, 0, 0))
        return counter.count

    assert waits() == waits(minibatch=64, epochs=3, rollout_steps=32)
