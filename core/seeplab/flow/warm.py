"""Start each solve from what this process has already solved on the same mesh. It changes the cost, not the result."""

from collections import deque
from functools import lru_cache

import numpy as np

from seeplab.arrays import Floats
from seeplab.flow.solution import Solution
from seeplab.flow.solver import solve
from seeplab.mesh.build import shape_of
from seeplab.site.site import Site

_REMEMBERED = 48


@lru_cache(maxsize=3)
def _solved(shape: str) -> deque[tuple[Floats, Floats]]:
    return deque(maxlen=_REMEMBERED)


def _signature(site: Site) -> Floats:
    """Heads depend on the ratios of the conductivities and the recharge, not on their size."""
    rates = np.log([*(site.materials[name].principal[0] for name in site.used_materials), site.domain.recharge + 1e-30])
    return rates - rates[0]


def remember(site: Site, state: Floats) -> None:
    _solved(shape_of(site)).append((_signature(site), state))


def solve_warm(site: Site) -> Solution:
    earlier, signature = list(_solved(shape_of(site))), _signature(site)
    start = min(earlier, key=lambda each: np.linalg.norm(each[0] - signature))[1] if earlier else None
    solution = solve(site, start)
    remember(site, solution.state)
    return solution
