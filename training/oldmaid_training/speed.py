"""`oldmaid speed`: steps a second beside the peers, memory, and start-up time."""

import os
import platform
import statistics
import subprocess
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

from oldmaid import InputError
from oldmaid.rule_sets import RULE_SETS
from oldmaid_training import terminal, workloads
from oldmaid_training.workloads import Workload

TABLES = 4096
TURNS = 15
WARM_UP_STEPS = 40  # so that the tables of a batch are at every stage of a round
MANY_TABLES = 1_000_000

VECTOR, LARGE_VECTOR, AEC = "vector", "vector, 40,960 tables", "AEC"
MEMORY, PGX, PETTINGZOO = "vector, memory", "Pgx leduc_holdem", "PettingZoo leduc_holdem_v4"
OTHER_RULES = {f"vector, {name}": name for name in RULE_SETS if name != "joker"}
RATIOS = [
    *((VECTOR, PGX), (VECTOR, PETTINGZOO), (AEC, PETTINGZOO)),
    *((name, VECTOR) for name in (LARGE_VECTOR, MEMORY, *OTHER_RULES)),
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
print(*(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


class Ratio(NamedTuple):
    of: str
    to: str
    median: float
    least: float
    most: float


def run(seconds: float, as_json: bool) -> None:
    if not 0 < seconds <= 3600:
        raise InputError(f"--seconds must be above 0 and at most 3,600, not {seconds:g}")
    with terminal.progress_bar("Measuring") as show:
        figures = measure(seconds, show)
    if as_json:
        terminal.print_json(figures)
    else:
        _print(figures)


def measure(seconds: float, show: Callable[[float, str], None]) -> dict[str, Any]:
    pinned = hasattr(os, "sched_setaffinity")
    if pinned:  # before JAX starts its threads, which inherit it
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    ready, missing = _warmed_up(show)
    # Taking turns gives every workload the same share of whatever else slows the machine.
    rates: dict[str, list[float]] = {name: [] for name in ready}
    for turn in range(TURNS):
        for name, workload in ready.items():
            show(turn / TURNS, name)
            rates[name].append(rate(workload, seconds / TURNS))
    show(1, "memory and start-up")
    return {
        "machine": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "one_core": pinned,
        "steps_per_second": {name: statistics.median(rates[name]) for name in rates},
        "ratios": [ratio(of, to, rates)._asdict() for of, to in RATIOS if to in rates],
        "missing_peers": missing,
        "million_tables_megabytes": peak_megabytes(MANY_TABLES),
        "help_seconds": _seconds_to_run("-m", "oldmaid_training", "--help"),
        "first_step_seconds": _seconds_to_run("-c", _FIRST_STEP),
    }


def rate(workload: Workload, seconds: float) -> float:
    decisions, spent = 0, 0.0
    while spent < seconds:
        more, took = next(workload)
        decisions, spent = decisions + more, spent + took
    return float(decisions / spent)


def ratio(of: str, to: str, rates: dict[str, list[float]]) -> Ratio:
    by_turn = [ours / theirs for ours, theirs in zip(rates[of], rates[to], strict=True)]
    return Ratio(of, to, statistics.median(by_turn), min(by_turn), max(by_turn))


def peak_megabytes(tables: int) -> float | None:
    """Of a new process that steps this many tables. Only Linux reports it."""
    if sys.platform != "linux":
        return None
    return int(_python("-c", _PEAK_MEMORY, str(tables))) * 1024 / 1e6


def _warmed_up(show: Callable[[float, str], None]) -> tuple[dict[str, Workload], list[str]]:
    # Neighbours in this order are the ones that are compared.
    ready = {
        AEC: workloads.aec(),
        PETTINGZOO: workloads.pettingzoo_leduc(),
        VECTOR: workloads.vector(TABLES),
        PGX: workloads.pgx_leduc(TABLES),
        LARGE_VECTOR: workloads.vector(10 * TABLES),
        MEMORY: workloads.vector(TABLES, memory=True),
        **{label: workloads.vector(TABLES, rules=name) for label, name in OTHER_RULES.items()},
    }
    missing = []
    for name, workload in ready.items():
        show(0, f"warming up {name}")
        try:
            for _ in range(WARM_UP_STEPS):
                next(workload)
        except ModuleNotFoundError:
            if name not in (PGX, PETTINGZOO):
                raise
            missing.append(name)
    return {name: ready[name] for name in ready if name not in missing}, missing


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


def _print(figures: dict[str, Any]) -> None:
    cores = "one core" if figures["one_core"] else "not pinned to one core"
    terminal.say(f"{figures['machine']}, {cores}. Batches have {TABLES:,} tables unless stated.\n")
    rows = [[name, f"{speed:,.0f}"] for name, speed in figures["steps_per_second"].items()]
    terminal.print_table(["environment", "steps a second"], rows)
    terminal.say()
    rows = [
        [of, to, *(f"{times:,.0f}" if times >= 100 else f"{times:.2f}" for times in spread)]
        for of, to, *spread in (one.values() for one in figures["ratios"])
    ]
    terminal.print_table(["speed of", "over", "median", "least", "most"], rows, words=2)
    terminal.say()
    if megabytes := figures["million_tables_megabytes"]:
        terminal.say(f"A million tables: {megabytes:,.0f} MB at the peak")
    terminal.say(f"oldmaid --help: {figures['help_seconds']:.2f} s")
    terminal.say(f"Import to first step: {figures['first_step_seconds']:.2f} s")
    if figures["missing_peers"]:
        missing = " and ".join(figures["missing_peers"])
        terminal.say(f'Not installed: {missing}. In the checkout, pip install ".[peers]"')
