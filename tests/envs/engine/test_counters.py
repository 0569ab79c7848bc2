"""Merry Matches, with rounds worked out from the rules."""

import numpy as np
import pytest

import oldmaid
from helpers import SEAT_COUNTS, first_legal, play_out

CHRISTMAS, BOND, MARY = "Father Christmas", "Mrs Bond", "Mistress Mary"


def counters(hands, choose=first_legal, **options):
    env = oldmaid.env(players=len(hands), rules="merry-matches", fan="sorted", **options)
    env.reset(options={"hands": hands})
    return play_out(env, choose)[0]


def test_weddings_the_sweep_and_the_fine():
    # Seat 0 draws Jill and weds her to Jack. Seat 1 then draws Father Christmas from seat 0, weds
    # him to Mrs Bond and sweeps the pool. Seat 2 is left with Mistress Mary.
    #           stake  Jack's  Christmas  pool  Mary
    expected = [-1 + 2 - 1 + 0 + 2, -1 - 1 + 2 + 3 + 2, -1 - 1 - 1 + 0 - 4]
    assert counters([[CHRISTMAS, "Jack"], [BOND], ["Jill", MARY]]) == expected == [2, 5, -7]


def test_weddings_at_the_deal_count_even_for_the_loser():
    hands = [[CHRISTMAS, BOND, "Jack", "Jill", MARY], ["Simple Simon", "Lucy Locket"]]
    # Seat 0: stake -1, weddings +2 -1, pool +2, Mary -2.
    assert counters(hands) == [0, 0]


@pytest.mark.filterwarnings("ignore:a masked-out action")
def test_a_forfeit_pays_marys_fine_and_an_unswept_pool_goes_back():
    hands = [[CHRISTMAS, "Jack", "Jill"], [BOND], [MARY]]
    paid = counters(hands, lambda agent, seen: 5 if agent == "player_2" else 0)
    assert paid == [2 + 2, -1 + 2, -1 - 4]


@pytest.mark.parametrize("seats", SEAT_COUNTS)
def test_counters_are_whole_and_sum_to_zero(seats):
    env = oldmaid.env(players=seats, rules="merry-matches", late_discard=seats % 2 == 0)
    for seed in range(5):
        env.reset(seed=seed)
        paid = play_out(env, lambda *_: env.act("bruno"))[0]
        assert sum(paid) == 0
        assert (np.round(paid) == paid).all()
        assert any(paid)
