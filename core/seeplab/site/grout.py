"""Where the ground is grouted: in curtains, and in the ring round a tunnel."""

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.site import layout
from seeplab.site.alignments import curtain_wall
from seeplab.site.site import Site


def grout_bodies(site: Site, points: Floats) -> list[tuple[str, Mask]]:
    """The material of each curtain and of the tunnel's ring, and which of the points lie in it."""
    bodies = [(curtain.material, curtain_wall(site, curtain).solid.contains(points)) for curtain in site.curtains]
    if (tunnel := site.tunnel) and tunnel.grout:
        radius = np.hypot(points[..., 1] - tunnel.y, points[..., 2] - tunnel.z)
        ring = layout.within(radius, (tunnel.radius, tunnel.radius + tunnel.grout.thickness))
        bodies.append((tunnel.grout.material, ring & layout.within(points[..., 0], layout.grouted_reach(site))))
    return bodies


def grout_at(site: Site, points: Floats) -> Ints:
    """The index in `site.materials` of the grout at each point, or -1."""
    grout = np.full(points.shape[:-1], -1)
    for material, inside in grout_bodies(site, points):
        grout[inside] = list(site.materials).index(material)
    return grout
