"""Environments and trainers beside the peers, memory, and start-up time."""

import math
import os
import platform
import statistics
import subprocess
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any

from oldmaid.rules.rule_sets import RULE_SETS
from oldmaid_agents import load
from oldmaid_training.perf import workloads
from oldmaid_training.perf.workloads import Workload

TABLES = 4096
TURNS = 15
WARM_UP_STEPS = 40  # so that the tables of a batch are at every stage of a round
MANY_TABLES = 1_000_000
TRAINER_TURNS = 11
SHORT_RUN = 20  # updates, at the default `--seconds`

VECTOR, LARGE_VECTOR, AEC = "vector", "vector, 40,960 tables", "AEC"
MEMORY, PGX, PETTINGZOO = "vector, memory", "Pgx leduc_holdem", "PettingZoo leduc_holdem_v4"
HISTORY, POOL, TRACKING = "vector, history of 8", "vector, train-pool", "vector, tracking"
FEW_TABLES, THREADED_TABLES = 64, 16_384
SMALL_VECTOR = "vector, 64 tables"
NETWORKS = {
    f"vector, {tables:,} tables, three of {name}": (
        name,
        tables,
        VECTOR if tables == TABLES else SMALL_VECTOR,
    )
    for name in ("champion", "veteran")
    for tables in (TABLES, FEW_TABLES)
}
THREADED = {threads: f"vector, 16,384 tables, threads={threads}" for threads in (2, 1)}
EVERY_SEAT, IN_SCAN, PGX_IN_SCAN = "batch_env", "batch_env, in a JAX scan", f"{PGX}, in a scan"
THREADED_SEATS = {threads: f"batch_env, 16,384 tables, threads={threads}" for threads in (2, 1)}
OTHER_RULES = {f"vector, {name}": name for name in RULE_SETS if name != "joker"}
RATIOS = [
    *((EVERY_SEAT, PGX), (IN_SCAN, PGX_IN_SCAN), (THREADED_SEATS[2], THREADED_SEATS[1])),
    *((VECTOR, PGX), (VECTOR, PETTINGZOO), (AEC, PETTINGZOO)),
    *((name, VECTOR) for name in (LARGE_VECTOR, MEMORY, TRACKING, HISTORY, POOL, *OTHER_RULES)),
    *((label, bots) for label, (*_, bots) in NETWORKS.items()),
    (THREADED[2], THREADED[1]),
]

_FIRST_STEP = """
import oldmaid
env = oldmaid.env()
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
"""
_PEAK_MEMORY = """
import gymnasium, sys
envs = gymnasium.make_vec("oldmaid:OldMaid-v0", num_envs=int(sys.argv[1]))
seen, _ = envs.reset(seed=0)
for _ in range(5):
    seen, *rest = envs.step(seen["action_mask"].argmax(axis=1))
print(peak())
"""
_TRAINING_MEMORY = """
import sys
from oldmaid_training.perf.trainers import NATIVE, TRAINEES
updates = TRAINEES[NATIVE]().updates
for count in (int(sys.argv[1]), 9 * int(sys.argv[1])):
    for _ in range(count):
        next(updates)
    print(peak())
"""
_PEAK = """
def peak():
    return next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
"""


def measure(seconds: float, show: Callable[[float, str], None]) -> dict[str, Any]:
    threaded = {
        label: workloads.vector(THREADED_TABLES, threads=n) for n, label in THREADED.items()
    }
    for count, label in THREADED_SEATS.items():
        threaded[label] = workloads.every_seat(THREADED_TABLES, threads=count)
    for workload in threaded.values():
        _warm_up(workload)
    rates = _by_turns(threaded, TURNS, seconds / TURNS, show)
    pinned = hasattr(os, "sched_setaffinity")
    if pinned:  # before JAX starts its threads, which inherit it
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    ready, missing = _warmed_up(show)
    rates = _by_turns(ready, TURNS, seconds / TURNS, show) | rates
    show(1, "memory and start-up")
    return {
        "machine": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "one_core": pinned,
        **_compared(rates, [(of, to) for of, to in RATIOS if to in rates]),
        "missing_peers": missing,
        "million_tables_megabytes": next(iter(_peaks(_PEAK_MEMORY, MANY_TABLES)), None),
        "help_seconds": _seconds_to_run("-m", "oldmaid_training", "--help"),
        "first_step_seconds": _seconds_to_run("-c", _FIRST_STEP),
    }


