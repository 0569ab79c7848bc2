"""Resetting some tables of a batch, and pausing habits that stall."""

import numpy as np
import pytest

from helpers import same, vector
from oldmaid import InputError
from oldmaid.agents.lots import as_pool
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.tables.play import Tables


def test_a_reset_mask_deals_only_the_chosen_tables():
    envs, mask = (
        vector(4, opponents=["bruno"], match_rounds=3),
        np.array([True, False, True, False]),
    )
    seen, _ = envs.reset(seed=0)
    seen, *_ = envs.step(seen["action_mask"].argmax(axis=1))
    after, _ = envs.reset(seed=[7, 8, 9, 10], options={"reset_mask": mask})
    fresh, _ = vector(4, opponents=["bruno"]).reset(seed=7)
    assert same(
        after["observation"], np.where(mask[:, None], fresh["observation"], seen["observation"])
    )
    for bad in ([1, 0, 1, 0], mask[:2], mask & False):
        with pytest.raises(InputError, match="reset_mask must be 4 booleans"):
            envs.reset(options={"reset_mask": bad})


def test_a_pause_changes_no_result(monkeypatch):
    def results():
        tables = Tables(
            Game(Options(match_rounds=3), 3), [as_pool("train-pool")] * 3, 50, keep_results=True
        )
        tables.reset(0)
        return tables.batch.results

    whole = results()
    monkeypatch.setattr("oldmaid.tables.batch._TURNS_AT_A_STRETCH", 5)
    assert np.array_equal(results(), whole)
