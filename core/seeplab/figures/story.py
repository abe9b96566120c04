"""A site in words and tables."""

import pandas as pd

from seeplab.figures.field import length
from seeplab.figures.theme import number
from seeplab.site.project import Project
from seeplab.site.site import Site

_COUNTED = {
    "layers": ("layer", "layers"),
    "zones": ("zone", "zones"),
    "faults": ("fault", "faults"),
    "conduits": ("karst conduit", "karst conduits"),
    "curtains": ("curtain", "curtains"),
    "drains": ("row of drains", "rows of drains"),
    "galleries": ("gallery", "galleries"),
    "wells": ("well", "wells"),
    "boreholes": ("borehole", "boreholes"),
}


def as_built(project: Project) -> Site:
    """The site with every feature of every stage, and nothing of its study."""
    return Site.model_construct(**{field: getattr(project, field) for field in Site.model_fields})


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def description(site: Site) -> str:
    """One sentence on what the model holds."""
    parts = [f"{n} {nouns[n > 1]}" for kind, nouns in _COUNTED.items() if (n := len(getattr(site, kind)))]
    if site.dam:
        parts.insert(0, f"a concrete dam {site.dam.crest - site.dam.base:.4g} m high")
    if site.tunnel:
        ring = " with a grout ring" if site.tunnel.grout else ""
        parts.insert(0, f"a tunnel {2 * site.tunnel.radius:.4g} m across{ring}")
    x, y = (number(length(span), digits=2) for span in (site.domain.x, site.domain.y))
    return f"The model covers {x} × {y} m and holds {listed(parts)}."


def materials(site: Site) -> pd.DataFrame:
    """Each material's properties, without the columns that none has."""
    rows = []
    for name, material in site.materials.items():
        extent = material.levels or material.range or ()
        second, third = material.principal[1:] if isinstance(material.k, tuple) else (None, None)
        rows.append(
            {
                "Material": name,
                "Conductivity (m/s)": material.principal[0],
                "Second axis (m/s)": second,
                "Third axis (m/s)": third,
                "Unknown, from (m/s)": min(extent, default=None),
                "Unknown, to (m/s)": max(extent, default=None),
                "Specific storage (1/m)": material.specific_storage or None,
                "Specific yield": material.specific_yield or None,
                "Forchheimer b (s²/m²)": material.forchheimer or None,
            }
        )
    return pd.DataFrame(rows).dropna(axis="columns", how="all")
