"""Wells and galleries, from much thinner than a cell to many cells wide."""

import numpy as np

from seeplab.results.solution import Solution
from seeplab.verification.problem import NUMERICAL, Check, Data, Problem, block, conformal_radius, water, worst

K = 1e-5
SIDE, THICKNESS, SHORE, HELD = 100, 10, 30, 20
REACH = conformal_radius(SIDE)


def _island(radius: float) -> Data:
    span = [-SIDE / 2, SIDE / 2]
    return block(span, THICKNESS, K, y=span, confined=True) | {
        "mesh": {"size": [SIDE / 40, SIDE / 40, THICKNESS / 2]},
        "waters": [water(f"Shore {face}", face, SHORE) for face in ("xmin", "xmax", "ymin", "ymax")],
        "wells": [{"name": "Well", "x": 0, "y": 0, "radius": radius, "level": HELD}],
    }


def wide_well(radius: float = 10) -> Problem:
    exact = 2 * np.pi * K * THICKNESS * (SHORE - HELD) / np.log(REACH / radius)
    statement = (
        f"A shaft of {radius:g} m radius on a confined square island of conformal radius R: Q = 2π T s / ln(R/r)."
    )
    return Problem(
        "Wide well", statement, _island(radius), lambda s: [Check("discharge", "m³/s", -s.flows["Well"], exact, 0.01)]
    )


def piezometers(radius: float = 0.1) -> Problem:
    distances = np.array([0, radius, 0.3, 1, 3, 10])
    exact = HELD + (SHORE - HELD) * np.log(np.maximum(distances, radius) / radius) / np.log(REACH / radius)
    holes = [{"name": f"At {r:g} m", "x": 0.8 * r, "y": 0.6 * r, "z": THICKNESS / 2} for r in distances]
    statement = "Tips in a thin well and up to 10 m from it, on the same island: the head is linear in ln ρ (Thiem)."
    data = _island(radius) | {"boreholes": holes}
    return Problem("Piezometers at a well", statement, data, lambda s: [worst("levels", s.readings, exact, 0.03)])


def thin_gallery(radius: float = 0.1) -> Problem:
    depth, height, pressure, length = 37, 100, 20, 10
    resistance = np.log(2 * height / (np.pi * radius) * np.sin(np.pi * depth / height))
    exact = 2 * np.pi * K * (pressure + depth) / resistance

    def checks(solution: Solution) -> list[Check]:
        return [Check("inflow", "m²/s", -solution.flows["Gallery"] / length, exact, 0.01)]

    data = block([-250, 250], 0, K, y=[0, length], bottom=-height, confined=True) | {
        "mesh": {"size": [4, length, 4]},
        "waters": [water("Lake", "ground", pressure), water("Aquifer", "bottom", pressure)],
        "galleries": [{"name": "Gallery", "radius": radius, "points": [[0, 0, -depth], [0, length, -depth]]}],
    }
    statement = (
        "At depth d in a bed of thickness D, between two waters of one level: q = 2π k s / ln[(2D/πr) sin(πd/D)]."
    )
    return Problem("Thin gallery", statement, data, checks)


def wide_gallery() -> Problem:
    data = block([-200, 200], 0, 5e-7, y=[0, 10], bottom=-200, confined=True) | {
        "waters": [water("Lake", "ground", 0)],
        "mesh": {"size": [5, 10, 5]},
        "galleries": [{"name": "Gallery", "radius": 5, "points": [[0, 0, -50], [0, 10, -50]]}],
    }

    def checks(solution: Solution) -> list[Check]:
        return [Check("inflow", "m²/s", -solution.flows["Gallery"] / 10, 5.0388e-5, 0.01)]

    statement = "The tunnel in a box, as a gallery in a mesh of boxes as large as its radius."
    return Problem("Wide gallery", statement, data, checks, NUMERICAL)


PROBLEMS = (wide_well(), piezometers(), thin_gallery(), wide_gallery())
