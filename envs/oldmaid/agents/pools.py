"""The named pools: many opponents, in families, for training and for testing.

People cite results against them. A change to any member needs a new version.
"""

import itertools
import random
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from oldmaid.agents.habit import Habit
from oldmaid.agents.style import Style, is_scripted
from oldmaid.engine.codes import SPANS
from oldmaid.errors import unknown
from oldmaid.settings import normalise

VERSION = 1
TRAIN_POOL, TEST_POOL = "train-pool", "test-pool"

Member = Habit | Style
Chance = Callable[[], float]  # only `random`, whose sequence Python promises to keep

# No chance is nearer than this to 0 or 1, so that no member can stall a table of its own kind.
_MARGIN = 0.02


def _between(chance: Chance, low: float, high: float) -> float:
    return round(low + (high - low) * chance(), 3)


def _one_of(chance: Chance, *choices: Any) -> Any:
    return choices[int(chance() * len(choices))]


def _steady(chance: Chance) -> Habit:
    """A habit whose chances of raising the Old Maid, a plain card and nothing are uniform."""
    low, high = sorted(_between(chance, 0, 1 - _MARGIN) for _ in range(2))
    take = _between(chance, _MARGIN, 1 - _MARGIN)
    otherwise = _between(chance, 0.1, 0.9) if chance() < 0.3 else 0.0
    return Habit(low, round(high - low, 3), take, otherwise)


def _opposites(chance: Chance) -> tuple[Habit, Habit]:
    """A habit that beats a bluffer who shuns raised cards, and one that beats the opposite."""
    raises, otherwise = _between(chance, 0.5, 1 - _MARGIN), _one_of(chance, 0.0, 0.0, 0.5)
    stray, doubt = round(raises * _between(chance, 0, 0.2), 3), _between(chance, _MARGIN, 0.2)
    meant = round(raises - stray, 3)
    return Habit(stray, meant, round(1 - doubt, 3), otherwise), Habit(
        meant, stray, doubt, otherwise
    )


def _takes_swapped(first: Habit, second: Habit) -> tuple[Habit, Habit]:
    return (
        replace(first, take_raised=second.take_raised),
        replace(second, take_raised=first.take_raised),
    )


def _two_habits(chance: Chance) -> tuple[Habit, Habit]:
    if chance() < 0.5:
        return _steady(chance), _steady(chance)
    first, second = _opposites(chance)
    if chance() < 0.5:
        first, second = _takes_swapped(first, second)
    return (first, second) if chance() < 0.5 else (second, first)


def _by_hand_size(chance: Chance) -> Style:
    trigger = _one_of(chance, "small-hand", "small-fan")
    return Style(trigger, *_two_habits(chance), at=_one_of(chance, 2, 2, 3, 3, 4, 5))


def _switching(chance: Chance) -> Style:
    trigger = _one_of(chance, "late", "cycle", "loss")
    counts = {"late": (4, 7, 10, 13), "cycle": (1, 2, 3, 5), "loss": (1, 1, 2, 3)}[trigger]
    return Style(trigger, *_two_habits(chance), at=_one_of(chance, *counts))


def _answering(chance: Chance) -> Style:
    usual, triggered = _one_of(chance, _opposites, _two_habits)(chance)
    return Style("read", usual, triggered, span="latest")


def _counting(chance: Chance) -> Style:
    return Style("read", *_opposites(chance), span=_one_of(chance, "few", "many", "match", "match"))


def _second_guessing(chance: Chance) -> Style:
    """A style that does the opposite of what its own record would lead a counter to expect."""
    bluffs, honest = _takes_swapped(*_opposites(chance))
    return Style("second-guess", honest, bluffs, span=_one_of(chance, *SPANS))


def _copying(chance: Chance) -> Style:
    return Style("copy", *_takes_swapped(*_opposites(chance)), span=_one_of(chance, *SPANS))


# Each family, and its number of members in train-pool and in test-pool.
_FAMILIES: dict[str, tuple[Callable[[Chance], Member], int, int]] = {
    "steady": (_steady, 384, 20),
    "hand-size": (_by_hand_size, 48, 20),
    "switching": (_switching, 40, 20),
    "answering": (_answering, 32, 20),
    "counting": (_counting, 32, 20),
    "second-guessing": (_second_guessing, 24, 20),
    "copying": (_copying, 0, 20),
}
NAMES = (TRAIN_POOL, TEST_POOL)
ALL_NAMES = NAMES + tuple(
    f"{pool}.{family}"
    for number, pool in enumerate(NAMES)
    for family, (_, *counts) in _FAMILIES.items()
    if counts[number]
)


@cache
def families(pool: str) -> dict[str, tuple[Member, ...]]:
    found = {}
    for number, (family, (make, *counts)) in enumerate(_FAMILIES.items()):
        chance = random.Random(2 * number + NAMES.index(pool)).random
        if count := counts[NAMES.index(pool)]:
            found[family] = tuple(make(chance) for _ in range(count))
    return found


def is_meant(name: str) -> bool:
    """Whether this names a pool or a family, or else mistypes a family."""
    return normalise(name).partition(".")[0] in NAMES


@cache
def members(name: str) -> tuple[Member, ...]:
    """The members of a pool, or of one family, as in `test-pool.copying`."""
    if name not in ALL_NAMES:
        raise unknown("pool", name, ALL_NAMES)
    pool, _, family = name.partition(".")
    return families(pool)[family] if family else tuple(itertools.chain(*families(pool).values()))


@cache
def family_numbers() -> dict[Member | None, int]:
    """The number of the family of every member of either pool, as labels give it."""
    return {
        member: [*_FAMILIES].index(family)
        for pool in NAMES
        for family, its_members in families(pool).items()
        for member in its_members
    }


def has_test_member(pool: Iterable[object]) -> bool:
    scripted = {agent for agent in pool if is_scripted(agent)}
    return not scripted.isdisjoint(members(TEST_POOL))
