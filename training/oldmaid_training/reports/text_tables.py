"""Results as rows of text, which the terminal and the report both show."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oldmaid.rendering.scene import place_name
from oldmaid_training.evaluation.intervals import Interval
from oldmaid_training.evaluation.results import Benchmark, Result
from oldmaid_training.evaluation.suite import Score
from oldmaid_training.evaluation.tournament import Meeting, Tournament

MISSING = "-"
_MARKS = {"wins": "W", "loses": "L", "level": "=", "undecided": "?"}
UNDECIDED = (
    "A round is undecided if it was truncated with seat 0 still in. Last rates leave those out, "
    "intervals hold however they would have ended, and a gain counts them as lost."
)


class TextTable(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # leading columns that hold text


def number(value: float | None, style: str = ".4f") -> str:
    return MISSING if value is None else format(value, style)


def span(interval: Interval | None, style: str = ".4f") -> str:
    return MISSING if interval is None else " to ".join(format(end, style) for end in interval)


def rates(benchmark: Benchmark) -> TextTable:
    def row(result: Result) -> list[str]:
        return [
            *(result.agent, number(result.last_rate), span(result.last_rate_ci95)),
            *(number(result.gain_share, "z.0%"), f"{result.rounds:,}", f"{result.truncated:,}"),
            number(result.mean_draws, ".2f"),
        ]

    headings = ["agent", "last rate", "95% interval", "gain", "rounds", "truncated", "draws"]
    return TextTable(headings, [row(result) for result in benchmark.results])


def undecided(benchmark: Benchmark) -> TextTable:
    rows = [[one.agent, *_cases(one)] for one in benchmark.results if one.undecided]
    return TextTable(["agent", "undecided", "best case", "worst case"], rows)


def undecided_meetings(tournament: Tournament) -> TextTable:
    rows = [[agent, other, *_cases(m)] for agent, other, m in tournament.meetings if m.undecided]
    rows += [[*pair, "all", number(0), number(1)] for pair in tournament.all_undecided]
    return TextTable(["agent", "against", "undecided", "best case", "worst case"], rows, words=2)


def _cases(one: Result | Meeting) -> list[str]:
    return [f"{one.undecided:,}", number(one.best_case), number(one.worst_case)]


def reference(benchmark: Benchmark) -> str:
    if (known := benchmark.reference) is None:
        return f"This table is beyond the solver: {benchmark.beyond_solver}."
    best = "Best possible" if known.exact else "Floor, seeing every hand"
    rates = f"{best}: {known.best_last_rate:.4f}. Mochi, exactly: {known.mochi_last_rate:.4f}."
    return rates + " Gain is the share of that gap won." * (known.gain_share(0) is not None)


def places(benchmark: Benchmark) -> TextTable:
    seats = benchmark.game.seats
    rows = [[r.agent, *(f"{s:.3f}" for s in r.places[0])] for r in benchmark.results if r.places]
    return TextTable(["places", *(place_name(place, seats) for place in range(1, seats + 1))], rows)


def differences(benchmark: Benchmark) -> TextTable:
    rows = [
        [one.agent, one.other, number(one.difference, "+.4f"), span(one.difference_ci95, "+.4f")]
        for one in benchmark.differences
    ]
    return TextTable(["agent", "less", "difference", "paired 95% interval"], rows, words=2)


def scores(all_scores: Sequence[Score]) -> TextTable:
    rows = [
        [one.agent, "void" if one.void else number(one.score), span(one.score_ci95)]
        for one in all_scores
    ]
    return TextTable(["agent", "score", "95% interval"], rows)


def matrix(tournament: Tournament) -> TextTable:
    def cell(meeting: Meeting | None) -> str:
        if meeting is None:
            return MISSING
        return f"{meeting.last_rate:.3f}{'*' * bool(meeting.undecided)} {_MARKS[meeting.verdict]}"

    rows = zip(tournament.agents, tournament.matrix, tournament.wins, strict=True)
    return TextTable(
        ["", *tournament.agents, "wins"],
        [[agent, *map(cell, meetings), str(wins)] for agent, meetings, wins in rows],
    )


def matrix_key(tournament: Tournament) -> str:
    meetings = [meeting for _, _, meeting in tournament.meetings]
    rounds = max((meeting.rounds + meeting.truncated for meeting in meetings), default=0)
    others = "" if tournament.seats == 2 else " in every other seat"
    return (
        f"{tournament.rules} at {tournament.seats} seats, {rounds:,} rounds a meeting, first seat "
        "spread evenly: the row's "
        f"last rate against the column{others}. W and L mark a 95% interval wholly under or over "
        f"1/{tournament.seats}."
    ) + " * marks undecided rounds, and ? a verdict that depends on them." * any(
        m.undecided for m in meetings
    )


def warnings(results: Iterable[Result]) -> list[str]:
    names = dict.fromkeys(result.agent for result in results if result.trained_on_test_pool)
    return [
        f"{name} was trained on test-pool, so its members are no strangers to it." for name in names
    ]
