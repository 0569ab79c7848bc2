import re

import numpy as np
import pytest

import oldmaid
from helpers import Uniform, single, vector
from oldmaid import Habit, InputError, Rules


class Unseatable(Uniform):
    def at_table(self, layout):
        raise KeyError("x")


def refused(cause, make, *args, **keywords):
    with pytest.raises(InputError, match=re.escape(cause)) as caught:
        make(*args, **keywords)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"rules": "jokr"},
            "unknown rule set 'jokr' (did you mean joker?); choose from joker, hid",
        ),
        ({"rules": 3}, "rules must be a rule set's name"),
        ({"players": 1}, "seats must be from 2 to 12, not 1"),
        ({"players": 13}, "seats must be from 2 to 12, not 13"),
        ({"players": "4"}, "seats must be a whole number, not '4'"),
        ({"players": True}, "seats must be a whole number"),
        ({"max_draw": 3}, "unknown key 'max_draw' (did you mean max_draws?)"),
        ({"max_draws": 0}, "max_draws should be greater than or equal to 1, not 0"),
        ({"max_draws": 2.5}, "max_draws should be a valid integer, not 2.5"),
        ({"memory": "yes"}, "memory should be a valid boolean, not 'yes'"),
        ({"first": 4}, "first must be from 0 to 3, not 4"),
        ({"match_rounds": 10_001}, "match_rounds should be less than or equal to 10000"),
        ({"reward": "wins"}, "reward should be 'last', 'places' or 'counters', not 'wins'"),
        ({"reward": "counters"}, "joker is not played for counters"),
        ({"illegal": "ignore"}, "illegal should be 'forfeit' or 'error'"),
        ({"render_mode": "svg"}, "unknown render mode 'svg'"),
        ({"fan": "neat"}, "fan should be 'shuffled' or 'sorted', not 'neat'"),
        ({"packs": 3}, "packs should be less than or equal to 2"),
        ({"joker": False}, "no odd card"),
        ({"rules": "classic", "removed": None}, "no odd card"),
        ({"rules": "classic", "joker": True}, "2 odd cards (Q, Joker)"),
        ({"removed": "random"}, "2 odd cards (Joker, the card removed at random)"),
        ({"rules": "black-peter-32", "removed": "2H"}, "removed: '2♥' is not in the pack"),
        ({"rules": "black-peter", "joker": False}, "picture pack, which does not take joker"),
        ({"rules": "merry-matches", "packs": 1}, "picture pack, which does not take packs"),
    ],
)
@pytest.mark.parametrize("make", [oldmaid.env, single, lambda **options: vector(2, **options)])
@pytest.mark.filterwarnings("ignore:.*not in the possible render_modes")
def test_options(make, options, cause):
    refused(cause, make, **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"opponents": ["bruno", "rusti"]}, "unknown agent 'rusti' (did you mean rusty?)"),
        ({"opponents": "bruno"}, "opponents must be a list"),
        ({"opponents": []}, "from 2 to 12, not 1"),
        ({"opponents": ["mochi"] * 12}, "from 2 to 12, not 13"),
        ({"opponents": [3]}, "a player is a name, a path, a Habit, a function of the view"),
        ({"opponents": [Habit]}, "a player is a name, a path, a Habit, a function of the view"),
        ({"opponents": ["mochi"], "players": 3}, "players is 3, but"),
        ({"oponents": []}, "unknown key 'oponents' (did you mean opponents?)"),
        ({"opponents": [Unseatable()]}, "agent Unseatable raised KeyError('x') as it sat down"),
        ({"pool": []}, "a pool holds 1 to 4,096 players, and this one names none"),
        ({"num_envs": 2**22 + 1}, "tables must be from 1 to 4,194,304"),
        ({"num_envs": 0}, "tables must be from 1"),
    ],
)
def test_seating(options, cause):
    refused(cause, vector, **{"num_envs": 2} | options)


