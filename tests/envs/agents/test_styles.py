"""Styles, and the named pools that hold them."""

import dataclasses
import hashlib
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import oldmaid
import simulator
from helpers import ThroughPython, generator, random_legal, same, single, vector
from oldmaid import Habit, InputError, Style
from oldmaid.agents import pools
from oldmaid.agents.habit import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid.engine.codes import SPANS, TRIGGERS
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.rules.rule_sets import RULE_SETS
from oldmaid.tables.play import Tables

USUAL, OTHER = Habit(0.125, 0.75, 0.875, 0.5), Habit(0.75, 0.125, 0.25)
STYLES = [
    Style(t, USUAL, OTHER, at=2, span=SPANS[n % 4])
    for n, t in enumerate([*TRIGGERS, "read", "read"])
]


@pytest.mark.parametrize("style", STYLES, ids=lambda style: f"{style.trigger}-{style.span}")
@pytest.mark.parametrize(
    ("rules", "seats"), [pytest.param("joker", 2, marks=pytest.mark.slow), ("classic", 3)]
)
def test_a_style_plays_as_a_witness_of_its_own_seat_would(style, rules, seats):
    env = oldmaid.env(players=seats, rules=rules, match_rounds=8)
    env.reset(options={"deal": f"{RULE_SETS[rules].letter}{seats}00000001"})
    literal, lasts, followed = (
        simulator.Round(simulator.RULE_SETS[rules], seats, 0, 1),
        Counter(),
        set(),
    )
    witnesses = [simulator.Witness(seat, literal) for seat in range(seats)]
    for rounds in range(8):
        while not literal.over:
            seat = literal.actor
            triggered = bool(witnesses[seat].is_triggered(style, literal, rounds, lasts[seat]))
            action = literal.habit_action(dataclasses.astuple(OTHER if triggered else USUAL))
            assert env.act(style) == env.act(ThroughPython(style)) == action
            followed.add(triggered)
            literal.play(action)
            env.step(action)
            for witness in witnesses if literal.phase != "draw" else ():
                witness.watch(literal.events[-1])
        lasts[literal.out[-1]] += 1
        literal = literal.next_round()
        for witness in witnesses:
            witness.new_round()
    assert followed == {False, True}


def test_styles_move_alike_in_the_engine_and_through_python_and_in_replays():
    both = [
        vector(20, pool=pool, players=3, match_rounds=5)
        for pool in (STYLES, [*map(ThroughPython, STYLES)])
    ]
    seen, rng = [envs.reset(seed=0)[0] for envs in both], generator()
    for _ in range(60):
        actions = random_legal(seen[0]["action_mask"], rng)
        seen = [envs.step(actions)[0] for envs in both]
        assert same(*seen)
    for seed in range(6):
        env, ended = single(pool=STYLES, players=2, match_rounds=6), False
        seen, _ = env.reset(seed=seed)
        while not ended:
            seen, _, ended, _, info = env.step(int(random_legal(seen["action_mask"], rng)))
        assert sum(" last  you" in replay.tell() for replay in env.replays()) == info["lasts"]


def test_the_pools_never_change():
    listed = "\n".join(member.name for name in pools.NAMES for member in pools.members(name))
    assert (pools.VERSION, hashlib.sha256(listed.encode()).hexdigest()[:16]) == (
        1,
        "fe65366824d1cc75",
    )


def test_the_pools_share_no_member_and_one_family_is_held_out():
    train, test = (pools.members(name) for name in pools.NAMES)
    assert len({*train, *test}) == len(train) + len(test) == 560 + 140
    assert pools.families("test-pool").keys() - pools.families("train-pool").keys() == {"copying"}
    assert "copy" not in {getattr(member, "trigger", "") for member in train}


@pytest.mark.parametrize("seats", [2, 4])
def test_no_member_stalls_a_table_of_its_own_kind(seats):
    game = Game(Options(match_rounds=20, max_draws=2500), seats)
    for member in (*pools.members("train-pool"), *pools.members("test-pool")):
        tables = Tables(game, [as_pool(member)] * seats, 4, keep_results=True)
        tables.reset(0)
        assert not tables.batch.results["truncated"].any(), member.name


@pytest.mark.parametrize(
    "text",
    ["train-pool", "test-pool", "train-pool/bruno/train-pool", "bruno/test-pool", "bruno/rusty"],
)
def test_a_named_pool_is_one_entry_of_a_pool(text):
    pool = as_pool(text.upper())
    assert pool.name == text
    chance = dict(zip(pool, pool.chances, strict=True)).get(BOTS["bruno"], 0)
    assert chance == Fraction(text.count("bruno"), text.count("/") + 1)


def drawn(pool, tables=2000):
    """Which member of the pool each table meets."""
    return vector(tables, opponents=[pool], labels=True).reset(seed=0)[1]["labels"]["member"][:, 0]


def test_a_whole_weight_draws_as_repeats_do_and_a_fraction_in_proportion():
    repeats = "train-pool/" * 6 + "bruno"
    assert np.array_equal(drawn(" Train-Pool * 6/bruno"), drawn(repeats))
    assert as_pool(repeats).name == "train-pool*6/bruno"
    assert np.array_equal(drawn(["bruno*0.25", "rusty*.75"]), drawn("bruno/rusty/rusty/rusty"))


def test_a_family_is_a_pool():
    text, family = "TEST-POOL.copying*2/mochi", pools.families("test-pool")["copying"]
    assert np.array_equal(drawn(text), drawn([*family, *family, *["mochi"] * 20]))
    assert np.array_equal(drawn(as_pool(text).name), drawn(text))


@pytest.mark.parametrize(
    ("text", "chance"),
    [
        ("train-pool*700/bruno*300", 0.3),
        ("train-pool*0.123456789/bruno*0.876543211", 0.876543211),
        ("train-pool*1e+20/bruno*3e+20", 0.75),
        ("train-pool*999999999/bruno*1e-09", 0),
    ],
)
def test_any_positive_weights_work(text, chance):
    members = drawn(text, 20_000)
    assert np.mean(members == 560) == pytest.approx(chance, abs=0.012)
    assert len(set(members)) > 540
    assert as_pool(text).name == text


def test_the_last_lots_of_a_large_pool_are_drawn_at_the_last_seat():
    envs = vector(400, pool="train-pool*20/rusty*20", players=12, labels=True)
    assert 160 < np.sum(envs.reset(seed=0)[1]["labels"]["member"][:, -1] == 560) < 240


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *(
            (f"bruno*{weight}", "a weight above 0")
            for weight in ("0", "-1", "", "six", "0e5", "1e999", "nan")
        ),
        ("train-pool.copying", "did you mean .*-pool"),
    ],
)
def test_a_bad_pool(text, cause):
    with pytest.raises(InputError, match=cause):
        as_pool(text)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("reed", USUAL, OTHER), "did you mean read"),
        (("late", "bruno", OTHER), "usual must be a Habit"),
        (("late", USUAL, OTHER, 0), "at must be from 1"),
        (("read", USUAL, OTHER, 1, "ever"), "unknown span"),
    ],
)
def test_a_bad_style(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Style(*arguments)
