"""The values of moves, by the true hands."""

import os

import numpy as np
import pytest

import oldmaid
from oldmaid import Habit
from oldmaid.agents import BOTS
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents.solver import cache, positions, values
from oldmaid_agents.solver.values import BEST, MOCHI, TAKE, move_values

SMALL = {"ranks": ["A", "2", "3", "4"], "joker": True}
BRUNO, RUSTY = BOTS["bruno"], BOTS["rusty"]


def position(solved, holders, odd_class):
    keys = [values.key_of(solved.numbering, *held, odd_class) for held in enumerate(holders)]
    return values.position_of(solved.numbering, sum(keys))


def test_the_values_at_the_deal_are_the_exact_last_rates():
    solved = move_values(Game(Options(), 3), [BRUNO, RUSTY])
    assert solved.at_the_deal.mean(axis=0) == pytest.approx([0.051037, 0.266203], abs=1e-6)


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_dealt_hands_find_their_values(seats):
    """Hands that found another position's value would not average to the value at the deal."""
    game, line_up = Game(Options(rules=SMALL), seats), [BRUNO, RUSTY, Habit(0.2, 0.3, 0.9)]
    solved, odd_class = move_values(game, line_up[: seats - 1]), game.layout.odd_class
    env, found = oldmaid.env(players=seats, rules=SMALL, first=0), []
    for seed in range(600):
        env.reset(seed=seed)
        views = [env.unwrapped.view(agent) for agent in env.possible_agents]
        holders = [
            sum((name in view.hand) << seat for seat, view in enumerate(views))
            for name in game.layout.classes
        ]
        last_seat = holders[odd_class].bit_length() - 1
        drawer = views[0].drawer if sum(holders) > holders[odd_class] else last_seat
        found.append(solved.before_offer[position(solved, holders, odd_class), drawer])
    errors = np.std(found, axis=0) / len(found) ** 0.5
    assert (abs(np.mean(found, axis=0) - solved.at_the_deal[0]) < 4 * errors).all()


@pytest.mark.parametrize(("seats", "others"), [(2, 0b10), (3, 0b100), (4, 0b1000)])
def test_the_last_pair_against_rusty_is_won_by_reading_him(seats, others):
    game = Game(Options(rules=SMALL), seats)
    solved, odd_class = move_values(game, [RUSTY] * (seats - 1)), game.layout.odd_class
    holders = [0, 1 | others, 0, 0, 1]  # seat 0 has a two and the joker
    edges = solved.edges[position(solved, holders, odd_class)]
    joker, two = (values.raise_column(solved.numbering, c, holders[c], odd_class) for c in (4, 1))
    assert (edges[two] < 0).all()
    assert edges[joker] == pytest.approx(-edges[two])
    edges = solved.edges[position(solved, [0, 1 | others, 0, 0, others], odd_class)]
    assert edges[TAKE, MOCHI] < 0 == edges[TAKE, BEST]  # the best play can hand the joker back


def test_values_are_kept_on_disk_within_a_limit_and_damage_costs_only_time(monkeypatch, tmp_path):
    def edges(first=BRUNO):
        values._kept.cache_clear()
        return move_values(Game(Options(rules=SMALL), 3), [first, RUSTY]).edges

    monkeypatch.setenv("OLDMAID_CACHE", str(tmp_path))
    expected = edges()
    with monkeypatch.context() as patch:
        patch.setattr(positions, "graph_of", None)
        assert np.array_equal(edges(), expected)
    stored = max(tmp_path.iterdir(), key=os.path.getsize)
    whole = stored.read_bytes()
    overwritten, narrowed = (
        whole[:900] + b"\xff" * 8 + whole[908:],
        whole.replace(b"<f8", b"<f2", 1),
    )
    for damage in (b"", bytes(4), b"text", whole[:-30], overwritten, narrowed):
        stored.write_bytes(damage)
        assert np.array_equal(edges(), expected)
    monkeypatch.setattr(cache, "MAX_BYTES", 2.5 * len(whole))
    for take in (0.1, 0.2, 0.3):
        edges(Habit(take_raised=take))
    assert 2 * len(whole) <= sum(map(os.path.getsize, tmp_path.iterdir())) <= cache.MAX_BYTES
