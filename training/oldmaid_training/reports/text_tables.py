"""Results as rows of text, which the terminal and the report both show."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from oldmaid.game import Game
from oldmaid.rendering.scene import place_name
from oldmaid_agents.solver.shape import EndlessStakesError
from oldmaid_agents.solver.solve import exploitability_from
from oldmaid_training.evaluation.caps import CAP_DECIDES
from oldmaid_training.evaluation.figures import LAST_RATE, MEAN_REWARD, Figure, leading
from oldmaid_training.evaluation.intervals import Interval
from oldmaid_training.evaluation.profiles import RAISES, TAKE, CostReport, MoveRate
from oldmaid_training.evaluation.results import Benchmark, Result, at_random
from oldmaid_training.evaluation.tournament import Meeting, Tournament

MISSING, _SIGNED = "-", "+.4f"
_MARKS = {"wins": "W", "loses": "L", "level": "=", "undecided": "?"}
GAIN_SHARE = Figure("gain_share", 1, "free")
UNDECIDED = (
    "A round is undecided if it was truncated with seat 0 still in. Last rates leave those out, "
    "intervals hold however they would have ended, and a gain counts them as lost."
)
LUCK_FREE = "An expected figure is luck-free: it is worked out from the moves, with no bias."
SEEING_ALL = (
    "These costs are beside a seat that sees every hand and knows whom it faces, so even the best "
    "honest play has some."
)
SITUATIONS = {True: "holding the Old Maid", False: "not known to hold it"}
MOVES = {
    RAISES[0]: "raises the Old Maid",
    RAISES[1]: "raises a plain card",
    RAISES[2]: "raises nothing",
    TAKE: "takes the raised card",
}


class TextTable(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # leading columns that hold text

    def filled(self) -> "TextTable":
        """This table without the columns of figures that have none."""
        columns = enumerate(zip(self.headings, *self.rows, strict=True))
        kept = [cells for at, cells in columns if at < self.words or set(cells[1:]) != {MISSING}]
        headings, *rows = zip(*kept, strict=True)
        return TextTable(headings, rows, self.words)


def number(value: float | None, style: str = ".4f") -> str:
    return MISSING if value is None else format(value, style)


def span(interval: Interval | None, style: str = ".4f") -> str:
    return MISSING if interval is None else " to ".join(format(end, style) for end in interval)


def summary(benchmark: Benchmark) -> list[str | TextTable]:
    rows = [[result.agent, *_cases(result)] for result in benchmark.results if result.undecided]
    undecided = TextTable(["agent", "undecided", "best case", "worst case"], rows)
    notes = [_reference(benchmark), *warnings(benchmark.results)]
    if rows:
        notes.insert(0, UNDECIDED)
    if benchmark.figure == MEAN_REWARD:
        notes += [f"{r.agent}: {CAP_DECIDES}." for r in benchmark.results if r.rests_on_cap]
    if benchmark.sharpest != benchmark.figure:
        notes.insert(0, LUCK_FREE)
    elif benchmark.reference and benchmark.no_luck_free:
        notes.append(f"There are no luck-free figures: {benchmark.no_luck_free}.")
    return [_rates(benchmark), undecided, "", *notes]


def _rates(benchmark: Benchmark) -> TextTable:
    figure, counted, style = benchmark.sharpest, benchmark.figure, benchmark.figure.style()
    gain = GAIN_SHARE if figure == counted else GAIN_SHARE.expected
    columns: dict[str, Callable[[Result], str]] = {
        "agent": lambda result: result.agent,
        figure.words: lambda result: number(figure.of(result), style),
        "95% interval": lambda result: span(figure.interval(result), style),
        # A column that is here already keeps its place.
        counted.words: lambda result: number(counted.of(result), style),
        LAST_RATE.words: lambda result: number(result.last_rate),
        "gain": lambda result: _gain(result, gain),
        "rounds": lambda result: f"{result.rounds:,}",
        "truncated": lambda result: f"{result.truncated:,}",
        "draws": lambda result: number(result.mean_draws, ".2f"),
    }
    if not any(result.truncated for result in benchmark.results):
        del columns["truncated"]
    return TextTable(
        [*columns], [[cell(r) for cell in columns.values()] for r in benchmark.results]
    )


def _gain(result: Result, gain: Figure) -> str:
    share, ends = gain.of(result), gain.interval(result)
    if share is None or ends is None:
        return number(share, "z.0%")
    return f"{share:z.0%} ± {max(share - ends[0], ends[1] - share):.1%}"


def undecided_meetings(tournament: Tournament) -> TextTable:
    rows = [[agent, other, *_cases(m)] for agent, other, m in tournament.meetings if m.undecided]
    rows += [[*pair, "all", number(0), number(1)] for pair in tournament.all_undecided]
    return TextTable(["agent", "against", "undecided", "best case", "worst case"], rows, words=2)


def _cases(record: Result | Meeting) -> list[str]:
    return [f"{record.undecided:,}", number(record.best_case), number(record.worst_case)]


def _reference(benchmark: Benchmark) -> str:
    if (known := benchmark.reference) is None:
        return f"This table is beyond the solver: {benchmark.beyond_solver}."
    staked = benchmark.game.options.stake > 0
    figure = MEAN_REWARD if staked and known.best_mean_reward is not None else LAST_RATE
    sees_all = benchmark.game.seats == 2 and benchmark.game.layout.odd_class is not None
    bound = f"{figure.bound.title()}, {'knowing the opponent' if sees_all else 'seeing every hand'}"
    best, mochi = (number(figure.of(known, who), figure.style()) for who in ("best_", "mochi_"))
    if benchmark.figure != LAST_RATE:
        best = f"a {figure.words} of {best}"
    gains = any(result.gain_share is not None for result in benchmark.results)
    said = f"{'Best possible' if known.exact else bound}: {best}. Mochi, exactly: {mochi}."
    return f"{said} Gain is the share of that gap won." if gains else said


def places(benchmark: Benchmark) -> TextTable:
    if (seats := benchmark.game.seats) == 2:  # the last rate says it all
        return TextTable(["places"], [])
    rows = [[r.agent, *(f"{s:.3f}" for s in r.places[0])] for r in benchmark.results if r.places]
    return TextTable(["places", *(place_name(place, seats) for place in range(1, seats + 1))], rows)


def differences(benchmark: Benchmark) -> TextTable:
    by_reward, rows = benchmark.figure == MEAN_REWARD, []
    gap = benchmark.figure._replace(name="mean_reward_difference" if by_reward else "difference")
    gap = gap.sharpest(*benchmark.differences)
    for pair in benchmark.differences:
        figures = number(gap.of(pair), _SIGNED), span(gap.interval(pair), _SIGNED)
        rows.append([pair.agent, pair.other, *figures])
    heading = gap.words.replace("mean reward difference", "difference in reward")
    return TextTable(["agent", "less", heading, "paired 95% interval"], rows, words=2)


def matrix(tournament: Tournament) -> TextTable:
    def cell(meeting: Meeting | None) -> str:
        if meeting is None:
            return MISSING
        figure = number(tournament.figure.of(meeting), tournament.figure.style(3))
        return f"{figure}{'*' if meeting.undecided else ''} {_MARKS[meeting.verdict]}"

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
    key = (
        f"{tournament.rules} at {tournament.seats} seats, {rounds:,} rounds a meeting, first seat "
        "spread evenly: the row's "
        f"{figure.words} against the column{others}. W and L mark a 95% interval wholly {better}."
    )
    if any(meeting.undecided for meeting in meetings):
        key += " * marks undecided rounds, and ? a verdict that depends on them."
    return key


def profile(rates: Sequence[MoveRate], names: Sequence[str]) -> list[TextTable]:
    cases = itertools.product(SITUATIONS, (RAISES[:2], [TAKE]))
    return [_of_moves(rates, holding, moves, names) for holding, moves in cases]


def _of_moves(
    rates: Sequence[MoveRate], holding: bool, moves: Sequence[str], names: Sequence[str]
) -> TextTable:
    """Rates by opponent, and by hand size. The JSON and the CSV have the two crossed as well."""
    rates = [rate for rate in rates if rate.holding_old_maid == holding and rate.move in moves]
    rates = [rate for rate in rates if not (rate.opponent and rate.hand_size)]
    rates.sort(key=lambda rate: (rate.hand_size or 0, rate.opponent or 0))
    exact, rows = any(rate.equilibrium is not None for rate in rates), []
    for (opponent, size), group in itertools.groupby(rates, lambda r: (r.opponent, r.hand_size)):
        first, *rest = group
        cells = [f"{rate.rate:.3f} ({span(rate.rate_ci95, '.3f')})" for rate in (first, *rest)]
        if exact:
            cells.insert(1, number(first.equilibrium, ".3f"))
        case = names[opponent] if opponent else f"giver has {size}" if size else "all"
        rows.append([case, *cells, f"{first.cases:,}"])
    headings = [MOVES[move] for move in dict.fromkeys(rate.move for rate in rates)]
    if exact:
        headings.insert(1, "equilibrium")
    return TextTable([SITUATIONS[holding], *headings, "cases"], rows)


def costs(found: CostReport, game: Game) -> list[str | TextTable]:
    planners = {mean.case: mean for mean in found.planners}
    rows = []
    for mean in found.means:
        row = [mean.case, number(mean.mean_cost), span(mean.mean_cost_ci95), f"{mean.cases:,}"]
        rows.append([*row, number(getattr(planners.get(mean.case), "mean_cost", None))])
    heading = "cost beside the best reply" if found.exact else "cost beside seeing all"
    notes = []
    if not found.exact:
        notes.append(SEEING_ALL)
    if found.planners:
        whole = found.planners[-1]
        notes.append(
            f"The planner plays honestly and well. Its cost for a round is {whole.mean_cost:.4f} "
            f"({span(whole.mean_cost_ci95)}), over {whole.cases:,} rounds."
        )
    if game.options.reward == "counters" or (game.options.leads_with_reward and game.seats > 2):
        notes.append("Costs here count only who comes last, as if the reward were `last`.")
    if not rows:
        return ["", f"There are no costs: {found.obstacle}."] if found.obstacle else []
    table = TextTable([heading, "mean", "95% interval", "cases", "planner"], rows)
    return [table, "", " ".join(notes)] if notes else [table]


def participants(figures: Sequence[dict[str, Any]], game: Game) -> TextTable:
    figure, rows = leading(game.options), []
    expected, style = figure.expected.name, figure.style()
    for person in figures:
        cells = number(person[expected], style), span(person[f"{expected}_ci95"], style)
        name, counted = person["participant"] or "(no label)", number(person[figure.name], style)
        rows.append([name, *cells, counted, f"{person['rounds']:,}"])
    headings = "participant", figure.expected.words, "95% interval", figure.words, "rounds"
    return TextTable(headings, rows)


def warnings(results: Sequence[Result]) -> list[str]:
    answers, unreadable = Counter[str](), Counter[str]()
    for result in results:
        answers[result.agent] += result.answers or 0
        unreadable[result.agent] += result.unreadable or 0
    names = dict.fromkeys(result.agent for result in results if result.trained_on_test_pool)
    return [
        f"{name} was trained on test-pool, so its members are no strangers to it." for name in names
    ] + [f"{name}: {at_random(unreadable[name], count)}." for name, count in (+answers).items()]


def exploitability(game: Game, reward: float) -> str:
    """An agent's exploitability in words, from a best reply's mean reward."""
    where = ", ".join([game.rules.name, *game.options.bluffing])
    if (value := exploitability_from(reward)) == math.inf:
        return f"at {where}, {EndlessStakesError().reason}"
    reply = f"comes last in {0.5 - value:.6f} of rounds"
    if game.options.stake:
        reply = f"has a mean reward of {reward:.6f}"
    return f"exploitability {value:.6f} at {where}; a best reply {reply}"
