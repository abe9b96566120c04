"""The mesh of a tunnel: rings round the bore inside a square, rectangles outside it, all extruded along the axis."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.errors import InputError
from seeplab.geometry import TOUCH
from seeplab.mesh.elements import SLOT_ENDS, VTK_ORDER, Mesh, locate
from seeplab.mesh.fill import fill_cells
from seeplab.mesh.grading import Axis, check_size
from seeplab.mesh.planes import given_size, level_contacts, mirrors_in_y
from seeplab.site import layout
from seeplab.site.site import Site
from seeplab.site.structures import Tunnel

SEGMENTS = 40
"""Round the whole wall: enough for inflows within 1%."""


@dataclass(frozen=True, eq=False)
class Extrusion:
    """Node `station * len(section) + i` is point i of the section at that station."""

    stations: Floats
    section: Floats
    """y and z, under the highest ground."""
    radius: Floats
    """Of each point of the section, from the tunnel's axis."""
    hinge: float
    squeeze: Floats
    """At each station, the part of the section above `hinge` is scaled by this to meet the ground."""
    mirror: float | None
    flat = False

    @cached_property
    def _triangles(self) -> Any:
        from scipy.spatial import Delaunay

        return Delaunay(self.section)

    def interpolate(self, values: Floats, points: Floats) -> Floats:
        x, y, z = points.T
        y = y if self.mirror is None else self.mirror + abs(y - self.mirror)
        z = np.where(z > self.hinge, self.hinge + (z - self.hinge) / np.interp(x, self.stations, self.squeeze), z)
        inside = np.clip(np.column_stack([y, z]), self.section.min(0) + 1e-9, self.section.max(0) - 1e-9)
        triangle = self._triangles.find_simplex(inside, tol=1e-6)
        transform = self._triangles.transform[triangle]
        weights = np.einsum("nij,nj->ni", transform[:, :2], inside - transform[:, 2])
        weights = np.column_stack([weights, 1 - weights.sum(1)])
        station, t = locate(self.stations, x)
        near = station[:, None] * len(self.section) + self._triangles.simplices[triangle]
        return (weights * ((1 - t[:, None]) * values[near] + t[:, None] * values[near + len(self.section)])).sum(1)


def _is_symmetric(site: Site, tunnel: Tunnel) -> bool:
    spans = [site.domain.y, *(zone.y for zone in site.zones), *(water.y for water in site.waters)]
    centred = all(span is None or abs(span[0] + span[1] - 2 * tunnel.y) < TOUCH for span in spans)
    return centred and mirrors_in_y(site)


def _stations(site: Site, tunnel: Tunnel, size: float) -> Axis:
    axis = Axis(site.domain.x, size, site.mesh.refine, growth=0.5)
    axis.mark(*layout.face_steps(site), tunnel.face, edge=tunnel.radius / 3)
    axis.mark(*(layout.grouted_reach(site) or ()), edge=tunnel.radius / 8)
    for fault in site.faults:
        axis.mark(*(layout.fault_crossing(site, fault) or ()), edge=tunnel.radius)
    axis.mark(*(x for span in [zone.x for zone in site.zones] + [water.x for water in site.waters] for x in span or ()))
    if isinstance(site.domain.ground, tuple) and len(site.domain.ground) <= 30:
        axis.mark(*(x for x, _ in site.domain.ground))
    return axis


def _faces(site: Site, top: float) -> tuple[list[float], list[float]]:
    """The y and the z of the contacts and box faces that run along the tunnel."""
    across = [y for span in [zone.y for zone in site.zones] + [water.y for water in site.waters] for y in span or ()]
    return across, [*level_contacts(site, top), *(z for zone in site.zones for z in zone.z or ())]


