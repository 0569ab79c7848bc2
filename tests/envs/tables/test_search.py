"""Clones and re-deals."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import oldmaid
from helpers import first_legal, games, generator, play_out, play_some, same, single
from oldmaid import InputError
from oldmaid.rendering.scene import scene_of

SEEDS = st.integers(0, 2**64 - 1)


def scene(env):
    return scene_of(env._table, 0, None, [""] * env.layout.seats)


def hands(env):
    return [" ".join(seat.cards) for seat in scene(env).seats]


def redealt(env, *arguments):
    twin = env.clone()
    twin.redeal(*arguments)
    return twin


def trace(env):
    """All that every seat sees and is paid, to the end of the episode."""
    seen = []

    def choose(seat, _):
        seen.append([env.state(), *map(env.observe, env.agents)])
        return env.act("bruno")

    return seen, play_out(env, choose)


@settings(max_examples=15)
@given(games(), st.integers(0, 30))
def test_a_clone_plays_on_alike_and_apart(game, steps):
    env = oldmaid.env(**game[0], match_rounds=2, max_draws=20)
    env.reset(seed=steps)
    play_some(env, steps, generator())
    twin = env.clone()
    assert same(trace(twin), trace(env))
    assert twin.replays() == env.replays()
    for one in (twin, env):
        one.reset()
    assert twin.deal_code() == env.deal_code()


def test_single_seat_and_parallel_clones():
    env = single(memory=True, pool=["bruno", "rusty"])
    seen, _ = env.reset(seed=0)
    twin = env.clone()
    assert same(*(one.step(first_legal(None, seen)) for one in (twin, env)))
    env = oldmaid.parallel_env(simple=True, max_cycles=1)
    env.reset(seed=0)
    twin = env.clone()
    assert same(*(one.step(dict.fromkeys(one.agents, 2)) for one in (twin, env)))


@given(games(), st.integers(0, 80), st.integers(0, 11), SEEDS)
def test_a_redeal_keeps_what_the_seat_knows_and_is_a_lawful_round(game, steps, seat, seed):
    env = oldmaid.env(**game[0] | {"memory": True}, max_draws=50, illegal="error")
    env.reset(seed=steps)
    play_some(env, steps, generator())
    seat %= env.layout.seats
    name = env.possible_agents[seat]
    twin = redealt(env, name, seed)
    assert same(twin.observe(name), env.observe(name))
    before, after = scene(env), scene(twin)
    assert (after.seats[seat], after.discards) == (before.seats[seat], before.discards)
    for other, was, now in zip(env.possible_agents, before.seats, after.seats, strict=True):
        classes = [after.class_of[card] for card in now.cards]
        assert len(classes) == len(was.cards)
        assert not after.discarding or len(set(classes)) == len(classes)
        assert sorted(map(env.layout.classes.index, twin.view(other).hand)) == sorted(classes)
        assert (now.raised is None) == (was.raised is None)
        if now.raised is not None and game[1].get("fan") == "sorted":
            assert now.raised == after.raised_slot
    unread = sum(twin._cumulative_rewards.values())  # one side of a stake may have been read
    totals, _ = play_out(twin, lambda *_: twin.act("rusty"))
    assert sum(totals) == pytest.approx(unread)


@settings(max_examples=25)
@given(games(), st.integers(0, 40), SEEDS)
def test_a_redeal_depends_on_nothing_that_the_seat_cannot_know(game, steps, seed):
    """Two rounds that differ in every secret and stream, and in all later deals, become one."""
    env = oldmaid.env(**game[0] | {"memory": True}, match_rounds=2, max_draws=25)
    env.reset(seed=steps)
    play_some(env, steps, generator())
    one, other = (redealt(start, "player_0", seed) for start in (env, redealt(env, "player_0", 1)))
    assert same(trace(one), trace(other))
    one.reset(), other.reset()
    assert one.deal_code() == other.deal_code()


def test_two_true_deals_that_look_alike_are_redealt_alike():
    def dealt(seed, *hands):
        env = oldmaid.env(3, memory=True, first=1)
        env.reset(seed=seed, options={"hands": [hand.split() for hand in hands]})
        return redealt(env, "player_0", 7)

    one = dealt(1, "2C 3C 4C", "2D Joker", "3D 4D")
    assert same(trace(one), trace(dealt(2, "2C 3C 4C", "3D 4D", "2D Joker")))


def test_unseen_cards_fall_evenly_in_every_lawful_way():
    env = oldmaid.env(3, first=2)
    env.reset(seed=0, options={"hands": [["2C", "3C"], ["2D", "4C"], ["3D", "4D", "Joker"]]})
    env.step(env.layout.raise_action("2"))
    twins = [scene(redealt(env, "player_0", seed)).seats[1] for seed in range(1200)]
    seen = Counter((seat.cards, seat.raised) for seat in twins)
    assert len(seen) == 2 * 3 * 2  # either 4, any of three others, and either card raised
    assert chisquare(list(seen.values())).pvalue > 1e-3


def test_the_card_set_aside_is_drawn_afresh():
    env = oldmaid.env(2, rules="hidden")
    env.reset(seed=0, options={"hands": [["2C", "3C", "4C"], ["2D", "3D"]]})
    assert {scene(redealt(env, "player_0", s)).aside for s in range(40)} == {"2♦", "3♦", "4♦"}


def test_a_passed_card_stays_where_it_can_have_gone():
    env = oldmaid.env(4, first=1, fan="sorted")
    dealt = "2C 3C Joker", "4C 5C 6C", "2D 4D 5D", "3D 6D"
    env.reset(seed=0, options={"hands": [hand.split() for hand in dealt]})

    def holders():
        twins = (hands(redealt(env, "player_0", seed)) for seed in range(400))
        return np.mean([["Joker" in hand for hand in twin] for twin in twins], axis=0)

    env.step(0), env.step(env.layout.draw_action(2))
    assert holders().tolist() == [0, 1, 0, 0]
    env.step(0), env.step(env.layout.draw_action(0))  # it pairs, so the joker has not moved
    assert holders().tolist() == [0, 1, 0, 0]
    env.step(0), env.step(env.layout.draw_action(0))
    assert holders()[[0, 3]].tolist() == [0, 0]


def test_a_card_that_may_have_moved_on_is_found_in_both_places():
    env = oldmaid.env(4, first=1, fan="sorted")
    dealt = "2C 3C 4C 5C 6C 7C Joker", "2D 3D", "4D 5D", "6D 7D"
    env.reset(seed=0, options={"hands": [hand.split() for hand in dealt]})
    for slot in (6, 0):
        env.step(0), env.step(env.layout.draw_action(slot))
    twins = [hands(redealt(env, "player_0", seed)) for seed in range(900)]
    found = [sum("Joker" in twin[seat] for twin in twins) for seat in range(4)]
    assert found[0] == found[3] == 0
    assert chisquare(found[1:3], [600, 300]).pvalue > 1e-3


def test_a_memory_that_fits_no_deal_is_set_aside():
    env = oldmaid.env(3, first=1, fan="sorted")
    env.reset(seed=0, options={"hands": [["2C", "Joker"], ["3C"], ["2D", "3D"]]})
    env.step(0), env.step(env.layout.draw_action(1))
    env._table.batch._data.whereabouts[:] = 0
    assert sum("Joker" in hand for hand in hands(redealt(env, "player_0", 0))) == 1


def test_every_stream_is_reseeded():
    env = oldmaid.env(2, first=0)
    env.reset(seed=0, options={"hands": [["2C", "3C", "4C"], ["2D", "3D", "4D", "Joker"]]})
    env.step(0)
    moves, cards, deals = set(), set(), set()
    for seed in range(30):
        twin = redealt(env, "player_0", seed)
        assert hands(twin) == hands(env)  # at two seats, the cards are no secret
        moves.add(twin.act("mochi"))
        twin.step(twin.layout.draw_action(0))
        cards.add(hands(twin)[0])
        twin.reset()
        deals.add(twin.deal_code())
    assert (len(moves), len(cards), len(deals)) == (4, 4, 30)


def test_who_came_from_a_pool_is_drawn_afresh():
    env = single(opponents=[["bruno", "rusty"]], memory=True)
    env.reset(seed=0)
    twins = [redealt(env, seed) for seed in range(20)]
    assert {twin._table.player_names()[1] for twin in twins} == {"bruno", "rusty"}
    assert all(twin.view() == env.view() for twin in twins)


def test_a_redealt_round_has_no_code_and_no_replay():
    env = oldmaid.env()
    for method, arguments in ((env.clone, ()), (env.redeal, ("player_0",))):
        with pytest.raises(InputError, match="call reset"):
            method(*arguments)
    env.reset(seed=0)
    before = hands(env)
    for arguments, cause in ((("nobody",), "unknown seat"), (("player_0", -1), "seed must be")):
        with pytest.raises(InputError, match=cause):
            env.redeal(*arguments)
    assert hands(env) == before
    env.redeal("player_0")
    for method in (env.deal_code, env.replays):
        with pytest.raises(InputError, match="re-dealt"):
            method()
    env.reset(options={"deal": "J401739204"})
    assert (env.deal_code(), env.replays()) == ("J401739204", [])


@given(games(), st.integers(0, 60), st.integers(0, 11))
def test_a_table_from_a_view_shows_that_view_and_plays_to_its_end(game, steps, seat):
    env = oldmaid.env(**game[0], match_rounds=2, max_draws=300)
    env.reset(seed=steps)
    going = play_some(env, steps, generator())
    seat = env.possible_agents[seat % env.layout.seats]
    if not going or (view := env.view(seat)).phase == "wait":
        return
    guess = oldmaid.env_from(view, seed=1)
    ours, theirs = env.observe(seat), guess.observe("player_0")
    assert theirs["observation"] == pytest.approx(ours["observation"], abs=1e-3)
    assert same(theirs["action_mask"], ours["action_mask"])
    scene, pack = scene_of(guess._table, 0, None, guess.agents), guess._table.game.pack
    held = [card for other in scene.seats for card in other.cards]
    assert Counter([*held, *scene.discards, *[scene.aside] * scene.has_aside]) == Counter(
        pack.cards
    )
    assert same(oldmaid.env_from(view, seed=1).state(), guess.state())
    play_some(guess, 10**4, generator())
    assert guess.truncations["player_0"] or sum(i["lasts"] for i in guess.infos.values()) == 1


@pytest.mark.parametrize("knows", [{"memory": True}, {"history": 4}, {}])
def test_a_table_from_a_view_keeps_a_passed_card_where_it_went(knows):
    env = oldmaid.env(players=3, fan="sorted", opens="offer", **knows)
    env.reset(options={"hands": [["2C", "Joker"], ["3C", "4C"], ["2D", "3D", "4D"]]})
    env.step(0)
    env.step(env.layout.draw_action(1))
    guesses = [oldmaid.env_from(env.view("player_0"), seed) for seed in range(20)]
    holders = {next(s for s in one.agents if one.view(s).old_maid) for one in guesses}
    assert holders == ({"player_1"} if knows else {"player_1", "player_2"})


def test_there_is_no_table_from_a_finished_round():
    env = oldmaid.env(players=2)
    env.reset(seed=0)
    play_some(env, 10**4, generator())
    for view, cause in ((env.view("player_0"), "round is over"), (None, "takes a view")):
        with pytest.raises(InputError, match=cause):
            oldmaid.env_from(view)


def test_one_seats_side_can_be_rendered():
    env = oldmaid.env(players=2, render_mode="ansi")
    env.reset(options={"hands": [["2C"], ["2D", "Joker"]]})
    assert ["Joker" in env.render(seat) for seat in (None, *env.agents)] == [True, False, True]
