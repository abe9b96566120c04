"""The places of a site at which one more borehole could go, and what the unknowns do to its level there."""

from collections.abc import Mapping

import numpy as np

from seeplab.arrays import Floats
from seeplab.flow.solution import Solution
from seeplab.inversion.drilling import Spots
from seeplab.inversion.fit import Fit
from seeplab.inversion.problem import nudged
from seeplab.site import geometry
from seeplab.site.plan import NATURAL
from seeplab.site.project import Project
from seeplab.steps.forward import FiniteElements

_SPOTS, _FEWEST = 2400, 4


def spots(project: Project, model: FiniteElements, fit: Fit) -> Spots:
    """Boreholes on land in the natural stage. A tunnel's water table is fixed, so it gets piezometers."""
    site, space, tip = project.site(), fit.problem.space, _tip(project)
    x, y = _grid(project)
    east, north = np.meshgrid(x, y)

    def levels(solution: Solution) -> Floats:
        if tip is not None:
            return solution.head_at(np.stack([east, north, np.full_like(east, tip)], -1))
        return np.where(np.isnan(geometry.open_water(site, east, north)), solution.water_table(east, north), np.nan)

    def moved(values: Mapping[str, float]) -> Floats:
        return levels(model.linearise(values, NATURAL, []).solution)

    slopes = np.empty((*east.shape, len(space)))
    linearised = model.linearise(fit.values, NATURAL, [column.name for column in space.columns if column.log])
    if space.logged.any():
        slopes[..., space.logged] = np.moveaxis(linearised.derivative(levels), 0, -1) * space.spans[space.logged]
    for i in np.flatnonzero(~space.logged):
        u, step = nudged(fit.best.u, i)
        slopes[..., i] = (moved(space.named(u)) - levels(linearised.solution)) / step
    return Spots(x, y, slopes, tip)


def _tip(project: Project) -> float | None:
    """A radius clear of the tunnel's ring, or half way from its crown to the ground if that is nearer."""
    if (tunnel := project.tunnel) is None:
        return None
    crown = tunnel.z + tunnel.radius
    cover = float(geometry.ground(project.domain, tunnel.face, tunnel.y)) - crown
    return crown + min((tunnel.grout.thickness if tunnel.grout else 0) + tunnel.radius, cover / 2)


def _grid(project: Project) -> list[Floats]:
    """The middles of nearly square cells."""
    spans = np.array([project.domain.x, project.domain.y])
    lengths = np.ptp(spans, axis=1)
    counts = np.clip(np.rint(lengths * np.sqrt(_SPOTS / lengths.prod())), _FEWEST, _SPOTS // _FEWEST).astype(int)
    return [np.linspace(*span, 2 * count + 1)[1::2] for span, count in zip(spans, counts, strict=True)]
