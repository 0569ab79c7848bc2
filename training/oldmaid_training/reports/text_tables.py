"""Results as rows of text, which the terminal and the report both show."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from oldmaid.game import Game
from oldmaid.rendering.scene import place_name
from oldmaid_agents.solver.shape import EndlessStakesError
from oldmaid_agents.solver.solve import exploitability_from
from oldmaid_training.evaluation.figures import (
    LAST_RATE,
    MEAN_REWARD,
)
from oldmaid_training.evaluation.intervals import Interval
from oldmaid_training.evaluation.results import Benchmark, Result
from oldmaid_training.evaluation.suite import Score
from oldmaid_training.evaluation.tournament import Meeting, Tournament

MISSING, _SIGNED = "-", "+.4f"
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
    figure, style = benchmark.figure, benchmark.figure.style()
    columns: dict[str, Callable[[Result], str]] = {
        "agent": lambda one: one.agent,
        figure.words: lambda one: number(figure.of(one), style),
        "95% interval": lambda one: span(figure.interval(one), style),
        LAST_RATE.words: lambda one: number(one.last_rate),  # it stays in front, where it leads
        "gain": lambda one: number(one.gain_share, "z.0%"),
        "rounds": lambda one: f"{one.rounds:,}",
        "truncated": lambda one: f"{one.truncated:,}",
        "draws": lambda one: number(one.mean_draws, ".2f"),
    }
    return TextTable(
        [*columns], [[cell(r) for cell in columns.values()] for r in benchmark.results]
    )


class Chart(NamedTuple):
    """The figure that a benchmark leads with, to be drawn."""

    caption: str
    points: list[tuple[str, float | None, Interval]]
    best: float | None
    mochi: float | None


def chart(benchmark: Benchmark) -> Chart:
    figure, known = benchmark.figure, benchmark.reference
    points = [
        (r.agent, figure.of(r), ends) for r in benchmark.results if (ends := figure.interval(r))
    ]
    lines = (figure.of(known, "best_"), figure.of(known, "mochi_")) if known else (None, None)
    caption = f"{figure.words.capitalize()} with its 95% interval; {figure.better} is better."
    return Chart(caption, points, *lines)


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
    staked = benchmark.game.options.stake > 0
    figure = MEAN_REWARD if staked and known.best_mean_reward is not None else LAST_RATE
    bound = "Floor, seeing every hand" if figure == LAST_RATE else "Ceiling, knowing the opponent"
    best, mochi = (number(figure.of(known, who), figure.style()) for who in ("best_", "mochi_"))
    if benchmark.figure != LAST_RATE:
        best = f"a {figure.words} of {best}"
    gains = any(one.gain_share is not None for one in benchmark.results)
    said = f"{'Best possible' if known.exact else bound}: {best}. Mochi, exactly: {mochi}."
    return said + " Gain is the share of that gap won." * gains


def places(benchmark: Benchmark) -> TextTable:
    seats = benchmark.game.seats
    rows = [[r.agent, *(f"{s:.3f}" for s in r.places[0])] for r in benchmark.results if r.places]
    return TextTable(["places", *(place_name(place, seats) for place in range(1, seats + 1))], rows)


def differences(benchmark: Benchmark) -> TextTable:
    by_reward, rows = benchmark.figure == MEAN_REWARD, []
    for one in benchmark.differences:
        gap = one.mean_reward_difference if by_reward else one.difference
        interval = one.mean_reward_difference_ci95 if by_reward else one.difference_ci95
        rows.append([one.agent, one.other, number(gap, _SIGNED), span(interval, _SIGNED)])
    heading = "difference in reward" if by_reward else "difference"
    return TextTable(["agent", "less", heading, "paired 95% interval"], rows, words=2)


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
        figure = number(tournament.figure.of(meeting), tournament.figure.style(3))
        return f"{figure}{'*' * bool(meeting.undecided)} {_MARKS[meeting.verdict]}"

    rows = zip(tournament.agents, tournament.matrix, tournament.wins, strict=True)
    return TextTable(
        ["", *tournament.agents, "wins"],
        [[agent, *map(cell, meetings), str(wins)] for agent, meetings, wins in rows],
    )


def matrix_key(tournament: Tournament) -> str:
    meetings = [meeting for _, _, meeting in tournament.meetings]
    rounds = max((meeting.rounds + meeting.truncated for meeting in meetings), default=0)
    others = "" if tournament.seats == 2 else " in every other seat"
    figure = tournament.figure
    better = f"under or over 1/{tournament.seats}" if figure == LAST_RATE else "over or under 0"
    return (
        f"{tournament.rules} at {tournament.seats} seats, {rounds:,} rounds a meeting, first seat "
        "spread evenly: the row's "
        f"{figure.words} against the column{others}. W and L mark a 95% interval wholly {better}."
    ) + " * marks undecided rounds, and ? a verdict that depends on them." * any(
        m.undecided for m in meetings
    )


def warnings(results: Iterable[Result]) -> list[str]:
    names = dict.fromkeys(result.agent for result in results if result.trained_on_test_pool)
    return [
        f"{name} was trained on test-pool, so its members are no strangers to it." for name in names
    ]


def exploitability(game: Game, reward: float) -> str:
    """From a best reply's mean reward."""
    where = ", ".join([game.rules.name, *game.options.bluffing])
    if (value := exploitability_from(reward)) == math.inf:
        return f"at {where}, {EndlessStakesError().reason}"
    reply = f"comes last in {0.5 - value:.6f} of rounds"
    if game.options.stake:
        reply = f"has a mean reward of {reward:.6f}"
    return f"exploitability {value:.6f} at {where}; a best reply {reply}"
