"""Worlds: the ways in which the hidden cards can lie, and how a draw leads from some to others.

A hand is a word with a bit for each class. Classes that nothing has told apart are *alike*, and
one world stands for all that differ only in which of those is which. It is the one in which they
are sorted by their *holders*, the set of seats that have a card of the class.
"""

from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine.codes import NONE
from oldmaid.engine.machine import rng
from oldmaid.engine.machine.bits import bit_count, drop_lowest_bits, lowest_bit
from oldmaid.engine.machine.compiler import compiled, kernel
from oldmaid.engine.records import Array
from oldmaid_agents.solver.shape import MAX_SOLVED_SEATS

# A smaller table leaves the last hands empty.
WORLD = np.dtype([("hands", np.int64, MAX_SOLVED_SEATS), ("chance", np.float64)], align=True)
SETS_OF_SEATS = 1 << MAX_SOLVED_SEATS
World = Any


class Likelihoods(NamedTuple):
    """The chance of what was seen of a draw, by what the giver held and which card was drawn."""

    without_old_maid: float
    beside_old_maid: float
    of_old_maid: float


@compiled
def holders_of(world: World, card: int) -> int:
    holders = 0
    for seat in range(MAX_SOLVED_SEATS):
        holders |= (world.hands[seat] >> card & 1) << seat
    return holders


@compiled
def odd_class_of(world: World) -> int:
    odd = 0
    for seat in range(MAX_SOLVED_SEATS):
        odd ^= world.hands[seat]
    return lowest_bit(odd)


@compiled
def _held_by(world: World, holders: int) -> int:
    """The classes of which just these seats have a card."""
    classes = -1
    for seat in range(MAX_SOLVED_SEATS):
        classes &= world.hands[seat] if holders >> seat & 1 else ~world.hands[seat]
    return classes


@compiled
def _hand_out(world: World, classes: int, holders: int) -> None:
    for seat in range(MAX_SOLVED_SEATS):
        world.hands[seat] = world.hands[seat] & ~classes | classes * (holders >> seat & 1)


@compiled
def _lowest(classes: int, count: int) -> int:
    return classes ^ drop_lowest_bits(classes, count)


@compiled
def _copy(world: World, into: World) -> None:
    for seat in range(MAX_SOLVED_SEATS):
        into.hands[seat] = world.hands[seat]
    into.chance = world.chance


@compiled
def _sort(world: World, classes: int, scratch: World) -> None:
    """Put these classes, which are alike, in the order of their holders."""
    if bit_count(classes) < 2:
        return
    _copy(world, scratch)
    unsorted = classes
    # Seat 0 has all of them or none, since its own hand tells classes apart.
    for holders in range(world.hands[0] & classes != 0, SETS_OF_SEATS, 2):
        theirs = _lowest(unsorted, bit_count(_held_by(scratch, holders) & classes))
        _hand_out(world, theirs, holders)
        unsorted ^= theirs


@compiled
def _keep(worlds: Array, count: int, index: Array) -> int:
    """Keep the world that follows the first `count`, or add its chance to its equal among them.

    `index` is a hash table of those, with a power of two for its length. Returns the new count.
    """
    new, key = worlds[count], np.uint64(0)
    for seat in range(1, MAX_SOLVED_SEATS):
        key = rng.mix(key ^ np.uint64(new.hands[seat]))
    at = np.int64(key) & len(index) - 1
    while index[at] != NONE:
        old, differences = worlds[index[at]], 0
        for seat in range(MAX_SOLVED_SEATS):
            differences |= old.hands[seat] ^ new.hands[seat]
        if not differences:
            old.chance += new.chance
            return count
        at = at + 1 & len(index) - 1
    index[at] = count
    return count + 1


@kernel
def deal(counts: Array, chances: Array, fitting: Array, worlds: Array) -> int:
    """Write a world for each of these positions that agrees with what is known, and count them.

    Args:
        counts: By position and set of seats, the number of classes that just those seats hold.
        chances: The chance of each position.
        fitting: By set of seats, the classes that just those seats may hold.
        worlds: Empty hands, with room for every position.
    """
    count = 0
    for position in range(len(counts)):
        world, undealt, agrees = worlds[count], -1, True
        _hand_out(world, undealt, 0)
        for holders in range(1, len(fitting)):
            wanted, available = counts[position, holders], fitting[holders] & undealt
            agrees &= bit_count(available) >= wanted
            theirs = _lowest(available, wanted)
            _hand_out(world, theirs, holders)
            undealt ^= theirs
        world.chance = chances[position]
        count += agrees
    return count


@kernel
def draw(
    worlds: Array,
    alike: Array,
    move: tuple[int, int, bool, int],
    old_maid: int,
    likelihoods: Likelihoods,
    after: Array,
    index: Array,
) -> int:
    """Write the worlds that can follow a draw, and count them. NONE says that they do not fit.

    Args:
        worlds: The worlds before the draw.
        alike: For each class, those that were alike with it before the draw.
        move: The giver, the drawer, whether the card paired, and its class or NONE if unseen.
        old_maid: The bit of the Old Maid's class, if the seats know that.
        likelihoods: By these the chances are multiplied.
        after: Room for the worlds, and for two more to work in.
        index: An empty hash table.
    """
    (giver, drawer, paired, seen), count, scratch = move, 0, after[-1]
    for world in worlds:
        fan, mates = world.hands[giver], world.hands[drawer]
        cards = fan & (mates if paired else ~mates)
        if seen != NONE:
            cards &= alike[seen]
        while cards:
            card = lowest_bit(cards)
            holders = holders_of(world, card)
            equals = alike[card] & _held_by(world, holders)  # any of them leads to the same world
            cards &= ~equals
            likelihood = likelihoods.without_old_maid
            if fan & old_maid:
                is_old_maid = old_maid >> card & 1
                likelihood = likelihoods.of_old_maid if is_old_maid else likelihoods.beside_old_maid
            if likelihood == 0:
                continue
            new, others = after[count], alike[card]
            _copy(world, new)
            new.chance *= bit_count(equals) * likelihood
            if seen != NONE:  # the class that was seen takes this one's part, and now stands alone
                _hand_out(new, 1 << card, holders_of(world, seen))
                card, others = seen, others & ~(1 << seen)
            _hand_out(new, 1 << card, holders ^ (1 << giver | 1 << drawer))
            _sort(new, others, scratch)
            count = _keep(after, count, index)
            if count > len(after) - 2:
                return NONE
    return count


@kernel
def merge(worlds: Array, groups: Array, after: Array, index: Array) -> int:
    """Write the worlds that are left once each of these groups of classes is taken to be alike."""
    count = 0
    for world in worlds:
        _copy(world, after[count])
        for classes in groups:
            _sort(after[count], classes, after[-1])
        count = _keep(after, count, index)
    return count
