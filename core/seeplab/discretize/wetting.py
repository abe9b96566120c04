"""Which nodes and which patches of the faces each water has, and which ground no water reaches."""

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints, Mask
from seeplab.errors import InputError
from seeplab.geometry import TOUCH
from seeplab.mesh.elements import Mesh
from seeplab.mesh.patches import Patches, patches
from seeplab.site import faces, layout
from seeplab.site.flooding import waters_at
from seeplab.site.site import Site


def face_patches(site: Site, mesh: Mesh, face: str) -> Patches:
    """The patches of one of the site's faces. The edges of a terrain's gaps, and a tunnel's portal, are on no side."""
    if face == "ground" or face == "bottom":
        return patches(mesh, "ground" if face == "ground" else "bottom")
    side = patches(mesh, "side")
    kept = faces.facing(face, side.normals)
    if site.domain.has_gaps:
        kept &= faces.on_side(site.domain, "side", *mesh.points[side.nodes, :2].T)
    if site.in_rings:
        kept &= ~layout.in_bore(site, side.centres)
    return Patches(side.nodes[kept], side.centres[kept], side.areas[kept], side.normals[kept])


def patch_waters(site: Site, tiles: Patches, face: str) -> Ints:
    """For each of a face's patches, the index of the water that has its centre, or -1. The later water wins."""
    x, y, z = tiles.centres.T
    if face == "ground":
        standing, level = waters_at(site, x, y)
        return np.where(level >= layout.surface(site, x, y) - TOUCH, standing, -1)
    owner = np.full(len(x), -1)
    for index, water in enumerate(site.waters):
        if water.on_a_side and face != "bottom":
            owner[faces.facing(water.face, tiles.normals) & water.covers(x, y, z)] = index
        elif water.face == face:
            owner[water.covers(x, y)] = index
    return owner


def face_nodes(site: Site, mesh: Mesh, face: str) -> Ints:
    """The ground's nodes on the bottom or a side."""
    domain, (x, y, z) = site.domain, mesh.points[: mesh.ground_nodes].T
    if face == "bottom":
        return np.flatnonzero(abs(z - domain.bottom) < TOUCH)
    if domain.outline is None:
        return np.flatnonzero(faces.on_side(domain, face, x, y))
    top = np.flatnonzero(mesh.on_ground)  # one that only ends a cut edge may have no patch
    return np.union1d(face_patches(site, mesh, face).nodes, top[faces.on_side(domain, face, x[top], y[top])])


def water_levels(site: Site, mesh: Mesh) -> tuple[Ints, Floats]:
    """Each (nodes,): the index of the water that a node belongs to, or -1, and that water's level there in metres.

    A water on the ground has the nodes that it covers, and any other has all within its window. The later wins, but a
    node on the edge between a leaky water and one without a leakance belongs to the second, which holds its head.
    """
    owner, level = np.full(len(mesh.points), -1), np.full(len(mesh.points), -np.inf)
    ground = np.flatnonzero(mesh.on_ground)
    standing, heights = waters_at(site, *mesh.points[ground, :2].T)
    standing = np.where(heights >= mesh.points[ground, 2] - TOUCH, standing, -1)
    for index, water in enumerate(site.waters):
        if water.face == "ground":
            nodes = ground[standing == index]
        else:
            nodes = face_nodes(site, mesh, water.face)
            nodes = nodes[water.covers(*mesh.points[nodes].T)]
            if not nodes.size and water.leakance is None:
                raise InputError(f"The water '{water.name}' touches no part of the model.", f"waters.{index}")
        owner[nodes] = index
    if (leaky := is_leaky(site))[owner].any():
        on_side = np.array([*(water.face != "ground" for water in site.waters), False])
        owner[ground] = np.where((leaky & on_side)[owner[ground]], standing, owner[ground])
        for index, water in enumerate(site.waters):
            if water.leakance is None:
                tiles = face_patches(site, mesh, water.face)
                nodes = tiles.nodes[patch_waters(site, tiles, water.face) == index]
                owner[nodes[leaky[owner[nodes]]]] = index
    for index, water in enumerate(site.waters):
        x, y, _ = mesh.points[nodes := np.flatnonzero(owner == index)].T
        level[nodes] = layout.level_of(site, water, x, y)
    return owner, level


def is_leaky(site: Site) -> Mask:
    """For each of the site's waters, and last for the index -1 of no water."""
    return np.array([*(water.leakance is not None for water in site.waters), False])


def unreached(site: Site, mesh: Mesh, fixed: Mask, exposed: Mask, inflow: Floats) -> Mask:
    """The nodes of each piece of ground that no water reaches, and which therefore has no level.

    Only a terrain's cells without data can cut the ground into pieces. A piece is reached if it has a `fixed` head or a
    leaky water, which counts as one, or an `inflow` (m³/s) and an `exposed` node to leave by. Every
    argument and the result have one value a node.
    """
    filled = site.transient and site.transient.start_is_given
    if filled or not site.domain.has_gaps:
        return np.zeros(len(fixed), bool)
    from scipy.sparse.csgraph import connected_components

    links = sp.coo_array((np.ones(len(mesh.tail), bool), (mesh.tail, mesh.head)), (len(fixed),) * 2)
    _, piece = connected_components(links, directed=False)
    held, fed, drained = (np.bincount(piece, values) > 0 for values in (fixed, inflow, exposed))
    return ~(held | (fed & drained))[piece]
