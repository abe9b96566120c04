"""The faces of a mesh, tiled with small patches that each belong to one node."""

from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.mesh.bore import Extrusion
from seeplab.mesh.columns import Columns
from seeplab.mesh.elements import Mesh

Surface = Literal["ground", "bottom", "side"]
_FACES = np.array([[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]])
"""The corners of a cell's faces in VTK's order, anticlockwise as seen from outside."""


@dataclass(frozen=True, eq=False)
class Patches:
    nodes: Ints
    """(n,) the node that each belongs to. A node has several."""
    centres: Floats
    """(n, 3)"""
    areas: Floats
    """(n,) true areas in m²."""
    normals: Floats
    """(n, 3) outward, of unit length."""


def _quarters(points: Floats, quads: Ints) -> Patches:
    """Each quadrilateral (n, 4) is cut into four at the middles of its sides."""
    corners = points[quads]
    after, before = ((corners + np.roll(corners, turn, 1)) / 2 for turn in (-1, 1))
    middle = corners.mean(1, keepdims=True)
    vectors = np.cross(middle - corners, before - after).reshape(-1, 3) / 2
    areas, centres = np.linalg.norm(vectors, axis=1), ((corners + after + before + middle) / 4).reshape(-1, 3)
    kept = areas > 0
    return Patches(quads.ravel()[kept], centres[kept], areas[kept], vectors[kept] / areas[kept, None])


def _outer_faces(mesh: Mesh) -> Ints:
    """The faces (n, 4) of the cells that no other cell shares."""
    quads = mesh.cells[:, _FACES].reshape(-1, 4)
    labels = np.random.default_rng(0).integers(2**61, size=len(mesh.points))[quads].sum(1)
    _, first, counts = np.unique(labels, return_index=True, return_counts=True)
    return quads[first[counts == 1]]


def _tiled(mesh: Mesh, face: Surface) -> Patches:
    points, grid = mesh.points, mesh.grid
    if face == "ground" and isinstance(grid, Columns):
        i, j = np.nonzero(grid.plan)
        return _quarters(points, grid.top[np.c_[i, i + 1, i + 1, i], np.c_[j, j, j + 1, j + 1]])
    quads = _outer_faces(mesh)
    corners = points[quads]
    on_top, on_bottom = mesh.on_ground[quads].all(1), (corners[..., 2] == points[: mesh.ground_nodes, 2].min()).all(1)
    upright = (np.ptp(corners[..., :2], axis=1) == 0).any(1)
    if isinstance(grid, Extrusion):  # the pinhole along the tunnel's axis is no side
        upright &= (grid.radius[quads % len(grid.section)] > 1.001 * grid.radius.min()).any(1)
    return _quarters(
        points, quads[upright if face == "side" else ~upright & (on_top if face == "ground" else on_bottom)]
    )


_kept: WeakKeyDictionary[Mesh, dict[Surface, Patches]] = WeakKeyDictionary()


def patches(mesh: Mesh, face: Surface) -> Patches:
    """Those of one face. They are kept for as long as the mesh is."""
    kept = _kept.setdefault(mesh, {})
    if face not in kept:
        kept[face] = _tiled(mesh, face)
    return kept[face]
