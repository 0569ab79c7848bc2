"""Bayes' rule for a round against habits: the worlds at the deal, and after each draw."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oldmaid import Habit, InputError
from oldmaid.agents.lots import Pool
from oldmaid.agents.protocol import name_of
from oldmaid.engine.codes import NONE, SHOWN_OLD_MAID, SHOWN_PLAIN
from oldmaid.engine.playing.habits import raise_probs
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid_agents.belief import worlds
from oldmaid_agents.belief.evidence import Facts, KnownDraw
from oldmaid_agents.belief.worlds import WORLD, Likelihoods
from oldmaid_agents.solver.deal import all_holdings, deal_chances, members
from oldmaid_agents.solver.shape import Shape, shape_of

MAX_WORLDS = 2**20


class TooManyWorldsError(InputError):
    def __init__(self) -> None:
        super().__init__(
            f"the cards of this round can lie in more than {MAX_WORLDS:,} different ways, "
            "which is the limit of a belief"
        )


class Posterior(NamedTuple):
    worlds: Array
    alike: Array  # for each class, the classes that nothing has told from it, itself among them


def habits_in(seats: Sequence[Pool], asker: str) -> list[Habit]:
    """The one habit that plays each of these seats."""
    habits = []
    for habit, *others in seats:
        if any(other != habit for other in others):
            raise InputError(
                f"{asker} must know who sits in each seat, so it takes no pool or unknown player"
            )
        if type(habit) is not Habit:
            raise InputError(
                f"{asker} must know how each seat plays, and {name_of(habit)} is no habit"
            )
        habits.append(habit)
    return habits


class Inference:
    """What seat 0 should believe, given the habits of seats 1 onward."""

    def __init__(self, game: Game, habits: Sequence[Habit]) -> None:
        self.shape, self._names = shape_of(game), ", ".join(habit.name for habit in habits)
        self._habits = [habit if game.options.raising else Habit() for habit in habits]
        self._class_sizes, odd_class = np.array(game.layout.class_sizes), game.layout.odd_class
        self.bits = 1 << np.arange(len(self._class_sizes))
        self.old_maid = 0 if odd_class is None else int(self.bits[odd_class])

    def at_the_deal(self, facts: Facts) -> Posterior:
        """A world has its position's chance, because the classes that fit its parts are alike."""
        if (dealt := _dealt_positions(self.shape).get(facts.hand_sizes)) is None:
            raise InputError("this view's round did not begin with hands that a deal can give")
        sets = np.arange(1 << self.shape.seats)[:, None]
        unheld = self._cards_left(facts) - np.bitwise_count(sets)
        fits = (unheld == 0) | ((unheld == 1) & (not self.shape.public))  # a card may be set aside
        room = np.empty(len(dealt[0]), WORLD)
        count = worlds.deal(*dealt, (fits & (sets & 1 == facts.hand)) @ self.bits, room)
        return self._normalised(room[:count], self._alike(facts))

    def after(self, posterior: Posterior, draw: KnownDraw) -> Posterior:
        """The posterior once this draw has been seen."""
        seen, alike = draw.card - 1, posterior.alike
        move = draw.giver, draw.drawer, bool(draw.paired), seen
        if seen != NONE:
            alike = alike & ~self.bits[seen]
            alike[seen] = self.bits[seen]
        room, index = _room_for(min(len(posterior.worlds) * draw.fan_size, MAX_WORLDS))
        count = worlds.draw(*posterior, move, self.old_maid, self._likelihoods(draw), room, index)
        if count == NONE:
            raise TooManyWorldsError
        return self._normalised(room[:count], alike)

    def given_offer(self, posterior: Posterior, giver: int, size: int, raised: bool) -> Posterior:
        """The posterior once this seat is seen to raise a card of so many, or none."""
        without, holding = (self.raises(giver, size, held)[0] for held in (False, True))
        unraised = np.where(posterior.worlds["hands"][:, giver] & self.old_maid, holding, without)
        weighed = posterior.worlds.copy()
        weighed["chance"] *= 1 - unraised if raised else unraised
        return self._normalised(weighed[weighed["chance"] > 0], posterior.alike)

    def coarsened(self, posterior: Posterior, facts: Facts) -> Posterior:
        """A posterior of few worlds, which has forgotten all that told classes apart but these."""
        alike, (room, index) = self._alike(facts), _room_for(len(posterior.worlds))
        count = worlds.merge(posterior.worlds, np.unique(alike), room, index)
        return Posterior(room[:count], alike)

    def raises(self, giver: int, size: int, holds_old_maid: bool) -> tuple[float, float, float]:
        """This giver's chance of raising nothing, the Old Maid, and each plain card."""
        return raise_probs(self._habits[giver - 1], holds_old_maid, size - holds_old_maid)

    def _likelihoods(self, draw: KnownDraw) -> Likelihoods:
        """A draw's likelihoods, less what is the same in every world, unless it cannot happen."""
        takes = self._habits[draw.drawer - 1].take_raised if draw.drawer else None
        if draw.raised and draw.fan_size > 1 and takes == 1 - draw.taken:
            return Likelihoods(0.0, 0.0, 0.0)
        if draw.giver == 0:
            return Likelihoods(1.0, 1.0, 1.0)

        def chance(holds_old_maid: bool, drew_old_maid: bool) -> float:
            nothing, old_maid, each_plain = self.raises(draw.giver, draw.fan_size, holds_old_maid)
            if not draw.raised:
                return float(nothing)
            if draw.taken:
                return float(old_maid if drew_old_maid else each_plain)
            kept_old_maid = holds_old_maid and not drew_old_maid
            of_old_maid = old_maid * kept_old_maid
            of_plain = each_plain * (draw.fan_size - 1 - kept_old_maid)
            shown = {SHOWN_OLD_MAID: of_old_maid, SHOWN_PLAIN: of_plain}
            return float(shown.get(draw.shown, of_old_maid + of_plain))

        return Likelihoods(chance(False, False), chance(True, False), chance(True, True))

    def _cards_left(self, facts: Facts) -> Array:
        return np.asarray(self._class_sizes - 2 * np.array(facts.discards))

    def _alike(self, facts: Facts) -> Array:
        """The classes that these facts do not tell from each class, as bits."""
        kinds = 2 * self._cards_left(facts) + facts.hand
        return np.asarray((kinds[:, None] == kinds) @ self.bits)

    def _normalised(self, found: Array, alike: Array) -> Posterior:
        if not len(found):
            raise InputError(f"this round could not have been played by {self._names}")
        found["chance"] /= found["chance"].sum()
        return Posterior(found, alike)


