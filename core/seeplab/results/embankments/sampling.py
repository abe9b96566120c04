"""The geology as an embankment's results sample it, once for all the cases and moments that share a mesh."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.mesh.elements import Mesh
from seeplab.results.solution import Solution

T = TypeVar("T")


def once_a_mesh(work: Callable[[Solution], T]) -> Callable[[Solution], T]:
    """For what depends on the site's shapes alone. The result must not be changed."""
    known: WeakKeyDictionary[Mesh, T] = WeakKeyDictionary()

    @wraps(work)
    def recalled(solution: Solution) -> T:
        if solution.mesh not in known:
            known[solution.mesh] = work(solution)
        return known[solution.mesh]

    return recalled


def first_change(label: Callable[[Floats], Ints | Mask], starts: Floats, ends: Floats) -> Floats:
    """The points (n, 3) on lines from `starts` to `ends` at which the `label` of the ground changes, by bisection."""
    own, low, high = label(starts), starts, ends
    for _ in range(14):
        middle = (low + high) / 2
        same = (label(middle) == own)[:, None]
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return (low + high) / 2
