import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from scipy.stats import chisquare

import oldmaid
from helpers import SIMPLE_ID, games, generator, same, single
from oldmaid import AgentError, InputError, SimpleAction, SimpleAgent

NOTHING, OLD_MAID, PLAIN, RAISED, OTHER = SimpleAction


def simple(**options):
    return gymnasium.make(SIMPLE_ID, disable_env_checker=True, **options).unwrapped


def raised_by(choice, hand, other, seed=0, **options):
    """The card that seat 0 raises, or None."""
    env = oldmaid.parallel_env(2, simple=True, first=1, render_mode="ansi", **options)
    env.reset(seed=seed, options={"hands": [hand.split(), other.split()]})
    env.step({"player_0": choice})
    return next((word[1:-1] for word in env.render().split() if word.startswith("[")), None)


@pytest.mark.parametrize(
    ("choice", "hand", "other", "options", "cards"),
    [
        (NOTHING, "2C Joker", "2D", {}, {None}),
        (OLD_MAID, "2C Joker", "2D", {}, {"Joker"}),
        (PLAIN, "2C 3C Joker", "2D 3D", {}, {"2♣", "3♣"}),
        (PLAIN, "2C", "2D Joker", {}, {"2♣"}),
        (OLD_MAID, "2C", "2D Joker", {}, {None}),
        (RAISED, "2C Joker", "2D", {}, {None}),
        (OTHER, "2C Joker", "2D", {}, {None}),
        (OLD_MAID, "2C QC", "2D", {"rules": "classic", "opens": "draw"}, {"Q♣"}),
        (OLD_MAID, "2C 5C", "2D", {"rules": "hidden"}, {None}),
        (PLAIN, "2C 5C", "2D", {"rules": "hidden"}, {"2♣", "5♣"}),
    ],
)
def test_what_each_choice_raises(choice, hand, other, options, cards):
    assert {raised_by(choice, hand, other, seed, **options) for seed in range(12)} == cards


def test_plain_raises_nothing_from_a_lone_old_maid():
    env = oldmaid.parallel_env(3, simple=True, first=1)
    env.reset(seed=0, options={"hands": [["Joker"], ["2C"], ["2D"]]})
    env.step({"player_0": PLAIN})
    assert (env.view("player_1").phase, env.view("player_1").raised_slot) == ("draw", None)


@pytest.mark.parametrize(
    ("habit", "choice", "slots"),
    [
        (oldmaid.Habit(1), RAISED, [2]),
        (oldmaid.Habit(1), OTHER, [0, 1]),
        (oldmaid.Habit(1), PLAIN, [0, 1, 2]),
        (oldmaid.Habit(), RAISED, [0, 1, 2]),
        (oldmaid.Habit(), OTHER, [0, 1, 2]),
    ],
)
def test_which_slots_each_choice_draws_from(habit, choice, slots):
    envs = gymnasium.make_vec(SIMPLE_ID, 3000, opponents=[habit], fan="sorted")
    before, _ = envs.reset(seed=0, options={"hands": [["2C", "3C"], ["2D", "3D", "Joker"]]})
    changed = (envs.step(np.full(3000, choice))[0] != before)[:, envs.layout.parts["hand"]]
    drawn = changed[:, [1, 2, -1]].sum(axis=0)
    assert np.flatnonzero(drawn).tolist() == slots
    assert len(slots) == 1 or chisquare(drawn[slots]).pvalue > 1e-3


@settings(max_examples=30)
@given(games())
def test_a_choice_is_the_move_that_a_simple_agent_makes_and_is_always_legal(game):
    options = game[0] | {"illegal": "error", "max_draws": 20}
    ours, full, rng = (
        oldmaid.parallel_env(simple=True, **options),
        oldmaid.env(**options),
        generator(),
    )
    extras = full.layout.extras._asdict()
    seen, _ = ours.reset(seed=3)
    full.reset(seed=3)
    while ours.agents:
        choice = rng.integers(5)

        def policy(flat, seen=seen[ours.to_act], choice=choice):
            assert same(flat[0], seen)
            return [choice]

        full.step(full.act(SimpleAgent(policy, **extras)))
        seen, rewards, *_ = ours.step({ours.to_act: choice})
        assert same(ours.state(), full.state())
        assert rewards == full.rewards
    assert ours.replays() == full.replays()


def test_a_simple_agent_can_be_any_habit():
    def bruno(flat):
        drawing, holding = flat[:, [1]], flat[:, layout.parts["old_maid"]].any(axis=1)[:, None]
        raises = np.where(holding, [0.25, 0.75, 0, 0, 0], [1, 0, 0, 0, 0])
        return np.where(drawing, [0, 0, 0, 0.5, 0.5], raises)

    envs, rng = gymnasium.make_vec("oldmaid:OldMaid-v0", 200, max_draws=25), generator()
    layout, (seen, _) = envs.layout, envs.reset(seed=0)
    for _ in range(30):
        batch = seen["observation"], seen["action_mask"]
        live = seen["action_mask"][:, 1:].any(axis=1)
        probs = SimpleAgent(bruno).at_table(layout).probabilities(*batch)
        assert probs[live] == pytest.approx(oldmaid.Habit(0.75, 0, 0.5).probabilities(*batch)[live])
        assert (probs[~live, 0] == 1).all()
        seen, *_ = envs.step((rng.random(probs.shape) + batch[1]).argmax(axis=1))


@pytest.mark.parametrize("options", [{}, {"rules": "hidden", "memory": True, "match_rounds": 2}])
def test_gymnasiums_checks(options):
    check_env(simple(**options), skip_render_check=True)


def test_the_native_batch_is_gymnasiums_own_batch_of_single_tables():
    options = {"memory": True, "pool": ["bruno", "rusty"], "illegal": "error"}
    native = gymnasium.make_vec(SIMPLE_ID, 4, **options)
    looped = gymnasium.make_vec(SIMPLE_ID, 4, "sync", **options)
    assert native.observation_space == looped.observation_space
    assert native.action_space == looped.action_space
    assert same(native.reset(seed=5)[0], looped.reset(seed=5)[0])
    ends = 0
    for choices in generator().integers(5, size=(100, 4)):
        ours, theirs = native.step(choices), looped.step(choices)
        assert same(ours[:4], theirs[:4])
        ends += ours[2].sum()
    assert ends > 8
    assert native.action_masks().shape == (4, 5)


@pytest.mark.parametrize("action", [5, -1, 0.0, None, "0", [0]])
def test_an_action_outside_the_space_changes_nothing(action):
    env = simple()
    with pytest.raises(InputError, match="call reset"):
        env.step(0)
    env.reset(seed=0)
    before = env.view()
    with pytest.raises(InputError, match=r"not one of 0 to 4|takes a whole number"):
        env.step(action)
    assert env.view() == before


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ([5], "not one of 0 to 4"),
        ([-1], "not one of 0 to 4"),
        ([1.0], "5 probabilities or one whole number"),
        ([[0.5, 0.5]], "5 probabilities or one whole number"),
        ([[2.0, -1, 0, 0, 0]], "not logits"),
        ([[np.nan] * 5], "not logits"),
        ([[0.1] * 5], "not logits"),
    ],
)
def test_a_bad_policy_is_named(answer, cause):
    env = single(opponents=[SimpleAgent(lambda _: answer, "mine")])
    with pytest.raises(AgentError, match=f"agent mine .*{cause}"):
        env.reset(options={"deal": "J201739204"})
