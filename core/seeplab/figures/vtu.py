"""A solution as a file for ParaView."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.figures.kinds import depictions
from seeplab.results.solution import Solution
from seeplab.site import layout
from seeplab.site.grout import grout_at

if TYPE_CHECKING:
    import pyvista as pv


def _by_shape(cells: Ints) -> tuple[Mask, Ints]:
    """Which hexahedra (n, 8) are prisms, with one upright side collapsed, and the six corners (m, 6) of those."""
    rings = cells.reshape(-1, 2, 4)
    collapsed = (rings == np.roll(rings, 1, axis=2)).all(1)
    prism = collapsed.sum(1) == 1
    corners = rings[prism][np.repeat(~collapsed[prism, None], 2, axis=1)]
    return prism, corners.reshape(-1, 6)


def _grid(points: Floats, cells: Ints, material: Ints) -> "pv.UnstructuredGrid":
    import pyvista as pv

    prism, corners = _by_shape(cells)
    shapes = {pv.CellType.HEXAHEDRON: cells[~prism], pv.CellType.WEDGE: corners}
    grid = pv.UnstructuredGrid({shape: own for shape, own in shapes.items() if len(own)}, points)
    grid.cell_data["Material"] = np.r_[material[~prism], material[prism]]
    return grid


def to_vtu(solution: Solution) -> bytes:
    """The whole mesh in model coordinates, with heads and fluxes at its nodes and a material number in each cell.

    The numbers count the project's materials from zero. A site that was solved as one half is written whole.
    """
    mesh, site = solution.mesh, solution.site
    points, cells, flux = np.asarray(mesh.points, float), mesh.cells, solution.nodal_flux
    centres = points[cells].mean(axis=1)
    grout = grout_at(site, centres)
    material = np.where(grout >= 0, grout, layout.material_at(site, centres))
    dug = np.zeros(len(cells), bool)
    for each in depictions(site):
        hollow = each.hollow(centres)
        dug[hollow] = ~layout.in_ground(site, centres[hollow])
    cells, material = cells[~dug], material[~dug]
    heads = np.where(solution.problem.boundary.unreached, np.nan, [solution.head, solution.pressure])
    if mesh.mirror is not None:
        cells = np.r_[cells, np.roll(cells, 4, axis=1) + len(points)]  # a reflection turns each cell inside out
        points = np.r_[points, points * [1, -1, 1] + [0, 2 * mesh.mirror, 0]]
        flux, heads, material = np.r_[flux, flux * [1, -1, 1]], np.tile(heads, 2), np.tile(material, 2)
    grid = _grid(points, cells, material)
    for name, values in (("Total head (m)", heads[0]), ("Pressure head (m)", heads[1]), ("Darcy flux (m/s)", flux)):
        grid.point_data[name] = values
    grid = grid.remove_unused_points() if dug.any() else grid
    grid.set_active_scalars("Total head (m)")
    with TemporaryDirectory() as folder:
        grid.save(path := Path(folder) / "field.vtu")
        return path.read_bytes()
