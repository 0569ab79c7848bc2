"""Results as CSV, in which names stay text when a spreadsheet opens them."""

import csv
import io
import json
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from oldmaid.agents.seating import pool_name
from oldmaid_training.evaluation.suite import Score, Sitting
from oldmaid_training.evaluation.tournament import Tournament

_FORMULA_STARTS = ("=", "+", "-", "@")
_NO_INTERVAL = None, None
_CASES = "undecided", "best_case", "worst_case"
_cases = operator.attrgetter(*_CASES)


def of_sittings(sittings: Sequence[Sitting], scores: Sequence[Score], seed: int) -> bytes:
    """A row for each agent at each table. A suite's score stands in each of the agent's rows.

    `seed` is the one that repeats the command. A table of the suite derives its own from it.
    """
    score_of = {score.agent: score.score for score in scores}
    headings = [
        *("table", "rules", "options", "vs", "seed", "agent", "rounds", "truncated"),
        *("last_rate", "last_rate_low", "last_rate_high", "mean_draws", "mean_opening_pairs"),
        *("best_last_rate", "exact", "gain_share", "suite_score", *_CASES, "table_seed"),
        "trained_on_test_pool",
    ]
    rows = []
    for name, _, benchmark in sittings:
        known, vs = benchmark.reference, ",".join(map(pool_name, benchmark.opponents))
        options = json.dumps(benchmark.game.options.as_keywords(), ensure_ascii=False)
        rows += [
            [
                *(name, benchmark.game.rules.name, options, vs, seed, r.agent),
                *(r.rounds, r.truncated, r.last_rate, *(r.last_rate_ci95 or _NO_INTERVAL)),
                *(r.mean_draws, r.mean_opening_pairs, known and known.best_last_rate),
                *(known and known.exact, r.gain_share, score_of.get(r.agent)),
                *(*_cases(r), benchmark.seed, r.trained_on_test_pool),
            ]
            for r in benchmark.results
        ]
    return _written([headings, *rows])


def of_tournament(tournament: Tournament) -> bytes:
    headings = [
        *("agent", "against", "rounds", "truncated"),
        *("last_rate", "last_rate_low", "last_rate_high", "verdict", *_CASES),
    ]
    rows = [
        [agent, other, m.rounds, m.truncated, m.last_rate, *m.last_rate_ci95, m.verdict, *_cases(m)]
        for agent, other, m in tournament.meetings
    ]
    return _written([headings, *rows])


def _written(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    # Every string is quoted, so a spreadsheet that splits on ";" cannot start a cell inside one.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def _as_text(value: Any) -> Any:
    risky = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if risky else value
