import dataclasses
import hashlib
import json

import numpy as np
import pytest

import oldmaid
from helpers import FIXTURES, TINY_PACKS, Uniform
from oldmaid import Habit, InputError, Rules
from oldmaid.agents.origin import digest_of
from oldmaid.game import Game
from oldmaid.rules.deal_codes import DealCode
from oldmaid.rules.options import Options
from oldmaid_agents import load
from oldmaid_training.evaluation import benchmark, compare
from oldmaid_training.evaluation.matches import deals


@pytest.mark.parametrize("agent", [" Rusty", Habit(0, 0.75, 0)])
def test_it_gives_the_commands_result(agent, command):
    flags = "--vs", "bruno/mochi", "--rounds", 500, "--seed", 3, "--set", "order=give-first"
    (printed,) = json.loads(command("bench", "rusty", *flags, "--json").out)["results"]
    result = benchmark(agent, [["bruno", "mochi"]], rounds=500, seed=3, order="give-first")
    assert json.loads(json.dumps(dataclasses.asdict(result))) | {"agent": "rusty"} == printed
    assert f"last in {printed['last_rate']:.4f} of 500 rounds (95% interval" in str(result)


def test_compare_gives_the_commands_results_and_differences(command):
    flags = "--vs", "generalist", "--rounds", 300, "--json"
    printed = json.loads(command("bench", "rusty", "bruno", "mochi", *flags).out)
    found = compare(["rusty", "bruno", "mochi"], ["generalist"], rounds=300)
    for key, values in json.loads(json.dumps(dataclasses.asdict(found))).items():
        assert (len(values), values) == (3, printed[key])
    with pytest.raises(InputError, match="takes a list"):
        compare("rusty")


@pytest.mark.parametrize(
    "options", [{"stake": 0.25, "match_rounds": 3}, {"rules": "merry-matches"}]
)
def test_each_seat_has_the_mean_reward_that_an_environment_pays_it(options):
    bots, env, paid = ["rusty", "mochi", "bruno"], oldmaid.env(players=3, **options), np.zeros(3)
    result = benchmark(bots[0], bots[1:], rounds=30, **options)
    game = Game(Options(**options), 3)
    for seed, first in zip(*next(deals(game, 30, 0, 30)), strict=True):
        env.reset(options={"deal": str(DealCode(game.letter, 3, int(first), int(seed)))})
        for seat in env.agent_iter():
            paid[int(seat[-1])] += env.last()[1]
            env.step(env.act(bots[int(seat[-1])]))
    assert result.seat_rewards == pytest.approx(paid / 30)
    assert result.seat_rewards[0] == pytest.approx(result.mean_reward)


def test_truncated_rounds_are_told():
    assert "all 10 rounds were truncated" in str(benchmark("mochi", rounds=10, max_draws=1))
    assert "more are undecided" in str(benchmark("mochi", players=2, rounds=99, max_draws=8))


@pytest.mark.parametrize(
    ("agent", "keywords", "cause"),
    [
        (None, {}, "a player is"),
        ("brunno", {}, "did you mean bruno"),
        ("bruno", {"rounds": 0}, "rounds must be"),
        ("bruno", {"seed": -1}, "seed must be"),
        ("bruno", {"opponents": "rusty"}, "must be a list"),
        ("bruno", {"rule": "hidden"}, "did you mean rules"),
    ],
)
def test_bad_input(agent, keywords, cause):
    with pytest.raises(InputError, match=cause):
        benchmark(agent, **keywords)


class Sitter(Uniform):
    def __init__(self):
        self.tables = []

    def at_table(self, layout):
        self.tables.append(layout)
        return Uniform()


def test_each_agent_sits_down_once():
    agent, opponent = Sitter(), Sitter()
    benchmark(agent, [[opponent, "bruno"]], rounds=40_000, rules=Rules(**TINY_PACKS[0]))
    assert (len(agent.tables), len(opponent.tables)) == (1, 1)


def test_a_title_counts_a_pools_members_and_not_their_weights(command):
    vs = "train-pool*6/bruno/rusty/mochi/Habit(0.1, 0.2)/Habit(0.2, 0.1)/Habit(0.3, 0.3)"
    assert "a pool of 566 (" in command("bench", "mochi", "--vs", vs, "--rounds", 10).out


def test_a_scorecard_cites_the_file_as_it_was_loaded_and_no_namesake(tmp_path):
    stored = (FIXTURES / "agent-format-2-tabular.safetensors").read_bytes()
    (path := tmp_path / "agent.safetensors").write_bytes(stored)
    agent, namesake = load(path), Uniform()
    path.write_bytes(b"replaced")
    namesake.name = str(path)
    assert digest_of([agent]) == hashlib.sha256(stored).hexdigest()
    assert digest_of([namesake]) is None
