"""The benchmark as one self-contained web page."""

import dataclasses
import shlex
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import jinja2
from matplotlib.ticker import MaxNLocator

from oldmaid.agents.protocol import concurrency_of
from oldmaid.game import Game
from oldmaid.rendering.scene import seat_labels
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import with_bots
from oldmaid_training.evaluation.intervals import Interval
from oldmaid_training.evaluation.profiles import move_rates
from oldmaid_training.evaluation.results import Benchmark, LostRound, pool_title
from oldmaid_training.evaluation.scorecards import PlayedSuite
from oldmaid_training.evaluation.tournament import round_robin
from oldmaid_training.reports import suite_tables, text_tables


class Chart(NamedTuple):
    """A chart of the figure that a benchmark leads with."""

    points: list[tuple[str, float | None, Interval]]
    best: float | None
    mochi: float | None
    ticks: list[float]


class Section(NamedTuple):
    name: str
    benchmark: Benchmark
    chart: Chart
    profiles: list[list[text_tables.TextTable]]  # these two have an entry for each result
    losses: list[list[str]]


def _section(name: str, benchmark: Benchmark, flags: Sequence[str], sampling: Sampling) -> Section:
    game, seeded = benchmark.game, dataclasses.replace(sampling, seed=benchmark.seed)
    names, profiles = seat_labels(["", *map(pool_title, benchmark.opponents)]), []
    for entrant in benchmark.entrants:
        rates = move_rates(entrant, game, benchmark.opponents, seeded)
        profiles.append(text_tables.profile([rate for rate in rates if not rate.hand_size], names))
    losses = [
        [_replay_command(result.agent, game, flags, loss) for loss in result.sample_losses]
        for result in benchmark.results
    ]
    return Section(name, benchmark, _chart(benchmark), profiles, losses)


def page(played: PlayedSuite, flags: Sequence[str], sampling: Sampling) -> bytes:
    """`flags` make `oldmaid replay` seat the same table. It plays the profiles and a tournament."""
    suite, sections = played.suite, []
    for name, benchmark in played.benchmarks.items():
        settings = suite.tables[name].settings if suite else {}
        words = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
        sections.append(_section(name, benchmark, [*words, *flags], sampling))
    quick = [e for e in played.entrants if not any(map(concurrency_of, e.agents))]
    tournament = round_robin(with_bots(quick), sections[0].benchmark.game, sampling)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("oldmaid_training.reports", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    scores = suite_tables.summary(suite, played) if suite else []
    values: dict[str, Any] = {"sections": sections, "scores": scores, "tournament": tournament}
    text = templates.get_template("report.html").render(
        values, show=text_tables, suite=suite, version=version("oldmaid")
    )
    return text.encode("utf-8", "replace")


def _chart(benchmark: Benchmark) -> Chart:
    figure, shown, known = benchmark.figure, benchmark.sharpest, benchmark.reference
    points = [(r.agent, shown.of(r), ci) for r in benchmark.results if (ci := shown.interval(r))]
    best, mochi = (figure.of(known, who) if known else None for who in ("best_", "mochi_"))
    ends = [end for *_, interval in points for end in interval]
    ends += [line for line in (best, mochi) if line is not None]
    low, high = min(ends, default=0) - 0.002, max(ends, default=1) + 0.002
    if figure.scale == "rate":
        low, high = max(0, low), min(1, high)
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    return Chart(points, best, mochi, [*map(float, ticks)])


def _replay_command(agent: str, game: Game, flags: Sequence[str], loss: LostRound) -> str:
    number = ["--round", str(loss.round)] if game.options.match_rounds > 1 else []
    ending = ["--", agent] if agent.startswith("-") else [agent]  # or it would be read as a flag
    return shlex.join(["oldmaid", "replay", loss.deal, *flags, *number, *ending])
