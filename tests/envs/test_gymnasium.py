import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

import oldmaid
import simulator
from helpers import (
    ENV_ID,
    SIMPLE_ID,
    Uniform,
    Wrapped,
    generator,
    random_legal,
    same,
    single,
    vector,
)
from oldmaid import AgentError, Habit, InputError
from oldmaid.agents import BOTS

FORFEITS = pytest.mark.filterwarnings("ignore:a masked-out action")


def transcript(envs, steps=120, seed=7):
    """Everything returned under a policy that depends on the observation alone."""
    results = [envs.reset(seed=seed)]
    for step in range(steps):
        masks = results[-1][0]["action_mask"]
        weights = generator(step).random(masks.shape[1])
        results.append(envs.step((masks + weights).argmax(axis=1)))
    return results


@FORFEITS
@pytest.mark.parametrize(
    "options",
    [
        *({"rules": name} for name in simulator.RULE_SETS),
        {"opponents": [Uniform()], "memory": True},
        {"pool": list(BOTS), "players": 12, "match_rounds": 3},
    ],
    ids=lambda options: options.get("rules", "+".join(options)),
)
def test_gymnasiums_checks(options):
    check_env(gymnasium.make(ENV_ID, **options).unwrapped)


@pytest.mark.parametrize(
    "options", [{}, {"pool": list(BOTS), "match_rounds": 2, "memory": True}, {"max_draws": 9}]
)
def test_the_native_batch_is_gymnasiums_own_batch_of_single_tables(options):
    native, looped = vector(5, **options), vector(5, vectorization_mode="sync", **options)
    assert native.metadata["autoreset_mode"] == looped.metadata["autoreset_mode"]
    assert native.observation_space == batch_space(native.single_observation_space, 5)
    assert native.action_space == looped.action_space
    assert native.observation_space.contains(native.observation_space.sample())
    for ours, theirs in zip(transcript(native), transcript(looped), strict=True):
        assert same(ours[:-1], theirs[:-1])
        assert same(
            *({k: v.tolist() for k, v in sorted(i.items())} for i in (ours[-1], theirs[-1]))
        )
    assert native.deal_codes() == list(looped.call("deal_code"))
    assert same(native.action_masks(), np.stack(looped.call("action_masks")))


def test_a_table_plays_alike_in_a_batch_of_any_size():
    small, large = transcript(vector(2), seed=307), transcript(vector(400), seed=7)
    for few, many in zip(small, large, strict=True):
        assert same(few[0]["observation"], many[0]["observation"][300:302])


def test_a_bot_moves_alike_in_the_engine_and_as_an_agent():
    wrapped = [Wrapped(BOTS["bruno"], memory=True), "rusty", Wrapped(BOTS["mochi"])]
    assert same(transcript(vector(50, opponents=wrapped)), transcript(vector(50)))
    layout = vector(1).layout
    assert {width for _, width in wrapped[0].shapes} == {layout.with_memory().size}
    assert {width for _, width in wrapped[2].shapes} == {layout.size}


def test_the_single_seat_is_the_aec_environment_with_bots():
    one, every = single(), oldmaid.env()
    for seed in range(30):
        seen, _ = one.reset(seed=seed)
        every.reset(options={"deal": one.deal_code()})
        reward = 0
        for agent in every.agent_iter():
            seat, (now, due, ended, *_) = every.possible_agents.index(agent), every.last()
            action = every.act(["rusty", *BOTS][seat])
            if seat == 0:
                assert same((now, due), (seen, float(reward)))
                if not ended:
                    seen, reward, *_ = one.step(action)
            every.step(action)


def test_an_agent_in_several_seats_is_called_once_for_the_whole_batch():
    agent = Wrapped(BOTS["bruno"])
    envs = vector(1000, opponents=[agent] * 3)
    seen, _ = envs.reset(seed=0)
    assert len(agent.shapes) < 100
    assert agent.shapes[0][0] > 700
    agent.shapes.clear()
    envs.step(random_legal(seen["action_mask"], generator()))
    assert len(agent.shapes) < 100 < 1000 < sum(rows for rows, _ in agent.shapes)


def test_a_learner_that_is_out_at_the_deal_still_gets_a_step_and_its_reward():
    env = single(opponents=["mochi", "mochi"])
    seen, _ = env.reset(options={"hands": [["2C", "2D"], ["3C", "Joker"], ["3D"]]})
    assert env.view().phase == "wait"
    assert np.flatnonzero(seen["action_mask"]).tolist() == [0]
    _, reward, terminated, _, info = env.step(0)
    assert (reward, terminated, info["place"]) == (0.5, True, 1)
    with pytest.raises(InputError, match="episode is over"):
        env.step(0)


