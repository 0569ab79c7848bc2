"""A program written against a release gives the results that it gave then."""

import json
import pickle
import runpy
from pathlib import Path

import pytest

from helpers import FIXTURES

RECORDED = json.loads((FIXTURES / "release-8763c70.json").read_text())
PROGRAM = runpy.run_path(str(Path(__file__).with_name("user_program.py")))
# Two matches against a pool had an interval that was too narrow, and so had the score made of it.
CORRECTED = {
    "/commands/bench mochi --suite --rounds 40/tables/7/results/0/last_rate_ci95",
    "/commands/bench mochi --suite --rounds 40/scores/0/score_ci95",
}


def assert_holds(now, then, path=""):
    """A later release may add keys, but not change or drop one."""
    if path in CORRECTED:
        assert now[0] < then[0] < then[1] < now[1], path
    elif isinstance(then, dict):
        assert now.keys() >= then.keys(), path
        for key in then:
            assert_holds(now[key], then[key], f"{path}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{path}/{index}")
    else:
        assert now == (pytest.approx(then, abs=1e-5) if isinstance(then, float) else then), path


def test_the_program_finds_what_it_found():
    recorded = {key: value for key, value in RECORDED.items() if key != "pickled"}
    assert_holds(json.loads(json.dumps(PROGRAM["findings"]())), recorded)


def test_pickled_values_open():
    assert pickle.loads(bytes.fromhex(RECORDED["pickled"])) == PROGRAM["values"]()
