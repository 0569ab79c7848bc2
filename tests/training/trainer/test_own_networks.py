"""Users' networks that have a state, losses of their own, or the simple view."""

import json
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import oldmaid
import oldmaid_agents
from helpers import generator, same
from oldmaid import AgentError, Habit, InputError
from oldmaid_agents.loading import users_module, using_networks
from oldmaid_training import exploit, train
from oldmaid_training.evaluation import benchmark
from oldmaid_training.trainer import checkpoint, ppo
from oldmaid_training.trainer.plan import new_run
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.run import Run
from oldmaid_training.trainer.through_time import replay
from own_networks import Reading, Recurrent
from runs import rows_of, settings

QUICK = {"tables": 32, "rollout_steps": 8, "steps": 1024, "eval_rounds": 0, "validations": 0}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_of(network, **values):
    with using_networks(network):
        start = new_run({"network": users_module(network).name, "history": 1} | QUICK | values)
        return Run(start, start.config.table.opponents_in_training(), Ranks())


@pytest.mark.parametrize(("kind", "vs"), [(Recurrent, "self,past/bruno"), (Reading, "rusty")])
def test_replayed_from_the_stored_states_it_gives_the_probabilities_that_it_played_with(kind, vs):
    run = run_of(kind, vs=vs, match_rounds=2, max_draws=40)
    (tables,), opened, longest = run.learner.algorithm.tables, 0, 0
    for number in range(12):
        played, _ = tables.play(generator(number), 1)
        opened += played.history["opens_match"].sum()
        longest = max(longest, played.history["sequence"].unique(return_counts=True)[1].max())
        for part in ppo._split([played], 3):
            weights = replay(run.network, part).logits.T + part.log_counts
            chosen = weights.log_softmax(dim=1).gather(1, part.choices[:, None])[:, 0]
            assert chosen.tolist() == pytest.approx(part.log_probs.tolist(), abs=1e-4)
    assert (opened > 64, longest >= 4) == (True, True)


def test_a_state_lasts_for_a_seats_match_in_training_and_in_play():
    class Counting(torch.nn.Module):
        """Its value is the number of its decisions, and the history says when a match is new."""

        def __init__(self, layout):
            super().__init__()
            self.logits, self.events = torch.nn.Linear(1, layout.actions), layout.parts["history"]

        def initial_state(self, count):
            return torch.zeros(count, dtype=torch.int64)

        def forward(self, observations, masks, state):
            nothing_yet = ~observations[:, self.events].any(dim=1)
            assert nothing_yet.equal(state == 0) or torch.is_grad_enabled()
            counts.update(state.tolist())
            return self.logits(observations[:, :1]), 0 * observations[:, 0], state + 1

    counts = set()
    run = run_of(Counting, vs="self/past", match_rounds=2, steps=6000, league_size=2)
    [*run.updates()]
    assert max(counts) > 2 * QUICK["rollout_steps"]
    assert benchmark(run.agent("counting"), [run.agent("other")], match_rounds=2, rounds=40).rounds


def test_gradients_reach_back_through_a_sequence_to_its_initial_state():
    run = run_of(Recurrent, vs="rusty")
    played, _ = run.learner.algorithm.tables[0].play(generator(), 1)
    later = replay(run.network, played).values[~played.history["opens_match"]]
    assert torch.autograd.grad(later.sum(), run.network.module.start)[0].any()


@pytest.mark.slow
def test_what_it_keeps_does_not_grow_with_the_length_of_a_match():
    peaks = []
    for rounds in (1, 1, 10_000):  # the first is a warm-up
        run = run_of(Reading, vs="rusty", match_rounds=rounds, steps=10_000)
        tracemalloc.start()
        [*run.updates()]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    played, _ = run.learner.algorithm.tables[0].play(generator(), 1)
    assert not played.history["opens_match"].any()  # so each is deep in its first match
    assert played.history["sequence"].unique(return_counts=True)[1].max() <= 2 * 8
    assert peaks[2] < 1.5 * peaks[1]


def test_states_that_cannot_fit_in_memory_are_refused(monkeypatch):
    class Vast(Recurrent):
        def initial_state(self, count):
            return torch.zeros(count, 2**20)

    monkeypatch.setattr("oldmaid_training.trainer.footprint.machine_memory", lambda: 2**30)
    with pytest.raises(InputError, match=r"needs 2\.0 GB .* lower the size of .*Vast's state"):
        run_of(Vast, vs="rusty")


def test_large_states_are_measured_a_few_tables_at_a_time(monkeypatch):
    agent, widths = run_of(Recurrent, vs="rusty").agent("own"), []
    whole = benchmark(agent, ["bruno"], rounds=100)
    monkeypatch.setattr("oldmaid_training.evaluation.core.STATE_BYTES_AT_ONCE", 30 * 8 * 4)
    agent.network.module.register_forward_pre_hook(lambda _, given: widths.append(len(given[0])))
    assert benchmark(agent, ["bruno"], rounds=100).last_rate == whole.last_rate
    assert 20 < max(widths) <= 30