def test_a_match_pays_every_round_even_those_before_the_learners_first_move():
    tiny = oldmaid.Rules(pictures=[["Cat", "Cat"], ["Dog", "Dog"], ["Peter"]])
    envs, totals = vector(200, rules=tiny, opponents=["mochi"], match_rounds=3), np.zeros(200)
    seen, info = envs.reset(seed=0)
    assert info["rounds"].any()
    restarting = np.zeros(200, bool)
    for _ in range(60):
        seen, rewards, ended, _, info = envs.step(seen["action_mask"].argmax(axis=1))
        assert not rewards[restarting].any()
        totals += rewards
        assert (info["rounds"][ended] == 3).all()
        assert (totals[ended] == 3 - 2 * info["lasts"][ended]).all()
        totals[ended], restarting = 0, ended


def test_a_pool_is_drawn_afresh_for_each_match_and_never_told():
    envs = vector(900, pool=list(BOTS), players=3, match_rounds=4)

    def seat_agent():
        return np.array(
            [[bot.name for bot in envs._tables.batch.players(row)[1:]] for row in range(900)]
        )

    seen, _ = envs.reset(seed=0)
    first_match = seat_agent()
    assert all(abs(np.mean(first_match == name) - 1 / 3) < 0.05 for name in BOTS)
    assert abs(np.mean(first_match[:, 0] == first_match[:, 1]) - 1 / 3) < 0.07
    for _ in range(12):
        seen, *_, info = envs.step(seen["action_mask"].argmax(axis=1))
        assert set(info) == {
            p + key for key in ("illegal", "place", "rounds", "lasts") for p in ("", "_")
        }
    assert info["rounds"].any()
    assert np.mean(seat_agent() == first_match) > 0.99
    envs.reset()
    assert abs(np.mean(seat_agent() == first_match) - 1 / 3) < 0.05


def test_the_first_seat_goes_round_unless_it_is_fixed():
    def firsts(**options):
        env = single(**options)
        env.reset(seed=0)
        return [int(env.deal_code()[2]) for _ in range(8) if env.reset()]

    assert np.diff(firsts()).tolist().count(1) >= 5
    assert sorted(firsts()) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert firsts(first=2) == [2] * 8


def test_nothing_returned_is_overwritten():
    envs = vector(8)
    seen, _ = envs.reset(seed=0)
    results = envs.step(seen["action_mask"].argmax(axis=1))
    kept = copy.deepcopy(results)
    transcript(envs, 40)
    assert same(results, kept)


def test_a_pickled_batch_plays_on():
    envs = vector(8, opponents=["bruno", Uniform()])
    actions = transcript(envs, 9)[-1][0]["action_mask"].argmax(axis=1)
    assert same(pickle.loads(pickle.dumps(envs)).step(actions), envs.step(actions))


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([0, 0], "takes 3 whole numbers"),
        ([0.0, 0.0, 0.0], "takes 3 whole numbers"),
        ([0, 0, 29], "action 29 at table 2 is not one of 0 to 28"),
        ([0, 28, 0], "action 28 at table 1 is masked out"),
    ],
)
def test_one_refused_action_leaves_every_table_as_it_was(actions, cause):
    envs = vector(3, illegal="error", first=1)
    envs.reset(seed=0)
    before = pickle.dumps(envs)
    with pytest.raises(InputError, match=cause):
        envs.step(np.array(actions))
    assert pickle.dumps(envs) == before


def test_a_forfeit_in_a_batch_marks_only_its_table():
    envs = vector(3, first=1)
    envs.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeited"):
        _, rewards, ended, _, info = envs.step(np.array([0, 28, 0], np.uint8))
    assert (rewards.tolist(), ended.tolist()) == ([0, -1, 0], [False, True, False])
    assert info["illegal"].tolist() == [0, 1, 0]


def test_each_table_of_a_batch_can_take_its_own_deal_code():
    codes, envs = ["J401739204", "J430000001"], vector(2)
    envs.reset(seed=1, options={"deal": codes})
    assert envs.deal_codes() == codes
    with pytest.raises(InputError, match="1 deal codes for 2 tables"):
        envs.reset(options={"deal": codes[:1]})


def test_the_learners_rendering_hides_the_other_hands():
    env = single(opponents=["mochi"], rules="hidden", render_mode="ansi")
    env.reset(options={"hands": [["2C"], ["2D", "KS"]]})
    assert env.render().splitlines()[:3] == [
        "hidden: draws 0, pairs out 24, set aside ##",
        "  you (0)    draws  2♣",
        "  mochi (1)  gives  ## ##",
    ]


