import copy
import pickle

import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as zoo
from pettingzoo.utils import BaseWrapper

import oldmaid
import simulator
from helpers import first_legal, generator, play_out, random_legal, same
from oldmaid import InputError

FORFEITS = pytest.mark.filterwarnings("ignore:a masked-out action")
# 1.26 says these of every dict observation, but for those of its own environments.
OF_DICTS = "ignore:Observation is not a NumPy array", "ignore:Observation space .* probably should"
DICTS = pytest.mark.filterwarnings(*OF_DICTS if pettingzoo.__version__.startswith("1.26.") else ())
OPTIONS = [
    *({"rules": name} for name in simulator.RULE_SETS),
    {"players": 2, "reward": "places", "illegal": "error"},
    {"players": 12, "memory": True, "late_discard": True},
    {"match_rounds": 3, "first": 2, "memory": True},
    {"max_draws": 1},
]


def from_hands(*hands, **options):
    env = oldmaid.env(players=len(hands), **options)
    env.reset(seed=0, options={"hands": [hand.split() for hand in hands]})
    return env


def draw(env, slot):
    """The giver raises nothing, and the drawer takes this slot."""
    env.step(0)
    env.step(env.layout.draw_action(slot))


@DICTS
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_pettingzoos_checks(options):
    zoo.api_test(oldmaid.env(**options), num_cycles=200)
    zoo.seed_test(lambda: oldmaid.env(**options))


@pytest.mark.filterwarnings("ignore:Observations between agents are different classes")
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_pettingzoos_bombardment(options):
    """It asks a dict observation for its shape, and so fails on PettingZoo's own tic-tac-toe.
    In 1.26 it also takes what `step` returns for an observation."""

    class Shaped(dict):
        shape = property(lambda seen: seen["observation"].shape)

    class GivesShapes(BaseWrapper):
        def observe(self, agent):
            return Shaped(super().observe(agent))

        def step(self, action):
            super().step(action)
            return self.observe(self.agent_selection)

    zoo.bombardment_test(GivesShapes(oldmaid.env(**options)), cycles=30)


@FORFEITS
def test_pettingzoos_state_and_render_checks():
    zoo.state_test(oldmaid.env(), oldmaid.parallel_env())
    zoo.render_test(oldmaid.env)


def test_a_seat_that_has_left_costs_nobody_a_turn():
    env = from_hands("2C 3C", "2D 4C 5C", "3D 4D Joker", "5D", fan="sorted")
    turns = []
    for slot in (0, 0, 0, 1):
        view = env.view("player_0")
        turns.append((view.giver, view.drawer))
        draw(env, slot)
    assert turns == [(3, 0), (0, 1), (1, 2), (2, 0)]


def test_when_a_draw_empties_two_hands_the_giver_places_first_and_play_goes_on():
    env = from_hands("2C", "3C Joker", "3D", "2D")
    draw(env, 0)
    view = env.view("player_0")
    assert view.places == (2, None, None, 1)
    assert (view.giver, view.drawer) == (2, 1)


def test_hands_that_pair_off_at_the_deal_place_in_dealing_order_and_still_get_a_step():
    env = from_hands("2C 2D", "Joker", "3C 3D", first=2)
    assert not any(env.terminations.values())
    waiting = []
    for agent in env.agent_iter(3):
        assert env.view(agent).phase == "wait"
        assert env.view(agent).legal_actions == (0,)
        assert env.last()[1] == 0
        waiting.append(agent)
        env.step(0)
    assert waiting == env.possible_agents
    rewards, infos = play_out(env, first_legal)
    assert rewards == [0.5, -1, 0.5]
    assert [info["place"] for info in infos] == [2, 3, 1]


@pytest.mark.parametrize("seats", [2, 3, 7, 12])
@pytest.mark.parametrize("reward", ["last", "places"])
def test_last_and_rewards_agree_and_each_seat_is_paid_its_own(seats, reward):
    env, rng = oldmaid.env(players=seats, reward=reward), generator()
    env.reset(seed=3)
    paid = np.zeros(seats)
    while not env.terminations[env.agent_selection]:
        env.step(random_legal(env.last()[0]["action_mask"], rng))
        paid += list(env.rewards.values())
    totals, infos = play_out(env, first_legal)
    by_place = np.linspace(1, -1, seats) if reward == "places" else [1 / (seats - 1)] * seats
    by_place[-1] = -1
    assert totals == paid.tolist() == pytest.approx([by_place[i["place"] - 1] for i in infos])


