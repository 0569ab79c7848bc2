import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oldmaid
import simulator
from helpers import games, generator, random_legal
from oldmaid import Habit, InputError
from oldmaid.agents import BOTS
from oldmaid.rules.deal_codes import DealCode


def test_the_bots_numbers():
    assert {name: Habit(*chances) for name, chances in simulator.BOTS.items()} == BOTS
    assert [bot.name for bot in (*BOTS.values(), Habit(0.5))] == [*BOTS, "Habit(0.5, 0, None)"]
    assert isinstance(Habit(), oldmaid.Agent)


@given(games(), st.integers(0, 2**32), st.sampled_from([*simulator.BOTS.values(), (0.2, 0.3, 0.9)]))
def test_a_habit_plays_any_seat_from_its_observation_alone(game, seed, habit):
    env, rng = oldmaid.env(**game[0]), generator(seed)
    env.reset(seed=seed)
    code = DealCode.parse(env.deal_code())
    literal = simulator.Round(game[1], code.seats, code.first, code.seed, max_draws=30)
    while not literal.over:
        seen = env.last()[0]
        probs = Habit(*habit).probabilities(seen["observation"][None], seen["action_mask"][None])[0]
        expected = np.zeros(env.layout.actions)
        for action, chance in literal.habit_odds(habit).items():
            expected[action] = chance
        assert probs == pytest.approx(expected)
        action = int(random_legal(seen["action_mask"], rng))
        literal.play(action)
        env.step(action)


@pytest.mark.parametrize(
    ("observations", "masks"), [((75,), (29,)), ((2, 75), (3, 29)), ((2, 20), (2, 29))]
)
def test_arrays_that_are_no_batch_are_refused(observations, masks):
    with pytest.raises(InputError, match=r"takes a batch|too short"):
        Habit().probabilities(np.zeros(observations), np.ones(masks))


def test_a_raise_whose_count_would_lie_past_the_observation_is_refused():
    observations, masks = np.zeros((1, 31)), np.zeros((1, 29))
    observations[0, [0, 3]] = masks[0, [1, 28]] = 1
    with pytest.raises(InputError, match="too short"):
        Habit(0, 1).probabilities(observations, masks)
