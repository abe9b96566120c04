"""The flow problem of a site on its mesh."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.discretize import non_darcy
from seeplab.discretize.boundary import boundary
from seeplab.discretize.cavities import undug
from seeplab.discretize.conductance import assemble
from seeplab.discretize.soils import pore_volumes, soils_of
from seeplab.flow.network import Network
from seeplab.flow.problem import FlowProblem
from seeplab.flow.unsaturated import UnsaturatedProblem
from seeplab.geometry import TOUCH
from seeplab.mesh.elements import Mesh
from seeplab.site.site import Site

_networks: WeakKeyDictionary[Mesh, Network] = WeakKeyDictionary()


def network_of(mesh: Mesh) -> Network:
    """The mesh as the solver sees it. It is kept, with its operators and coarse grids, for as long as the mesh is."""
    if mesh not in _networks:
        openings = np.arange(len(mesh.points)) >= mesh.ground_nodes
        cut = np.pad(mesh.cut_factor > 1 + TOUCH, (0, len(mesh.tail) - len(mesh.cut_factor)))
        _networks[mesh] = Network(mesh.points[:, 2].copy(), mesh.tail, mesh.head, openings, cut, mesh.grid.flat)
    return _networks[mesh]


def flow_problem(site: Site, mesh: Mesh) -> FlowProblem:
    """The site's steady flow. Its conductances are Darcy's until its flow law, if it has one, is applied."""
    conditions = boundary(site, mesh)
    law = None if non_darcy.is_darcy(site) else partial(non_darcy.conductance_at, site, mesh)
    network, conductance = network_of(mesh), assemble(site, mesh)
    if site.has_curves:
        return UnsaturatedProblem(
            network, conductance, conditions, law=law, soils=soils_of(site, mesh, network, conductance)
        )
    return FlowProblem(network, conductance, conditions, site.saturated, law=law)


def capacities(site: Site, mesh: Mesh) -> tuple[Floats, Floats]:
    """Each (nodes,): the m³ that a node takes up for a metre of pressure head, and as it turns from dry to wet.

    They are Ss V and Sy V', where V is the node's share of the ground and V' the ground between it and the node below.
    """
    materials = site.materials.values()
    edges = np.flatnonzero(mesh.rise > 0)
    keeper = np.arange(len(mesh.points))
    if mesh.cavities:  # a wall's node has no state until it is dug, so its ground counts with the node behind it
        keeper[mesh.cavities.walls] = mesh.cavities.hosts

    def held_by(ends: Ints, values: list[float]) -> Floats:
        volumes = undug(mesh, mesh.volumes(mesh.fractions.mean(np.array(values, float))))[edges]
        return np.bincount(keeper[ends[edges]], volumes, len(mesh.points)).astype(float)

    storage = [material.specific_storage / 2 for material in materials]
    pores = held_by(mesh.head, [material.specific_yield * (not site.saturated) for material in materials])
    if site.has_curves:
        pores = np.sum(list(pore_volumes(site, mesh).values()), 0) * (mesh.cavities.inside < 0 if mesh.cavities else 1)
    return held_by(mesh.head, storage) + held_by(mesh.tail, storage), pores
