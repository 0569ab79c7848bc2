"""The learning-curve picture, of one run or of several."""

import io
import itertools
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import EngFormatter
from rich.cells import cell_len

from oldmaid.rendering import fonts

_CURVE_COLOURS = (
    *("#1b7f5c", "#1f6fb5", "#c2378b", "#b8860b", "#17a5b8"),
    *("#8c564b", "#6aa121", "#d62728", "#5e4fa2", "#555555"),
)
_LINE_COLOURS = ("#000000", "#999999", "#7570b3", "#d95f02")


class Curve(NamedTuple):
    label: str
    across: Sequence[float]
    last_rates: Sequence[float]
    joined: bool = True
    cases: Sequence[tuple[float, float]] = ()  # each rate's best and worst


def draw(
    curves: Sequence[Curve], lines: Mapping[str, float], title: str, across: str = "steps"
) -> bytes:
    """A PNG of last rates during training, with level lines for other rates."""
    figure = Figure(figsize=(8, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    shaded = False
    for curve, colour in zip(curves, itertools.cycle(_CURVE_COLOURS)):
        style, size = (".-", 3) if curve.joined else ("D", 5)
        axes.plot(*curve[1:3], style, markersize=size, linewidth=1.2, color=colour)
        if undecided := any(best != worst for best, worst in curve.cases):
            bests, worsts = zip(*curve.cases, strict=True)
            if curve.joined and len(curve.cases) > 1:
                axes.fill_between(
                    curve.across, bests, worsts, color=colour, alpha=0.15, linewidth=0
                )
            else:
                axes.vlines(curve.across, bests, worsts, color=colour, alpha=0.3, linewidth=4)
        shaded |= undecided
    for rate, colour in zip(lines.values(), _LINE_COLOURS, strict=False):
        axes.axhline(rate, color=colour, linestyle="--", linewidth=1)
    title = fonts.legible(textwrap.shorten(title, 160), fonts.REGULAR)[0]
    columns = 80 * len(title) // max(1, cell_len(title)) or 80  # Chinese is twice as wide
    _as_written(axes.set_title(textwrap.fill(title, columns)))
    key = " (shaded: from the best to the worst case of undecided rounds)" * shaded
    axes.set(xlabel=across + key, ylabel="last rate (lower is better)")
    axes.set_xlim(left=0)
    rates = [0.01, *lines.values(), *(rate for curve in curves for rate in curve.last_rates)]
    rates += [worst for curve in curves for _, worst in curve.cases]
    axes.set_ylim(0, 1.1 * max(rates))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)

    labels = [_shortened(fonts.legible(curve.label, fonts.REGULAR)[0]) for curve in curves]
    labels += [f"{name}: {rate:.3f}" for name, rate in lines.items()]
    columns = max(1, min(6, 115 // (max(map(cell_len, labels), default=0) + 5)))
    legend = figure.legend(
        axes.lines,
        labels,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize="small",
        columnspacing=1.2,
    )
    for text in legend.get_texts():
        _as_written(text)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _as_written(text: Text) -> None:
    """A user's names are not formulas, and may need another font."""
    text.set_parse_math(False)
    text.get_fontproperties().set_file(fonts.legible(text.get_text(), fonts.REGULAR)[1])


def _shortened(label: str) -> str:
    return label if len(label) <= 40 else f"...{label[-37:]}"
