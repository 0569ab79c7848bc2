"""What holds at every step, under every rule set and switch, at every seat count."""

import copy
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oldmaid
import simulator
from helpers import SEAT_COUNTS, games, generator, random_legal, same, slow_but, vector
from oldmaid.engine import codes, kernels
from oldmaid.engine.machine.simd import SLACK
from oldmaid.rendering.scene import scene_of

EVERY_TABLE = pytest.mark.parametrize("rules", slow_but(("joker", "hidden"), simulator.RULE_SETS))
SEEDS = st.integers(0, 2**32)


def positions(options, seed):
    """The environment at each step of a random episode, and at its end."""
    env, rng = oldmaid.env(**options, max_draws=150), generator(seed)
    env.reset(seed=seed)
    while True:
        yield env
        seen, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            return
        env.step(random_legal(seen["action_mask"], rng))


def check_invariants(options, seed):
    for env in positions(options, seed):
        pack, seats = env._table.game.pack, len(env.agents)
        scene, view = scene_of(env._table, 0, None, env.agents), env.view("player_0")
        held = [card for seat in scene.seats for card in seat.cards]
        assert not Counter(held) - Counter(pack.cards)
        assert len(held) + scene.has_aside + 2 * sum(view.discards.values()) == len(pack.cards)
        assert view.hand_sizes == tuple(len(seat.cards) for seat in scene.seats)
        placed = sorted(place for place in view.places if place)
        assert placed == list(range(1, len(placed) + 1))
        assert all(
            place for place, size in zip(view.places, view.hand_sizes, strict=True) if not size
        )
        assert env.last()[0]["action_mask"].any()
        assert env.state_space.contains(env.state())
        assert sum(env.rewards.values()) == pytest.approx(0)
    if env.terminations["player_0"]:
        assert placed == list(range(1, seats + 1))
        assert len(held) == view.hand_sizes[view.places.index(seats)] == 1


@EVERY_TABLE
def test_cards_masks_and_places_at_every_seat_count(rules):
    for seats in SEAT_COUNTS:
        check_invariants({"rules": rules, "players": seats, "memory": seats % 2 == 0}, seats)


@pytest.mark.slow
@given(games(), SEEDS)
def test_cards_masks_and_places_under_switches(game, seed):
    check_invariants(game[0], seed)


def redealt(env, observer, rng):
    """A copy in which all that the observer cannot know is dealt and drawn afresh."""
    twin = copy.deepcopy(env)
    batch, class_of = twin._table.batch._data, twin._table.game.pack.face_classes
    table, seats = batch.tables[0], batch.seats[0]
    piles = [list(hand) for n, hand in enumerate(twin._table.batch.hands(0)) if n != observer]
    aside = [int(table["aside"])] if table["aside"] >= 0 else []
    spots = [(pile, index) for pile in (*piles, aside) for index in range(len(pile))]
    for _ in range(30 if len(spots) > 1 else 0):
        (one, i), (other, j) = rng.sample(spots, 2)
        one[i], other[j] = other[j], one[i]
        if table["discarding"] and any(len({class_of[c] for c in p}) < len(p) for p in piles):
            one[i], other[j] = other[j], one[i]  # a hand cannot hold a pair

    def word(bits):
        return np.uint64(sum(1 << bit for bit in set(bits))).astype(np.int64)

    for number, pile in zip([n for n in range(len(seats)) if n != observer], piles, strict=True):
        seats[number]["hand"] = word(pile)
        seats[number]["twice"] = word(card for card in pile if pile.count(card) == 2)
        seats[number]["classes"] = word(class_of[card] for card in pile)
        seats[number]["passed"], batch.notes[0, number], batch.whereabouts[0, number] = 0, 0, 0
        batch.counts[0, number] = rng.random()
        batch.dossiers[0, number * len(seats) : (number + 1) * len(seats)] = 0
        if number == table["giver"] and table["raised_slot"] >= 0:
            table["raised_card"] = rng.choice(pile)
    for event in batch.events[0]:
        giver, drawer, fan_size, _, taken, paired = event[:6]
        saw = observer in (giver, drawer) or paired
        if fan_size and not saw:
            event[7:9] = rng.randrange(1, 3), rng.randrange(2)
        shown_to_all = event[codes.SHOWN] == codes.SHOWN_OLD_MAID
        if fan_size and observer != giver and not (saw and taken) and not shown_to_all:
            event[9] = rng.randrange(1, 3)
    table["aside"] = aside[0] if aside else -1
    for secret in ("key", "deal_seed", "seed"):
        table[secret] = rng.getrandbits(62)
    return twin


