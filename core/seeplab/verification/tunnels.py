"""A long tunnel in saturated ground, under a water table at the surface, on the default mesh."""

from seeplab.results.solution import Solution
from seeplab.results.tunnel_formulas import half_space, ring_formula
from seeplab.results.tunnels import inflow
from seeplab.verification.problem import NUMERICAL, Check, Data, Problem, block, material, water

K, LENGTH = 5e-7, 10.0


def _tunnel(radius: float, depth: float, extent: float, grout: float | None = None, thickness: float = 5.0) -> Data:
    data: Data = block([0, LENGTH], 0, K, y=[-extent, extent], bottom=-extent) | {
        "waters": [water("Surface", "ground", 0)]
    }
    data["tunnel"] = {"y": 0, "z": -depth, "radius": radius, "face": LENGTH}
    if grout:
        data["materials"]["Grout"] = material(grout)
        data["tunnel"]["grout"] = {"material": "Grout", "thickness": thickness}
    return data


def _inflow(solution: Solution, reference: float) -> Check:
    return Check("inflow", "m²/s", inflow(solution).per_metre, reference, 0.01)


def in_half_space(radius: float, depth: float) -> Problem:
    exact = float(half_space(K, radius, depth))
    statement = "The boundaries are 40 depths away: q = 2π k √(D² − r²) / arccosh(D/r)."
    return Problem(
        "Tunnel in a half space", statement, _tunnel(radius, depth, 40 * depth), lambda s: [_inflow(s, exact)]
    )


def ringed_in_half_space(radius: float, depth: float, grout: float, thickness: float) -> Problem:
    estimate = float(ring_formula(K, grout, radius, radius + thickness, depth))
    statement = "The ring formula, good to 0.3% for a deep tunnel: q = 2π D / [ln(r_g/r)/k_g + ln(2D/r_g)/k]."
    data = _tunnel(radius, depth, 40 * depth, grout, thickness)
    return Problem("Grouted tunnel in a half space", statement, data, lambda s: [_inflow(s, estimate)])


def in_box() -> Problem:
    def checks(solution: Solution) -> list[Check]:
        head = float(solution.head_at([LENGTH / 2, 0, -25]))
        return [_inflow(solution, 100.776 * K), Check("head 25 m above the axis", "m", head, -17.96, 0.01)]

    statement = "A radius of 5 m at a depth of 50 m, in a closed box 400 m wide and 200 m deep."
    return Problem("Tunnel in a box", statement, _tunnel(5, 50, 200), checks, NUMERICAL)


def ringed_in_box(grout: float, reference: float) -> Problem:
    name, statement = f"Tunnel with a ring {K / grout:g} times tighter", "The tunnel in a box, inside 5 m of grout."
    return Problem(name, statement, _tunnel(5, 50, 200, grout), lambda s: [_inflow(s, reference)], NUMERICAL)


PROBLEMS = (
    in_half_space(5, 50),
    in_box(),
    ringed_in_box(1e-7, 2.6640e-5),
    ringed_in_box(1e-9, 4.5007e-7),
    ringed_in_half_space(5, 50, 1e-7, 5),
)
