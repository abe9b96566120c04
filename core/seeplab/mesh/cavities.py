"""Caverns and pits in a column mesh. An edge that enters one ends at a node on its wall, as it does at the ground.

The head then meets the wall's at the true distance, which is accurate to second order wherever the wall lies in the
cells: Gibou, Fedkiw, Cheng and Kang (2002), J. Comput. Phys. 176, 205-227. The cells stay, so that columns stay whole,
but their edges in a cavity carry nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.geometry import TOUCH
from seeplab.geometry.solids import Solid
from seeplab.mesh.columns import SLIVER
from seeplab.mesh.elements import Mesh


@dataclass(frozen=True, eq=False)
class Cavities:
    """What all of a site's cavities take out of its mesh. Each is known by its index among them."""

    inside: Ints
    """(nodes,) the cavity that each node lies in, on or off its wall, or -1."""
    closed: Ints
    """The edges that reach into a cavity."""
    walls: Ints
    """The nodes on the walls. The arrays below have a value for each."""
    hosts: Ints
    """The node of the ground that it is joined to."""
    edges: Ints
    """The edge that joins them."""
    parents: Ints
    """The closed edge of which that is a part."""
    shares: Floats
    """How much of that edge's length it is."""
    first_wall: int
    """The number of nodes that the mesh had before the walls'."""


def _first_meetings(solids: Sequence[Solid], starts: Floats, ends: Floats) -> tuple[Floats, Ints]:
    """How far along each line (n, 3) it first meets one of the solids, or infinity, and the index of that one."""
    share, met = np.full(len(starts), np.inf), np.full(len(starts), -1)
    for index, solid in enumerate(solids):
        enter, leave = solid.spans(starts, ends, 2 * TOUCH)
        own = np.where(leave > enter, enter, np.inf).min(0)
        met[own < share] = index
        share = np.minimum(share, own)
    return share, met


def _closed(mesh: Mesh, inside: Ints, parents: Ints) -> Ints:
    """The edges that cross a wall, and those that end at a node of the ground in a cavity."""
    ends = np.array([mesh.tail, mesh.head])
    return np.union1d(parents, np.flatnonzero(((inside[ends] >= 0) & (ends < mesh.ground_nodes)).any(0)))


def cut_cavities(mesh: Mesh, solids: Sequence[Solid]) -> Mesh:
    """The mesh with the nodes and edges of the walls after all others. Where two cavities overlap, the first counts."""
    if not solids:
        return mesh
    inside, count = np.full(len(mesh.points), -1), len(mesh.cut_factor)
    for index, solid in reversed(list(enumerate(solids))):
        inside[solid.contains(mesh.points)] = index
    ends = np.array([mesh.tail, mesh.head])
    first, last = mesh.points[ends[:, :count]]
    low, high = np.minimum(first, last), np.maximum(first, last)
    near = np.flatnonzero(
        np.any([((high >= lo - TOUCH) & (low <= hi + TOUCH)).all(1) for lo, hi in (s.bounds for s in solids)], 0)
    )
    parents, hosts, others = np.tile(near, 2), ends[:, near].ravel(), ends[::-1, near].ravel()
    shares, met = _first_meetings(solids, mesh.points[hosts], mesh.points[others])
    kept = (met >= 0) & (inside[hosts] < 0)
    parents, hosts, others, shares = parents[kept], hosts[kept], others[kept], np.maximum(shares[kept], SLIVER)

    points = mesh.points[hosts] + shares[:, None] * (mesh.points[others] - mesh.points[hosts])
    walls, from_tail = len(mesh.points) + np.arange(len(hosts)), hosts == mesh.tail[parents]
    edges = len(mesh.tail) + np.arange(len(hosts))
    return replace(
        mesh,
        points=np.r_[mesh.points, points],
        tail=np.r_[mesh.tail, np.where(from_tail, hosts, walls)],
        head=np.r_[mesh.head, np.where(from_tail, walls, hosts)],
        on_ground=np.pad(mesh.on_ground, (0, len(walls))),
        cavities=Cavities(
            np.r_[inside, met[kept]],
            _closed(mesh, inside, parents),
            walls,
            hosts,
            edges,
            parents,
            shares,
            len(mesh.points),
        ),
    )


def only_dug(mesh: Mesh, dug: Mask) -> Mesh:
    """The same nodes and edges before all but the cavities that are marked as `dug`. The others' walls join nothing."""
    if (cut := mesh.cavities) is None or dug.all():
        return mesh
    inside = np.r_[np.where(dug, np.cumsum(dug) - 1, -1), -1][cut.inside]
    kept = inside[cut.walls] >= 0
    walls = {key: getattr(cut, key)[kept] for key in ("walls", "hosts", "edges", "parents", "shares")}
    return replace(mesh, cavities=replace(cut, inside=inside, closed=_closed(mesh, inside, walls["parents"]), **walls))