def test_a_network_may_write_on_its_state_and_on_its_batch():
    class Writing(Recurrent):
        def initial_state(self, count):
            return torch.zeros(count)

        def forward(self, observations, masks, state):
            logits, values, *_ = super().forward(observations, masks, torch.zeros(len(state), 8))
            return logits, values, state.add_(1), {"decisions": state}

        def losses(self, batch):
            sums.append((batch.labels["member"].add_(1).sum(), batch.returns.add_(1).sum()))
            return {}

    sums, run = [], run_of(Writing, vs="rusty", epochs=2)
    played, _ = run.learner.algorithm.tables[0].play(generator(), 1)
    assert replay(run.network, played).extras["decisions"].equal(played.history["state"] + 1)
    run.learner.algorithm.update(generator())
    assert sums[0] == sums[1]


def test_each_decision_has_the_labels_of_the_seat_that_made_it():
    run = run_of(Reading, vs="self,self", match_rounds=2)
    for number in range(4):
        played, _ = run.learner.algorithm.tables[0].play(generator(number), 1)
        hands = played.features[:, run.network.layout.parts["hand"]]
        holds = hands[:, run.network.layout.odd_class] == 1
        assert (played.labels["old_maid_seat"] == 0).equal(holds)
        assert 0 < holds.sum() < len(holds)


def test_what_a_class_asks_for_counts_through_a_partial_and_in_a_reply():
    assert train(network=partial(Reading), vs="rusty", **QUICK).agent.history == 1
    with pytest.raises(AgentError, match="set simple = True on the class"):
        train(network=lambda layout: Reading(layout), vs="rusty", **QUICK)
    options = QUICK | {"network": "own_networks:Reading", "eval_rounds": 20}
    exploit("bruno", players=3, out="reply.safetensors", **options)
    assert oldmaid_agents.load("reply.safetensors", network=Reading).history == 1


@pytest.mark.parametrize(
    ("start", "cause"),
    [(torch.ones(8) * 1j, "not 1 rows of real numbers"), (torch.ones(8), "in Adam's step")],
)
def test_complex_numbers_are_refused_by_the_classs_name(start, cause):
    class Complex(Recurrent):
        def __init__(self, layout):
            super().__init__(layout)
            self.phase = torch.nn.Parameter(torch.ones(8) * 1j)

        def initial_state(self, count):
            return self.phase.abs() * start.expand(count, -1)

    with pytest.raises(AgentError, match=f"^the network .*Complex .*{cause}$"):
        train(network=Complex, vs="rusty", **QUICK)


@pytest.mark.parametrize("network", [None, Reading])
def test_a_small_share_of_a_mix_has_room_for_a_decision_in_every_minibatch(network):
    options = QUICK | {"tables": 64, "minibatch": 8, "mix": [{"tables": 1}], "steps": 1}
    progress = train(network=network, vs="rusty", **options).progress
    assert progress.steps >= 64 * 8 + 65


@pytest.mark.slow
def test_a_resumed_run_ends_with_the_same_weights():
    options = {"vs": "self/past/train-pool", "mix": [{"match_rounds": 1}], "magnet": 0.1}
    options |= QUICK | {"network": Reading, "match_rounds": 2, "steps": 3000, "minibatch": 200}
    whole = train(out="whole", **options)
    train(out="run", callback=lambda progress: progress.updates < 3, **options)
    resumed = train(out="run", resume=True)
    assert same(resumed.agent.network.weights(), whole.agent.network.weights())
    assert resumed.progress.own_losses == whole.progress.own_losses != {}


def test_its_losses_are_logged_by_name_and_it_works_in_the_commands(command, refused, monkeypatch):
    network = "--network", "own_networks:Reading"
    quick = settings(**QUICK | {"steps": 2048, "validations": 1, "validation_rounds": 20})
    command("train", *quick, *network, "--vs", "rusty", "--out", "run")
    logged = [row["read"] for row in rows_of("run/progress.csv")]
    events = EventAccumulator("run/tensorboard").Reload().Scalars("train/read")
    assert [event.value for event in events] == pytest.approx(logged)
    drawn = []
    monkeypatch.setattr("oldmaid_training.reports.curve.draw", lambda *a: drawn.extend(a[0]) or b"")
    command("plot", "run")
    assert [panel.curves[0].values for panel in drawn if panel[0] == "read"] == [logged]

    said = command("bench", "run", "--vs", "run", "--rounds", 50, *network, "--json").out
    agent = oldmaid_agents.load("run", network="own_networks:Reading")
    assert (
        json.loads(said)["results"][0]["last_rate"]
        == benchmark(agent, [agent], rounds=50).last_rate
    )
    assert benchmark(oldmaid_agents.guard(agent), ["bruno"], match_rounds=2, rounds=20).rounds == 20
    said = command("exploit", "run", "--rounds", 200, *network, "--json").out
    assert (json.loads(said)["method"], json.loads(said)["best_reply_reward"] > 0) == (
        "local",
        True,
    )
    refused("it has a state", "export", "run", "a.onnx", *network)
    refused("need the native algorithm", "train", *network, "--set", "algorithm=sb3")


