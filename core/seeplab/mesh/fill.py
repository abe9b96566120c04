"""Which materials each cell holds. Geometry only: conductivities come later, and change from case to case."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.geometry import TOUCH
from seeplab.mesh.elements import CORNERS, SLOT_AXIS, SLOT_ENDS
from seeplab.site import layout
from seeplab.site.geology import Fault
from seeplab.site.site import Site


@dataclass(frozen=True, eq=False)
class Shares:
    """The part of each slot of the cut cells that a body takes up: of its length, and of the ground beside it."""

    along: Floats
    beside: Floats


@dataclass(frozen=True, eq=False)
class Fill:
    """Materials are numbered as in `site.materials`."""

    material: Ints
    """At each cell's centre."""
    cut: Ints
    """The cells that a contact or a fault's wall passes through."""
    layers: Shares
    """With the layers in a last axis."""
    faults: tuple[Shares, ...]
    grouted: tuple[tuple[int, Ints], ...]
    """The grout and the cells of each curtain or ring."""


def _part_below(level: Floats, start: Floats, end: Floats) -> Floats:
    """The part of each line from `start` to `end` that lies below `level`."""
    low, high = np.minimum(start, end), np.maximum(start, end)
    return np.where(high - low > TOUCH, np.clip((level - low) / np.maximum(high - low, TOUCH), 0, 1), low < level)


def _layer_shares(site: Site, corners: Floats) -> Shares:
    x, y, z = np.moveaxis(corners, 2, 0)
    contacts, ground = layout.contacts(site, x, y), layout.ground(site.domain, x, y) - 2 * TOUCH
    start, end = SLOT_ENDS.T

    def shares(first: Floats, last: Floats) -> Floats:
        """Of lines whose ends stand at these heights above each contact."""
        below = _part_below(np.zeros(1), first, last)
        return -np.diff(below, prepend=1, append=0)

    above = np.minimum(z, ground)[..., None] - contacts
    middle, roof = (contacts[:, start] + contacts[:, end]) / 2, (ground[:, start] + ground[:, end]) / 2
    edge, centre = np.minimum((z[:, start] + z[:, end]) / 2, roof), np.minimum(z.mean(1, keepdims=True), roof)
    return Shares(shares(above[:, start], above[:, end]), shares(edge[..., None] - middle, centre[..., None] - middle))


def _fault_shares(site: Site, fault: Fault, corners: Floats) -> Shares:
    """`beside` weights the fault's volume by the shape functions, which makes its flow along itself exact."""
    offset = layout.fault_offset(site, fault, corners)
    offset += 1e-6 * (offset.mean(1, keepdims=True) - offset)  # an edge on the wall belongs to its cell
    half = np.array(fault.width / 2)
    ends = offset[:, SLOT_ENDS]
    along = _part_below(half, ends[..., 0], ends[..., 1]) - _part_below(-half, ends[..., 0], ends[..., 1])
    across = abs(ends[..., 1] - ends[..., 0]).reshape(-1, 3, 4).sum(2).argmax(1)
    beside = np.zeros(along.shape)
    stations = (np.arange(4) + 0.5) / 4
    for axis in range(3):
        cells = across == axis
        for u in stations:
            for v in stations:
                # One line through the cell, across the fault, cut exactly at the fault's walls.
                weights = np.outer([1 - u, u], [1 - v, v]).ravel()
                first, last = np.einsum("cse,s->ec", ends[cells][:, axis == SLOT_AXIS], weights)
                slope = np.where(abs(last - first) > TOUCH, last - first, TOUCH)
                enter, leave = np.clip((np.array([[-half], [half]]) - first) / slope, 0, 1)
                place = np.insert(np.tile([u, v], (len(first), 1)), axis, (enter + leave) / 2, axis=1)[:, None]
                shape = np.where(CORNERS[SLOT_ENDS[:, 0]], place, 1 - place)
                shape[:, np.arange(12), SLOT_AXIS] = 1
                beside[cells] += abs(leave - enter)[:, None] * 4 * shape.prod(2) / len(stations) ** 2
    return Shares(along, np.minimum(beside, 1))


def fill_cells(
    site: Site, centres: Floats, radii: Floats, contacts: Floats, corners_of: Callable[[Ints], Floats]
) -> Fill:
    """`radii` bound each cell round its centre, and `contacts` are those over its corners: (cells, corners, layers)."""
    bottom, top = (centres[:, 2] - radii[:, 2])[:, None], (centres[:, 2] + radii[:, 2])[:, None]
    crossed = ((contacts.max(1) > bottom + TOUCH) & (contacts.min(1) < top - TOUCH)).any(1)
    for fault in site.faults:
        to_wall = abs(abs(layout.fault_offset(site, fault, centres)) - fault.width / 2)
        crossed |= to_wall < radii @ abs(fault.normal(site.domain)) - TOUCH
    cut = np.flatnonzero(crossed)
    cut = cut[layout.zone_at(site, centres[cut]) < 0]
    corners = corners_of(cut)
    names = list(site.materials)
    return Fill(
        material=layout.material_at(site, centres),
        cut=cut,
        layers=_layer_shares(site, corners),
        faults=tuple(_fault_shares(site, fault, corners) for fault in site.faults),
        grouted=tuple((names.index(name), np.flatnonzero(mask)) for name, mask in layout.grout_bodies(site, centres)),
    )
