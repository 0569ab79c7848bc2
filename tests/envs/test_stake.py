"""The stake and `raising`, through the environments and replays."""

import gymnasium
import pytest

import oldmaid
from helpers import SIMPLE_ID, single, vector
from oldmaid import Habit, InputError, SimpleAction

HANDS = {"hands": [["2C", "3C"], ["2D", "3D", "Joker"]]}
SHUNS = Habit(take_raised=0)


def raise_and_pass_over(name, **options):
    env = oldmaid.env(players=2, stake=0.25, first=0, memory=True, history=1, **options)
    env.reset(seed=0, options=HANDS)
    env.step(env.layout.raise_action(name))
    env.step(env.act(SHUNS))
    return env


def test_a_bluff_that_works_is_paid_at_once_and_told_without_its_face():
    env = raise_and_pass_over("2")
    assert env.rewards == {"player_0": -0.25, "player_1": 0.25}
    (event,), honest = (view := env.view("player_0")).events, view.memory[1].honest
    assert (event.shown, event.raised_card, honest.hits, honest.chances) == ("plain", None, 0, 1)
    assert "the bluff won the stake" in view.text()
    assert "stake of 0.25" in view.text(rules=True)


def test_an_old_maid_that_is_passed_over_pays_nothing_and_is_remembered():
    env = raise_and_pass_over("Joker")
    view = env.view("player_0")
    assert set(env.rewards.values()) == {0}
    assert (view.events[0].shown, view.memory[1].passed) == ("old-maid", {"Joker": 1})


def test_stakes_stand_when_a_round_is_truncated_or_forfeited():
    cut = raise_and_pass_over("2", max_draws=1)
    assert (cut.rewards["player_1"], cut.truncations["player_1"]) == (0.25, True)
    assert "Stakes: player_1 (1) +0.25." in cut.replays()[0].tell()
    env = raise_and_pass_over("2")
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(env.layout.actions - 1)
    assert "reward -1.25" in env.replays()[0].tell()


def test_a_replay_keeps_the_stake_only_if_there_is_one(tmp_path):
    raise_and_pass_over("2", max_draws=1).replays()[0].save(tmp_path / "a.json")
    replay = oldmaid.Replay.load(tmp_path / "a.json")
    assert (replay.options["stake"], "raising" in replay.options) == (0.25, False)
    assert "The raised card was plain: player_0 (0) paid player_1 (1) 0.25." in replay.tell(0)


def test_a_single_seat_and_a_batch_are_paid_in_the_step():
    options = {"opponents": [SHUNS], "stake": 0.25, "first": 1}
    for env, many in ((single(**options), False), (vector(1, **options), True)):
        env.reset(seed=0, options=HANDS)
        action = env.layout.raise_action("2")
        assert env.step([action] if many else action)[1:3] == (0.25, False)


def test_without_raising_a_giver_can_only_pass():
    env = oldmaid.env(players=2, raising=False, first=0)
    env.reset(seed=0, options=HANDS)
    assert (env.view("player_1").legal_actions, env.act("bruno")) == ((0,), 0)
    assert env.view("player_1").text().endswith("Answer with one of: raise nothing.")
    simple = gymnasium.make_vec(SIMPLE_ID, num_envs=50, raising=False, pool="train-pool")
    simple.reset(seed=0)
    for _ in range(30):
        seen, *_, info = simple.step([SimpleAction.RAISE_PLAIN] * 50)
        assert not info["illegal"].any()
        assert not seen[:, simple.layout.parts["raised_slot"]].any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stake": 0.1, "rules": "hidden"}, "an Old Maid that everyone knows"),
        ({"stake": 1.5}, "stake should be less than or equal to 1"),
        ({"stake": float("nan")}, "stake should be"),
        ({"raising": "no"}, "raising should be"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        oldmaid.env(**options)