@pytest.mark.parametrize(
    ("chances", "cause"),
    [
        ((0.7, 0.4), "sum to 1.1, more than 1"),
        ((-0.1,), "raise_old_maid must be from 0 to 1"),
        ((0, 0, float("nan")), "take_raised must be from 0 to 1"),
        ((0, None), "raise_plain must be a probability"),
    ],
)
def test_habits(chances, cause):
    refused(cause, Habit, *chances)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "no odd card"),
        ({"pictures": [["A", "B"]]}, "no odd card, so no Old Maid: add a single picture"),
        ({"pictures": [["A"], ["B"]]}, "2 odd cards (A, B)"),
        ({"pictures": [["A", "B"], ["a"]]}, "the picture a is in two groups"),
        ({"pictures": [["Cat", "cat"], ["B"]]}, "Cat and cat cannot be told apart"),
        ({"pictures": [["A"] * 3]}, "at most two copies"),
        ({"pictures": [[f"{n}a", f"{n}b"] for n in range(32)] + [["Z"]]}, "at most 64 pictures"),
        ({"pictures": [["\x1b[2J"]]}, "printable characters"),
        ({"pictures": ["Peter"]}, "pictures.0 should be a list, not 'Peter'"),
        (
            {"pictures": [["A", "B"], ["Z"]], "sweep": "Z"},
            "sweep must name a picture with just one",
        ),
        ({"ranks": ["J", "Z"], "joker": True}, "unknown rank 'Z'"),
        ({"ranks": ["J", "j"], "joker": True}, "ranks lists J twice"),
    ],
)
def test_rules(fields, cause):
    refused(cause, Rules, **fields)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(({"deal": code}, "is not a deal code") for code in ("", "J40123", "J40 1739204", 7)),
        ({"deal": "J40" + "\u0661" * 7}, "is not a deal code"),
        ({"deal": "Z401739204"}, "unknown rule set in deal code Z401739204"),
        ({"deal": "JD01739204"}, "has a seat count of 13, not 2 to 12"),
        ({"deal": "J441739204"}, "starts at seat 4, but its seats are 0 to 3"),
        ({"deal": f"J40{2**63}"}, "has a seed of 2^63 or more"),
        ({"deal": "H401739204"}, "is for hidden at 4 seats, but this table plays joker at 4"),
        ({"deal": "J301739204"}, "is for joker at 3 seats"),
        ({"deal": "J401739204", "hands": []}, "not both"),
        ({"hands": [["Joker"], []]}, "2 hands for 4 seats"),
        ({"hands": "Joker"}, "a list of card names for each seat"),
        ({"hands": [["Joker"], ["1X"], [], []]}, "'1X' is not in the pack"),
        ({"hands": [["Joker"], ["2C"], ["2c"], []]}, "hold 2♣ more often than the pack does"),
        ({"hands": [["2C"], ["2D"], [], []]}, "leave just Joker, but they leave nothing"),
        ({"hands": [["2C"], [], [], []]}, "leave just Joker, but they leave 2"),
        ({"hands": [["2C"], ["Joker"], [], []]}, "but they leave 2, Joker"),
        ({"hands": {"player_7": []}}, "unknown seat 'player_7'"),
        ("J401739204", "options must be a dict"),
    ],
)
def test_a_refused_reset_keeps_the_round_in_play(options, cause):
    env = oldmaid.env()
    env.reset(seed=1)
    code = env.deal_code()
    refused(cause, env.reset, seed=2, options=options)
    assert env.deal_code() == code


def test_a_hand_too_large_for_the_fan_is_refused():
    hand = [rank + suit for rank in "2345" for suit in "CDHS"]
    env = oldmaid.env(late_discard=True)
    refused("seat 0 has 16 cards", env.reset, options={"hands": [hand, ["Joker"], [], []]})


@pytest.mark.parametrize("seed", [-1, 1.5, "1", 2**64])
def test_seeds(seed):
    refused("seed must be", oldmaid.env().reset, seed=seed)


def test_a_mistyped_reset_option_is_not_silent():
    with pytest.warns(UserWarning, match=r"reset ignores \['code'\]"):
        oldmaid.env().reset(options={"code": "J401739204"})


def test_names_and_numbers_as_people_give_them():
    tidy = single(rules="scabby-queen", opponents=["bruno"], removed="10♥", order="give-first")
    typed = single(
        rules=" Scabby Queen",
        opponents=("BRUNO ",),
        removed="th",
        order="Give_First",
        pairs_by="Color",
        max_draws=np.int64(5000),
    )
    assert typed._table.game.options == tidy._table.game.options
    composed, decomposed = (Rules(pictures=[[name]]) for name in ("Zo\u00eb", " Zoe\u0308"))
    assert composed == decomposed
    assert composed.pack(2).copies("ZOE\u0308") == [0]
    assert oldmaid.env(rules="Jiji-Nuki").layout == oldmaid.env(rules="hidden").layout