def _half_side(site: Site, tunnel: Tunnel, ground: Floats) -> float:
    """Of the square. Rings suit radial flow best, so they go on to the first face that the mesh can follow."""
    domain, outer = site.domain, tunnel.radius + (tunnel.grout.thickness if tunnel.grout else 0)
    room = min(*abs(np.subtract(domain.y, tunnel.y)), tunnel.z - domain.bottom, ground.min() - tunnel.z)
    if room <= 1.01 * outer:
        raise InputError("The tunnel and its ring must lie inside the ground, clear of its boundaries.", "tunnel")
    across, levels = _faces(site, ground.max())
    distances = abs(np.r_[np.subtract(across, tunnel.y), np.subtract(levels, tunnel.z)])
    nearest = np.clip(distances, 1.05 * outer, None).min(initial=np.inf)
    return float(min(nearest, room if np.ptp(ground) == 0 else (room + outer) / 2))


def _outer_planes(axis: Axis, square: Floats, marks: list[float]) -> Floats:
    """The square's own planes, and graded ones from it out to the boundary."""
    axis.mark(square[0], square[-1], edge=(square[-1] - square[-2]) * axis.refine)
    axis.mark(*marks)
    planes = axis.planes()
    return np.r_[planes[planes < square[0] - 1e-6], square, planes[planes > square[-1] + 1e-6]]


def _ring_radii(tunnel: Tunnel, step: float) -> Floats:
    """From a pinhole at the axis, which spares degenerate cells, to the wall and on through the grout."""
    core = tunnel.radius * np.r_[0.02, 1 - np.linspace(1, 0, max(round(0.4 / step), 2) + 1)[1:] ** 2]
    if tunnel.grout is None:
        return core
    outer = tunnel.radius + tunnel.grout.thickness
    count = max(round(np.log(outer / tunnel.radius) / step), 2)
    return np.r_[core, np.geomspace(tunnel.radius, outer, count + 1)[1:]]


def _quads(lattice: Ints) -> Ints:
    return np.stack([lattice[:-1, :-1], lattice[:-1, 1:], lattice[1:, :-1], lattice[1:, 1:]], -1).reshape(-1, 4)


def _section(site: Site, tunnel: Tunnel, top: float, half: float, size: Floats, halved: bool) -> tuple[Floats, Ints]:
    """Points (y, z) and quadrilaterals. `half` is half the side of the square."""
    domain, refine = site.domain, site.mesh.refine
    eighth = max(round(SEGMENTS / 8 * refine), 2)
    step = np.pi / 4 / eighth
    side = half * np.tan(step * np.arange(-eighth, eighth + 1))
    across, levels = _faces(site, top)
    y = _outer_planes(Axis(domain.y, size[1], refine, growth=0.25), tunnel.y + side, across)
    z = _outer_planes(Axis((domain.bottom, top), size[2], refine, growth=0.25), tunnel.z + side, levels)
    points = np.stack(np.meshgrid(y, z, indexing="ij"), -1).reshape(-1, 2)
    quads = _quads(np.arange(len(points)).reshape(len(y), len(z)))

    centre = np.array([tunnel.y, tunnel.z])
    offset = points - centre
    rim = np.flatnonzero(abs(abs(offset).max(1) - half) < 1e-6)
    rim = rim[np.argsort(np.arctan2(*offset[rim].T))]
    reach = np.linalg.norm(offset[rim], axis=1)
    radii = _ring_radii(tunnel, step)
    count = max(round(np.log(1.2 * half / radii[-1]) / step), 2)
    rings = np.r_[np.tile(radii[:, None], len(rim)), np.geomspace(radii[-1], reach, count + 1)[1:-1]]
    numbers = np.r_[len(points) + np.arange(rings.size).reshape(rings.shape), rim[None]]
    quads = np.r_[quads[abs(offset[quads].mean(1)).max(1) > half], _quads(np.c_[numbers, numbers[:, 0]])]
    points = np.r_[points, centre + (rings[..., None] * (offset[rim] / reach[:, None])).reshape(-1, 2)]
    used, quads = np.unique(quads[points[quads, 0].mean(1) > (tunnel.y if halved else -np.inf)], return_inverse=True)
    return points[used], quads.reshape(-1, 4)


