"""The flows between the edges at a corner, which tilted tensors and cells that are not boxes add."""

from itertools import permutations

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints, Mask
from seeplab.mesh.elements import CORNER_SLOTS, Mesh
from seeplab.site.site import Site

LEDGE = 30


def _on_ledges(mesh: Mesh, k: Floats) -> Mask:
    """The edges at nodes under which the ground is far tighter than over them. Water perched there runs level."""
    count, size = len(mesh.stretch), len(mesh.points)
    upright = mesh.gather(mesh.weights * k) * mesh.rise[:count] * mesh.stretch
    over, under = (np.bincount(ends[:count], upright, size) for ends in (mesh.tail, mesh.head))
    ledge = (over > LEDGE * under) & (under > 0)
    return ledge[mesh.tail] | ledge[mesh.head]


def tensor_terms(site: Site, mesh: Mesh, k: Floats, material: Ints) -> tuple[Floats, sp.csr_array]:
    """The cell's tensor, scaled along each slot to that slot's own k."""
    tensors = np.array([each.tensor(site.domain) for each in site.materials.values()])
    scale = np.sqrt(k / tensors.diagonal(axis1=1, axis2=2)[material[:, None], mesh.slot_axes])
    by_cell, by_slot, terms = tensors[material], np.zeros(k.shape), []
    on_ledge = np.zeros(len(mesh.tail), bool) if site.saturated else _on_ledges(mesh, k)
    for corner, slots in enumerate(CORNER_SLOTS):
        frames = mesh.frames(corner) * scale[:, None, slots]
        stiffness = frames.transpose(0, 2, 1) @ by_cell @ frames
        direct = stiffness.diagonal(axis1=1, axis2=2)
        by_slot[:, slots] += direct
        edges = mesh.slots[:, slots]
        perches = on_ledge[edges[:, :2]].any(1)
        if not site.saturated:  # a ledge inside the cell
            perches |= scale[:, slots[:2]].max(1) ** 2 > LEDGE * scale[:, slots[2]] ** 2
        for a, b in permutations(range(3), 2):
            kept = (stiffness[:, a, b] ** 2 > 1e-20 * direct[:, a] * direct[:, b]) & (edges[:, [a, b]] >= 0).all(1)
            kept &= ~perches | (2 not in (a, b))
            terms.append((stiffness[kept, a, b] * mesh.stretch[edges[kept, b]], edges[kept, a], edges[kept, b]))
    values, rows, columns = map(np.concatenate, zip(*terms, strict=True))
    indices = (rows.astype(np.int32), columns.astype(np.int32))
    return by_slot, sp.csr_array((values, indices), shape=(len(mesh.tail), len(mesh.tail)))


def is_tilted(site: Site) -> bool:
    tensors = [site.materials[name].tensor(site.domain) for name in site.used_materials]
    return any(abs(np.triu(k, 1)).max() > 1e-12 * k.max() for k in tensors)
