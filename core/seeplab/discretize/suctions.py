"""The nodes that a flux holds at a given suction."""

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.discretize.wetting import face_nodes
from seeplab.errors import InputError
from seeplab.mesh.elements import Mesh
from seeplab.site.site import Site
from seeplab.site.waters import Flux


def held_suctions(site: Site, mesh: Mesh, flux: Flux) -> tuple[Ints, Floats]:
    """The nodes in the flux's window, and the suction of each in metres."""
    nodes = np.flatnonzero(mesh.on_ground) if flux.face == "ground" else face_nodes(site, mesh, flux.face)
    nodes = nodes[flux.covers(*mesh.points[nodes].T)]
    if not nodes.size:
        raise InputError(f"The flux '{flux.name}' touches no part of the model.", f"fluxes.{site.fluxes.index(flux)}")
    return nodes, flux.suction_at(*mesh.points[nodes, :2].T)
