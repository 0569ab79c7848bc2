"""Learning from the solver's costs, tracking by default, and the loss on a partner's habit."""

import re
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import tomli_w
import torch

from helpers import FIXTURES, generator, same
from oldmaid import Habit, InputError
from oldmaid_agents.loading import users_module, using_networks
from oldmaid_training import train
from oldmaid_training.config.sources import gather
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.evaluation import benchmark
from oldmaid_training.trainer import conclusion
from oldmaid_training.trainer.plan import new_run
from oldmaid_training.trainer.ranks import Ranks
from oldmaid_training.trainer.run import Run
from runs import weights

QUICK = {"tables": 32, "rollout_steps": 8, "steps": 1024, "eval_rounds": 0, "validations": 0}
SHORT = QUICK | {"tables": 512, "minibatch": 512, "steps": 400_000}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Listening(torch.nn.Module):
    """It keeps what its losses are given."""

    batches = []  # noqa: RUF012

    def __init__(self, layout):
        super().__init__()
        self.head = torch.nn.Linear(layout.size, (5 if self.simple else layout.actions) + 1)

    def forward(self, observations, masks):
        outputs = self.head(observations)
        return outputs[:, :-1], outputs[:, -1]

    def losses(self, batch):
        self.batches.append(batch)
        return {}

    simple = False


class ListeningSimply(Listening):
    simple = True


def first_minibatch(network):
    Listening.batches.clear()
    run = train(vs="bruno", teacher="solver", network=network, **QUICK)
    batch, parts = Listening.batches[0], run.agent.layout.parts
    faces_a_raise = batch.observations[:, parts["raised_slot"]].any(dim=1)
    has_a_choice = batch.observations[:, parts["hand_sizes"]][:, 1] > 1
    return batch, run.agent.layout, faces_a_raise & has_a_choice


def test_a_users_losses_read_each_actions_cost():
    batch, layout, raised = first_minibatch(Listening)
    costs, slots = batch.labels["costs"], batch.observations[:, layout.parts["raised_slot"]]
    assert costs.shape == batch.masks.shape
    assert not costs[batch.masks == 0].any()
    assert not costs.masked_fill(batch.masks == 0, 9).min(dim=1).values.any()
    # Bruno raises only the Old Maid, so the raised slot is the one that costs.
    assert raised.sum() > 10
    assert (costs[:, layout.draw_action(0) :] > 0)[raised].equal(slots[raised] > 0)


def test_in_the_simple_view_they_read_each_choices_cost():
    batch, _, raised = first_minibatch(ListeningSimply)
    blind, _, _, taking, passing = batch.labels["costs"][raised].T
    assert ((taking > blind) & (blind > 0) & (passing == 0)).all()


def test_it_lowers_the_expected_cost_with_no_help_from_rewards():
    run = train(vs="bruno,rusty", teacher="solver", value_weight=0, gamma=0, **SHORT)
    # No agent without tracking has gone under .063 here.
    assert benchmark(run.agent, ["bruno", "rusty"], rounds=5000).expected_last_rate_ci95[1] < 0.06


@pytest.mark.slow
def test_among_three_mochis_a_taught_agent_stays_at_chance():
    agent = train(vs=["mochi"] * 3, teacher="solver", architecture="mlp", **SHORT).agent
    assert benchmark(agent, ["mochi"] * 3).last_rate == pytest.approx(0.25, abs=0.003)


