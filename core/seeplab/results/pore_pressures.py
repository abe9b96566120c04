"""Pore pressures and the piezometric line, as the tables that slope-stability programs take."""

import numpy as np

from seeplab.arrays import Floats
from seeplab.errors import InputError
from seeplab.flow.pipes import GRAVITY
from seeplab.results.solution import Solution
from seeplab.site import layout

MOST_POINTS = 3000
"""About so many points make a section's table. Such programs interpolate slowly between many more."""
_LINE_TOLERANCE = 0.01
"""In metres: how far the piezometric line may lie from the water table, so that it has few points."""


def _thinned(values: Floats, most: int) -> Floats:
    """At most about so many of the ascending values, with the first and the last. They crowd where the values do."""
    return values[np.unique(np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int))]


def _stations(solution: Solution, y: float | None, most: int) -> tuple[Floats, float]:
    """The x of columns along the section at `y`, with the bends of the ground, and that y."""
    domain = solution.site.domain
    if y is not None and (domain.is_section or not layout.within(np.array(y), domain.y)):
        raise InputError(
            "A section has no y to choose." if domain.is_section else f"y = {y:g} m is outside the domain."
        )
    y = float(np.mean(domain.y)) if y is None else y
    bends = [x for x, _ in domain.ground] if isinstance(domain.ground, tuple) else []
    x = np.union1d(_thinned(np.unique(solution.mesh.points[solution.mesh.corners[:, ::7], 0]), most), bends[:most])
    return x[layout.covered(domain, x, y)], y


def pressure_table(solution: Solution, suction: bool = False, y: float | None = None) -> dict[str, Floats]:
    """Columns by header, for points in the ground and on its surface along a section: x, z, u and the pressure head.

    Args:
        suction: whether to keep pressures below zero. Soils without a curve have no computed suction.
        y: in metres, where a site in three dimensions is cut along x. By default it is the middle.

    Raises:
        InputError: if suction is asked of a site that has no curves, or `y` is no place to cut it.
    """
    site = solution.site
    if suction and not (site.has_curves or site.saturated):
        raise InputError("No soil has a curve, so no suction was computed: give the materials a `soil` or a curve.")
    x, y = _stations(solution, y, 100)
    top = layout.surface(site, x, y)
    levels = np.linspace(site.domain.bottom, top.max(), round(1.5 * MOST_POINTS / len(x)))
    points = np.unique(np.stack(np.broadcast_arrays(x, y, np.minimum(levels[:, None], top)), -1).reshape(-1, 3), axis=0)
    pressure = solution.pressure_at(points)
    points, pressure = points[np.isfinite(pressure)], pressure[np.isfinite(pressure)]
    pressure = pressure if suction else np.maximum(pressure, 0)
    columns = {
        "x (m)": points[:, 0],
        "z (m)": points[:, 2],
        "u (kPa)": GRAVITY * pressure,
        "Pressure head (m)": pressure,
    }
    return {header: values.round(3) + 0.0 for header, values in columns.items()}


def piezometric_line(solution: Solution, y: float | None = None) -> dict[str, Floats]:
    """The x and z of the water table along a section, in order of x. Over open water it follows that water's level."""
    import shapely

    x, y = _stations(solution, y, 2000)
    z = np.fmax(solution.water_table(x, np.full(len(x), y)), layout.open_water(solution.site, x, y))
    if np.isfinite(z).sum() < 2:
        raise InputError("No water reaches this section, so it has no piezometric line.")
    line = shapely.simplify(shapely.linestrings(x[np.isfinite(z)], z[np.isfinite(z)]), _LINE_TOLERANCE)
    return dict(zip(("x (m)", "z (m)"), shapely.get_coordinates(line).T.round(3) + 0.0, strict=True))
