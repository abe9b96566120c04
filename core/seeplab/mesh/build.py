"""The mesh of a site, built once for all the cases that share its geometry."""

from dataclasses import dataclass, field
from functools import lru_cache

from seeplab.mesh.bore import bore_mesh
from seeplab.mesh.columns import Columns, column_mesh
from seeplab.mesh.elements import Mesh
from seeplab.mesh.lines import add_lines, anisotropies
from seeplab.mesh.openings import KINDS
from seeplab.mesh.planes import mirrors_in_y
from seeplab.site.layout import face_steps
from seeplab.site.site import Site


@dataclass(frozen=True)
class _Shape:
    key: str
    site: Site = field(compare=False)


def shape_of(site: Site) -> str:
    """Equal for sites that have the same mesh."""
    steps = face_steps(site)
    on_step = site.tunnel and site.tunnel.face in steps
    unmeshed = {
        "domain": site.domain.model_copy(update={"recharge": 0.0, "recharge_range": None}),
        "materials": list(site.materials),
        "tunnel": site.tunnel.model_copy(update={"face": steps[0]}) if site.tunnel and on_step else site.tunnel,
        "wells": [well.model_copy(update={"rate": None}) for well in site.wells],
        **dict.fromkeys(("transient", "boreholes", "sections")),
    }
    scales = anisotropies(site).tolist() if any(getattr(site, kind) for kind in KINDS) else None
    return repr(({name: getattr(site, name) for name in Site.model_fields} | unmeshed, mirrors_in_y(site), scales))


def new_mesh(site: Site) -> Mesh:
    """For a mesh that is used once, and should not push another out of memory."""
    if site.tunnel:
        return bore_mesh(site, site.tunnel)
    mesh = column_mesh(site)
    assert isinstance(mesh.grid, Columns)
    return add_lines(site, mesh, mesh.grid)


@lru_cache(maxsize=3)
def _build(shape: _Shape) -> Mesh:
    return new_mesh(shape.site)


def build_mesh(site: Site) -> Mesh:
    return _build(_Shape(shape_of(site), site))
