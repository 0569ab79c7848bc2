"""Agents on which a user has called `at_table`, and those that come from a module."""

import sys
from pathlib import Path

import pytest

import oldmaid
from oldmaid.agents.origin import digest_of
from oldmaid_agents import guard, load
from oldmaid_training.evaluation import benchmark

LAYOUT = oldmaid.env(players=2).layout
MODULE = """
import oldmaid, oldmaid_agents

class Uniform:
    def probabilities(self, observations, masks):
        return masks / masks.sum(axis=1, keepdims=True)

def function(view):
    return {action: 1 / len(view.legal_actions) for action in view.legal_actions}

layout = oldmaid.env(players=2).layout
guarded = oldmaid_agents.guard("bruno", 0).at_table(layout)
model = oldmaid.TextAgent(lambda prompt: "no move", name="model").at_table(layout)
"""


@pytest.fixture(autouse=True)
def _with_a_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("by_hand.py").write_text(MODULE)
    yield
    sys.modules.pop("by_hand", None)


def moves_of(agent, **options):
    table, moves = oldmaid.env(players=2, **options), []
    for seed in range(10):
        table.reset(seed=seed)
        moves.append(table.act(agent))
    return moves


@pytest.mark.parametrize("name", ["by_hand:Uniform", "by_hand:function"])
def test_a_modules_agent_keeps_its_name_and_its_sha256(name):
    seated = load(name).at_table(LAYOUT)
    assert (seated.name, digest_of([seated])) == (name, digest_of([load(name)]))
    assert moves_of(seated) == moves_of(load(name))


def test_a_guard_can_sit_down_again():
    staked = oldmaid.env(players=2, stake=0.5).layout
    again = guard("bruno", 0).at_table(LAYOUT).at_table(staked)
    assert moves_of(again, stake=0.5) == moves_of(guard("bruno", 0), stake=0.5)


def test_a_new_guard_replaces_the_one_in_a_module():
    assert moves_of(load("by_hand:guarded")) != moves_of("bruno")
    assert moves_of(guard("by_hand:guarded", 100)) == moves_of("bruno")


def test_a_modules_model_has_its_answers_counted_and_is_left_as_it_was():
    result = benchmark("by_hand:model", ["bruno"], rounds=2)
    assert result.unreadable == result.answers > 0
    assert sys.modules["by_hand"].model.name == "model"