def test_truncation_is_not_termination_and_pays_nothing():
    env = oldmaid.env(rules="merry-matches", max_draws=4, match_rounds=5)
    env.reset(options={"deal": "M401739204"})
    while not env.truncations[env.agent_selection]:
        env.step(env.act("mochi"))
    assert not any(env.terminations.values())
    assert env.view("player_0").phase == "raise"
    rewards, infos = play_out(env, first_legal)
    assert rewards == [0] * 4
    assert infos == [{"illegal": 0, "place": 0, "rounds": 0, "lasts": 0}] * 4


def test_a_round_that_ends_on_its_last_allowed_draw_is_not_truncated():
    env = from_hands("2C", "2D Joker", fan="sorted", max_draws=1)
    draw(env, 0)
    assert all(env.terminations.values())
    assert not any(env.truncations.values())


def test_two_habits_can_pass_the_old_maid_for_ever():
    env, stubborn = from_hands("2C", "2D Joker"), oldmaid.Habit(1, 0, 1)
    play_out(env, lambda *_: env.act(stubborn))
    assert env._table.batch.tables[0]["draws"] == 5000


@pytest.mark.parametrize(
    ("reward", "paid"), [("last", [1 / 3, 1 / 3, -1, 1 / 3]), ("places", [0, 0, -1, 1])]
)
def test_a_masked_out_action_forfeits_with_one_warning(reward, paid):
    env = from_hands("2C 3C", "2D Joker", "3D", "", reward=reward)
    assert env.agent_selection == "player_2"
    with pytest.warns(UserWarning, match="forfeited") as warned:
        env.step(env.layout.draw_action(0))
    rewards, infos = play_out(env, first_legal)
    assert len(warned) == 1
    assert rewards == pytest.approx(paid)
    assert [info["illegal"] for info in infos] == [0, 0, 1, 0]
    assert [info["place"] for info in infos] == [2, 2, 4, 1]
    env.reset()
    env.step(env.layout.actions - 1)  # a second warning would fail the test


@FORFEITS
def test_a_forfeit_while_waiting_moves_the_offender_to_last():
    env = from_hands("2C 2D", "3C 3D", "Joker", reward="places")
    env.step(1)
    rewards, infos = play_out(env, first_legal)
    assert rewards == [-1, 1, 0]
    assert [info["place"] for info in infos] == [3, 1, 2]


@FORFEITS
def test_a_match_goes_on_after_a_forfeit():
    env = oldmaid.env(players=2, match_rounds=2)
    env.reset(seed=0)
    offender = env.agent_selection
    env.step(env.layout.actions - 1)
    assert env.rewards[offender] == -1
    assert env.infos[offender] == {"illegal": 1, "place": 2, "rounds": 1, "lasts": 1}
    _, infos = play_out(env, lambda *_: env.act("mochi"))
    assert [(info["rounds"], info["illegal"]) for info in infos] == [(2, 0), (2, 0)]


@pytest.mark.parametrize(
    ("illegal", "action"),
    [("error", 28), *(("forfeit", a) for a in (29, -1, 1.0, "0", None, True, [0], 2**70))],
)
def test_a_refused_action_changes_nothing(illegal, action):
    env = oldmaid.env(illegal=illegal)
    env.reset(seed=1)
    before = pickle.dumps(env)
    with pytest.raises(ValueError, match=r"masked out|not one of 0 to 28|whole number"):
        env.step(action)
    assert pickle.dumps(env) == before


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_round_plays_on_alike_and_apart(clone):
    env = oldmaid.env(memory=True, match_rounds=2)
    env.reset(seed=5)
    for _ in range(21):
        env.step(env.act("bruno"))
    twin, state = clone(env), env.state()

    def finish(one):
        seen = []
        result = play_out(one, lambda _, now: seen.append(now) or one.act("rusty"))
        one.reset()
        return seen, result, one.deal_code()

    from_twin = finish(twin)
    assert same(env.state(), state)
    assert same(finish(env), from_twin)


def test_a_returned_observation_is_never_overwritten():
    env = oldmaid.env()
    env.reset(seed=0)
    seen, _, _, _, info = env.last()
    kept = copy.deepcopy((seen, info))
    play_out(env, lambda *_: env.act("mochi"))
    assert same((seen, info), kept)


def test_the_view_reads_like_the_table():
    env = from_hands("2C 7C", "2D 7D Joker 9C 9D", "", fan="sorted")
    env.step(env.view("player_1").raise_action(" joker"))
    giver, drawer = env.view("player_1"), env.view("player_0")
    assert (giver.hand, giver.old_maid, giver.legal_actions) == (("2", "7", "Joker"), "Joker", ())
    assert (giver.giver, giver.drawer, giver.hand_sizes) == (0, 2, (3, 0, 2))
    assert (drawer.phase, drawer.raised_slot, drawer.old_maid) == ("draw", 2, None)
    assert drawer.legal_actions == tuple(map(drawer.draw_action, range(3)))
    assert (drawer.discards["7"], drawer.discards["9"], drawer.memory) == (1, 2, None)


