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
_MOST_VALUES = 2e7
_SMOOTH = 5.0
_FAR = 4.0
"""A case further than this from all earlier ones, in the logarithms of its rates, is better solved from nothing."""


@lru_cache(maxsize=3)
def _solved(shape: str) -> deque[tuple[Floats, Floats]]:
    return deque(maxlen=_REMEMBERED)


def _signature(site: Site) -> Floats:
    """Heads depend on the ratios of the conductivities and the recharge, not on their size."""
    rates = [site.materials[name].principal[0] for name in site.used_materials]
    logs = np.log([*rates, site.domain.recharge] if site.domain.recharge else rates)
    return np.resize(logs - logs.mean(), len(rates) + 1)


def remember(site: Site, state: Floats) -> None:
    solved = _solved(shape_of(site))
    solved.append((_signature(site), state.astype(np.float32)))
    if len(solved) > max(_MOST_VALUES / len(state), 1):
        solved.popleft()


def _start(site: Site) -> Floats | None:
    """Kriging between the earlier fields."""
    earlier = list(_solved(shape_of(site)))
    places = np.array([*(place for place, _ in earlier), _signature(site)])
    distance = np.linalg.norm(places[:, None] - places, axis=2)
    if distance[-1, :-1].min(initial=np.inf) > _FAR:
        return None
    kernel = (1 + distance / _SMOOTH) * np.exp(-distance / _SMOOTH) + 10
    weights = np.linalg.solve(kernel[:-1, :-1] + 1e-7 * np.eye(len(earlier)), kernel[-1, :-1]).astype(np.float32)
    start = np.zeros(len(earlier[0][1]))
    for weight, (_, state) in zip(weights, earlier, strict=True):
        start += weight * state
    return start


def solve_warm(site: Site) -> Solution:
    solution = solve(site, _start(site))
    # A dry node's depth above the water table varies smoothly from case to case, which its saturation does not.
    remember(site, np.where(solution.roles.dry, solution.pressure, solution.state))
    return solution
