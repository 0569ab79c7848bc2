"""The benchmark as one self-contained web page."""

import dataclasses
import shlex
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import jinja2
from matplotlib.ticker import MaxNLocator

from oldmaid.rendering.scene import seat_labels
from oldmaid_agents.profile import Profile
from oldmaid_training.evaluation import suite
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.profiles import summary
from oldmaid_training.evaluation.results import Benchmark, LostRound, pool_title
from oldmaid_training.evaluation.suite import Score, Sitting
from oldmaid_training.evaluation.tournament import Tournament
from oldmaid_training.reports import text_tables
from oldmaid_training.reports.text_tables import TextTable, number


class Section(NamedTuple):
    name: str
    benchmark: Benchmark
    ticks: list[float]
    raises: TextTable
    takes: TextTable
    losses: list[tuple[str, list[str]]]


def section(sitting: Sitting, flags: Sequence[str], sampling: Sampling) -> Section:
    """`flags` are those that make `oldmaid replay` seat the same table."""
    benchmark = sitting.benchmark
    game, own = benchmark.game, dataclasses.replace(sampling, seed=benchmark.seed)
    profiles = [(e.name, summary(e, game, benchmark.opponents, own)) for e in sitting.entrants]
    losses = [
        (
            entrant.name,
            [_replay_command(entrant, benchmark, flags, loss) for loss in result.sample_losses],
        )
        for entrant, result in zip(sitting.entrants, benchmark.results, strict=True)
    ]
    return Section(
        sitting.name,
        benchmark,
        _ticks(benchmark),
        _raises(profiles),
        _takes(profiles, benchmark),
        losses,
    )


def page(
    sections: Sequence[Section], scores: Sequence[Score], tournament: Tournament, seed: int
) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("oldmaid_training.reports", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    values: dict[str, Any] = {"sections": sections, "scores": scores, "tournament": tournament}
    text = templates.get_template("report.html").render(
        values, show=text_tables, suite=suite, seed=seed, version=version("oldmaid")
    )
    return text.encode("utf-8", "replace")


def _ticks(benchmark: Benchmark) -> list[float]:
    chart = text_tables.chart(benchmark)
    ends = [end for *_, interval in chart.points for end in interval]
    ends += [line for line in (chart.best, chart.mochi) if line is not None]
    low, high = min(ends, default=0) - 0.002, max(ends, default=1) + 0.002
    if benchmark.figure.scale == "rate":
        low, high = max(0, low), min(1, high)
    return [float(tick) for tick in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)]


def _raises(profiles: Sequence[tuple[str, Profile]]) -> TextTable:
    rows = [
        [name, when, *(number(s, ".1%") for s in (r.old_maid, r.plain, r.nothing)), f"{r.offers:,}"]
        for name, one in profiles
        for when, r in (
            ("holding the Old Maid", one.holding_old_maid),
            ("not known to hold it", one.otherwise),
        )
        if r.offers
    ]
    return TextTable(
        ["agent", "when", "raises the Old Maid", "a plain card", "nothing", "offers"], rows, 2
    )


def _takes(profiles: Sequence[tuple[str, Profile]], benchmark: Benchmark) -> TextTable:
    names = seat_labels(["", *map(pool_title, benchmark.opponents)])
    rows = [
        [name, names[t.seat], number(t.taken, ".1%"), number(t.by_chance, ".1%"), f"{t.raises:,}"]
        for name, one in profiles
        for t in one.takes
        if t.raises
    ]
    return TextTable(
        ["agent", "giver", "takes the raised card", "by chance", "raises faced"], rows, 2
    )


def _replay_command(
    entrant: Entrant, benchmark: Benchmark, flags: Sequence[str], loss: LostRound
) -> str:
    number = ["--round", str(loss.round)] * (benchmark.game.options.match_rounds > 1)
    # A name that starts with a dash would be read as a flag.
    agent = ["--"] * entrant.name.startswith("-") + [entrant.name]
    return shlex.join(["oldmaid", "replay", loss.deal, *flags, *number, *agent])
