"""The mesh of a site, built once for all the cases that share its geometry."""

from dataclasses import dataclass, field
from functools import lru_cache

from seeplab.discretize.shapes import mirrors_in_y, shapes_of
from seeplab.discretize.structures import anisotropies
from seeplab.discretize.tubes import tube_of
from seeplab.errors import InputError
from seeplab.mesh.bore import bore_mesh
from seeplab.mesh.cavities import cut_cavities
from seeplab.mesh.columns import Columns, column_mesh
from seeplab.mesh.elements import Mesh
from seeplab.mesh.lines import add_lines
from seeplab.mesh.planes import Lattice
from seeplab.site.layout import face_steps
from seeplab.site.site import Site

_OPENINGS = ("wells", "conduits", "drains", "galleries")


@dataclass(frozen=True)
class _Shape:
    key: str
    site: Site = field(compare=False)


def shape_of(site: Site) -> str:
    """Equal for sites that have the same mesh."""
    steps = face_steps(site)
    on_step = site.tunnel and site.tunnel.face in steps
    unmeshed = {
        "domain": site.domain.shape_only,
        "materials": list(site.materials),
        "tunnel": site.tunnel.model_copy(update={"face": steps[0]}) if site.tunnel and on_step else site.tunnel,
        "wells": [well.model_copy(update={"rate": None}) for well in site.wells],
        "waters": [water.model_copy(update={"leakance": None}) for water in site.waters],
        "fluxes": [flux.model_copy(update={"rate": 0.0}) for flux in site.fluxes],
        **dict.fromkeys(("transient", "boreholes", "sections")),
    }
    scales = (anisotropies(site).round(12) + 0).tolist() if any(getattr(site, kind) for kind in _OPENINGS) else None
    return repr(({name: getattr(site, name) for name in Site.model_fields} | unmeshed, mirrors_in_y(site), scales))


def new_mesh(site: Site, lattice: Lattice | None = None) -> Mesh:
    """For a mesh that is used once, and should not push another out of memory. The `lattice` may be another's."""
    shapes = shapes_of(site)
    if site.tunnel:
        return bore_mesh(shapes, tube_of(site, site.tunnel))
    mesh = column_mesh(shapes, lattice)
    assert isinstance(mesh.grid, Columns)
    mesh = cut_cavities(add_lines(shapes, mesh, mesh.grid), shapes.cavities)
    joined = {(line.kind, line.index) for line in mesh.lines if len(line.exchange.edges)}
    for kind in _OPENINGS:
        for index, part in enumerate(getattr(site, kind)):
            if (kind, index) not in joined:
                raise InputError(f"'{part.name}' lies outside the ground: check its coordinates.", f"{kind}.{index}")
    return mesh


@lru_cache(maxsize=3)
def _build(shape: _Shape) -> Mesh:
    return new_mesh(shape.site)


def build_mesh(site: Site) -> Mesh:
    return _build(_Shape(shape_of(site), site))
