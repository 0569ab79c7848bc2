"""The batch in which the caller plays every seat."""

import copy
import pickle

import numpy as np
import pytest

import oldmaid
from helpers import TINY_PACKS, generator, random_legal, same, vector
from oldmaid import InputError

TINY = oldmaid.Rules(**TINY_PACKS[0])  # whose deals often end a round, so that seats wait


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"players": 2, "stake": 0.25, "match_rounds": 3, "memory": True, "history": 4},
        {"players": 3, "rules": TINY, "match_rounds": 2, "dossiers": True},
        {"players": 3, "rules": "hidden", "late_discard": True, "max_draws": 9},
        {"players": 7, "rules": "merry-matches", "fan": "sorted", "order": "give-first"},
    ],
)
@pytest.mark.filterwarnings("ignore:a masked-out action")
def test_each_table_plays_as_the_aec_environment_with_its_seed(options):
    tables, alone = oldmaid.batch_env(4, **options), [oldmaid.env(**options) for _ in range(4)]
    step, rng, ends = tables.reset(seed=7), generator(), 0
    for row, env in enumerate(alone):
        env.reset(seed=7 + row)
    for _ in range(250):
        states, last_seats = tables.state(), tables.observe(tables.layout.seats - 1)
        for row, env in enumerate(alone):
            seen, _, *ended, _ = env.last()
            assert env.agents[step.current_player[row]] == env.agent_selection
            assert np.array_equal(step.observation[row], seen["observation"])
            assert np.array_equal(step.legal_action_mask[row], seen["action_mask"])
            assert step.rewards[row].tolist() == list(env.rewards.values())
            assert [step.terminated[row], step.truncated[row]] == ended
            assert np.array_equal(states[row], env.state())
            assert np.array_equal(last_seats[row], env.observe(env.agents[-1])["observation"])
        actions, over = random_legal(step.legal_action_mask, rng), step.terminated | step.truncated
        stray = rng.random(4) < 0.02
        actions[stray] = tables.num_actions - 1
        forfeits = ~step.legal_action_mask[range(4), actions] & ~over
        for env, action, is_over in zip(alone, actions, over, strict=True):
            env.reset() if is_over else env.step(action)
        step, ends = tables.step(actions), ends + over.sum()
        assert np.array_equal(step.illegal, forfeits)
    assert ends >= 4


def test_the_state_has_the_hidden_cards_in_named_parts():
    tables = oldmaid.batch_env(2, players=3, rules="hidden", memory=True)
    tables.reset(options={"hands": [["2C", "3C"], ["2D", "4C"], ["3D", "4D", "5C"]]})
    layout = tables.layout
    tables.step([layout.raise_action("4"), 0])

    def cards(row, part):
        counts = tables.state()[row, layout.state_parts[part]].reshape(-1, len(layout.classes))
        return [[layout.classes[index] for index in hand.nonzero()[0]] for hand in counts]

    assert cards(0, "hand") + cards(0, "other_hands") == [["2", "3"], ["2", "4"], ["3", "4", "5"]]
    assert [cards(0, "raised_card"), cards(1, "raised_card")] == [[["4"]], [[]]]
    assert cards(0, "set_aside") == [["5"]]
    assert tables.state()[0] in layout.state_space()


def test_the_gymnasium_batch_has_the_same_state():
    envs, alone = vector(3, opponents=["bruno", "rusty"]), oldmaid.env(players=3)
    envs.reset(seed=0)
    alone.reset(seed=2)
    while alone.agent_selection != "player_0":
        alone.step(alone.act("bruno" if alone.agent_selection == "player_1" else "rusty"))
    assert np.array_equal(envs.state()[2], alone.state())


def played(tables, step, count):
    rng, steps = generator(), []
    for _ in range(count):
        steps.append(step := tables.step(random_legal(step.legal_action_mask, rng)))
    return [step._asdict() for step in steps]


def test_threads_change_nothing():
    batches = [oldmaid.batch_env(2100, 2, threads=count, labels=True) for count in (1, 2)]
    assert same(*(played(tables, tables.reset(seed=0), 25) for tables in batches))


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_as_the_original_does(copied):
    tables = oldmaid.batch_env(5, memory=True, labels=True)
    step = tables.step(tables.reset(seed=0).legal_action_mask.argmax(axis=1))
    twin = copied(tables)
    assert same(played(tables, step, 90), played(twin, step, 90))


def test_labels_are_counted_on_from_the_seat_to_act():
    tables = oldmaid.batch_env(200, labels=True)
    step, joker = tables.reset(seed=0), tables.layout.parts["hand"].stop - 1
    holders = np.argmax([tables.observe(seat)[:, joker] for seat in range(4)], axis=0)
    assert np.array_equal(step.labels["old_maid_seat"], (holders - step.current_player) % 4)
    assert oldmaid.batch_env().reset().labels is None


def test_the_simple_view_plays_as_a_simple_agent_does():
    tables, alone = oldmaid.batch_env(simple=True), oldmaid.env()
    step, rng = tables.reset(seed=3), generator()
    alone.reset(seed=3)
    while not step.terminated[0]:
        assert step.legal_action_mask.tolist() == [[True] * tables.num_actions]
        choice = rng.integers(tables.num_actions, size=1)
        alone.step(alone.act(oldmaid.SimpleAgent(lambda _, choice=choice: choice)))
        step = tables.step(choice)
        assert np.array_equal(step.observation[0], alone.last()[0]["observation"])


def test_a_reset_mask_leaves_the_other_tables_as_they_stand():
    tables = oldmaid.batch_env(2, max_draws=1)
    step = tables.reset(seed=np.array([4, 5]))
    while not step.truncated.all():
        step = tables.step(step.legal_action_mask.argmax(axis=1))
    again = tables.reset(options={"reset_mask": np.array([True, False])})
    assert again.truncated.tolist() == [False, True]
    assert np.array_equal(again.observation[1], step.observation[1])


def test_bad_actions_are_refused_before_any_table_changes_or_else_forfeit():
    tables = oldmaid.batch_env(2, illegal="error")
    with pytest.raises(InputError, match="call reset"):
        tables.step([0, 0])
    tables.reset(seed=0)
    before, draw = tables.state(), tables.layout.draw_action(0)
    for actions, cause in (
        ([0], "2 whole numbers"),
        ([0.0, 0.0], "2 whole numbers"),
        ([0, 99], "at table 1 is not one of"),
        ([0, draw], "at table 1 is masked out"),
    ):
        with pytest.raises(InputError, match=cause):
            tables.step(actions)
    assert np.array_equal(tables.state(), before)
    (lenient := oldmaid.batch_env(2)).reset(seed=0)
    with pytest.warns(UserWarning, match="step.illegal marks each forfeit") as warned:
        assert lenient.step([0, draw]).illegal.tolist() == [False, True]
    assert warned[0].filename == __file__


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: oldmaid.batch_env(0), "number of tables"),
        (lambda: oldmaid.batch_env(simple="yes"), "simple must be True or False"),
        (lambda: oldmaid.batch_env(opponents=["bruno"]), "unknown key 'opponents'"),
        (lambda: oldmaid.batch_env().observe(4), "seat must be from 0 to 3"),
        (lambda: oldmaid.batch_env().state(), "call reset"),
    ],
)
def test_bad_input(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