def test_a_taught_run_resumes_as_if_it_had_never_stopped():
    table = {"vs": "bruno/rusty,rusty", "teacher": " Solver", "habit_weight": 1} | QUICK
    train(out="whole", **table)
    train(out="parts", callback=lambda progress: progress.updates < 2, **table)
    train(out="parts", resume=True)
    assert same(weights("parts"), weights("whole"))


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"vs": "self"}, "opponents that stay the same"),
        ({"vs": ["bruno"] * 4}, "teacher needs the cost of each move, but"),
        ({"vs": "generalist"}, "teacher needs the cost of each move, but"),
        ({"vs": "bruno", "mix": [{"players": 5}]}, "teacher needs the cost of each move, but"),
        ({"stake": 0.1}, "above two seats places and a stake"),
        ({"algorithm": "sb3"}, "teacher needs the native algorithm"),
        ({"teacher": "planner"}, "teacher.*solver"),
        ({"habit_weight": 1, "hidden_sizes": [3]}, "last layer has 4 or more"),
    ],
)
def test_what_cannot_be_taught_is_refused_before_any_file_is_written(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        train(out="run", **{"teacher": "solver"} | QUICK | settings)
    assert not Path("run").exists()


def test_packs_of_different_sizes_are_taught_together():
    mix = [{"rules": "black-peter", "players": 3}]
    agent = train(vs="bruno", mix=mix, teacher="solver", **SHORT | {"steps": 200_000}).agent
    assert benchmark(agent, ["bruno"], rounds=2000).expected_last_rate < 0.14  # the best is .135


def test_the_last_layer_learns_the_habit_of_the_seat_that_it_draws_with():
    previous, following = Habit(0.1, 0.8, 0.3), Habit(0.7, 0.2, None)
    start = new_run(SHORT | {"vs": [following, previous], "habit_weight": 10, "steps": 100_000})
    run = Run(start, start.config.table.opponents(), Ranks())
    list(run.updates())
    played, _ = run.learner.algorithm.tables[0].play(generator(), 1)
    habits = played.labels["partners_habit"]
    assert set(np.round(habits[:, 0].tolist(), 3)) == {0.1, 0.7}
    guesses = run.network.step(played.features).extras["last_layer"][:, :4]
    assert (guesses - habits)[habits >= 0].abs().mean() < 0.06


@pytest.mark.parametrize(
    ("settings", "tracking"),
    [
        ({}, True),
        ({"vs": "bruno,rusty", "algorithm": "sb3"}, True),
        ({"vs": "bruno", "mix": [{"players": 3}]}, True),
        ({"vs": "bruno"}, False),
        ({"vs": "bruno", "tracking": True}, True),
        ({"tracking": False}, False),
        ({"start_from": "champion"}, False),
    ],
)
def test_a_new_run_of_a_built_in_network_tracks_above_two_seats(settings, tracking):
    assert new_run(settings).config.network_spec().layout.tracking is tracking


def test_such_an_agent_says_what_a_plain_observation_lacks():
    with pytest.raises(InputError, match=r"not 75 and 29\. Its observation has tracking$"):
        train(**QUICK).agent.probabilities(np.zeros((1, 75)), np.ones((1, 29)))


def test_a_users_network_tracks_only_if_it_asks():
    with using_networks(Listening):
        config = new_run({"network": users_module(Listening).name}).config
    assert not config.table.options.tracking
    asking = type("Asking", (Listening,), {"tracking": True})
    assert train(network=asking, **QUICK).agent.layout.tracking


def test_a_stored_config_keeps_its_meaning():
    Path("old.toml").write_text("format = 1\n")
    assert not TrainConfig(**gather(Path("old.toml"), None)).table.options.tracking
    stored = TrainConfig(**gather(FIXTURES / "config-format-2.toml", None))
    assert (stored.table.options.tracking, stored.ppo.teacher) == (True, "solver")


def test_a_config_that_is_kept_in_the_run_must_say_that_tracking_is_off():
    Path("run").mkdir()
    Path("run/config.toml").write_text(tomli_w.dumps(QUICK))
    with pytest.raises(InputError, match=r"tracking was True and is now False;.* put that in"):
        train("run/config.toml", out="run", tracking=False)


@pytest.mark.parametrize("config", [None, "mine.toml"])
def test_a_run_from_before_tracking_resumes_as_it_was(config):
    shutil.copytree(FIXTURES / "run-490ad51", "run")
    began = {"tables": 4, "steps": 128, "hidden_sizes": [2]}
    Path("mine.toml").write_text(tomli_w.dumps(QUICK | began))
    assert train(config, out="run", resume=True).progress.finished
    # The release would have ended with these weights too.
    train(out="whole", tracking=False, **QUICK | began)
    for name, array in weights("whole").items():
        assert weights("run")[name] == pytest.approx(array, abs=1e-5)


@pytest.fixture
def drawn(monkeypatch):
    """The levels that the curve is given."""
    found = {}
    monkeypatch.setattr(conclusion, "_picture", lambda _, levels, __: found.update(levels) or b"")
    return found


@pytest.mark.parametrize(
    ("table", "lines"),
    [
        ({"vs": "bruno,rusty"}, 1),
        ({"vs": "bruno,rusty", "match_rounds": 1000}, 1),
        ({"vs": "bruno"}, 0),
        ({"vs": "bruno/rusty,rusty"}, 0),
    ],
)
def test_the_curve_has_the_planners_line_where_there_is_only_a_floor(table, lines, drawn):
    train(**table, **QUICK | {"eval_rounds": 50_000})
    planners = [level for name, level in drawn.items() if name.startswith("planner")]
    assert planners == pytest.approx([0.0543] * lines, abs=0.002)


def test_the_curve_keeps_its_other_lines_if_the_planner_is_interrupted(drawn, monkeypatch):
    monkeypatch.setattr(conclusion, "planners_line", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        train(vs="bruno,rusty", **QUICK | {"eval_rounds": 100})
    assert drawn.keys() == {"floor", "bruno", "rusty", "mochi"}


@pytest.mark.usefixtures("pictures")
def test_plot_draws_the_planner_beside_the_floor(command):
    train(vs="bruno,rusty", out="run", **QUICK)
    command("plot", "run", "--out", "a.svg")
    picture = Path("a.svg").read_text()
    assert "floor: 0.051" in picture
    (rate,) = re.findall(r"planner \(.*\): ([\d.]+)", picture)
    assert float(rate) == pytest.approx(0.0543, abs=0.001)
