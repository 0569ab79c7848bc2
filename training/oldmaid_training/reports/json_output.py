"""Results as the objects that `--json` prints."""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from oldmaid.agents import pools
from oldmaid_training.evaluation.results import Benchmark
from oldmaid_training.evaluation.scorecards import PlayedSuite


def of_played(played: PlayedSuite) -> dict[str, Any]:
    if not (suite := played.suite):
        return _of_benchmark(played.benchmarks[""])
    tables = []
    for name, benchmark in played.benchmarks.items():
        table, figures = suite.tables[name], _of_benchmark(benchmark)
        if table.family in pools.families(pools.TEST_POOL):
            figures["vs"] = [f"{pools.TEST_POOL}: {table.family}"] * len(figures["vs"])
        tables.append({"name": name, "control": table.control, "family": table.family} | figures)
    return {
        "suite": suite.version,
        "pool_version": pools.VERSION,
        "oldmaid_version": version("oldmaid"),
        "seed": played.sampling.seed,
        "rounds": played.sampling.rounds,
        "match_rounds": suite.match_rounds,
        "scores": [asdict(card) for card in played.scorecards],
        "tables": tables,
    }


def _of_benchmark(benchmark: Benchmark) -> dict[str, Any]:
    return {
        "options": benchmark.game.options.as_keywords(),
        "vs": [pool.name for pool in benchmark.opponents],
        "seed": benchmark.seed,
        "results": [asdict(result) for result in benchmark.results],
        "differences": [asdict(pair) for pair in benchmark.differences],
        "reference": benchmark.reference and asdict(benchmark.reference),
        "beyond_solver": benchmark.beyond_solver,
        "no_luck_free": benchmark.no_luck_free,
    }
