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


def turned(points, angle):
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return (np.array(points, float) @ [[cos, sin], [-sin, cos]]).tolist()


def weir(angle=0.0):
    """A bent dam with an inclined curtain, a fan of drains and a finite fault, on dipping beds within an outline."""
    outline = [(-100, -60), (0, -80), (120, -60), (120, 60), (60, 50), (0, 80), (-100, 60)]
    axis = [(20, -90), (3, -30), (0, 0), (3, 30), (20, 90)]
    plane = {"point": (0, 0, -12), "dip": 12, "strike": 80 + angle}
    fault = {"name": "F1", "material": "Gouge", "point": (*turned([70, 0], angle), -15), "width": 1.5}
    curtain = {"name": "Cutoff", "material": "Grout", "line": turned(np.add(axis, (2, 0)), angle), "thickness": 0.1}
    drains = {"name": "Fans", "line": turned([(10, -25), (8, 0), (10, 25)], angle), "spacing": 6, "radius": 0.05}
    return Site.model_validate(
        {
            "domain": {"outline": turned(outline, angle), "bottom": -60, "ground": 0},
            "mesh": {"size": 12},
            "materials": _materials("Sand", "Shale", "Gouge", "Clay", "Concrete", "Grout"),
            "layers": [{"material": "Sand", "base": plane}, {"material": "Shale"}],
            "faults": [fault | {"strike": 60 + angle, "dip": 65, "length": 70, "height": 50}],
            "zones": [
                {
                    "material": "Clay",
                    "outline": turned([(-70, -20), (-30, -10), (-50, 0), (-40, 30)], angle),
                    "z": (-30, -20),
                }
            ],
            "waters": [{"name": "Tailwater", "face": "ground", "level": 2}],
            "dam": {
                "material": "Concrete",
                "axis": turned(axis, angle),
                "section": [(0, 0), (1, 24), (5, 24), (18, 0)],
            },
            "curtains": [curtain | {"inclination": 15, "bottom": [(0, -15), (70, -40), (120, -40), (185, -20)]}],
            "drains": [drains | {"bottom": -18, "level": 1, "inclination": (-30, -10, 10)}],
        }
    )


def cofferdam():
    """A ring of piles in a lake, round a pit that is pumped dry."""
    ring = [(25 * np.cos(angle), 18 * np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 17).tolist()]
    return Site.model_validate(
        {
            "domain": {"x": (-80, 80), "y": (-60, 60), "bottom": -30, "ground": 0},
            "mesh": {"size": 8},
            "materials": _materials("Sand", "Silt") | {"Piles": {"k": "1e-9 m/s"}},
            "layers": [{"material": "Sand", "thickness": 20}, {"material": "Silt"}],
            "waters": [
                {"name": "Lake", "face": "ground", "level": 5},
                {"name": "Pit", "face": "ground", "level": 0, "outline": ring[:-1]},
            ],
            "curtains": [
                {"name": "Piles", "material": "Piles", "line": ring, "thickness": 0.3, "bottom": -12, "top": 6}
            ],
        }
    )


def riverside():
    """A water by its outline with a leaky bed, a window on a side, and given fluxes."""
    return Site.model_validate(
        {
            "domain": {"x": (0, 200), "y": (0, 120), "bottom": -40, "ground": 0},
            "mesh": {"size": 10},
            "materials": _materials("Sand"),
            "layers": [{"material": "Sand"}],
            "waters": [
                {
                    "name": "Pond",
                    "face": "ground",
                    "level": 2,
                    "outline": [(30, 20), (90, 50), (40, 100)],
                    "leakance": "1e-7 1/s",
                },
                {"name": "Aquifer", "face": "xmax", "depth": 5, "y": (30, 90), "z": (-35, -20)},
            ],
            "fluxes": [
                {"name": "Basin", "face": "ground", "x": (130, 160), "y": (40, 80), "rate": "0.01 m/d"},
                {"name": "Hillside", "face": "xmin", "z": (-30, -10), "rate": "0.002 m/d"},
            ],
        }
    )


def zoned_embankment():
    return slab(
        domain={
            "x": (0, 120),
            "y": (0, 1),
            "bottom": -10,
            "ground": [(0, 0), (10, 0), (55, 20), (63, 20), (108, 0), (120, 0)],
        },
        materials={"fill": {"k": "1e-5 m/s"}, "core": {"k": "1e-7 m/s"}},
        zones=[{"material": "core", "section": [(49, 0), (55, -6), (63, -6), (69, 0), (61, 19), (57, 19)]}],
        waters=[{"name": "Reservoir", "face": "ground", "level": 17, "x": (0, 55)}],
        boreholes=[],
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
