"""Small sites of each kind, and a field with a known shape, for drawing without solving."""

from dataclasses import dataclass

import numpy as np

from seeplab.geometry.surfaces import Terrain
from seeplab.site import layout
from seeplab.site.site import Site


def _materials(*names):
    return {name: {"k": "1e-6 m/s"} for name in names}


def valley(east=0.0, north=0.0, gaps=False):
    x, y = np.linspace(0, 450, 46), np.linspace(0, 820, 83)
    u, v = np.meshgrid(x, y)
    z = 880 - 0.03 * u + 150 * np.tanh(np.maximum(abs(v - 410 - 25 * np.sin(u / 90)) - 25, 0) / 170)
    if gaps:
        z[(u > 300) & (v > 600) | (np.hypot(u - 80, v - 100) < 40)] = np.nan
    data = {
        "domain": {"x": (east, east + 450), "y": (north, north + 820), "bottom": 700},
        "materials": _materials("Weathered", "Weak", "Fresh", "Karst", "Concrete", "Grout", "Gouge"),
        "layers": [
            {"material": "Weathered", "thickness": 15},
            {"material": "Weak", "thickness": 35},
            {"material": "Fresh"},
        ],
        "faults": [{"name": "F1", "material": "Gouge", "point": (east + 350, north + 400, 800), "width": 4, "dip": 60}],
        "conduits": [
            {
                "name": "K1",
                "material": "Karst",
                "diameter": 2,
                "points": [
                    (east + 40, north + 200, 900),
                    (east + 220, north + 300, 810),
                    (east + 400, north + 390, 860),
                ],
            }
        ],
        "waters": [
            {"name": "Reservoir", "face": "ground", "level": 950, "x": (east, east + 200)},
            {"name": "River", "face": "ground", "level": 878, "x": (east + 270, east + 450)},
        ],
        "dam": {"material": "Concrete", "x": east + 200, "base": 865, "crest": 957, "base_width": 70, "crest_width": 8},
        "curtains": [
            {"name": "Curtain", "material": "Grout", "x": east + 204, "thickness": 2, "depth": 60, "reach": 80}
        ],
        "drains": [
            {"name": "Drains", "x": east + 214, "y": (north + 370, north + 470), "spacing": 5, "radius": 0.1}
            | {"bottom": 835, "level": 878}
        ],
        "boreholes": [
            {"name": f"ZK{i}", "x": east + 150 + 40 * i, "y": north + 170 * i, "measured": 900} for i in range(1, 5)
        ],
    }
    data["domain"]["ground"] = Terrain("valley", x + east, y + north, z)
    return Site.model_validate(data)


def tunnel():
    grout = {"material": "Grout", "thickness": 5, "fault": "Fault", "advance": 40}
    return Site.model_validate(
        {
            "domain": {"x": (0, 400), "y": (-150, 150), "bottom": -180, "ground": 0},
            "materials": _materials("Clay", "Rock", "Breccia", "Grout"),
            "layers": [{"material": "Clay", "thickness": 20}, {"material": "Rock"}],
            "faults": [{"name": "Fault", "material": "Breccia", "point": (200, 0, -80), "width": 60, "dip": 70}],
            "waters": [{"name": "Lake", "face": "ground", "level": 0}],
            "tunnel": {"y": 0, "z": -80, "radius": 5, "face": 220, "grout": grout},
        }
    )


def slab(**changes):
    return Site.model_validate(
        {
            "domain": {"x": (0, 10), "y": (0, 1), "bottom": 0, "ground": 10},
            "materials": _materials("fill", "core"),
            "layers": [{"material": "fill"}],
            "zones": [{"material": "core", "x": (4, 6)}],
            "waters": [{"name": "reservoir", "face": "xmin", "level": 10}],
            "boreholes": [{"name": "B1", "x": 2, "y": 0.5, "z": 1, "measured": 9.1}],
        }
        | changes
    )


@dataclass(frozen=True)
class Slope:
    """Water at rest in each column, whose level falls evenly along x from `high` to `low`."""

    site: Site
    high: float
    low: float

    def water_table(self, x, y):
        return np.where(
            layout.covered(self.site.domain, x, y), np.interp(x, self.site.domain.x, (self.high, self.low)), np.nan
        )

    def head_at(self, points):
        x, y, z = np.moveaxis(points, -1, 0)
        inside = (z >= self.site.domain.bottom) & (z <= layout.surface(self.site, x, y))
        return np.where(inside, self.water_table(x, y), np.nan)

    def flux_at(self, points):
        return np.where(np.isnan(self.head_at(points))[..., None], np.nan, (self.high - self.low, 0, 0))