def measure_trainers(
    seconds: float, race_seconds: float, show: Callable[[float, str], None]
) -> dict[str, Any]:
    from oldmaid_training.perf import recurrent
    from oldmaid_training.perf.trainers import NATIVE, TARGET, TRAINEES, race

    ready = {name: make().updates for name, make in TRAINEES.items()}
    turns = max(1, round(TRAINER_TURNS * min(seconds, 1)))
    rates = _by_turns(ready | recurrent.workloads(), turns, seconds, show)
    pairs = [*((NATIVE, other) for other in ready if other != NATIVE), *recurrent.RATIOS]
    finishes = {}
    for name, make in TRAINEES.items() if race_seconds else ():
        show(1, f"{name}, to {TARGET}")
        finishes[name] = race(make(), race_seconds)._asdict()
    short_run = math.ceil(SHORT_RUN * min(seconds, 1))
    return {
        **_compared(rates, pairs),
        "target_last_rate": TARGET,
        "to_target": finishes,
        "peak_megabytes_by_updates": dict(
            zip((short_run, 10 * short_run), _peaks(_TRAINING_MEMORY, short_run), strict=False)
        ),
    }


def _by_turns(
    ready: dict[str, Workload], turns: int, seconds: float, show: Callable[[float, str], None]
) -> dict[str, list[float]]:
    """Each workload's rate in each turn. Turns share out whatever else slows the machine."""
    rates: dict[str, list[float]] = {name: [] for name in ready}
    for turn in range(turns):
        for name, workload in ready.items():
            show(turn / turns, name)
            rates[name].append(rate(workload, seconds))
    return rates


def rate(workload: Workload, seconds: float) -> float:
    decisions, spent = 0, 0.0
    while spent < seconds:
        more, took = next(workload)
        decisions, spent = decisions + more, spent + took
    return float(decisions / spent)


def _compared(rates: dict[str, list[float]], pairs: list[tuple[str, str]]) -> dict[str, Any]:
    """Each workload's median rate, and how the ratio of each pair's rates varied over the turns."""
    ratios = []
    for of, to in pairs:
        by_turn = [ours / theirs for ours, theirs in zip(rates[of], rates[to], strict=True)]
        spread = {"median": statistics.median(by_turn), "least": min(by_turn), "most": max(by_turn)}
        ratios.append({"of": of, "to": to} | spread)
    medians = {name: statistics.median(by_turn) for name, by_turn in rates.items()}
    return {"steps_per_second": medians, "ratios": ratios}


def _peaks(program: str, argument: int) -> list[float]:
    """The peak sizes that a new process prints, in megabytes. Only Linux reports them."""
    printed = _python("-c", _PEAK + program, str(argument)) if sys.platform == "linux" else ""
    return [int(kilobytes) * 1024 / 1e6 for kilobytes in printed.split()]


def _warmed_up(show: Callable[[float, str], None]) -> tuple[dict[str, Workload], list[str]]:
    # Neighbours in this order are the ones that are compared.
    ready = {
        AEC: workloads.aec(),
        PETTINGZOO: workloads.pettingzoo_leduc(),
        VECTOR: workloads.vector(TABLES),
        MEMORY: workloads.vector(TABLES, memory=True),
        TRACKING: workloads.vector(TABLES, tracking=True),
        PGX: workloads.pgx_leduc(TABLES),
        EVERY_SEAT: workloads.every_seat(TABLES),
        IN_SCAN: workloads.every_seat_in_scan(TABLES),
        PGX_IN_SCAN: workloads.pgx_leduc_in_scan(TABLES),
        LARGE_VECTOR: workloads.vector(10 * TABLES),
        HISTORY: workloads.vector(TABLES, history=8),
        POOL: workloads.vector(TABLES, pool="train-pool"),
        SMALL_VECTOR: workloads.vector(FEW_TABLES),
        **{
            label: workloads.vector(tables, opponents=[load(name)] * 3)
            for label, (name, tables, _) in NETWORKS.items()
        },
        **{label: workloads.vector(TABLES, rules=name) for label, name in OTHER_RULES.items()},
    }
    missing = []
    for name, workload in ready.items():
        show(0, f"warming up {name}")
        try:
            _warm_up(workload)
        except ModuleNotFoundError:
            if name not in (PGX, PETTINGZOO, IN_SCAN, PGX_IN_SCAN):
                raise
            missing.append(name)
    return {name: ready[name] for name in ready if name not in missing}, missing


def _warm_up(workload: Workload) -> None:
    for _ in range(WARM_UP_STEPS):
        next(workload)


def _python(*arguments: str) -> str:
    command = [sys.executable, "-P", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def _seconds_to_run(*arguments: str) -> float:
    times = []
    for _ in range(3):
        start = perf_counter()
        _python(*arguments)
        times.append(perf_counter() - start)
    return statistics.median(times)
