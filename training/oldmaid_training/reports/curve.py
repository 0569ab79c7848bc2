"""Pictures of curves: of learning, and of a profile."""

import io
import itertools
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter
from rich.cells import cell_len

from oldmaid.rendering import fonts

# Okabe and Ito's colours, which the colour-blind can tell apart, less their yellow. Past the
# seventh curve they come again with other dashes.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)))
MAX_CURVES = len(COLOURS) * len(_DASHES)
_LEVELS = (
    *(("#000000", "--"), ("#777777", ":"), ("#777777", "-.")),
    *(("#aaaaaa", (0, (8, 3))), ("#000000", (0, (1, 1)))),
)
# Text stays text, in fonts that publishers accept, and equal pictures are equal files.
_FOR_PAPERS: Any = {"pdf.fonttype": 42, "svg.hashsalt": "oldmaid"}
_UNDATED: dict[str, Any] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


class Curve(NamedTuple):
    label: str  # curves with one label have one colour in every panel
    across: Sequence[float]
    values: Sequence[float]
    joined: bool = True
    band: Sequence[tuple[float, float]] = ()  # each value's lower and upper end


class Panel(NamedTuple):
    heading: str
    curves: Sequence[Curve]
    levels: Mapping[str, float] = {}
    scale: str = "free"  # or "rate", from 0; "share", from 0 to 1; or "log"


def draw(
    panels: Sequence[Panel], title: str, across: str = "steps", key: str = "", suffix: str = ".png"
) -> bytes:
    """A picture of the panels, with shares in a row of their own. `key` says what the bands are."""
    rows = [[*row] for _, row in itertools.groupby(panels, lambda panel: panel.scale == "share")]
    rows = [row[start : start + 3] for row in rows for start in range(0, len(row), 3)]
    heights = [3.4 if len(row) < 3 else 2.3 for row in rows]
    figure = Figure(figsize=(8, 1.1 + sum(heights)), dpi=150, layout="constrained")
    grid = figure.add_gridspec(len(rows), 6, height_ratios=heights)
    labels = dict.fromkeys(curve.label for panel in panels for curve in panel.curves)
    styles = dict(zip(labels, itertools.cycle(itertools.product(_DASHES, COLOURS))))
    legend: dict[str, Any] = {}
    for number, row in enumerate(rows):
        for column, panel in enumerate(row):
            width = 6 // len(row)
            axes = figure.add_subplot(grid[number, column * width : (column + 1) * width])
            legend = _draw_panel(axes, panel, styles, across) | legend

    title = fonts.legible(textwrap.shorten(title, 240), fonts.REGULAR)[0]
    columns = 90 * len(title) // max(1, cell_len(title)) or 90  # Chinese is twice as wide
    _as_written(figure.suptitle(textwrap.fill(title, columns), fontsize=11))
    banded = any(low != high for p in panels for curve in p.curves for low, high in curve.band)
    return finish(figure, labels | legend, key * banded, suffix)


def finish(figure: Figure, legend: Mapping[str, Any], key: str, suffix: str) -> bytes:
    """The picture's file, with `key` and the legend at its foot."""
    names = [_shortened(fonts.legible(name, fonts.REGULAR)[0]) for name in legend]
    fitting = max(1, min(6, 115 // (max(map(cell_len, names), default=0) + 5)))
    rows = math.ceil(len(names) / fitting) or 1
    box = figure.legend(
        [*legend.values()],
        names,
        loc="outside lower center",
        ncols=math.ceil(len(names) / rows) or 1,
        frameon=False,
        fontsize="small",
        columnspacing=1.2,
        title=key or None,
        title_fontsize="small",
    )
    for text in box.get_texts():
        _as_written(text)
    picture, suffix = io.BytesIO(), suffix.lower()
    with matplotlib.rc_context(_FOR_PAPERS):
        figure.savefig(picture, format=suffix[1:], metadata=_UNDATED.get(suffix))
    return picture.getvalue()


def _draw_panel(axes: Axes, panel: Panel, styles: dict[str, Any], across: str) -> dict[str, Any]:
    """Draw a panel's curves, and return them by the names that the legend gives them."""
    drawn: dict[str, Any] = {}
    for curve in panel.curves:
        dashes, colour = styles[curve.label]
        look: dict[str, Any] = {"linestyle": dashes, "marker": "o", "markersize": 1.5}
        if not curve.joined or len(curve.values) == 1:
            look = {"linestyle": "", "marker": "D", "markersize": 4}
        (drawn[curve.label],) = axes.plot(*curve[1:3], linewidth=1.2, color=colour, **look)
        if any(low != high for low, high in curve.band):
            lows, highs = zip(*curve.band, strict=True)
            if look["linestyle"]:
                axes.fill_between(curve.across, lows, highs, color=colour, alpha=0.2, linewidth=0)
            else:
                axes.vlines(curve.across, lows, highs, color=colour, alpha=0.3, linewidth=4)
        endless = [at for at, value in zip(*curve[1:3], strict=True) if value == math.inf]
        if endless:
            edge: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False}
            (drawn["no limit"],) = axes.plot(endless, [1] * len(endless), "^", color=colour, **edge)
    for (name, level), (colour, dashes) in zip(panel.levels.items(), _LEVELS, strict=False):
        line = axes.axhline(level, color=colour, linestyle=dashes, linewidth=1)
        drawn[f"{name}: {level:.3f}"] = line
    axes.set(xlabel=across, ylabel=panel.heading)
    if across in ("steps", "seconds"):
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter())
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    values = [value for curve in panel.curves for value in curve.values]
    if panel.scale == "log" and min(values, default=0) > 0 and any(map(math.isfinite, values)):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    elif panel.scale != "free":
        axes.set_ylim(
            (-0.02, 1.02) if panel.scale == "share" else (0, max(axes.get_ylim()[1], 0.01))
        )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return drawn


def _as_written(text: Text) -> None:
    """Show a user's name as it is written: not as a formula, and in a font that has it."""
    text.set_parse_math(False)
    text.get_fontproperties().set_file(fonts.legible(text.get_text(), fonts.REGULAR)[1])


def _shortened(label: str) -> str:
    return label if len(label) <= 56 else f"...{label[-53:]}"
