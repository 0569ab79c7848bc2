import dataclasses
import json

import pytest

from oldmaid import Habit, InputError
from oldmaid_training.evaluation import benchmark


@pytest.mark.parametrize("agent", [" Rusty", Habit(0, 0.75, 0)])
def test_it_gives_the_commands_result(agent, command):
    flags = "--vs", "bruno/mochi", "--rounds", 500, "--seed", 3, "--set", "order=give-first"
    (printed,) = json.loads(command("bench", "rusty", *flags, "--json").out)["results"]
    result = benchmark(agent, [["bruno", "mochi"]], rounds=500, seed=3, order="give-first")
    assert json.loads(json.dumps(dataclasses.asdict(result))) | {"agent": "rusty"} == printed
    assert f"last in {printed['last_rate']:.4f} of 500 rounds (95% interval" in str(result)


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
