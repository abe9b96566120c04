"""A polyline as a walk along the edges of a column mesh, each step knowing the true length that it stands for."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.mesh.columns import Columns
from seeplab.mesh.polylines import arc_lengths, points_at


@dataclass(frozen=True, eq=False)
class Walk:
    places: Ints
    """Lattice indices (steps + 1, 3). Successive places differ by one along one axis."""
    distance: Floats
    """Along the true line, at each place."""

    @property
    def axis(self) -> Ints:
        return abs(np.diff(self.places, axis=0)).argmax(1)

    def nodes(self, grid: Columns) -> Ints:
        return grid.base[self.places[:, 0], self.places[:, 1]] + self.places[:, 2]


def _nearest_places(grid: Columns, points: Floats) -> tuple[Ints, Floats]:
    """Each lattice point that is nearest to some stretch of the line, and the middle of that stretch."""
    middles = [(planes[1:] + planes[:-1]) / 2 for planes in grid.planes]
    vertices = arc_lengths(points)
    breaks = [vertices[[0, -1]]]
    for (start, end), (near, far) in zip(pairwise(points), pairwise(vertices), strict=True):
        for a, b, middle in zip(start, end, middles, strict=True):
            breaks.append(near + (far - near) * (middle[(middle > min(a, b)) & (middle < max(a, b))] - a) / (b - a))
    limits = np.unique(np.concatenate(breaks))
    distance = np.r_[0, (limits[1:] + limits[:-1]) / 2, vertices[-1]]
    along = points_at(points, distance).T
    return np.column_stack([np.searchsorted(m, c) for m, c in zip(middles, along, strict=True)]), distance


def walk(grid: Columns, points: Floats, surfaces: tuple[bool, bool] = (False, False)) -> Walk:
    """Follow a buried polyline, keeping under the ground except at an end that `surfaces`."""
    targets, distance = _nearest_places(grid, points)
    on_mesh = grid.present[targets[:, 0], targets[:, 1]]
    targets, distance = targets[on_mesh], distance[on_mesh]
    if not len(targets):
        return Walk(targets, distance)
    ceiling = grid.count[targets[:, 0], targets[:, 1]]
    targets[:, 2] = np.minimum(targets[:, 2], ceiling - 1)
    for end in (0, -1):
        if surfaces[end]:
            targets[end, 2] = ceiling[end]
    places, reached = [targets[0]], [0.0]
    for target, far in zip(targets[1:], distance[1:], strict=True):
        steps = _steps(grid, places[-1], target)
        places += steps
        reached += list(np.linspace(reached[-1], far, len(steps) + 1)[1:])
    reached[-1] = distance[-1]
    return Walk(np.array(places), np.array(reached))


def _steps(grid: Columns, start: Ints, target: Ints) -> list[Ints]:
    """Single steps from one place to the next: across first, ducking under the ground if need be, then up or down."""
    steps, here = [], start
    while (here != target).any():
        move = np.zeros(3, int)
        axis = int(np.argmax(here != target))
        move[axis] = np.sign(target[axis] - here[axis])
        headroom = min(grid.count[here[0], here[1]], grid.count[here[0] + move[0], here[1] + move[1]])
        if axis < 2 and headroom < 0:  # no column there: go round the other way
            move = np.array([0, np.sign(target[1] - here[1]), 0]) if axis == 0 and target[1] != here[1] else move
        elif axis < 2 and here[2] >= headroom:
            move = np.array([0, 0, -1])
        here = here + move
        steps.append(here)
    return steps
