"""The learning-curve picture."""

import io
import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from oldmaid_training.progress import Point

_LINE_COLOURS = ("#d95f02", "#7570b3", "#999999", "#000000")


def draw(points: Sequence[Point], lines: Mapping[str, float], title: str) -> bytes:
    """A PNG of the last rate during training, with level lines for other rates."""
    figure = Figure(figsize=(8, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    steps, rates = [point.steps for point in points], [point.last_rate for point in points]
    axes.plot(steps, rates, ".-", markersize=3, color="#1b7f5c", label="agent, while training")
    for (name, rate), colour in zip(lines.items(), _LINE_COLOURS, strict=False):
        axes.axhline(rate, color=colour, linestyle="--", linewidth=1, label=f"{name}: {rate:.3f}")
    axes.set_title(textwrap.fill(textwrap.shorten(title, 160), 80), parse_math=False)
    axes.set(xlabel="steps", ylabel="last rate (lower is better)")
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.1 * max([0.01, *rates, *lines.values()]))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(
        loc="outside lower center", ncols=5, frameon=False, fontsize="small", columnspacing=1.2
    )
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