def told(env, seat):
    report = env._table.batch.collect(seat, env._table.rows)
    return env.observe(f"player_{seat}"), report.infos()[0], env.infos[f"player_{seat}"]


def check_no_leak(options, seed):
    """Returns how many re-deals changed the table."""
    rng, changed = random.Random(seed), 0
    for step, env in enumerate(positions(options, seed)):
        if step % 7 == seed % 7:
            seat = rng.choice(
                [rng.randrange(len(env.agents)), env.agents.index(env.agent_selection)]
            )
            twin = redealt(env, seat, rng)
            assert same(told(twin, seat), told(env, seat))
            assert twin.view(f"player_{seat}") == env.view(f"player_{seat}")
            changed += not same(twin.state(), env.state())
    return changed


@EVERY_TABLE
@pytest.mark.parametrize("memory", slow_but([True], [False, True]))
def test_redealing_the_unknown_changes_nothing_that_a_seat_is_told(rules, memory):
    extras = {"memory": memory, "dossiers": memory, "tracking": memory, "history": 9 * memory}
    options = [{"rules": rules, "players": seats, **extras} for seats in SEAT_COUNTS]
    assert sum(check_no_leak(one, seed) for seed, one in enumerate(options)) > 10


@pytest.mark.slow
@given(games(), SEEDS)
def test_no_leak_under_switches(game, seed):
    check_no_leak(game[0], seed)


def test_the_leak_check_notices_a_leak(monkeypatch):
    honest = oldmaid.aec.OldMaidAEC.observe

    def peeking(env, agent):
        seen = honest(env, agent)
        seen["observation"][0] += sum(env._table.batch.hands(0)[1]) % 5
        return seen

    monkeypatch.setattr(oldmaid.aec.OldMaidAEC, "observe", peeking)
    with pytest.raises(AssertionError):
        check_no_leak({}, 0)


def test_different_situations_have_different_observations():
    views = {}
    for seed in range(20):
        for env in positions({"players": 3}, seed):
            for seat, agent in enumerate(env.agents):
                scene = scene_of(env._table, 0, seat, env.agents)
                around = scene.seats[seat:] + scene.seats[:seat]
                roles = [r if r is None else (r - seat) % 3 for r in (scene.giver, scene.drawer)]
                situation = (
                    [card.rstrip("♣♦♥♠") for card in (*around[0].cards, "|", *scene.discards)],
                    [(len(other.cards), other.place) for other in around],
                    (roles, scene.offered, scene.raised_slot),
                )
                key = env.observe(agent)["observation"].tobytes()
                assert views.setdefault(key, situation) == situation
    assert len(views) > 1000


@given(games(), SEEDS)
def test_a_batch_is_written_whole_and_within_its_slack(game, seed):
    envs, rng = vector(3, **game[0]), generator(seed)
    seen, _ = envs.reset(seed=seed)
    for _ in range(5):
        seen, *_ = envs.step(random_legal(seen["action_mask"], rng))
    spaces = [np.full(part.size + SLACK + 64, 77, part.dtype) for part in seen.values()]
    outs = [s[: p.size].reshape(p.shape) for s, p in zip(spaces, seen.values(), strict=True)]
    tables = envs._tables
    kernels.observations(tables.batch._arrays, tables.rows, 0, envs.layout.for_engine, *outs)
    assert same(outs, list(seen.values()))
    assert all((space[-64:] == 77).all() for space in spaces)
