"""A program written against a release gives the results that it gave then."""

import functools
import json
import pickle
import runpy
import shutil
import threading
from importlib import metadata
from pathlib import Path

import pytest

from helpers import FIXTURES
from oldmaid import TextAgent
from oldmaid_training.evaluation import benchmark
from oldmaid_web.roster import Roster
from oldmaid_web.server import address, listen, server_for

PROGRAMS = {
    "8763c70": "user_program.py",
    "bdf2739": "user_program_bdf2739.py",
    "490ad51": "user_program_490ad51.py",
}
# Two matches against a pool had an interval that was too narrow, and so had the score made of it.
CORRECTED = {
    "/commands/bench mochi --suite --rounds 40/tables/7/results/0/last_rate_ci95",
    "/commands/bench mochi --suite --rounds 40/scores/0/score_ci95",
}
# The solver has since taken larger pools, so another cause now keeps this one beyond it.
NEW_REASON = "--vs train-pool/train-pool/bruno --set match_rounds=5 --rounds 200/beyond_solver"
# A model's draws that cannot matter now come from the seat's stream, and its prompt has new words.
MODELS_NOW = json.loads((FIXTURES / "release-490ad51-models-now.json").read_text())


def assert_holds(now, then, path=""):
    """A later release may add keys, but not change or drop one."""
    then = MODELS_NOW.get(path, then)
    if path in CORRECTED:
        assert now[0] < then[0] < then[1] < now[1], path
    elif path.endswith("/oldmaid_version"):
        assert now == metadata.version("oldmaid")
    elif path.endswith(NEW_REASON):
        assert "has memory" in now, path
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


@functools.cache
def of_release(release):
    """Its program, and what that printed then."""
    program = runpy.run_path(str(Path(__file__).with_name(PROGRAMS[release])))
    return program, json.loads((FIXTURES / f"release-{release}.json").read_text())


@pytest.mark.parametrize("release", PROGRAMS)
def test_the_program_finds_what_it_found(release):
    program, recorded = of_release(release)
    found = {key: value for key, value in recorded.items() if key not in ("pickled", "routes")}
    assert_holds(json.loads(json.dumps(program["findings"]())), found)


@pytest.mark.parametrize("release", PROGRAMS)
def test_pickled_values_open(release):
    program, recorded = of_release(release)
    assert pickle.loads(bytes.fromhex(recorded["pickled"])) == program["values"]()


def test_the_routes_answer_as_they_did():
    program, recorded = of_release("bdf2739")
    listener, server = listen(0), server_for(Roster())
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        assert_holds(program["routes"](address(listener)), recorded["routes"])
    finally:
        server.should_exit = True
        thread.join()


def test_a_stored_transcript_gives_its_result_with_no_new_question(tmp_path):
    asked, path = [], shutil.copy(FIXTURES / "transcript-490ad51.jsonl", tmp_path)
    agent = TextAgent(asked.append, name="stored", transcript=path)
    result = benchmark(agent, ["bruno"], rounds=1)
    assert (result.answers, result.unreadable, result.last_rate, asked) == (8, 1, 1.0, [])


def test_a_sweeps_summary_holds_what_it_held(command):
    shutil.copytree(FIXTURES / "sweep-without-plan", "s")
    command("sweep", "--out", "s", "--summary", "--rounds", 100)
    stored = json.loads((FIXTURES / "summary-format-1.json").read_text())
    assert_holds(json.loads(Path("s/summary.json").read_text()), stored)
