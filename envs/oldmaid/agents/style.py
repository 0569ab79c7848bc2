"""Styles: opponents that change between two habits, which the engine plays by itself."""

from dataclasses import dataclass
from typing import Any, NoReturn, TypeGuard

from oldmaid.agents.habit import Habit
from oldmaid.engine.codes import HABIT, NONE, READ, SPANS, TRIGGERS
from oldmaid.errors import InputError, check_integer, short_repr
from oldmaid.limits import MAX_MATCH_ROUNDS
from oldmaid.settings import one_of

_WHEN = {
    "small-hand": "While it holds at most {at} cards",
    "small-fan": "While the fan has at most {at} cards",
    "late": "After {at} rounds of a match",
    "cycle": "In every second run of {at} rounds",
    "loss": "Changing over each time that it has come last {at} more times",
    "read": "When, {span}, its drawer has taken raised cards or its giver has raised the Old Maid",
    "second-guess": "When, {span}, it has itself raised the Old Maid or taken raised cards",
    "copy": "When, {span}, its drawer has raised the Old Maid or its giver has taken raised cards",
}
_SPANS = {
    "latest": "in the latest trick",
    "few": "in the last few tricks",
    "many": "in the last dozen or so tricks",
    "match": "over the match",
}


@dataclass(frozen=True)
class Style:
    """An agent that has two habits, and follows the second while its trigger holds.

    Attributes:
        trigger: `"small-hand"`, `"small-fan"`, `"late"`, `"cycle"`, `"loss"`, `"read"`,
            `"second-guess"` or `"copy"`.
        usual: The habit that it follows while the trigger does not hold.
        triggered: The habit that it follows while the trigger holds.
        at: The number of cards, rounds or losses for the first five triggers.
        span: How far back the last three look: `"latest"`, `"few"`, `"many"` or `"match"`.

    Raises:
        InputError: The trigger or the span is unknown, or `at` is out of range.

    Examples:
        >>> honest, sly = oldmaid.Habit(raise_old_maid=0.9), oldmaid.Habit(raise_plain=0.9)
        >>> turns_sly_after_ten_rounds = oldmaid.Style("late", honest, sly, at=10)
    """

    trigger: str
    usual: Habit
    triggered: Habit
    at: int = 1
    span: str = "match"

    def __post_init__(self) -> None:
        for key, choices in (("trigger", TRIGGERS), ("span", SPANS)):
            object.__setattr__(self, key, one_of(key, getattr(self, key), choices))
        for key in ("usual", "triggered"):
            if type(getattr(self, key)) is not Habit:
                raise InputError(f"{key} must be a Habit, not {short_repr(getattr(self, key))}")
        check_integer("at", self.at, 1, MAX_MATCH_ROUNDS)

    @property
    def reads_dossiers(self) -> bool:
        return TRIGGERS.index(self.trigger) + 1 >= READ

    @property
    def name(self) -> str:
        """The style as the commands take it."""
        last = f"span={self.span!r}" if self.reads_dossiers else f"at={self.at}"
        return f"Style({self.trigger!r}, {self.usual.name}, {self.triggered.name}, {last})"

    def describe(self) -> str:
        """What it does, in words."""
        when = _WHEN[self.trigger].format(at=self.at, span=_SPANS[self.span])
        if self.reads_dossiers:
            when += " more than chance would"
        return f"{when}, it {self.triggered.describe()}. Otherwise it {self.usual.describe()}"

    def probabilities(self, observations: Any, masks: Any) -> NoReturn:
        raise InputError("a style follows a whole match: seat it as an opponent, or use env.act")


def is_scripted(agent: object) -> TypeGuard[Habit | Style]:
    """Whether the engine plays it. A subclass may play otherwise."""
    return type(agent) in (Habit, Style)


def as_player(agent: Habit | Style | int) -> tuple[Any, ...]:
    """The engine's PLAYER record. A number stands for whoever else makes the moves."""
    if isinstance(agent, Style):
        trigger, span = TRIGGERS.index(agent.trigger) + 1, SPANS.index(agent.span)
        return HABIT, trigger, agent.at, span, _as_data(agent.usual), _as_data(agent.triggered), 0
    moved_by, habit = (HABIT, agent) if isinstance(agent, Habit) else (agent, Habit())
    return moved_by, 0, 0, 0, _as_data(habit), _as_data(habit), 0


def _as_data(habit: Habit) -> tuple[float, ...]:
    take_raised = NONE if habit.take_raised is None else habit.take_raised
    return habit.raise_old_maid, habit.raise_plain, take_raised, habit.raise_otherwise