def test_the_view_reads_the_memory():
    env = from_hands("2C 3C 4C", "2D 3D", "4D Joker", fan="sorted", memory=True)
    env.step(env.layout.raise_action("joker"))
    env.step(env.layout.draw_action(1))
    draw(env, 3)
    draw(env, 0)
    memory = env.view("player_0").memory
    assert memory[1].passed == {"Joker": pytest.approx(2 / 3)}
    assert memory[2].passed == {"Joker": pytest.approx(1 / 3)}
    assert (memory[2].raised, memory[2].taken, memory[1].raised) == (True, True, False)
    assert (memory[2].honest.hits, memory[2].honest.chances) == (1, 1)
    assert (memory[1].raises.hits, memory[1].raises.chances) == (0, 1)


def test_drawing_the_raised_cards_twin_is_not_taking_the_raised_card():
    options = {"rules": "black-peter", "late_discard": True, "fan": "sorted", "memory": True}
    env = from_hands("Cow Cow", "Peter", "Dog", "Cat Cat Dog", **options)
    env.step(env.layout.raise_action("Cat"))
    env.step(env.layout.draw_action(1))
    memory = env.view("player_1").memory
    assert (memory[2].raised, memory[2].taken, memory[3].takes.hits) == (True, False, 0)


@FORFEITS
def test_a_masked_out_action_while_waiting_leaves_a_truncated_round_truncated():
    env = oldmaid.env(players=6, max_draws=1, match_rounds=2, first=0)
    env.reset(seed=1)
    draw(env, 0)
    env.step(1)
    env.step(0)
    rewards, infos = play_out(env, first_legal)
    assert rewards == [0] * 6
    assert [(info["illegal"], info["rounds"]) for info in infos[1:3]] == [(1, 0), (0, 0)]
    assert [(len(replay.moves), replay.forfeits) for replay in env.replays()] == [(2, ())]


def test_the_state_holds_every_hand_the_raised_card_and_the_card_aside():
    env = from_hands("2C 3C", "2D 3D KS", rules="hidden")
    env.step(env.layout.raise_action("3"))
    own, (hand, raised, aside) = (
        np.split(env.state(), [env.layout.size])[0],
        env.state()[-39:].reshape(3, 13),
    )
    assert same(own, env.observe("player_0")["observation"])
    assert [np.flatnonzero(part).tolist() for part in (hand, raised, aside)] == [
        [1, 2, 12],
        [2],
        [12],
    ]


def test_text_shows_the_table(capsys):
    env = from_hands("2C 7C", "2D 7D Joker", "", fan="sorted", render_mode="ansi")
    env.step(env.layout.raise_action("7"))
    assert env.render().splitlines() == [
        "joker: draws 0, pairs out 24",
        "  player_0  draws  2♣ 7♣",
        "  player_1  gives  2♦ [7♦] Joker",
        "  player_2  1st",
        "Next: player_0 to draw from player_1, who raised slot 1.",
    ]
    from_hands("2C", "2D Joker", render_mode="human").step(0)
    assert capsys.readouterr().out.count("joker: draws 0") == 2


@pytest.mark.parametrize(
    "call", ["step(0)", "last()", "observe('player_0')", "state()", "deal_code()", "render()"]
)
def test_using_it_before_reset_says_so(call):
    with pytest.raises(InputError, match=r"call reset\(\)"):
        eval(f"env.{call}", {"env": oldmaid.env(render_mode="ansi")})


def test_max_cycles_truncates_every_seat_after_so_many_steps():
    env = oldmaid.env(3, max_cycles=5)
    for seed in (0, 1):
        env.reset(seed=seed)
        actions = []
        for _ in env.agent_iter():
            assert env.last()[1:4] == (0, False, len(actions) >= 5)
            actions.append(env.act("bruno"))
            env.step(actions[-1])
        assert [action is None for action in actions] == [False] * 5 + [True] * 3
    with pytest.raises(InputError, match="max_cycles must be from 1"):
        oldmaid.env(max_cycles=0)


def test_a_round_that_ends_on_its_last_cycle_is_not_truncated():
    env = oldmaid.env(2, max_cycles=2, first=1)
    env.reset(options={"hands": [["2C"], ["2D", "Joker"]]})
    env.step(env.act("mochi"))
    env.step(env.act("mochi"))
    assert (set(env.terminations.values()), set(env.truncations.values())) == ({True}, {False})
