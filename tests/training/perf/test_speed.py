import importlib
import itertools
import json

import pytest

from oldmaid_training.perf import planning, speed, workloads


@pytest.mark.slow
def test_speed_measures_everything_and_names_any_missing_peer(command, monkeypatch):
    monkeypatch.setattr("os.sched_setaffinity", lambda *_: None)  # this process runs other tests
    monkeypatch.setattr(speed, "MANY_TABLES", 1000)
    monkeypatch.setattr(speed, "TURNS", 2)
    monkeypatch.setattr("oldmaid_training.perf.trainers.SCREENING_ROUNDS", 500)
    figures = json.loads(command("speed", "--seconds", 0.01, "--race", 0.01, "--json").out)
    training = figures["training"]
    assert [one["to"] for one in training["ratios"]] == [
        *[*training["to_target"]][1:],
        *["RecurrentPPO, tuned"] * 2,
    ]
    assert [(f["reached"], f["steps"]) for f in training["to_target"].values()] == [
        (False, steps) for steps in (65_536, 32_768, 2048)
    ]
    peers = {speed.PETTINGZOO: "rlcard", speed.PGX: "pgx"}
    peers |= {speed.IN_SCAN: "jax", speed.PGX_IN_SCAN: "pgx"}
    missing = [peer for peer, module in peers.items() if not importlib.util.find_spec(module)]
    assert figures["missing_peers"] == missing
    assert figures["steps_per_second"].keys() == set(itertools.chain(*speed.RATIOS)) - set(missing)
    assert all(0 < r["least"] <= r["median"] <= r["most"] for r in figures["ratios"])
    planner = figures["planner"]
    assert 0 < planner["median_decision_seconds"] <= planner["slowest_decision_seconds"]
    monkeypatch.setattr(planning, "measure_planner", lambda _: planner | {"rounds_per_second": 400})
    monkeypatch.setattr(speed, "measure", lambda *_: figures | {"missing_peers": [speed.PGX]})
    monkeypatch.setattr(speed, "measure_trainers", lambda *_: training)
    monkeypatch.setitem(training, "peak_megabytes_by_updates", {})
    printed = command("speed").out
    assert "Not installed: Pgx" in printed
    assert "planner at the default table: 400 rounds a second" in printed
    assert "MaskablePPO, defaults has not reached 0.112" in printed


def test_dealing_again_is_not_counted_as_a_step():
    workload = workloads.vector(1, opponents=["mochi"])
    assert {next(workload)[0] for _ in range(50)} == {0, 1}
