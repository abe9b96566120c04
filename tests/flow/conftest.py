"""Seeded random sites, as rough as a user's can be."""

import numpy as np
import pytest

from seeplab.site.domain import Terrain
from seeplab.site.project import Project


def _terrain(random, length, width, relief):
    x, y = np.linspace(0, length, 25), np.linspace(0, width, 25)
    u, v = np.meshgrid(x / length, y / width)
    waves = sum(
        random.normal() / n * np.sin(n * np.pi * (u * random.normal() + v * random.normal()) + n) for n in (1, 2, 4)
    )
    z = abs(v - random.uniform(0.3, 0.7)) * random.uniform(0, 6) + waves
    z = relief * (z - z.min()) / np.ptp(z)
    if random.random() < 0.2:
        z[(u - 1) ** 2 + (v - 1) ** 2 < 0.1] = np.nan
    return Terrain("random", x, y, z)


def _random_data(seed, cells=11, contrast=6):
    """Terrain, layers, zones, faults, conduits, waters and rain, with conductivities over `contrast` decades."""
    random = np.random.default_rng(seed)
    length, width = random.uniform(50, 600, 2)
    relief, depth = random.uniform(5, 150), random.uniform(5, 100)
    exponents = random.uniform(0, contrast, 5)
    exponents[random.permutation(5)[:2]] = 0, contrast
    k = 1e-9 * 10**exponents

    def span(low, high):
        start = random.uniform(low, low + 0.7 * (high - low))
        return [start, start + random.uniform(0.02, 0.3) * (high - low)]

    def point(high=0.5):
        return [random.uniform(0, 0.7 * length), random.uniform(0, 0.7 * width), random.uniform(-depth, high * relief)]

    def some(most, make):
        return [make(i) for i in range(random.integers(most + 1))]

    def material():
        return f"m{random.integers(5)}"

    rain = random.choice([0, 10 ** random.uniform(0, 3)], p=[0.25, 0.75])
    waters = [{"name": "lake", "face": "ground", "level": random.uniform(0.2, 0.6) * relief}]
    if random.random() < 0.5:
        waters[0]["level"] = [[0, 0.5 * relief], [length, 0.25 * relief]]
    waters += [
        {"name": face, "face": face, "level": random.uniform(-depth, relief)}
        for face in ("xmin", "xmax", "ymin")
        if random.random() < 0.4
    ]
    ground = _terrain(random, length, width, relief)
    return {
        "domain": {
            "x": [0, length],
            "y": [0, width],
            "bottom": -depth,
            "ground": ground,
            "recharge": f"{rain} mm/year",
        },
        "mesh": {"size": [length / cells, width / cells, (relief + depth) / cells]},
        "materials": {
            f"m{i}": {"k": [f"{v} m/s", f"{v} m/s", f"{v * random.choice([1, 1, 0.1])} m/s"]} for i, v in enumerate(k)
        },
        "layers": [
            *some(3, lambda i: {"material": material(), "thickness": random.uniform(1, 30)}),
            {"material": material()},
        ],
        "zones": some(2, lambda i: {"material": material(), "x": span(0, length), "z": span(-depth, relief)}),
        "faults": some(
            1,
            lambda i: {
                "name": "fault",
                "material": material(),
                "point": point(),
                "width": random.uniform(0.5, 20),
                "strike": random.uniform(0, 360),
                "dip": random.uniform(20, 90),
            },
        ),
        "conduits": some(
            2,
            lambda i: {
                "name": f"c{i}",
                "material": f"m{k.argmax()}",
                "diameter": 2.0,
                "points": [point(-0.0), point(), point(1)],
            },
        ),
        "waters": waters,
    }


@pytest.fixture
def random_data():
    return _random_data


@pytest.fixture
def site_of():
    return lambda data: Project.model_validate(data).site()
