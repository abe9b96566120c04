"""Where a site's karst conduits run, and where they join."""

from itertools import permutations

import numpy as np

from seeplab.arrays import Floats
from seeplab.discretize.structures import Geometry, anisotropy_at, buried_parts
from seeplab.geometry.polylines import chainages, nearest_chainage, points_at
from seeplab.mesh.shapes import Guide, Opening, Trace
from seeplab.site.site import Site


def _with_junctions(site: Site) -> list[Floats]:
    """The conduits' polylines. A point of one that lies in the bore of another becomes a point of both."""
    lines = [np.array(conduit.points, float) for conduit in site.conduits]
    for a, b in permutations(range(len(lines)), 2):
        bore = (site.conduits[a].diameter + site.conduits[b].diameter) / 2
        for point in site.conduits[a].points:
            distance, vertices = nearest_chainage(lines[b], np.array(point)), chainages(lines[b])
            nearest = points_at(lines[b], [distance])[0]
            if np.linalg.norm(nearest - point) <= bore:
                if abs(vertices - distance).min() > bore:
                    lines[b] = np.insert(lines[b], np.searchsorted(vertices, distance), nearest, axis=0)
                joint = lines[b][np.linalg.norm(lines[b] - nearest, axis=1).argmin()]
                lines[a][np.linalg.norm(lines[a] - point, axis=1).argmin()] = joint
    return lines


def conduit_geometry(site: Site) -> Geometry:
    """A column stands on each mouth, since the height of the ground there sets the head in the conduit."""
    openings = tuple(
        Opening("conduits", index, (axis,), site.conduits[index].diameter / 2, anisotropy_at(site))
        for index, line in enumerate(_with_junctions(site))
        for axis in buried_parts(site, line)
    )
    mouths = tuple(Trace.of(each.axes[0][None, end, :2]) for each in openings for end in (0, -1))
    return Geometry(guides=(Guide(mouths),), openings=openings)
