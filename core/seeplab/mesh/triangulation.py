"""The Delaunay mesh of columns that stand anywhere. Two triangles that make a rectangle become that one cell."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import Delaunay

from seeplab.arrays import Floats, Ints, Mask
from seeplab.geometry.polygons import in_polygon
from seeplab.mesh.plan import Plan, bilinear, cross


def _cells(mesh: Delaunay) -> tuple[Ints, Ints]:
    """The corners (n, 4) of the cells, and the cell that each triangle is part of."""
    corners, rows = mesh.points[mesh.simplices], np.arange(len(mesh.simplices))
    widest = np.square(np.roll(corners, -1, 1) - np.roll(corners, 1, 1)).sum(2).argmax(1)
    a, b, c = (mesh.simplices[rows, (widest + i) % 3] for i in range(3))  # anticlockwise from the widest angle
    beyond = mesh.neighbors[rows, widest]
    first, second, diagonal = (mesh.points[each] - mesh.points[a] for each in (b, c, a[beyond]))
    lengths = np.linalg.norm([first, second], axis=2)
    square = abs((first * second).sum(1)) < 1e-7 * lengths.prod(0)
    whole = np.linalg.norm(diagonal - first - second, axis=1) < 1e-7 * lengths.min(0)
    paired = square & whole & (beyond >= 0)
    paired &= paired[beyond] & (beyond[beyond] == rows)
    leads = ~paired | (rows < beyond)
    number = np.cumsum(leads) - 1
    return np.column_stack([a, c, b, np.where(paired, a[beyond], c)])[leads], np.where(leads, number, number[beyond])


def triangulated_plan(axes: Floats, rim: Floats, inner: Floats, covered: Callable[[Floats, Floats], Mask]) -> Plan:
    """From the closed `rim` and the `inner` points, both in the coordinates of a lattice with these `axes`."""
    centre, reach = rim.mean(0), np.ptp(rim, axis=0).max()
    # Four far points keep the rim off the hull, where Qhull would join points in a line into flat triangles.
    points = np.r_[rim[:-1], inner, centre + 2 * reach * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])]
    points = points[np.lexsort(points.T[::-1])]
    mesh = Delaunay(points - centre)
    cells, cell_of = _cells(mesh)
    origin, along_b, along_a = np.moveaxis(points[cells[:, :3]] - points[cells[:, :1]] * [[0], [1], [1]], 1, 0)
    area, triangles = cross(along_a, along_b), cells[:, 1] == cells[:, 3]

    def locator(places: Floats) -> tuple[Ints, Ints, Floats]:
        found = mesh.find_simplex(places - centre)
        if (lost := found < 0).any():  # round-off can lose a point on the edge between two slivers
            found[lost] = mesh.find_simplex(places[lost] - centre, tol=1e-8)
        cell = cell_of[found]
        offsets = places - origin[cell]
        s, t = np.clip(np.array([cross(offsets, along_b[cell]), cross(along_a[cell], offsets)]) / area[cell], 0, 1)
        linear = np.column_stack([np.maximum(1 - s - t, 0), t, s, 0 * s])
        weights = np.where(triangles[cell, None], linear, bilinear(s, t))
        return np.where(found >= 0, cell, -1), cells[cell], weights * (found >= 0)[:, None]

    middles = points[cells].mean(1)
    solid = area > 1e-9 * np.square(along_a - along_b).sum(1)
    return Plan.of(axes, points, cells, solid & in_polygon(rim, *middles.T) & covered(*(middles @ axes).T), locator)
