"""One grid on which the fields of all cases are compared, whatever their meshes."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from seeplab.arrays import Floats
from seeplab.geometry import TOUCH
from seeplab.results.solution import Solution
from seeplab.site import layout
from seeplab.site.site import Site

_FAINT_SUCTION = 1.0


@dataclass(frozen=True, eq=False)
class SamplingGrid:
    """Upright columns at `x` by `y`, with rows at `shares` of the way from `floor` up to the surface.

    Round a tunnel the rows are level, up to `roof`, and the columns move with the face, which is at `face` in `x`.
    """

    x: Floats
    y: Floats
    shares: Floats
    floor: float
    roof: float | None = None
    face: float | None = None

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.x), len(self.y), len(self.shares)

    def stations(self, site: Site) -> Floats:
        if site.tunnel is None or self.face is None:
            return self.x
        start, end = site.domain.x
        return np.interp(self.x, [start, self.face, end + TOUCH], [start, site.tunnel.face, end])

    def height(self, site: Site, x: Floats, y: Floats) -> Floats:
        top = layout.surface(site, x, y) if self.roof is None else np.full(np.shape(x), self.roof)
        return np.maximum(top - self.floor, TOUCH)

    def sample(self, solution: Solution) -> tuple[Floats, Floats]:
        """The water table and the heads, without gaps, so that they can be mixed with those of other cases."""
        site = solution.site
        x, y = np.meshgrid(self.stations(site), self.y, indexing="ij")
        z = self.floor + self.height(site, x, y)[..., None] * self.shares
        heads = solution.head_at(np.stack(np.broadcast_arrays(x[..., None], y[..., None], z), -1))
        if tunnel := site.tunnel:
            heads = np.where(np.isnan(heads) & (abs(z - tunnel.z) < 1.05 * tunnel.radius), z, heads)
        below = np.maximum.accumulate(np.where(np.isnan(heads), 0, np.arange(len(self.shares))), axis=-1)
        heads = np.nan_to_num(np.take_along_axis(heads, below, -1), nan=float(np.nanmean(heads)))
        table = solution.water_table(x, y)
        return np.where(np.isnan(table), heads[..., -1], table), heads


@dataclass(frozen=True, eq=False)
class GridField:
    """A field on the grid, with the probes that the pictures use."""

    site: Site
    grid: SamplingGrid
    table: Floats
    heads: Floats

    def head_at(self, points: Floats) -> Floats:
        x, y, z = np.moveaxis(points, -1, 0)
        heads = self._between(self.heads, x, y, (z - self.grid.floor) / self.grid.height(self.site, x, y))
        if self.site.saturated:  # where the pressure is nil, a preview's error would pass for suction
            heads = np.where(heads > z - _FAINT_SUCTION, np.maximum(heads, z), heads)
        return np.where(layout.in_ground(self.site, points), heads, np.nan)

    def water_table(self, x: Floats, y: Floats) -> Floats:
        table, surface = self._between(self.table, x, y), layout.surface(self.site, x, y)
        if not self.site.saturated:
            water = layout.open_water(self.site, x, y)
            table = np.where(np.isnan(water), np.minimum(table, surface), water)
        return np.where(layout.covered(self.site.domain, x, y), table, np.nan)

    def _between(self, values: Floats, *coordinates: Floats) -> Floats:
        axes = self.grid.stations(self.site), self.grid.y, self.grid.shares
        places = [np.interp(own, axis, np.arange(len(axis))) for own, axis in zip(coordinates, axes, strict=False)]
        found: Floats = map_coordinates(values, np.reshape(places, (len(places), -1)), float, order=1, mode="nearest")
        return found.reshape(np.shape(coordinates[0]))