def _room_for(count: int) -> tuple[Array, Array]:
    """Room for so many worlds and two to work in, and a hash table that stays half empty."""
    return np.empty(count + 2, WORLD), np.full(2 << count.bit_length(), NONE, np.int32)


@lru_cache(maxsize=4)
def _dealt_positions(shape: Shape) -> dict[tuple[int, ...], tuple[Array, Array]]:
    """The positions that a deal can give, by the hands' sizes, which show who was first. Each is
    the number of classes that each set of seats holds, and comes with its chance."""
    holdings = all_holdings(shape)
    by_first_seat, odd_sets = deal_chances(shape, holdings)
    chances = np.zeros((len(holdings), len(shape.odd_sets)))
    np.add.at(chances, (np.arange(len(holdings)), odd_sets), by_first_seat)
    rows, odd_sets = np.nonzero(chances)
    counts = np.zeros((len(rows), 1 << shape.seats), np.int8)
    counts[:, shape.even_sets] = holdings[rows]
    counts[np.arange(len(rows)), np.array(shape.odd_sets)[odd_sets]] = 1
    by_sizes = defaultdict(list)
    for position, sizes in enumerate(
        (counts @ members(list(range(counts.shape[1])), shape.seats)).tolist()
    ):
        by_sizes[tuple(sizes)].append(position)
    chances = chances[rows, odd_sets]
    return {sizes: (counts[some], chances[some]) for sizes, some in by_sizes.items()}
