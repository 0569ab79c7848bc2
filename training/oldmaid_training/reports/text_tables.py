"""Results as rows of text, which the terminal and the report both show."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oldmaid.game import Game
from oldmaid.rendering.scene import place_name
from oldmaid_agents.solver.shape import EndlessStakesError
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
    by_reward = benchmark.game.options.leads_with_reward

    def row(one: Result) -> list[str]:
        last = [number(one.last_rate), span(one.last_rate_ci95)]
        if by_reward:
            last = [number(one.mean_reward, _SIGNED), span(one.mean_reward_ci95, _SIGNED), last[0]]
        return [
            *(one.agent, *last, number(one.gain_share, "z.0%")),
            *(f"{one.rounds:,}", f"{one.truncated:,}", number(one.mean_draws, ".2f")),
        ]

    lead = (
        ["mean reward", "95% interval", "last rate"] if by_reward else ["last rate", "95% interval"]
    )
    headings = ["agent", *lead, "gain", "rounds", "truncated", "draws"]
    return TextTable(headings, [row(result) for result in benchmark.results])


class Chart(NamedTuple):
    """The figure that a benchmark leads with, to be drawn."""

    caption: str
    points: list[tuple[str, float, Interval]]
    best: float | None
    mochi: float | None


def chart(benchmark: Benchmark) -> Chart:
    known, results = benchmark.reference, benchmark.results
    if benchmark.game.options.leads_with_reward:
        points = [
            (r.agent, r.mean_reward, r.mean_reward_ci95) for r in results if r.mean_reward_ci95
        ]
        lines = (known.best_mean_reward, known.mochi_mean_reward) if known else (None, None)
        return Chart("Mean reward with its 95% interval; higher is better.", points, *lines)
    points = [(r.agent, r.last_rate or 0, r.last_rate_ci95) for r in results if r.last_rate_ci95]
    lines = (known.best_last_rate, known.mochi_last_rate) if known else (None, None)
    return Chart("Last rate with its 95% interval; lower is better.", points, *lines)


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
    options, gain = benchmark.game.options, " Gain is the share of that gap won."
    if options.stake and known.best_mean_reward is not None:
        best = "Best possible" if known.exact else "Ceiling, knowing the opponent"
        rewards = f"{known.best_mean_reward:+.4f}. Mochi, exactly: {known.mochi_mean_reward:+.4f}."
        return (
            f"{best}: a mean reward of {rewards}{gain * (known.reward_gain_share(0) is not None)}"
        )
    rates = f"{known.best_last_rate:.4f}. Mochi, exactly: {known.mochi_last_rate:.4f}."
    gain *= known.gain_share(0) is not None and not options.stake
    return f"{best}: {'a last rate of ' * options.leads_with_reward}{rates}{gain}"


def places(benchmark: Benchmark) -> TextTable:
    seats = benchmark.game.seats
    rows = [[r.agent, *(f"{s:.3f}" for s in r.places[0])] for r in benchmark.results if r.places]
    return TextTable(["places", *(place_name(place, seats) for place in range(1, seats + 1))], rows)


def differences(benchmark: Benchmark) -> TextTable:
    by_reward, rows = benchmark.game.options.leads_with_reward, []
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
        by_reward = tournament.leads_with_reward
        figure = f"{meeting.mean_reward:+.3f}" if by_reward else f"{meeting.last_rate:.3f}"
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
    figure, better = "last rate", f"under or over 1/{tournament.seats}"
    if tournament.leads_with_reward:
        figure, better = "mean reward", "over or under 0"
    return (
        f"{tournament.rules} at {tournament.seats} seats, {rounds:,} rounds a meeting, first seat "
        "spread evenly: the row's "
        f"{figure} against the column{others}. W and L mark a 95% interval wholly {better}."
    ) + " * marks undecided rounds, and ? a verdict that depends on them." * any(
        m.undecided for m in meetings
    )


def warnings(results: Iterable[Result]) -> list[str]:
    names = dict.fromkeys(result.agent for result in results if result.trained_on_test_pool)
    return [
        f"{name} was trained on test-pool, so its members are no strangers to it." for name in names
    ]


def exploitability(game: Game, reward: float | None) -> str:
    """From a best reply's mean reward, which is None if it has no limit."""
    where = ", ".join([game.rules.name, *game.options.bluffing])
    if reward is None:
        return f"at {where}, {EndlessStakesError().reason}"
    reply = f"comes last in {0.5 - reward / 2:.6f} of rounds"
    if game.options.stake:
        reply = f"has a mean reward of {reward:.6f}"
    return f"exploitability {reward / 2:.6f} at {where}; a best reply {reply}"
