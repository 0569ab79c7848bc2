"""Suite 3 as a picture: each agent's gain from strangers, against what a reply takes from it."""

import itertools
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oldmaid_training.evaluation.intervals import Interval
from oldmaid_training.evaluation.scorecards import Duel, Scorecard
from oldmaid_training.reports import curve

_MARKERS = "osDPXh"  # so that it can be printed without colour
# The equilibrium comes first, and is large enough to show behind Mochi, who has its place too.
_YARDSTICKS = ("*", 15), ("^", 6), ("v", 6), ("<", 6)


def draw(
    cards: Sequence[Scorecard], yardsticks: Sequence[Scorecard], key: str, suffix: str
) -> bytes:
    """A panel for each stake. The yardsticks are hollow and grey."""
    styles = zip(itertools.cycle(curve.COLOURS), itertools.cycle(_MARKERS))
    looks: list[dict[str, Any]] = [
        {"color": colour, "marker": marker, "ms": 5, "zorder": 3}
        for colour, marker in itertools.islice(styles, len(cards))
    ]
    looks += [{"color": "#555", "mfc": "white", "marker": m, "ms": ms} for m, ms in _YARDSTICKS]
    figure = Figure(figsize=(7, 4.1), dpi=200, layout="constrained")
    panels, legend = figure.subplots(1, len(yardsticks[0].stakes), sharey=True), {}
    for card, look in zip([*cards, *yardsticks], looks, strict=True):
        for axes, duel in zip(panels, card.stakes, strict=False):  # a void card has none
            legend[card.agent] = _point(axes, duel, look)
    for axes, duel in zip(panels, yardsticks[0].stakes, strict=True):
        axes.set_title(f"Stake {duel.stake:g}" if duel.stake else "No stake", fontsize="medium")
        axes.set_xlabel("taken by a local reply (lower is better)")
        for line in axes.axhline, axes.axvline:
            line(0, color="#999999", linewidth=0.6, zorder=1)
        axes.margins(0.08)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("gained from test-pool (higher is better)")
    return curve.finish(figure, legend, key, suffix)


def _point(axes: Axes, duel: Duel, look: dict[str, Any]) -> Any:
    across = _reach(duel.reply_reward, duel.reply_reward_ci95)
    up = _reach(duel.pool_reward, duel.pool_reward_ci95)
    at = duel.reply_reward, duel.pool_reward
    return axes.errorbar(*at, yerr=up, xerr=across, ls="", elinewidth=0.8, capsize=2, **look)[0]


def _reach(value: float, interval: Interval | None) -> float | None:
    return interval and interval[1] - value
