"""The solver, against figures worked out apart from it and against the engine."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch

import oldmaid
import oldmaid_agents
from helpers import Uniform, Wrapped, generator, slow, slow_but, within_sampling_error
from oldmaid import Habit
from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_agents.networks.factory import build_network
from oldmaid_agents.networks.spec import NetworkSpec
from oldmaid_agents.solver import positions, solve
from oldmaid_agents.solver.shape import BeyondSolverError, shape_of
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling, evaluate
from oldmaid_training.evaluation.entrants import Entrant

SIX_PLACES = {"abs": 5.1e-7}


def simulated(agent, game, opponents, rounds=200_000):
    return evaluate(
        [Entrant("", (agent,))], game, opponents, Sampling(rounds), solved=False
    ).results[0]


def table(vs, **options):
    config = TableConfig(vs=vs, **options)
    return config.game(), config.opponents()


@pytest.mark.parametrize(
    ("draws", "last_rates"),
    [
        (8.081563, [0.506038, 0.493962]),
        (18.046256, [0.342444, 0.341745, 0.315811]),
        *slow((31.901489, [0.162402, 0.285390, 0.389216, 0.162991])),
    ],
)
def test_every_seat_mochi(command, draws, last_rates):
    seats = len(last_rates)
    for seat, last_rate in enumerate(last_rates):
        # Seat s with seat 0 first is seat 0 with seat -s first.
        flags = "--vs", ",".join(["mochi"] * (seats - 1)), "--first", -seat % seats
        solved = json.loads(command("solve", "--agent", "mochi", *flags, "--json").out)
        assert solved.pop("mean_reward") == pytest.approx(
            (1 - seats * last_rate) / (seats - 1), abs=2e-6
        )
        assert solved == pytest.approx({"last_rate": last_rate, "mean_draws": draws}, **SIX_PLACES)


@pytest.mark.parametrize(
    ("vs", "last_rates", "best"),
    [
        ("mochi", [0.5, 0.5, 0.5], 0.5),
        ("bruno", [0.5, 0.5, 0.254264], 0.135327),
        ("rusty", [0.5, 0.745736, 0.5], 0.000063),
        ("bruno,rusty", [0.266203, 0.188985, 0.295435], 0.051037),
        *slow(("bruno,rusty,mochi", [0.208801, 0.187760, 0.194399], 0.084686)),
    ],
)
def test_each_bot_and_the_best(command, vs, last_rates, best):
    game, opponents = table(vs)
    solved = [
        solve.solve(game, BOTS[bot], opponents).last_rate for bot in ("mochi", "bruno", "rusty")
    ]
    assert solved == pytest.approx(last_rates, **SIX_PLACES)
    expected = {"best_last_rate": best, "exact": "," not in vs}
    shown, seats = json.loads(command("solve", "--vs", vs, "--json").out), game.seats
    assert shown.pop("best_mean_reward") == pytest.approx(
        (1 - seats * best) / (seats - 1), abs=2e-6
    )
    assert shown == pytest.approx(expected, **SIX_PLACES)


def test_knowing_the_bot_or_the_hidden_rank_gives_only_a_floor():
    assert solve.best(*table("bruno/rusty/mochi"))[:2] == (pytest.approx(0.2118, abs=5e-5), False)
    assert not solve.best(*table("bruno", rules="hidden")).exact


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seats", "options"),
    [
        *((seats, {}) for seats in (2, 3, 4)),
        (3, {"order": "give-first", "first": 1}),
        (3, {"rules": "classic", "order": "give-first", "first": 2}),
        (3, {"rules": "papaz-kacti", "first": 0, "match_rounds": 2}),
        (3, {"rules": "hidden", "first": 1}),
        (3, {"rules": "scabby-queen", "first": 0}),
        (2, {"rules": "jackass", "packs": 2, "first": 1}),
        (4, {"rules": "black-peter", "first": 3}),
        (4, {"rules": {"ranks": ["A", "7", "J", "Q", "K"], "removed": "QH"}, "first": 2}),
        (4, {"rules": {"pictures": [["Cat", "Cat"], ["Peter"]]}}),
        (2, {"rules": {"pictures": [["Peter"]]}, "first": 0}),
    ],
    ids=str,
)
def test_simulation_agrees_for_random_habits(seats, options):
    rng = generator(seats + len(str(options)))
    habits = [
        Habit(*rng.dirichlet([1, 1, 1])[:2].tolist(), rng.uniform(0, 0.9)) for _ in range(seats)
    ]
    game, _ = table(["mochi"] * (seats - 1), **options)
    opponents = list(map(as_pool, habits[1:]))
    solved, played = solve.solve(game, habits[0], opponents), simulated(habits[0], game, opponents)
    assert positions.graph_of(shape_of(game)).chances.sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert within_sampling_error(played.last_rate, solved.last_rate, played.rounds)
    assert played.mean_draws == pytest.approx(solved.mean_draws, rel=0.008)


@pytest.mark.parametrize("rules", slow_but(["joker"], ["joker", "classic", "black-peter"]))
@pytest.mark.parametrize(
    "vs", [*BOTS, {"raise_old_maid": 0.3, "raise_plain": 0.5, "take_raised": 0.3}], ids=str
)
def test_optimal_gets_the_solvers_value(rules, vs):
    game, opponents = table([vs], rules=rules)
    best, optimal = solve.best(game, opponents).last_rate, oldmaid_agents.load("optimal")
    assert within_sampling_error(
        simulated(optimal, game, opponents, 40_000).last_rate, best, 40_000
    )
    seated, _ = Entrant("", (optimal,)).seats(game, opponents)
    assert solve.solve(game, seated, opponents).last_rate == pytest.approx(best, abs=1e-9)


def test_optimal_plays_either_seat_from_its_observation():
    env, optimal = oldmaid.env(players=2, memory=True), oldmaid_agents.load("Optimal vs Bruno")
    env.reset(seed=0, options={"hands": [["2C", "3C"], ["2D", "3D", "Joker"]]})
    seen = env.last()[0]
    probs = optimal.probabilities(seen["observation"][None], seen["action_mask"][None])
    assert probs[0, env.layout.raise_action("Joker")] == 1
    assert env.act(optimal) == env.layout.raise_action("Joker")


@pytest.mark.parametrize(("bot", "value"), [("mochi", 0), ("bruno", 0.364673), ("rusty", 0.499937)])
def test_the_bots_exploitability(command, bot, value):
    shown = json.loads(command("exploit", bot, "--json").out)
    expected = {
        "exploitability": pytest.approx(value, **SIX_PLACES),
        "exact": True,
        "best_reply_reward": 2 * shown["exploitability"],
        "unbounded": False,
        "method": "exact",
        "match_rounds": 1,
    }
    assert {key: shown[key] for key in expected} == expected


def test_a_habit_is_exploited_alike_by_both_methods_and_past_the_larger_ones_reach():
    game, _ = table("mochi")
    assert solve.exploitability(game, Wrapped(BOTS["bruno"])) == pytest.approx(
        0.364673, **SIX_PLACES
    )
    game, opponents = table("bruno", rules="scabby-queen")
    best = solve.best(game, opponents).last_rate
    assert solve.exploitability(game, BOTS["bruno"]) == pytest.approx(0.5 - best)


def test_optimal_refuses_a_late_discard():
    env = oldmaid.env(players=2, late_discard=True)
    with pytest.raises(oldmaid.InputError, match="late discard"):
        oldmaid_agents.load("optimal-vs-bruno").at_table(env.layout)


def lopsided_network(game):
    """Its play depends on which classes are live and which slot is raised."""
    torch.manual_seed(0)
    network = build_network(NetworkSpec(game.layout, "mlp", (16,))).randomise()
    network.head.weight.data *= 100
    return NeuralAgent(network, "lopsided")


@pytest.mark.parametrize("rules", ["joker", "classic"])
def test_a_neural_agents_exact_value_agrees_with_simulation(rules):
    game, opponents = table("bruno", rules=rules, first=0)
    agent = lopsided_network(game)
    exact = solve.solve(game, agent, opponents).last_rate
    assert abs(exact - 0.5) > 0.02
    assert within_sampling_error(simulated(agent, game, opponents, 60_000).last_rate, exact, 60_000)


def test_uniform_play_cannot_be_exploited_and_a_stalemate_counts_as_even():
    game, _ = table("mochi")
    assert solve.exploitability(game, Uniform()) == 0
    assert 0.4 < solve.exploitability(game, Habit(1, 0, 1)) <= 0.5


def test_what_is_beyond_it_is_said():
    game, opponents = table("mochi")
    with pytest.raises(BeyondSolverError, match="agent Wrapped has memory"):
        solve.exploitability(game, Wrapped(Habit(), memory=True))
    with pytest.raises(BeyondSolverError, match="keep a round going"):
        solve.solve(game, Habit(1, 0, 1), [as_pool(Habit(1, 0, 1))])
    with pytest.raises(BeyondSolverError, match="more than two seats it values only habits"):
        solve.solve(table("mochi,mochi")[0], Uniform(), opponents * 2)


def test_an_answer_is_kept_and_a_bad_cache_costs_only_time(monkeypatch, tmp_path):
    monkeypatch.setenv("OLDMAID_CACHE", str(tmp_path))
    first = solve.best(*table("rusty,bruno"))
    with monkeypatch.context() as patch:
        patch.setattr(positions, "graph_of", None)
        assert solve.best(*table("rusty,bruno")) == first
    (stored,) = Path(os.environ["OLDMAID_CACHE"]).iterdir()
    for damage in ("", "[[1], [2]]", "{}", "[null, 3]"):
        stored.write_text(damage)
        assert solve.best(*table("rusty,bruno")) == first
    monkeypatch.setenv("OLDMAID_CACHE", str(stored / "under-a-file"))
    assert np.array_equal(solve.best(*table("rusty,bruno")), first)


def test_at_two_seats_a_pool_of_any_size_has_the_mean_of_its_members_best():
    habits = [Habit(0.5, 0.1, take) for take in np.linspace(0, 1, 30).tolist()]
    game, pool = table("mochi", stake=0.1)[0], (*habits, *[habits[0]] * 5)
    each = [solve.best_reply(game, habit).mean_reward for habit in pool]
    assert solve.best(game, [as_pool(pool)])[1:] == (False, pytest.approx(np.mean(each)))
    with pytest.raises(BeyondSolverError, match="900 line-ups"):
        solve.best(table("mochi,mochi")[0], [as_pool(pool)] * 2)
    with pytest.raises(BeyondSolverError, match=r"agent Style.* has memory"):
        solve.best(*table("test-pool", max_draws=400))
