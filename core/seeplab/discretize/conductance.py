"""Galerkin stiffness, as the conductances of a mesh's edges.

With the cells' corners as quadrature points, the flow down edge e is  Σ_f M_ef Δ_f,  where Δ is the drop in head. M is
diagonal for boxes of ground whose principal axes are the mesh's, which gives a seven-point M-matrix: no head
overshoots, at any contrast. Tilted tensors and the cells round a tunnel add terms between the edges at a corner.
"""

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.discretize.cross_terms import is_tilted, tensor_terms
from seeplab.flow import pipes
from seeplab.flow.problem import Conductance
from seeplab.mesh.elements import SLOT_AXIS, Mesh
from seeplab.mesh.lines import Line
from seeplab.site.site import Site

OPEN_HOLE = 1e4
"""How much more freely water runs along a drain hole or well than into it."""


def _layered(site: Site, mesh: Mesh, k: Floats, axis: Ints) -> Floats:
    """Layers are in series along an upright edge and in parallel along a level one. `k` is (3, layers)."""
    shares, by_slot = mesh.fill.layers, k[axis]
    parallel = np.einsum("csl,csl->cs", shares.beside, np.broadcast_to(by_slot, shares.beside.shape))
    resistance = np.where(axis == 2, np.einsum("csl,l->cs", shares.along, 1 / k[2]), 1 / parallel)
    for layer in range(1, len(site.layers) - 1):
        # A sloping layer that is tighter than both its neighbours must bar level edges too, or its steps would leak.
        around = np.minimum(np.minimum(by_slot[..., layer - 1], by_slot[..., layer + 1]), parallel)
        crossing = shares.along[..., layer] * (shares.along[..., layer] + shares.beside[..., layer] > 1e-9)
        resistance += (axis != 2) * crossing * np.maximum(1 / by_slot[..., layer] - 1 / around, 0)
    return 1 / resistance


def slot_conductivities(site: Site, mesh: Mesh) -> tuple[Floats, Ints]:
    """k along each slot, and the material whose tensor and flow law each cell takes."""
    names, fill, axis = list(site.materials), mesh.fill, mesh.slot_axes
    cut_axis = SLOT_AXIS if mesh.boxes else axis[fill.cut]
    table = np.array([material.tensor(site.domain).diagonal() for material in site.materials.values()])
    k = table[:, SLOT_AXIS][fill.material] if mesh.boxes else table[fill.material[:, None], axis]
    mixed = _layered(site, mesh, table[[names.index(layer.material) for layer in site.layers]].T, cut_axis)
    for fault, shares in zip(site.faults, fill.faults, strict=True):
        # In parallel a thin conductor stays whole from cell to cell, and in series a thin barrier does.
        own = table[names.index(fault.material)][cut_axis]
        parallel = mixed + shares.beside * (own - mixed)
        mixed = np.where(own > mixed, parallel, 1 / ((1 - shares.along) / mixed + shares.along / own))
    k[fill.cut] = mixed
    material = fill.material.copy()
    for grout, cells in fill.grouted:
        own = table[grout][axis[cells]]
        material[cells[(own <= k[cells]).all(1)]] = grout
        k[cells] = np.minimum(k[cells], own)
    return k, material


def along_line(site: Site, line: Line, exchange: Floats, factor: Floats | float) -> Floats:
    """The conductance of the edges along an opening, in m²/s. `exchange` is that of its edges to the ground."""
    if line.kind != "conduits":
        return np.full(len(line.edges), OPEN_HOLE * exchange.sum() / max(len(line.tops), 1))
    conduit = site.conduits[line.index]
    k = site.materials[conduit.material].principal[0] if conduit.material else pipes.laminar(conduit.diameter)
    grouts = np.array([*(site.materials[curtain.material].principal[0] for curtain in site.curtains), np.inf])
    return np.pi * conduit.diameter**2 / 4 * np.minimum(k * factor, grouts[line.plugs]) / line.lengths


def assemble(site: Site, mesh: Mesh, factor: Floats | None = None) -> Conductance:
    """The non-Darcy `factor` is the equivalent k over Darcy's: for each cell, then for each edge of the lines."""
    k, material = slot_conductivities(site, mesh)
    cells, ground = len(k), len(mesh.stretch)
    if factor is not None:
        k *= factor[:cells, None]
    cross = None
    if mesh.boxes and not is_tilted(site):
        whole = mesh.gather(mesh.weights * k)
    else:
        by_slot, cross = tensor_terms(site, mesh, k, material)
        whole = mesh.gather(by_slot)
    direct = np.zeros(len(mesh.tail))
    direct[:ground] = whole * mesh.stretch
    for line in mesh.lines:
        exchange = direct[line.exchange.edges] = line.exchange.conductances(k, direct[:ground])
        own = 1.0 if factor is None else factor[cells + line.edges - ground]
        direct[line.edges] = along_line(site, line, exchange, own)
    return Conductance(direct, cross)
