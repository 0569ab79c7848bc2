"""The engine, through the AEC environment, beside the literal simulator, move by move."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oldmaid
import simulator
from helpers import SEAT_COUNTS, games, slow_but
from oldmaid.rendering.scene import scene_of
from oldmaid.rules.deal_codes import DealCode

HABITS = [*simulator.BOTS.values(), (0.25, 0.5, 0.125), (0.5, 0.5, 1.0), (0.25, 0.25, 0.5, 0.5)]


def assert_same_count(engines, literal):
    """Certainties are exact. The rest drift, because the engine rounds each step to 32 bits."""
    assert np.array_equal(engines == 0, literal == 0)
    assert np.array_equal(engines == 1, literal == 1)
    assert np.abs(engines - literal).max() < 1e-3


def assert_same_table(env, literal, witnesses, counts, observers):
    scene = scene_of(env._table, 0, None, env.possible_agents)
    assert [list(seat.cards) for seat in scene.seats] == literal.hands
    assert sorted(scene.discards) == sorted(card for _, *pair in literal.pairs for card in pair)
    for seat in observers:
        seen = env.observe(f"player_{seat}")
        parts = literal.seen_by(seat, env.layout.slots)
        parts |= witnesses[seat].parts() if env.layout.memory else {}
        if env.layout.dossiers:
            parts["dossiers"] = witnesses[seat].dossiers(list(map(len, literal.hands)))
        if env.layout.tracking:
            parts["tracking"] = seen["observation"][env.layout.parts["tracking"]]
            assert_same_count(parts["tracking"], np.array(counts[seat].part()))
        if env.layout.history:
            parts["history"] = witnesses[seat].history(env.layout.history)
        assert list(parts) == list(env.layout.parts)
        expected = np.concatenate(list(parts.values()), dtype=np.float32)
        assert np.abs(seen["observation"] - expected).max() < 1e-5
        assert env.observation_space(f"player_{seat}").contains(seen)
        if not literal.over:
            legal = literal.legal_actions() if seat == literal.actor else []
            assert np.flatnonzero(seen["action_mask"]).tolist() == legal


def play_side_by_side(options, rules, seed, match_rounds=1, max_draws=5000):
    env = oldmaid.env(**options, match_rounds=match_rounds, max_draws=max_draws)
    env.reset(seed=seed)
    seats, chooser = len(env.agents), random.Random(seed)
    # A match whose first round ends at the deal is already past it, so ask a single round.
    opener = oldmaid.env(**options)
    opener.reset(seed=seed)
    code = DealCode.parse(opener.deal_code())
    literal = simulator.Round(rules, seats, code.first, code.seed, max_draws)
    assert list(env.layout.classes) == literal.classes
    witnesses = [simulator.Witness(seat, literal) for seat in range(seats)]
    habits = [chooser.choice([None, *HABITS]) for _ in range(seats)]
    scheme = options.get("reward", "counters" if "sweep" in rules else "last")
    due, paid, waited, acted = np.zeros(seats), np.zeros(seats), [], set()

    for number in range(match_rounds):
        if number:
            literal = literal.next_round()
            for witness in witnesses:
                witness.new_round()
        trackers = range(seats) if env.layout.tracking else ()
        counts = [simulator.CardCount(seat, literal) for seat in trackers]
        while not literal.over:
            assert env.agent_selection == f"player_{literal.actor}"
            assert DealCode.parse(env.deal_code())[2:] == (literal.first, literal.seed)
            observers = {literal.actor, chooser.randrange(seats)}
            assert_same_table(env, literal, witnesses, counts, observers)
            if habit := habits[literal.actor]:
                action = literal.habit_action(habit)
                assert env.act(oldmaid.Habit(*habit)) == action
            else:
                action = chooser.choice(literal.legal_actions())
            acted.add(literal.actor)
            literal.play(action)
            env.step(action)
            paid += list(env.rewards.values())
            if not literal.over and not number:  # a stake is paid at once
                assert paid == pytest.approx(literal.stakes)
            if literal.phase != "draw":
                for witness in witnesses:
                    witness.watch(literal.events[-1])
                for count in counts:
                    count.watch(witnesses[count.seat].events[-1], literal)
        due += np.add(literal.rewards(scheme), literal.stakes)
        if literal.truncated:
            break

    while env.view(env.agent_selection).phase == "wait":
        waited.append(env.agent_selection)
        env.step(0)
        paid += list(env.rewards.values())
    assert waited == [f"player_{seat}" for seat in range(seats) if seat not in acted]
    assert_same_table(env, literal, witnesses, counts, range(seats))
    assert paid == pytest.approx(due)
    assert [info["place"] for info in env.infos.values()] == literal.places()
    assert set(env.truncations.values()) == {literal.truncated}
    assert set(env.terminations.values()) == {not literal.truncated}


@pytest.mark.parametrize("name", simulator.RULE_SETS)
@pytest.mark.parametrize("seats", slow_but((2, 3, 5), SEAT_COUNTS))
def test_every_rule_set_at_every_seat_count(name, seats):
    for seed, memory in enumerate([False, True]):
        options = {"rules": name, "players": seats, "memory": memory, "tracking": memory}
        play_side_by_side(options, simulator.RULE_SETS[name], seed + 10 * seats, max_draws=300)


@pytest.mark.parametrize("name", ["joker", "classic", "scabby-queen", "merry-matches"])
@pytest.mark.parametrize("seats", [2, 4])
@pytest.mark.parametrize("bluffing", [{"stake": 0.25}, {"raising": False}])
def test_a_stake_and_no_raising(name, seats, bluffing):
    options = {"rules": name, "players": seats, "memory": True, "history": 3} | bluffing
    options["tracking"] = True
    for seed, max_draws in enumerate([300, 5]):
        play_side_by_side(options, simulator.RULE_SETS[name] | bluffing, seed, 2, max_draws)


@pytest.mark.slow
@settings(max_examples=250)
@given(games(), st.integers(0, 2**32), st.integers(1, 3), st.sampled_from([1, 7, 200, 200]))
def test_switches_matches_and_truncation(game, seed, match_rounds, max_draws):
    play_side_by_side(*game, seed, match_rounds, max_draws)
