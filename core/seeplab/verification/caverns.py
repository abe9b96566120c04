"""Caverns deep in the ground, on the mesh that a user gets by default."""

import numpy as np

from seeplab.results.solution import Solution
from seeplab.verification.problem import Check, Data, Problem, block, water

K, SIDE, LEVEL = 1e-6, 400.0, 500.0
CUBE = 0.66068
"""A cube's capacitance over its side: Hwang and Mascagni (2004), J. Appl. Phys. 95, 3798-3802."""
MADELUNG = 1.747565
"""The images of a point at the centre of a cubic box are a rock-salt lattice, whose sum this is."""


def _in_a_box(name: str, statement: str, capacitance: float, shape: Data) -> Problem:
    exact = 4 * np.pi * K * LEVEL / (1 / capacitance - MADELUNG / SIDE)

    def checks(solution: Solution) -> list[Check]:
        return [Check("inflow", "m³/s", -solution.flows["Cavern"], exact, 0.03)]

    span = [-SIDE / 2, SIDE / 2]
    data = block(span, SIDE / 2, K, y=span, bottom=-SIDE / 2, confined=True) | {
        "waters": [water(face, face, LEVEL) for face in ("side", "ground", "bottom")],
        "caverns": [{"name": "Cavern", **shape}],
    }
    box = "at the centre of a cubic box of side L whose faces are held: Q = 4π k H / (1/C − 1.7476/L)"
    return Problem(name, f"{statement} {box}.", data, checks)


def sphere(radius: float = 20) -> Problem:
    return _in_a_box("Deep sphere", "An empty sphere, with C = r,", radius, {"centre": [0, 0, 0], "radius": radius})


def cube(side: float = 40, turned: float = 0) -> Problem:
    angles = np.radians(45 + turned + 90 * np.arange(4))
    outline = (side / np.sqrt(2) * np.column_stack([np.cos(angles), np.sin(angles)])).round(9).tolist()
    shape = {"outline": outline, "z": [-side / 2, side / 2]}
    return _in_a_box("Deep cube", "An empty cube of side a, with C = 0.66068 a,", CUBE * side, shape)


PROBLEMS = (sphere(), cube())
