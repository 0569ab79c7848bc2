"""Tracking, beside the true hands and beside the exact belief."""

import copy
import random

import numpy as np
import pytest

import oldmaid
import oldmaid_agents
import simulator
from helpers import (
    generator,
    play_some,
    random_legal,
    same,
    slow_but,
    tracking_beside_belief,
    vector,
)


def dealt(hands, **options):
    env = oldmaid.env(players=len(hands), tracking=True, fan="sorted", first=1, **options)
    env.reset(options={"hands": hands})
    return env


def draw(env, slot, raising=None):
    env.step(env.view(env.agent_selection).raise_action(raising))
    env.step(env.layout.draw_action(slot))


def count(env):
    return env.view("player_0").tracking


def assert_no_count_is_wrong(env):
    views = [env.view(seat) for seat in env.possible_agents]
    for seat, view in enumerate(views):
        for steps, chances in view.tracking.items():
            certain = {name for name, chance in chances.items() if chance == 1}
            assert certain <= set(views[(seat + steps) % len(views)].hand) <= chances.keys()


HANDS = [["2C", "3C", "4C"], ["2D", "5C", "6C"], ["3D", "5D", "7C"], ["4D", "6D", "7D", "Joker"]]


def test_a_card_that_the_seat_gave_is_certain_until_another_seat_draws_unseen():
    env = dealt(HANDS)
    assert 0 < count(env)[1]["3"] < 1
    draw(env, 1)  # seat 1 takes the 3, and keeps it
    assert count(env)[1]["3"] == 1
    assert count(env)[2]["3"] + count(env)[3]["3"] == pytest.approx(1)
    draw(env, 0)  # seat 2 takes the 2 of diamonds, unseen
    assert 0 < count(env)[1]["3"] < 1


def test_a_pair_that_was_seen_is_with_nobody():
    env = dealt(HANDS)
    draw(env, 0)
    assert all("2" not in held for held in count(env).values())


def test_an_old_maid_that_a_stake_shows_is_certain():
    env = dealt(HANDS, stake=0.1)
    draw(env, 1)
    draw(env, 0)
    draw(env, 0)
    draw(env, 0, raising="Joker")
    assert [held.get("Joker") for held in count(env).values()] == [None, None, 1]


def test_a_card_given_before_a_late_discard_is_still_certain_after_it():
    pack = oldmaid.Rules(name="tiny", pictures=[*([n + "1", n + "2"] for n in "ABCDEF"), ["X"]])
    hands = [["X", "A1", "B1"], ["A2", "C1", "D1"], ["B2", "E1", "E2"], ["C2", "D2", "F1", "F2"]]
    env = oldmaid.env(rules=pack, tracking=True, fan="sorted", late_discard=True, first=2)
    env.reset(options={"hands": hands})
    for _ in range(3):
        draw(env, 0)
    assert not env.view("player_0").discards
    draw(env, env.view("player_0").hand.index("X"))  # the dealer draws, and everyone discards
    assert env.view("player_0").discards
    assert [held.get("X") for held in count(env).values()] == [1, None, None]


@pytest.mark.parametrize("rules", slow_but(("joker", "hidden", "classic"), simulator.RULE_SETS))
@pytest.mark.parametrize("late_discard", [False, True])
@pytest.mark.parametrize("seats", [2, 3, 4, 7, 12])
def test_no_certainty_is_ever_wrong_and_the_chances_are_fair(rules, late_discard, seats):
    table = {"players": seats, "rules": rules, "late_discard": late_discard}
    tables, chooser = oldmaid.batch_env(num_envs=200, tracking=True, **table), generator()
    step, parts = tables.reset(seed=0), tables.layout
    chances, truths = [], []
    for _ in range(150):
        chances.append(tables.observe(0)[:, parts.parts["tracking"]])
        truths.append(tables.state()[:, parts.state_parts["other_hands"]] > 0)
        step = tables.step(random_legal(step.legal_action_mask, chooser))
    chances, truths = np.ravel(chances), np.ravel(truths)
    assert not truths[chances == 0].any()
    assert truths[chances == 1].all()
    assert ((chances >= 0) & (chances <= 1)).all()
    for low in np.arange(0, 1, 0.2):
        if (band := (chances > low) & (chances <= low + 0.2)).sum() > 20_000:
            off = 0.04 if seats < 12 else 0.08  # in hands of two or three cards, it is too timid
            assert truths[band].mean() == pytest.approx(chances[band].mean(), abs=off)


