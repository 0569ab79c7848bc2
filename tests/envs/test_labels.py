"""What `labels=True` tells a learner, and that it tells nothing else."""

import dataclasses
from collections import Counter

import numpy as np
import pytest
from gymnasium.wrappers.vector import DictInfoToList

from helpers import Uniform, generator, random_legal, same, single, vector
from oldmaid import InputError
from oldmaid.agents import BOTS, pools


@pytest.mark.parametrize(
    "rules", [{}, {"rules": "hidden"}, {"rules": "classic", "late_discard": True}]
)
def test_the_old_maid_is_the_card_that_can_never_pair(rules):
    env, chance, found = single(pool="test-pool", labels=True, **rules), generator(), set()
    batch, classes = env._table.batch, env._table.game.pack.face_classes
    for seed in range(10):
        (seen, info), over = env.reset(seed=seed), False
        while not over:
            hands = [[classes[card] for card in hand] for hand in batch.hands(0)]
            (odd,) = (one for one, count in Counter(sum(hands, [])).items() if count % 2)  # noqa: RUF017
            holders = [seat for seat, hand in enumerate(hands) if hand.count(odd) % 2]
            raised = batch.tables[0]["raised_card"]
            told = info["labels"]["old_maid_seat"], info["labels"]["raised_is_old_maid"]
            assert told == (holders[0], raised >= 0 and classes[raised] == odd)
            found.add(told)
            seen, _, over, _, info = env.step(random_legal(seen["action_mask"], chance))
    assert len(found) > 4


def test_each_opponent_has_its_member_family_and_habit():
    opponents = ["test-pool", ["mochi", "mochi", "bruno"], Uniform()]
    labels = vector(200, opponents=opponents, labels=True).reset(seed=0)[1]["labels"]
    member, family, habit = (labels[name] for name in ("member", "family", "habit"))
    assert (family[:, 0] == member[:, 0] // 20).all()
    assert set(family[:, 0]) == set(range(7))
    for row in np.flatnonzero(family[:, 0] == 0):
        steady = pools.members("test-pool")[member[row, 0]]
        assert habit[row, 0] == pytest.approx(dataclasses.astuple(steady))
    bots = np.array([[0, 0, -1, 0], dataclasses.astuple(BOTS["bruno"])])
    assert (habit[:, 1] == bots[member[:, 1]]).all()
    assert ((family[:, 1:] == -1).all(), (habit[:, 2] == -1).all()) == (True, True)


def test_labels_change_nothing_else_and_a_batch_gives_each_tables_own():
    options, chance = {"pool": "train-pool", "match_rounds": 2, "memory": True}, generator()
    plain, labelled = vector(3, **options), DictInfoToList(vector(3, labels=True, **options))
    alone = single(labels=True, **options)
    seen, _, _ = plain.reset(seed=0)[0], labelled.reset(seed=0), alone.reset(seed=2)
    ended, matches = False, 0
    while matches < 3:
        actions = random_legal(seen["action_mask"], chance)
        (seen, *rest, info), (*theirs, infos) = plain.step(actions), labelled.step(actions)
        assert same([seen, *rest], theirs)
        assert "labels" not in info
        own = alone.reset() if ended else alone.step(actions[2])
        assert same(infos[2]["labels"], own[-1]["labels"])
        ended = rest[1][2] or rest[2][2]
        matches += ended
    with pytest.raises(InputError, match="labels must be True or False, not 'no'"):
        single(labels="no")
