"""Orthogonal arrays of strength two, constructed over a finite field.

The rows of the array are the q^m vectors x of GF(q)^m, and a column is x·c for a vector c. No two columns have
proportional c, so every pair of levels occurs q^(m-2) times in every pair of columns. There are
(q^m - 1)/(q - 1) such c.
"""

from functools import cache
from itertools import count, product

import numpy as np

from seeplab.arrays import Ints
from seeplab.errors import InputError
from seeplab.site.plan import MAX_RUNS


def prime_power(number: int) -> tuple[int, int] | None:
    """The prime p and the exponent n with p^n = number, if there are any."""
    if number < 2:
        return None
    prime = next(p for p in range(2, number + 1) if number % p == 0)
    exponent = next(n for n in count(1) if prime**n >= number)
    return (prime, exponent) if prime**exponent == number else None


def orthogonal_array(levels: int, factors: int) -> Ints:
    """The smallest array for that many factors: (runs, factors) of the levels 0 to `levels` - 1."""
    if prime_power(levels) is None:
        lower, upper = (next(n for n in count(levels, step) if prime_power(n)) for step in (-1, 1))
        raise InputError(
            f"No orthogonal array can be constructed for {levels} levels, which is not a power of a prime: "
            f"use {lower} or {upper} levels, or a Latin hypercube.",
            "sample.levels",
        )
    rank = next(m for m in count(1) if (levels**m - 1) // (levels - 1) >= factors)
    if levels**rank > MAX_RUNS:
        raise InputError(
            f"An orthogonal array for {factors} factors at {levels} levels has {levels**rank:,} runs, past the limit "
            f"of {MAX_RUNS:,}: use fewer levels, or a Latin hypercube.",
            "sample.levels",
        )
    add, multiply = _field(levels)
    rows = np.array(list(product(range(levels), repeat=rank)))
    columns = _directions(levels, rank)[:factors]
    array = np.zeros((len(rows), factors), dtype=int)
    for axis in range(rank):
        array = add[array, multiply[rows[:, axis, None], columns[:, axis]]]
    return array


def _directions(levels: int, rank: int) -> Ints:
    """One vector of each direction. The axes come first, so that no run repeats, then those that mix the most axes."""
    tails = (tail for size in reversed(range(rank)) for tail in product(range(levels), repeat=size))
    vectors = np.array([(0,) * (rank - 1 - len(tail)) + (1, *tail) for tail in tails])
    mixed = np.count_nonzero(vectors, axis=1)
    return vectors[np.lexsort((-mixed, mixed > 1))]


@cache
def _field(order: int) -> tuple[Ints, Ints]:
    """The addition and multiplication tables of GF(p^n): polynomials modulo p and an irreducible one of degree n."""
    prime, degree = prime_power(order) or (order, 1)
    place = prime ** np.arange(degree)
    digits = np.arange(order)[:, None] // place % prime

    def products(modulus: Ints) -> Ints:
        shifted = [digits]  # each element times 1, t, t², ..., where t^n = -modulus(t)
        for _ in range(degree - 1):
            last = shifted[-1]
            shifted.append((np.pad(last[:, :-1], ((0, 0), (1, 0))) - last[:, -1:] * modulus) % prime)
        return np.einsum("bs,sad->abd", digits, np.array(shifted)) % prime @ place

    # A modulus is irreducible exactly when no product of two non-zero elements is zero.
    multiply = next(table for table in map(products, digits) if table[1:, 1:].all())
    return (digits[:, None] + digits) % prime @ place, multiply
