"""Tunnels on the mesh of columns: at a slant, lined and grouted, in pairs, and under a free water table."""

import numpy as np

from seeplab.results.solution import Solution
from seeplab.results.tunnel_formulas import half_space
from seeplab.results.tunnels import inflow
from seeplab.verification.problem import NUMERICAL, Check, Data, Problem, block, material, water, worst

K, DEPTH, LENGTH, EXTENT = 1e-6, 50.0, 200.0, 1000.0


def _under_a_lake() -> Data:
    return block([0, LENGTH], 0, K, y=[-EXTENT, EXTENT], bottom=-EXTENT) | {"waters": [water("Lake", "ground", 0)]}


def _bore(radius: float, y: float = 0.0) -> Data:
    return {"points": [[0, y, -DEPTH], [LENGTH, y, -DEPTH]], "radius": radius}


def _per_metre(solution: Solution, reference: float, name: str = "tunnel") -> Check:
    return Check("inflow", "m²/s", inflow(solution, name).per_metre, float(reference), 0.02)


def level_bore(name: str, radius: float) -> Problem:
    statement = f"A radius of {radius:g} m at a depth of 50 m under a lake: q = 2π k √(D² − r²) / arccosh(D/r)."
    data = _under_a_lake() | {"tunnel": _bore(radius)}
    return Problem(name, statement, data, lambda s: [_per_metre(s, float(half_space(K, radius, DEPTH)))])


def slanting_bore(radius: float = 3.0, heading: float = 30.0, slope: float = 0.2) -> Problem:
    """The ground rises along x, and the bore keeps its depth under it. It is read half way along, far from its ends."""
    span, drop = [-300.0, 300.0], 40.0
    across = 300 * np.tan(np.radians(heading))
    points = [[x, np.sign(x) * across, slope * x - DEPTH] for x in span]
    data = block(span, [[x, slope * x] for x in span], K, y=[-600, 600], bottom=-600, confined=True) | {
        "waters": [water("Lake", "ground", 100)],
        "tunnel": {"points": points, "radius": radius, "level": 100 - drop},
    }
    exact = 2 * np.pi * K * drop / np.arccosh(DEPTH / np.hypot(1, slope) / radius)

    def checks(solution: Solution) -> list[Check]:
        found = inflow(solution)
        middle = found.bore.end / 2
        return [Check("inflow", "m²/s", found.between(middle - 100, middle + 100) / 200, exact, 0.02)]

    statement = (
        f"A pressure tunnel that runs at {heading:g}° to the mesh, parallel to a lake's bed of slope {slope:g}: "
        "q = 2π k ΔH / arccosh(D/r)."
    )
    return Problem("Slanting pressure tunnel", statement, data, checks)


def lined_bore(radius: float = 4.0, lining: float = 0.5, ring: float = 4.0) -> Problem:
    radii, k = np.cumsum([radius, lining, ring]), np.array([1e-8, 1e-7])
    resistances = np.cumsum(np.diff(np.log(radii)) / k) / (2 * np.pi)
    exact = DEPTH / (resistances[-1] + np.arccosh(DEPTH / radii[-1]) / (2 * np.pi * K))
    data = _under_a_lake()
    data["materials"] |= {"Concrete": material(k[0]), "Grout": material(k[1])}
    data["tunnel"] = _bore(radius) | {
        "lining": {"material": "Concrete", "thickness": lining},
        "grout": {"material": "Grout", "thickness": ring},
    }

    def checks(solution: Solution) -> list[Check]:
        found, (on_lining, on_ring) = inflow(solution), exact * resistances
        beside = float(solution.pressure_at([LENGTH / 2, radii[1], -DEPTH]))
        return [
            _per_metre(solution, exact),
            Check("pressure on the lining", "m", found.lining_pressure or 0, on_lining, 0.02),
            Check("pressure on the ring", "m", found.ring_pressure or 0, on_ring, 0.02),
            Check("piezometer behind the lining", "m", beside, on_lining, 0.02),
        ]

    statement = "The resistances ln(r_out/r_in) / 2πk of a lining, a grout ring and the ground under a lake, in series."
    return Problem("Lined and grouted tunnel", statement, data, checks)


def twin_bores(radius: float = 3.0, spacing: float = 40.0) -> Problem:
    resistance = np.arccosh(DEPTH / radius) + np.log(np.hypot(1, 2 * DEPTH / spacing))
    exact = 2 * np.pi * K * np.sqrt(DEPTH**2 - radius**2) / resistance
    tubes = [_bore(radius, y) | {"name": name} for name, y in (("North", spacing / 2), ("South", -spacing / 2))]
    statement = "Two tubes s apart under a lake, by images: q = 2π k √(D² − r²) / [arccosh(D/r) + ln √(1 + 4D²/s²)]."
    data = _under_a_lake() | {"tunnels": tubes}
    return Problem("Twin tunnels", statement, data, lambda s: [_per_metre(s, exact, "North")])


def under_a_water_table(length: float = 100.0) -> Problem:
    data = block([0, length], 0, K, y=[-120, 120], bottom=-100) | {
        "waters": [water("South", "ymin", -10), water("North", "ymax", -10)],
        "tunnel": {"y": 0, "z": -60, "radius": 4},
    }

    def checks(solution: Solution) -> list[Check]:
        levels = solution.water_table(length / 2, [30, 60])
        return [_per_metre(solution, 48.65 * K), worst("water table 30 and 60 m away", levels, [-36.9, -25.8], 0.5)]

    statement = (
        "A radius of 4 m, 50 m below two waters that are 120 m away and 40 m above a tight base. "
        "The water table comes down to the bore. The reference is from xslope."
    )
    return Problem("Tunnel under a free water table", statement, data, checks, NUMERICAL)


PROBLEMS = (
    level_bore("Thin bore", 0.05),
    level_bore("Wide bore", 30),
    slanting_bore(),
    lined_bore(),
    twin_bores(),
    under_a_water_table(),
)
