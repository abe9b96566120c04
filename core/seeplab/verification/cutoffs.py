"""Confined flow under sheet piles and weirs, from conformal maps."""

from itertools import pairwise

import numpy as np
from scipy.special import ellipk, ellipkinc

from seeplab.flow.pipes import GRAVITY
from seeplab.results import dams
from seeplab.results.solution import Solution
from seeplab.results.steady import solve
from seeplab.site.targets import with_value
from seeplab.verification.problem import Check, Data, Problem, block, material, water, worst

K, HEAD, THIN = 1e-5, 10.0, 0.01


def _layer(reach: float, thickness: float, half_base: float, pile: float) -> Data:
    data: Data = block([-reach, reach], thickness, K) | {"mesh": {"size": [thickness / 20, 1, thickness / 80]}}
    data["materials"] |= {"Barrier": material(1e-15)}
    data["waters"] = [
        water("Upstream", "ground", thickness + HEAD, x=[-reach, -half_base]),
        water("Downstream", "ground", thickness, x=[half_base, reach]),
    ]
    pile_data = {"name": "Pile", "material": "Barrier", "x": 0, "thickness": THIN, "depth": pile}
    return data | {"curtains": [pile_data] if pile else []}


def _discharge(solution: Solution, modulus: float) -> Check:
    """q = k ΔH K(m') / 2K(m)."""
    exact = K * HEAD * ellipk(1 - modulus**2) / (2 * ellipk(modulus**2))
    return Check("discharge", "m²/s", solution.flows["Upstream"], exact, 0.01)


def sheet_pile(depth: float, thickness: float = 20.0) -> Problem:
    modulus = np.sin(np.pi * depth / (2 * thickness))

    def checks(solution: Solution) -> list[Check]:
        exact = np.pi * HEAD / (4 * thickness * modulus * ellipk(modulus**2))
        found = dams.exit_gradient(solution)
        return [_discharge(solution, modulus), Check("exit gradient", "", found.value if found else 0, exact, 0.03)]

    statement = f"A pile {depth:g} m into a layer of {thickness:g} m: q = k ΔH K(m′) / 2K(m), m = sin(πs / 2T)."
    data: Data = _layer(4 * thickness, thickness, THIN / 2, depth)
    return Problem(f"Sheet pile, {depth:g} m deep", statement, data, checks)


def weir(half_base: float, thickness: float, pile: float = 0.0) -> Problem:
    angle, width = np.pi * pile / (2 * thickness), np.tanh(np.pi * half_base / (2 * thickness))
    modulus = np.hypot(np.cos(angle) * width, np.sin(angle))

    def checks(solution: Solution) -> list[Check]:
        if pile:
            return [_discharge(solution, modulus)]
        x = half_base * np.array([0.25, 0.5, 0.75])
        share = ellipkinc(np.arcsin(np.tanh(np.pi * x / (2 * thickness)) / width), width**2) / ellipk(width**2)
        heads = solution.head_at(np.column_stack([x, 0 * x, 0 * x + thickness]))
        found = dams.uplift(solution)
        return [
            _discharge(solution, modulus),
            worst("heads under the base", heads, thickness + HEAD * (1 - share) / 2, 0.05),
            Check("uplift", "kN/m", found.force if found else 0, GRAVITY * HEAD * half_base, 0.01),
        ]

    data: Data = _layer(half_base + 4 * thickness, thickness, half_base, pile)
    shape = {
        "base": thickness,
        "crest": thickness + HEAD + 1,
        "base_width": 2 * half_base,
        "crest_width": 2 * half_base,
    }
    data["dam"] = {"material": "Barrier", "x": -half_base, **shape}
    statement = f"A tight weir {2 * half_base:g} m wide on a layer of {thickness:g} m holds back {HEAD:g} m of water."
    return Problem("Flat weir with a central pile" if pile else "Flat weir", statement, data, checks)


def deepening_cutoff() -> Problem:
    def checks(solution: Solution) -> list[Check]:
        sites = [solution.site]
        for target, value in [("depth", 8.0), ("depth", 8.1), ("k", 1e-8), ("depth", 15.0), ("k", 1e-10)]:
            sites.append(
                with_value(sites[-1], f"{'materials.Barrier' if target == 'k' else 'curtains.Pile'}.{target}", value)
            )
        flows = [solve(site).flows["Upstream"] / K for site in sites]
        rise = max(0.0, *(after - before for before, after in pairwise(flows)))
        return [Check("largest rise in q/k", "m", rise, 0, 1e-9, relative=False)]

    data: Data = _layer(40, 20, 0.5, 5) | {"mesh": {"size": 1}}
    data["materials"]["Barrier"], data["curtains"][0]["thickness"] = material(1e-7), 1
    return Problem(
        "Deepening cutoff", "A cutoff made deeper or tighter, in five steps, never leaks more.", data, checks
    )


PROBLEMS = (sheet_pile(10), sheet_pile(15), weir(10, 10), weir(10, 10, 5), deepening_cutoff())