def test_a_loss_with_a_built_in_name_replaces_that():
    class Restated(Recurrent):
        def losses(self, batch):
            ratios = (batch.log_probs - batch.old_log_probs).exp()
            gains = torch.min(ratios * batch.advantages, ratios.clamp(0.8, 1.2) * batch.advantages)
            choices = torch.distributions.Categorical(logits=batch.logits)
            assert choices.log_prob(batch.actions).allclose(batch.log_probs, atol=1e-5)
            assert batch.masks.gather(1, batch.actions[:, None]).all()
            assert batch.observations.shape == (len(ratios), self.cell.input_size)
            return {
                "policy": -gains.mean(),
                "value": 0.5 * (batch.values - batch.returns).square().mean(),
                "entropy": -0.003 * choices.entropy().mean(),
            }

    plain, restated = (
        train(network=one, vs="rusty", minibatch=64, **QUICK) for one in (Recurrent, Restated)
    )
    for name, weights in plain.agent.network.weights().items():
        assert restated.agent.network.weights()[name] == pytest.approx(weights, abs=1e-4)
    row = rows_of(restated.folder / "progress.csv")[-1]
    assert row["entropy_loss"] == pytest.approx(-0.003 * row["entropy"])


class Breaking(torch.autograd.Function):
    forward = staticmethod(lambda _, values: values.mean())
    backward = staticmethod(lambda *_: 1 / 0)


@pytest.mark.parametrize(
    ("losses", "state", "cause"),
    [
        (None, lambda s: s[:, 1:], r"a state of float32 in the shape \(32, 7\), not .*\(32, 8\)"),
        (None, lambda s: (s, s), "logits, values and a state, each as one tensor"),
        (lambda b: {"aux": b.values}, None, r"\(\d+,\) as the loss aux, not a scalar"),
        (lambda b: {"aux": b.values.mean() * torch.nan}, None, "NaN or infinity as the loss aux"),
        (lambda b: b.values.mean(), None, "its losses in a dict"),
        (lambda b: {"Steps": 0}, None, "cannot call a loss Steps"),
        (lambda b: {"=1+1": 0}, None, "must name a loss by letters"),
        (lambda b: {"aux": Breaking.apply(b.values)}, None, "ZeroDivisionError.* backward pass"),
        (lambda b: {"aux": (b.values * 0).sqrt().mean()}, None, "a gradient that is NaN"),
    ],
)
def test_a_fault_names_the_class_and_leaves_the_last_checkpoint(losses, state, cause):
    class Faulty(Recurrent):
        def forward(self, *inputs):
            logits, values, after, _ = super().forward(*inputs)
            return logits, values, state(after) if state and updated else after

        def losses(self, batch):
            return losses(batch) if updated else {}

    updated, options = [], QUICK | {"vs": "rusty", "checkpoint_seconds": 0}
    with pytest.raises(AgentError, match=f"^the network .*Faulty .*{cause}.*$"):
        train(out="run", network=Faulty, callback=updated.append, **options)
    assert checkpoint.read(Path("run/checkpoint.safetensors")).progress.updates == 1


def test_the_simple_views_choices_mean_the_same_in_training_and_for_every_kind_of_agent():
    chances = np.array([0, 0.3, 0.1, 0.5, 0.1])

    class Fixed(torch.nn.Module):
        simple = True

        def __init__(self, layout):
            super().__init__()
            self.value = torch.nn.Linear(layout.size, 1)

        def forward(self, observations, masks):
            return masks * torch.tensor(chances + 1e-12).log().float(), self.value(observations)

    class Stateless:
        simple = True

        def probabilities(self, observations, masks):
            return masks * chances

    class Stateful:
        simple = True

        def initial_state(self, count):
            return np.zeros(count)

        def step(self, observations, masks, state):
            return masks * chances, state + 1

    run = run_of(Fixed, vs="bruno", tables=512, steps=60_000)
    [*run.updates()]
    known = oldmaid.SimpleAgent(lambda seen: np.tile(chances, (len(seen), 1)))
    expected = benchmark(known, [Habit(0.9)], rounds=2000)
    for agent in (run.agent("fixed"), Stateless(), Stateful()):
        assert benchmark(agent, [Habit(0.9)], rounds=2000).last_rate == expected.last_rate
    guarded = [oldmaid_agents.guard(agent) for agent in (known, Stateless(), Stateful())]
    assert len({benchmark(agent, ["bruno"], rounds=200).last_rate for agent in guarded}) == 1
    point = run.progress.points[-1]
    assert point.raise_old_maid_rate == pytest.approx(0.3, abs=0.06)
    assert point.take_rate == pytest.approx(0.6, abs=0.15)
    with pytest.raises(InputError, match="has a state: call initial_state"):
        run_of(Reading).agent("own").probabilities(None, None)
