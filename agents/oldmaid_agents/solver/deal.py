"""The exact chance of each position after the deal.

A *holding* counts, for each even set of seats, the classes of which just those seats keep a card.
It fixes how many pairs each seat must have discarded. Each class has a polynomial with a variable
for each seat, whose coefficients count its ways of dealing so many pairs to each. The deals that
give a holding are then one coefficient of the product of its classes' polynomials.
"""

import itertools
import math

import numpy as np
from scipy.special import factorial

from oldmaid.engine.codes import NONE
from oldmaid.engine.machine.compiler import compiled, kernel
from oldmaid.engine.records import Array
from oldmaid_agents.solver.shape import Shape


def members(sets: list[int], seats: int) -> Array:
    """A row for each set, with a 1 for each of its seats."""
    bits: Array = np.array(sets)[:, None] >> np.arange(seats) & 1
    return bits


def all_holdings(shape: Shape) -> Array:
    """Every holding, in lexicographic order."""
    kinds = len(shape.even_sets)
    bars = itertools.combinations(range(shape.even_classes + kinds), kinds)
    return np.diff(np.array(list(bars)), axis=1, prepend=-1) - 1


def deal_chances(shape: Shape, holdings: Array) -> tuple[Array, Array]:
    """Each holding's chance, and which of the odd sets goes with it, for each first seat."""
    seats = shape.seats
    shares = np.array([len(range(turn, shape.dealt, seats)) for turn in range(seats)])
    quotas = np.array([np.roll(shares, first) for first in range(seats)])
    rest = quotas[:, None] - holdings @ members(shape.even_sets, seats)
    odd_set = np.full(1 << seats, NONE)
    odd_set[shape.odd_sets] = range(len(shape.odd_sets))
    odd_sets = odd_set[(rest & 1) @ (1 << np.arange(seats))]
    possible = (rest >= 0).all(axis=2) & (odd_sets != NONE)
    odd_sets = np.where(possible, odd_sets, 0)

    # The last seat's variable is left out: the others' pairs imply its own.
    extent = (shares[0] // 2 + 1,) * (seats - 1)
    wanted = np.ravel_multi_index(tuple(np.moveaxis(rest[..., :-1] // 2, 2, 0)), extent, "clip")
    cells = np.indices(extent).reshape(seats - 1, -1)
    gaps = cells[:, :, None] - cells[:, None, :]
    minus = np.where(
        (gaps >= 0).all(axis=0), np.ravel_multi_index(tuple(gaps), extent, "clip"), NONE
    )

    evens = np.array([_ways(shape.class_size, kept, seats, extent) for kept in shape.even_sets])
    gone = _ways(shape.class_size, 0, seats, extent)
    # The odd class, times each power of a class that has paired off.
    tails = np.empty((shape.even_classes + 1, len(shape.odd_sets), minus.shape[0]))
    tails[0] = [_ways(shape.odd_size, kept, seats, extent) for kept in shape.odd_sets]
    for power in range(shape.even_classes):
        tails[power + 1] = tails[power] @ np.where(minus != NONE, gone[minus], 0).T

    ways, products = np.zeros(possible.shape), np.zeros_like(evens)
    products[:, 0] = 1
    terms, wanted = np.flatnonzero(evens.any(axis=0)), np.where(possible, wanted, NONE)
    _count_deals(
        holdings, evens, terms, tails, minus.astype(np.int16), wanted, odd_sets, products, ways
    )
    paired_off = shape.even_classes - holdings.sum(axis=1)
    namings = (
        factorial(shape.even_classes) / factorial(holdings).prod(axis=1) / factorial(paired_off)
    )
    deals = factorial(shape.dealt) / factorial(shares).prod()
    return ways * namings / deals, odd_sets


def _ways(size: int, kept: int, seats: int, extent: tuple[int, ...]) -> Array:
    """The polynomial of a class of which these seats keep a card."""
    polynomial, pairs = np.zeros(extent), (size - kept.bit_count()) // 2
    for dealt in itertools.product(range(pairs + 1), repeat=seats):
        if sum(dealt) == pairs and max(dealt[:-1]) < extent[0]:
            counts = [2 * count + (kept >> seat & 1) for seat, count in enumerate(dealt)]
            polynomial[dealt[:-1]] = math.factorial(size) / math.prod(map(math.factorial, counts))
    return polynomial.ravel()


@kernel
def _count_deals(
    holdings: Array,
    evens: Array,
    terms: Array,
    tails: Array,
    minus: Array,
    wanted: Array,
    odd_sets: Array,
    products: Array,
    ways: Array,
) -> None:
    """`products[k]` runs over the first k + 1 even sets: one multiplication for a holding."""
    kinds, cells = evens.shape
    for row in range(len(holdings)):
        grown, live = NONE, 0
        for kind in range(kinds):
            live += holdings[row, kind]
            grown = kind if holdings[row, kind] else grown
        if grown != NONE:
            _multiply(products[grown], evens[grown], terms, minus)
            for later in range(grown + 1, kinds):
                for cell in range(cells):
                    products[later, cell] = products[grown, cell]
        for first in range(len(ways)):
            target = wanted[first, row]
            tail = tails[len(tails) - 1 - live, odd_sets[first, row]]
            for cell in range(target + 1):
                if minus[target, cell] != NONE:
                    ways[first, row] += products[kinds - 1, cell] * tail[minus[target, cell]]


@compiled
def _multiply(product: Array, factor: Array, terms: Array, minus: Array) -> None:
    """Multiply in place, from the highest cell down. The factor is 0 outside its `terms`."""
    for cell in range(len(product) - 1, -1, -1):
        value = 0.0
        for term in terms:
            if minus[cell, term] != NONE:
                value += product[minus[cell, term]] * factor[term]
        product[cell] = value
