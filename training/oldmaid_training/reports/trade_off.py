"""Suite 3 as a picture: each agent's gain from strangers, against what a reply takes from it."""

import itertools
import math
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
_UNDER: dict[str, Any] = {"xytext": (-4, -13), "textcoords": "offset points", "ha": "right"}


def draw(
    cards: Sequence[Scorecard], yardsticks: Sequence[Scorecard], key: str, suffix: str
) -> bytes:
    """A panel for each stake. One agent at several risks is a curve. Yardsticks are grey."""
    series: dict[object, list[Scorecard]] = {}
    for card in sorted((card for card in cards if card.stakes), key=_risk):
        series.setdefault(card.unguarded, []).append(card)
    styles = zip(itertools.cycle(curve.COLOURS), itertools.cycle(_MARKERS))
    looks: list[dict[str, Any]] = [
        {"color": colour, "marker": marker, "ms": 4.5, "zorder": 3}
        for colour, marker in itertools.islice(styles, len(series))
    ]
    looks += [{"color": "#555", "mfc": "white", "marker": m, "ms": ms} for m, ms in _YARDSTICKS]
    figure = Figure(figsize=(7, 4.1), dpi=200, layout="constrained")
    panels, legend = figure.subplots(1, len(yardsticks[0].stakes), sharey=True), {}
    for joined, look in zip(
        [*series.values(), *([card] for card in yardsticks)], looks, strict=True
    ):
        for axes, *duels in zip(panels, *(card.stakes for card in joined), strict=True):
            legend[_name(joined)] = _points(axes, duels, look)
    for axes, duel in zip(panels, yardsticks[0].stakes, strict=True):
        axes.set_title(f"Stake {duel.stake:g}" if duel.stake else "No stake", fontsize="medium")
        axes.set_xlabel("taken by a local reply (lower is better)")
        for line in axes.axhline, axes.axvline:
            line(0, color="#999999", linewidth=0.6, zorder=1)
        axes.margins(0.08)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("gained from test-pool\n(higher is better)")
    return curve.finish(figure, legend, key, suffix)


def _risk(card: Scorecard) -> float:
    return math.inf if (risk := card.stakes[0].upper_bound) is None else risk


def _name(cards: Sequence[Scorecard]) -> str:
    if len(cards) == 1:
        return cards[0].agent
    risks = (f"{risk:g}" if risk < math.inf else "unguarded" for risk in map(_risk, cards))
    return f"{cards[0].unguarded} at risk {', '.join(risks)}"


def _points(axes: Axes, duels: Sequence[Duel], look: dict[str, Any]) -> Any:
    across, up = [duel.reply_reward for duel in duels], [duel.pool_reward for duel in duels]
    reaches: dict[str, Any] = {
        "xerr": [_reach(duel.reply_reward, duel.reply_reward_ci95) for duel in duels],
        "yerr": [_reach(duel.pool_reward, duel.pool_reward_ci95) for duel in duels],
    }
    for duel in duels:
        if duel.aggregate is None:
            point = duel.reply_reward, duel.pool_reward
            axes.annotate("decided by a cap", point, size=7, **_UNDER)
    line = "-" if len(duels) > 1 else ""
    return axes.errorbar(across, up, ls=line, lw=1, elinewidth=0.8, capsize=2, **reaches, **look)[0]


def _reach(value: float, interval: Interval | None) -> float:
    return interval[1] - value if interval else 0.0