def _edges(quads: Ints, nodes: int, stations: int) -> tuple[Ints, Ints, Ints]:
    """Tails, heads and the cells' slots. The edges along the axis come first."""
    sides, side_of = np.unique(np.sort(quads[:, SLOT_ENDS[[4, 5, 8, 9]]]).reshape(-1, 2), axis=0, return_inverse=True)
    axial = np.arange(nodes * (stations - 1))
    tail, head = (sides.T[:, None] + nodes * np.arange(stations)[:, None]).reshape(2, -1)
    layer = np.arange(stations - 1)[:, None, None]
    near = len(axial) + layer * len(sides) + side_of.reshape(-1, 4)
    far = near + len(sides)
    slots = np.concatenate([layer * nodes + quads, near[..., :2], far[..., :2], near[..., 2:], far[..., 2:]], axis=2)
    return np.r_[axial, tail], np.r_[axial + nodes, head], slots.reshape(-1, 12)


def bore_mesh(site: Site, tunnel: Tunnel) -> Mesh:
    domain = site.domain
    ground = layout.ground(domain, np.linspace(*domain.x, 201), tunnel.y)
    size = np.array(
        given_size(site) or [np.ptp(domain.x) / 16, np.ptp(domain.y) / 8, (ground.max() - domain.bottom) / 5]
    )
    axis = _stations(site, tunnel, size[0])
    across = np.ptp(domain.y) / size[1] * (ground.max() - domain.bottom) / size[2]
    check_size(axis.count() * max(across, 600) * site.mesh.refine**2)
    stations = axis.planes()
    ground = layout.ground(domain, stations, tunnel.y)
    half = _half_side(site, tunnel, ground)
    mirror = tunnel.y if _is_symmetric(site, tunnel) else None
    section, quads = _section(site, tunnel, ground.max(), half, size, mirror is not None)

    hinge = tunnel.z + half
    squeeze = (ground - hinge) / (ground.max() - hinge) if np.ptp(ground) else np.ones(len(stations))
    z = np.where(section[:, 1] > hinge, hinge + (section[:, 1] - hinge) * squeeze[:, None], section[:, 1])
    points = np.stack(np.broadcast_arrays(stations[:, None], section[:, 0], z), -1).reshape(-1, 3)
    near = (np.arange(len(stations) - 1)[:, None, None] * len(section) + quads).reshape(-1, 4)
    cells = np.c_[near, near + len(section)]
    tail, head, slots = _edges(quads, len(section), len(stations))
    corners = points[cells]
    centres = corners.mean(1)
    spans = corners[:, SLOT_ENDS[:, 1]] - corners[:, SLOT_ENDS[:, 0]]
    volumes = np.linalg.det(spans.reshape(-1, 3, 4, 3).mean(2))
    radius = np.hypot(section[:, 0] - tunnel.y, section[:, 1] - tunnel.z)
    return Mesh(
        points=points,
        cells=np.where(volumes[:, None] > 0, cells[:, VTK_ORDER], cells[:, np.roll(VTK_ORDER, 4)]),
        tail=tail,
        head=head,
        slots=slots,
        weights=abs(volumes[:, None]) / (4 * (spans**2).sum(2)),
        stretch=np.ones(len(tail)),
        on_ground=np.tile(section[:, 1] > ground.max() - 1e-6, len(stations)),
        grid=Extrusion(stations, section, radius, hinge, squeeze, mirror),
        fill=fill_cells(
            site,
            centres=centres,
            radii=abs(corners - centres[:, None]).max(1),
            contacts=layout.contacts(site, points[:, 0], points[:, 1])[cells],
            corners_of=lambda chosen: corners[chosen],
        ),
        boxes=False,
        mirror=mirror,
    )
