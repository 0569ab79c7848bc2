"""Results as CSV, in which names stay text when a spreadsheet opens them."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from oldmaid_training.evaluation.profiles import MoveRate
from oldmaid_training.evaluation.scorecards import PlayedSuite
from oldmaid_training.evaluation.tournament import Tournament

_FORMULA_STARTS = ("=", "+", "-", "@")
_COUNTS = "rounds truncated last_rate last_rate_low last_rate_high"
_CASES = "undecided best_case worst_case"
_REWARDS = "mean_reward mean_reward_low mean_reward_high"
_EXPECTED = (
    "expected_last_rate expected_last_rate_low expected_last_rate_high "
    "expected_mean_reward expected_mean_reward_low expected_mean_reward_high expected_gain_share"
)


def of_benchmarks(played: PlayedSuite) -> bytes:
    """A row for each agent at each table. A suite's score stands in each of the agent's rows."""
    scores, rows = {card.agent: card.score for card in played.scorecards}, []
    for name, benchmark in played.benchmarks.items():
        table = {
            "table": name,
            "rules": benchmark.game.rules.name,
            "options": json.dumps(benchmark.game.options.as_keywords(), ensure_ascii=False),
            "vs": ",".join(pool.name for pool in benchmark.opponents),
            "seed": played.sampling.seed,  # which repeats the command
            "table_seed": benchmark.seed,
        }
        table |= vars(benchmark.reference) if benchmark.reference else {}
        rows += [table | vars(r) | {"suite_score": scores.get(r.agent)} for r in benchmark.results]
    return _of_records(
        f"table rules options vs seed agent {_COUNTS} mean_draws mean_opening_pairs best_last_rate "
        f"exact gain_share suite_score {_CASES} table_seed trained_on_test_pool {_REWARDS} "
        f"best_mean_reward answers unreadable {_EXPECTED} rests_on_cap "
        "gain_share_low gain_share_high expected_gain_share_low expected_gain_share_high",
        rows,
    )


def of_tournament(tournament: Tournament) -> bytes:
    rows = [{"agent": row, "against": column} | vars(m) for row, column, m in tournament.meetings]
    return _of_records(f"agent against {_COUNTS} verdict {_CASES} {_REWARDS}", rows)


def of_profile(agent: str, rates: Sequence[MoveRate], opponents: Sequence[str]) -> bytes:
    names = [None, *opponents]
    rows = [
        vars(r) | {"agent": agent, "opponent_seat": r.opponent, "opponent": names[r.opponent or 0]}
        for r in rates
    ]
    case = "agent move holding_old_maid opponent_seat opponent hand_size"
    return _of_records(f"{case} cases rate rate_low rate_high equilibrium", rows)


def _of_records(headings: str, records: Iterable[dict[str, Any]]) -> bytes:
    """The two ends of a record's `x_ci95` go under `x_low` and `x_high`."""

    def cell(record: dict[str, Any], heading: str) -> Any:
        figure, _, end = heading.rpartition("_")
        ends = record.get(f"{figure}_ci95")
        return ends[end == "high"] if ends and end in ("low", "high") else record.get(heading)

    names = headings.split()
    return of_rows([names, *([cell(record, name) for name in names] for record in records)])


def of_rows(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    # Every string is quoted, so a spreadsheet that splits on ";" cannot start a cell inside one.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def _as_text(value: Any) -> Any:
    risky = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if risky else value
