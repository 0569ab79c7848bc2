"""Results as the objects that `--json` prints."""

import dataclasses
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from oldmaid.agents import pools
from oldmaid.agents.seating import pool_name
from oldmaid_training.evaluation import strangers, suite
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.results import Benchmark
from oldmaid_training.evaluation.strangers import Card
from oldmaid_training.evaluation.suite import Score, Sitting


def of_benchmark(benchmark: Benchmark) -> dict[str, Any]:
    return {
        "options": benchmark.game.options.as_keywords(),
        "vs": [pool_name(pool) for pool in benchmark.opponents],
        "seed": benchmark.seed,
        "results": [dataclasses.asdict(result) for result in benchmark.results],
        "differences": [dataclasses.asdict(one) for one in benchmark.differences],
        "reference": benchmark.reference and dataclasses.asdict(benchmark.reference),
        "beyond_solver": benchmark.beyond_solver,
    }


def of_suite_1(sittings: Sequence[Sitting], scores: Sequence[Score], seed: int) -> dict[str, Any]:
    return {
        "suite": suite.VERSION,
        "seed": seed,
        "scores": [dataclasses.asdict(score) for score in scores],
        "tables": [
            {"name": one.name, "control": suite.TABLES[one.name].control}
            | of_benchmark(one.benchmark)
            for one in sittings
        ],
    }


def of_suite_2(
    sittings: Sequence[Sitting], cards: Sequence[Card], sampling: Sampling
) -> dict[str, Any]:
    def of_table(sitting: Sitting) -> dict[str, Any]:
        table, figures = strangers.tables()[sitting.name], of_benchmark(sitting.benchmark)
        if table.family in pools.families(pools.TEST_POOL):
            figures["vs"] = [f"{pools.TEST_POOL}: {table.family}"] * len(figures["vs"])
        return {"name": sitting.name, "control": table.control, "family": table.family} | figures

    return {
        "suite": strangers.VERSION,
        "pool_version": pools.VERSION,
        "oldmaid_version": version("oldmaid"),
        "seed": sampling.seed,
        "rounds": sampling.rounds,
        "match_rounds": strangers.MATCH_ROUNDS,
        "scores": [dataclasses.asdict(card) for card in cards],
        "tables": [of_table(sitting) for sitting in sittings],
    }
