"""The figures that agents are judged by: which one leads at a table, and which way is better."""

from typing import Any, NamedTuple

from oldmaid.rules.options import Options
from oldmaid_training.evaluation.intervals import Interval


class Figure(NamedTuple):
    """Results, logged rows and JSON all hold it under its name."""

    name: str
    sign: int  # 1 where higher is better, and -1 where lower is
    scale: str  # of its axis: "free"; "rate", from 0; or "log"

    @property
    def words(self) -> str:
        return self.name.replace("_", " ")

    @property
    def better(self) -> str:
        return "higher" if self.sign > 0 else "lower"

    @property
    def bound(self) -> str:
        """What we call a figure that no agent can better."""
        return "ceiling" if self.sign > 0 else "floor"

    def style(self, digits: int = 4) -> str:
        return f"+.{digits}f" if self.scale == "free" else f".{digits}f"

    def of(self, record: object, prefix: str = "") -> float | None:
        value: float | None = getattr(record, prefix + self.name)
        return value

    def interval(self, record: object) -> Interval | None:
        ends: Interval | None = getattr(record, f"{self.name}_ci95")
        return ends

    @property
    def expected(self) -> "Figure":
        """The luck-free estimate of this figure."""
        return self._replace(name=f"expected_{self.name}")

    def sharpest(self, *records: object) -> "Figure":
        """The luck-free estimate if any of these records has it, and otherwise the count."""
        known = any(getattr(record, self.expected.name, None) is not None for record in records)
        return self.expected if known else self

    def score(self, record: Any) -> float:
        """The score that chooses among agents: `counted_score`, but luck-free where it can be."""
        if (value := getattr(record, self.expected.name, None)) is None:
            return self.counted_score(record)
        if self == LAST_RATE:
            undecided = record.undecided / (record.rounds + record.truncated)
            value += (1 - value) * undecided
        return float(value)

    def counted_score(self, record: object) -> float:
        """The figure by the plain count. A record that lacks it scores worst of all."""
        # A last rate's worst case, or an agent could win by stalling the rounds that it would lose.
        worst = getattr(record, "worst_case", None) if self == LAST_RATE else None
        value = self.of(record) if worst is None else worst
        return -self.sign * float("inf") if value is None else value


LAST_RATE = Figure("last_rate", -1, "rate")
MEAN_REWARD = Figure("mean_reward", 1, "free")
EXPLOITABILITY = Figure("exploitability", -1, "log")
AGGREGATE = Figure("aggregate", 1, "free")  # what strangers pay, less what a local reply takes
FIGURES = {figure.name: figure for figure in (LAST_RATE, MEAN_REWARD, EXPLOITABILITY, AGGREGATE)}


def leading(*tables: Options) -> Figure:
    """The last rate, unless some table's reward depends on more than who comes last."""
    return MEAN_REWARD if any(options.leads_with_reward for options in tables) else LAST_RATE
