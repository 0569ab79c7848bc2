"""Results as CSV, in which names stay text when a spreadsheet opens them."""

import csv
import io
import json
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from oldmaid.agents.seating import Pool, pool_name
from oldmaid_training.evaluation.profiles import MoveRate
from oldmaid_training.evaluation.results import Result
from oldmaid_training.evaluation.suite import Score, Sitting
from oldmaid_training.evaluation.tournament import Meeting, Tournament

_FORMULA_STARTS = ("=", "+", "-", "@")
_NO_INTERVAL = None, None
_CASES = "undecided", "best_case", "worst_case"
_cases = operator.attrgetter(*_CASES)
_REWARDS = "mean_reward", "mean_reward_low", "mean_reward_high"


def of_sittings(sittings: Sequence[Sitting], scores: Sequence[Score], seed: int) -> bytes:
    """A row for each agent at each table. A suite's score stands in each of the agent's rows.

    `seed` is the one that repeats the command. A table of the suite derives its own from it.
    """
    score_of = {score.agent: score.score for score in scores}
    headings = [
        *("table", "rules", "options", "vs", "seed", "agent", "rounds", "truncated"),
        *("last_rate", "last_rate_low", "last_rate_high", "mean_draws", "mean_opening_pairs"),
        *("best_last_rate", "exact", "gain_share", "suite_score", *_CASES, "table_seed"),
        *("trained_on_test_pool", *_REWARDS, "best_mean_reward"),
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
                *(*_rewards(r), known and known.best_mean_reward),
            ]
            for r in benchmark.results
        ]
    return of_rows([headings, *rows])


def of_tournament(tournament: Tournament) -> bytes:
    headings = [
        *("agent", "against", "rounds", "truncated"),
        *("last_rate", "last_rate_low", "last_rate_high", "verdict", *_CASES, *_REWARDS),
    ]
    rows = [
        [
            agent,
            other,
            m.rounds,
            m.truncated,
            m.last_rate,
            *m.last_rate_ci95,
            m.verdict,
            *_cases(m),
            *_rewards(m),
        ]
        for agent, other, m in tournament.meetings
    ]
    return of_rows([headings, *rows])


def of_profile(agent: str, rates: Sequence[MoveRate], opponents: Sequence[Pool]) -> bytes:
    headings = [
        *("agent", "move", "holding_old_maid", "opponent_seat", "opponent", "hand_size"),
        *("cases", "rate", "rate_low", "rate_high", "equilibrium"),
    ]
    names = [None, *map(pool_name, opponents)]
    rows = [
        [
            *(agent, r.move, r.holding_old_maid, r.opponent, names[r.opponent or 0], r.hand_size),
            *(r.cases, r.rate, *r.rate_ci95, r.equilibrium),
        ]
        for r in rates
    ]
    return of_rows([headings, *rows])


def _rewards(one: Result | Meeting) -> tuple[float | None, ...]:
    return one.mean_reward, *(one.mean_reward_ci95 or _NO_INTERVAL)


def of_rows(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    # Every string is quoted, so a spreadsheet that splits on ";" cannot start a cell inside one.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def _as_text(value: Any) -> Any:
    risky = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if risky else value
