"""A solution as a file for ParaView."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from seeplab.results.solution import Solution
from seeplab.site import layout


def to_vtu(solution: Solution) -> bytes:
    """The whole mesh in model coordinates, with heads and fluxes at its nodes and a material number in each cell.

    The numbers count the project's materials from zero. A tunnel that was solved as one half is written whole.
    """
    import pyvista as pv

    mesh, site = solution.mesh, solution.site
    grid = pv.UnstructuredGrid({pv.CellType.HEXAHEDRON: mesh.cells}, np.asarray(mesh.points, float))
    for name, values in (("Total head (m)", solution.head), ("Pressure head (m)", solution.pressure)):
        grid.point_data[name] = np.where(solution.problem.boundary.unreached, np.nan, values)
    grid.point_data["Darcy flux (m/s)"] = solution.nodal_flux
    centres = mesh.points[mesh.cells].mean(axis=1)
    grout = layout.grout_at(site, centres)
    grid.cell_data["Material"] = np.where(grout >= 0, grout, layout.material_at(site, centres))
    if site.tunnel:
        grid = grid.extract_cells(
            np.flatnonzero(layout.in_ground(site, centres)).tolist(), pass_cell_ids=False, pass_point_ids=False
        )
    if mesh.mirror is not None:
        other = grid.reflect((0, 1, 0), point=(0, mesh.mirror, 0), transform_all_input_vectors=True)
        # A reflection turns each cell inside out.
        other.cell_connectivity = other.cell_connectivity.reshape(-1, 8)[:, [4, 5, 6, 7, 0, 1, 2, 3]].ravel()
        grid = grid.merge(other, merge_points=False)
    grid.set_active_scalars("Total head (m)")
    with TemporaryDirectory() as folder:
        grid.save(path := Path(folder) / "field.vtu")
        return path.read_bytes()