def test_it_is_near_the_exact_belief_among_mochis():
    counted, exact = tracking_beside_belief(3, rounds=20)
    assert abs(counted - exact).mean() < 0.01
    assert (counted[exact == 0] == 0).mean() > 0.99


@pytest.mark.parametrize("options", [{}, {"rules": "hidden"}, {"late_discard": True, "players": 6}])
def test_a_guess_at_the_hidden_cards_keeps_the_count_and_its_certainties(options):
    for seed in range(12):
        env = oldmaid.env(tracking=True, **options)
        env.reset(seed=seed)
        if not play_some(env, 6 * seed, generator(seed)):
            continue
        view, redealt = env.view("player_0"), copy.deepcopy(env)
        redealt.redeal("player_0", seed)
        for guess in (redealt, oldmaid.env_from(view, seed)):
            assert count(guess) == view.tracking
            assert_no_count_is_wrong(guess)


@pytest.mark.parametrize("seed", range(5))
def test_in_a_sample_of_a_belief_every_seat_counts_from_its_own_hand(seed):
    env = oldmaid.env(players=3, tracking=True, history=256)
    env.reset(seed=seed)
    for _ in range(8):
        env.step(env.act("mochi"))
    guess = oldmaid_agents.belief(env.view("player_0"), ["mochi"] * 2).sample(seed)
    assert count(guess) == count(env)
    while (action := guess.act("mochi")) is not None:
        assert_no_count_is_wrong(guess)
        guess.step(action)


def test_after_a_redeal_no_other_seats_count_tells_of_the_true_hands():
    swapped = [HANDS[0], HANDS[2], HANDS[1], HANDS[3]]
    guesses = [dealt(hands) for hands in (HANDS, swapped)]
    for guess in guesses:
        guess.redeal("player_0", 5)
    for seat in guesses[0].agents:
        assert same(*(guess.observe(seat) for guess in guesses))


def test_a_count_that_a_redeal_has_made_wrong_stays_within_its_bounds():
    class Tracker:
        tracking = True

        def probabilities(self, observations, masks):
            assert ((observations[:, -42:] >= 0) & (observations[:, -42:] <= 1)).all()
            return masks / masks.sum(axis=1, keepdims=True)

    env, tracker, chooser = oldmaid.env(), Tracker(), random.Random(0)
    for seed in range(10):
        env.reset(seed=seed)
        for seat in env.agent_iter():
            if chooser.random() < 0.2:
                env.redeal(seat, seed)
            env.step(None if any(env.last()[2:4]) else env.act(tracker))


def test_it_goes_after_the_dossiers_and_changes_nothing_else():
    others = {"memory": True, "dossiers": True, "history": 2}
    plain, tracked = vector(64, **others), vector(64, tracking=True, **others)
    assert list(tracked.layout.parts)[-3:] == ["dossiers", "tracking", "history"]
    seen, more, chooser = plain.reset(seed=0)[0], tracked.reset(seed=0)[0], generator()
    for _ in range(40):
        actions = random_legal(seen["action_mask"], chooser)
        seen, more = plain.step(actions)[0], tracked.step(actions)[0]
        rest = np.delete(more["observation"], tracked.layout.parts["tracking"], axis=1)
        assert np.array_equal(rest, seen["observation"])


def test_the_text_gives_the_chances():
    env = dealt(HANDS)
    draw(env, 1)
    assert "3 (100%)" in env.view("player_0").text()
