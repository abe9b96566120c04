"""The examples' mesh error, and how well its estimate holds, against much finer meshes.

python benchmarks/mesh_error.py
"""

import numpy as np

from seeplab.results.outputs import outputs
from seeplab.results.steady import solve
from seeplab.site import layout
from seeplab.site.files import load
from seeplab.site.plan import NATURAL
from seeplab.site.project import Project
from seeplab.steps.mesh_error import RATIO, extrapolate
from seeplab.workspace.library import examples

DENSITIES = (1 / RATIO, 1, RATIO)


def example(name: str) -> Project:
    project = load(examples()[name])
    assert isinstance(project, Project)
    return project


def reservoir_levels(places: int = 3000) -> None:
    project = example("reservoir")
    x, y = np.random.default_rng(1).uniform([10, -250], [440, 250], (places, 2)).T
    tables, readings = [], []
    for density in (*DENSITIES, 3):
        solution = solve(project.with_values({"mesh.refine": density}).site())
        tables.append(solution.water_table(x, y))
        readings.append(solution.readings)
    *values, truth = np.array(tables)[:, layout.surface(solution.site, x, y) - tables[-1] > 2]
    limit, sd = extrapolate(np.array(values), np.ones(len(truth), bool))
    errors, held = abs(values[1] - truth), abs(limit - truth) < 1.96 * sd
    print("Reservoir, natural, against a mesh three times as fine")
    print(f"  boreholes: {np.round(readings[1] - readings[-1], 2)} m")
    print(f"  {len(truth)} places: rms {np.sqrt(np.mean(errors**2)):.2f} m, worst {errors.max():.2f} m")
    print(f"  within 0.3 m: {np.mean(errors < 0.3):.0%}; in the 95% interval: {np.mean(held):.0%}")


def results(name: str, stage: str | None, finest: float) -> None:
    project = example(name)
    stage, rows = stage or project.design_stage, []
    for density in (*DENSITIES, finest):
        solution = solve(project.with_values({"mesh.refine": project.mesh.refine * density}).site(stage))
        rows.append(outputs(solution))
        if density == 1:
            print(f"{name}, {stage}, {solution.nodes:,} nodes: this mesh, estimated limit ± sd, {finest} times as fine")
    values = np.array([list(row.values()) for row in rows])
    limits, sds = extrapolate(values[:3], np.array([column.kind == "level" for column in rows[0]]))
    for column, own, limit, sd, fine in zip(rows[0], values[1], limits, sds, values[3], strict=True):
        print(f"  {column.label:45} {own:10.5g} {limit:10.5g} ± {sd:<8.2g} {fine:10.5g}")


if __name__ == "__main__":
    reservoir_levels()
    results("reservoir", None, 2.25)
    results("embankment", None, 6)
    results("tunnel", NATURAL, 2.25)