class Faulty:
    name = "faulty"

    def __init__(self, fault):
        self.fault = fault

    def probabilities(self, observations, masks):
        """Goes wrong only where it holds the Old Maid."""
        probs = Uniform().probabilities(observations, masks)
        holding = observations[:, 3:17].any(axis=1)
        return self.fault(probs, holding[:, None]) if holding.any() else probs


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda probs, rows: np.where(rows, np.nan, probs), "returned NaN"),
        (lambda probs, rows: np.where(rows, -probs, probs), "negative"),
        (lambda probs, rows: np.where(rows, 1 / 29, probs), "illegal move"),
        (lambda probs, rows: np.where(rows, 2 * probs, probs), "do not sum to 1"),
        (lambda probs, rows: 1 // 0, "raised ZeroDivisionError"),
    ],
)
def test_a_faulty_agent_is_named_with_a_deal_that_shows_the_fault(fault, cause):
    envs = vector(64, opponents=["mochi", "mochi", Faulty(fault)], first=0)
    with pytest.raises(AgentError, match=rf"agent faulty .*{cause}.* seat 3 of deal J40") as caught:
        envs.reset(seed=2)
    again = oldmaid.env()
    again.reset(options={"deal": str(caught.value).split()[-1]})
    assert again.view("player_3").old_maid
    with pytest.raises(InputError, match="reset"):
        envs.step(np.zeros(64, int))


def test_an_answer_of_the_wrong_shape_is_named():
    with pytest.raises(AgentError, match=r"faulty returned the shape \(64, 5\), not \(64, 29\)"):
        vector(64, opponents=[Faulty(lambda probs, _: probs[:, :5])] * 3, first=0).reset(seed=2)


def test_a_subclass_of_habit_is_asked_like_any_agent():
    class Timid(Habit):
        def probabilities(self, observations, masks):
            raise RuntimeError("asked")

    with pytest.raises(AgentError, match="asked"):
        single(opponents=[Timid()], first=0).reset(seed=0)


def deals_of(env, resets=3, **first_reset):
    codes = getattr(env, "deal_codes", None) or env.deal_code
    return [env.reset(**({} if n else first_reset)) and codes() for n in range(resets)]


BOTH_KINDS = pytest.mark.parametrize("make", [single, lambda: vector(3)], ids=["one", "batch"])


@BOTH_KINDS
def test_np_random_seed_deals_the_same_rounds_again_even_if_none_was_given(make):
    env = make()
    dealt = deals_of(env)
    assert deals_of(make(), seed=env.np_random_seed) == dealt != deals_of(make())
    env.reset(seed=np.int64(5))
    generator_before = env.np_random
    env.reset()
    assert (env.np_random_seed, env.np_random) == (5, generator_before)
    assert env.np_random.random() == generator(5).random()


@BOTH_KINDS
def test_a_generator_that_the_user_sets_decides_the_deals(make):
    def deals(seed):
        env = make()
        env.reset()
        env.np_random = generator(seed)
        return deals_of(env), env.np_random_seed

    assert deals(1) == deals(1) != deals(2)
    assert deals(1)[1] == -1


@pytest.mark.parametrize("seed", [[1], (1,), np.array([1]), "1", 1.0, -1])
@pytest.mark.parametrize("env_id", [ENV_ID, SIMPLE_ID])
def test_one_table_takes_one_whole_number_as_its_seed(env_id, seed):
    with pytest.raises(InputError, match="seed must be"):
        gymnasium.make(env_id).reset(seed=seed)


@pytest.mark.parametrize("seeds", [[4, 5, 6], (4, 5, 6), range(4, 7), np.arange(4, 7)])
def test_a_batch_takes_any_sequence_of_seeds(seeds):
    assert deals_of(vector(3), seed=seeds) == deals_of(vector(3), seed=4)


@pytest.mark.parametrize(
    "keywords", [{"max_episode_steps": 2}, {"autoreset_mode": AutoresetMode.SAME_STEP}]
)
def test_what_the_native_batch_lacks_is_refused_with_the_way_to_do_it(keywords):
    with pytest.raises(InputError, match='vectorization_mode="sync"'):
        vector(2, **keywords)


def test_gymnasiums_own_batch_takes_wrappers_a_time_limit_and_a_mode():
    monitor = [gymnasium.wrappers.RecordEpisodeStatistics]
    with pytest.raises(gymnasium.error.Error, match="vectorization mode with the wrappers"):
        vector(2, wrappers=monitor)
    envs = vector(
        2,
        vectorization_mode="sync",
        wrappers=monitor,
        max_episode_steps=2,
        vector_kwargs={"autoreset_mode": AutoresetMode.SAME_STEP},
    )
    *_, truncated, info = transcript(envs, steps=2)[-1]
    assert truncated.all()
    assert info["final_info"]["episode"]["l"].tolist() == [2, 2]


def test_a_batch_is_made_again_from_its_spec_and_closes():
    usual = {"max_episode_steps": None, "autoreset_mode": "NextStep", "disable_env_checker": True}
    envs = vector(2, rules="hidden", **usual)
    again = gymnasium.make_vec(EnvSpec.from_json(envs.spec.to_json()))
    assert deals_of(again, seed=1) == deals_of(envs, seed=1)
    envs.close()
    assert envs.closed
