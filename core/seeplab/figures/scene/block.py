"""The block of ground, with a corner cut away. Its top and walls wear the plan's and the sections' drawings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyvista as pv
from PIL import Image, ImageChops

from seeplab.arrays import Floats
from seeplab.figures import field as fields
from seeplab.figures.drawing.contours import TERRAIN, Bands
from seeplab.figures.drawing.raster import picture
from seeplab.figures.drawing.shapes import Item
from seeplab.figures.field import Cut, Field
from seeplab.figures.plan import Top
from seeplab.figures.section import Face
from seeplab.geometry.surfaces import Terrain
from seeplab.site import layout
from seeplab.site.base import Span
from seeplab.site.site import Site

_PIXELS = 900
"""Along the block's longest edge."""
_CELLS = 64


def _quadrilaterals(points: Any, corners: Any) -> pv.PolyData:
    return pv.PolyData.from_regular_faces(points, corners.reshape(-1, 4))


def sheet(x: Floats, y: Floats, z: Floats, **arrays: Floats) -> pv.PolyData:
    """The surface through a grid of points, without the cells that touch a NaN."""
    points = np.stack(np.broadcast_arrays(x, y, z), -1)
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1).reshape(-1, 4)
    points = points.reshape(-1, 3)
    quads = quads[np.isfinite(points[quads]).all(axis=(1, 2))]
    if not len(quads):
        return pv.PolyData()
    used, corners = np.unique(quads, return_inverse=True)
    mesh = _quadrilaterals(points[used], corners)
    for name, values in arrays.items():
        mesh.point_data[name] = np.ravel(values)[used]
    return mesh


@dataclass(frozen=True)
class Painted:
    mesh: pv.PolyData
    image: Image.Image
    items: list[Item]


@dataclass(frozen=True)
class Block:
    site: Site
    corner: tuple[float, float] | None
    """The ground beyond this x and before this y is cut away."""

    @cached_property
    def size(self) -> float:
        domain = self.site.domain
        return max(fields.length(domain.x), fields.length(domain.y), self.highest - fields.floor(self.site))

    @cached_property
    def highest(self) -> float:
        return float(layout.surface(self.site, *fields.plan_grid(self.site, 24)).max())

    @property
    def removed(self) -> tuple[Span, Span] | None:
        x, y = self.site.domain.x, self.site.domain.y
        if self.corner is None or self.corner[0] >= x[1] or self.corner[1] <= y[0]:
            return None
        part = (max(self.corner[0], x[0]), x[1]), (y[0], min(self.corner[1], y[1]))
        return None if part == (x, y) else part

    @property
    def kept(self) -> list[tuple[Span, Span]]:
        x, y = self.site.domain.x, self.site.domain.y
        if self.removed is None:
            return [(x, y)]
        (cut_x, _), (_, cut_y) = self.removed
        parts = [(x, (cut_y, y[1])), ((x[0], cut_x), (y[0], cut_y))]
        return [(u, v) for u, v in parts if fields.length(u) > 0 and fields.length(v) > 0]

    def grids(self) -> list[tuple[Floats, Floats]]:
        return [fields.plan_grid(self.site, _CELLS, x, y) for x, y in self.kept]

    def faces(self, field: Field | None) -> list[Face]:
        """The walls round what is left."""
        (x0, x1), (y0, y1) = self.site.domain.x, self.site.domain.y
        (cut_x, _), (_, cut_y) = self.removed or ((x1, x1), (y0, y0))
        walls = [
            (Cut("x", y0), (x0, cut_x)),
            (Cut("x", cut_y), (cut_x, x1)),
            (Cut("x", y1), (x0, x1 if cut_y < y1 else cut_x)),
            (Cut("y", x0), (y0 if cut_x > x0 else cut_y, y1)),
            (Cut("y", cut_x), (y0, cut_y if cut_x > x0 else y0)),
            (Cut("y", x1), (cut_y, y1)),
        ]
        return [Face(self.site, field, cut, span) for cut, span in walls if fields.length(span) > 0]

    def _pixels(self, *spans: Span) -> tuple[int, int]:
        wide, high = (max(round(_PIXELS * fields.length(span) / self.size / 4) * 4, 64) for span in spans)
        return wide, high

    def wall(self, face: Face, bands: Bands | None) -> Iterator[Painted]:
        top = np.where(face.depth > 0, face.surface + face.depth, face.rock)
        mesh = sheet(*face.xy, np.stack([np.full(top.shape, face.bottom), top]))
        if mesh.n_points and (highest := float(np.nanmax(top))) > face.bottom:
            items, up = list(face.ground("head", bands)), (face.bottom, highest)
            mesh.active_texture_coordinates = _spread(mesh.points[:, [int(face.cut.along == "y"), 2]], face.span, up)
            yield Painted(mesh, picture(items, face.span, up, self._pixels(face.span, up), "#8f9aa3"), items)

    def top(self, top: Top, bands: Bands | None) -> Iterator[Painted]:
        x, y = self.site.domain.x, self.site.domain.y
        items = list(top.ground(bands))
        image = picture(items, x, y, self._pixels(x, y), TERRAIN[1])
        mesh = pv.merge([sheet(*grid, fields.rock_top(self.site, *grid)) for grid in self.grids()], merge_points=False)
        if mesh.n_points:
            mesh.active_texture_coordinates = _spread(mesh.points[:, :2], x, y)
            yield Painted(
                mesh, ImageChops.multiply(image, self._shade().resize(image.size, Image.Resampling.BILINEAR)), items
            )

    def _shade(self) -> Image.Image:
        """The slopes in a low sun, since the viewer's own lamp sits on the camera and flattens them."""
        x, y = np.linspace(*self.site.domain.x, 140), np.linspace(*self.site.domain.y, 140)
        dy, dx = np.gradient(layout.ground(self.site.domain, *np.meshgrid(x, y)), y, x)
        light = (0.35 * dx + 0.45 * dy + 0.82) / np.sqrt(1 + dx**2 + dy**2)
        return Image.fromarray((255 * np.clip(0.68 + 0.36 * light, 0, 1)).astype(np.uint8)[::-1]).convert("RGB")

    def rim(self) -> pv.PolyData:
        """Walls where terrain without data ends the model."""
        terrain = self.site.domain.ground
        if not isinstance(terrain, Terrain) or not np.isnan(terrain.z).any():
            return pv.PolyData()
        walls = [pv.PolyData()]
        for x, y in self.grids():
            ground = sheet(x, y, fields.rock_top(self.site, x, y))
            edges = ground.extract_feature_edges(feature_edges=False, manifold_edges=False, non_manifold_edges=False)
            ends = np.asarray(edges.points)[np.asarray(edges.lines, np.int64).reshape(-1, 3)[:, 1:]]
            sides = [(ends[..., i] == limit).all(axis=1) for i, a in enumerate((x, y)) for limit in (a.min(), a.max())]
            ends = ends[~np.any(sides, axis=0)]
            feet = np.concatenate([ends[:, ::-1, :2], np.full((len(ends), 2, 1), fields.floor(self.site))], -1)
            corners = np.concatenate([ends, feet], 1).reshape(-1, 3)
            if len(corners):
                walls.append(_quadrilaterals(corners, np.arange(len(corners))))
        return pv.merge(walls, merge_points=False)


def _spread(points: Floats, across: Span, up: Span) -> Any:
    """Texture coordinates."""
    low, high = np.transpose([across, up])
    return np.clip((np.asarray(points) - low) / (high - low), 0.001, 0.999).astype(np.float32)
