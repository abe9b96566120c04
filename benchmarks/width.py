"""Each feature at its usual size and at ten times that: `python benchmarks/width.py [--library] [FEATURE ...]`.

By default each is a whole `seeplab` process. With `--library` it is the call alone, in this process. Either way the
steps before it are already in the cache. screens.py times the dashboard.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from timing import header, row, seeplab
from valley import MATERIALS, edit, open_project, write_valley

from seeplab.figures.scene.view import scene, scene_html
from seeplab.flow.solver import solve
from seeplab.mesh.build import new_mesh
from seeplab.study import Study
from seeplab.surrogates.protocol import Protocol

SMALL = 8000
"""The nodes of a site in which something other than the mesh grows."""
SEED = 11


def mesh(folder: Path, nodes: int) -> None:
    write_valley(folder, SEED, nodes)


def terrain(folder: Path, cells: int) -> None:
    write_valley(folder, SEED, SMALL, cells)


def boreholes(folder: Path, count: int) -> None:
    project = open_project(write_valley(folder, SEED, SMALL))
    places = np.random.default_rng(SEED).uniform(0.05, 0.95, (count, 2)) * [project.domain.x[1], project.domain.y[1]]
    holes = [{"name": f"B{i}", "x": x, "y": y} for i, (x, y) in enumerate(places.tolist())]
    edit(folder, boreholes=holes)
    levels = solve(open_project(folder).site()).levels
    edit(folder, boreholes=[hole | {"measured": round(levels[hole["name"]] or 0, 1)} for hole in holes])


def factors(folder: Path, count: int) -> None:
    boreholes(folder, 12)
    project, more = open_project(folder), count - len(MATERIALS)
    materials = {
        name: {"k": f"{m.k} m/s", "range": [f"{k} m/s" for k in m.range]} for name, m in project.materials.items()
    }
    materials |= {f"Block {i}": materials["Fractured"] for i in range(more)}
    zones = [{"material": f"Block {i}", "x": [50 * i, 50 * i + 50], "z": [90, 130]} for i in range(more)]
    karst = project.zones[0]
    zones.append({"material": "Karst", "x": karst.x, "y": karst.y, "z": karst.z})
    edit(folder, materials=materials, zones=zones, sample={"method": "sobol", "runs": 128})


def runs(folder: Path, count: int) -> None:
    boreholes(folder, 6)
    edit(folder, sample={"levels": round(count**0.5)})


def transient(folder: Path, nodes: int) -> None:
    project = open_project(write_valley(folder, SEED, nodes))
    stores = {"specific_storage": "1e-5 1/m", "specific_yield": 0.01}
    materials = {name: {"k": f"{own.k} m/s"} | stores for name, own in project.materials.items()}
    filling = {"duration": "200 d", "levels": {"River": [["0 d", 105], ["100 d", 150]]}}
    edit(folder, materials=materials, waters=[{"name": "River", "face": "ground", "level": 105}], transient=filling)


def pipes(folder: Path, nodes: int) -> None:
    domain = open_project(write_valley(folder, SEED, nodes)).domain
    points = [[0, 0.4 * domain.y[1], 90], [150, 0.3 * domain.y[1], 80], [domain.x[1], 0.4 * domain.y[1], 85]]
    cave = {"name": "Cave", "points": points, "diameter": 0.3, "roughness": 0.02}
    source, sink = {"name": "Sinkhole", "face": "xmin", "level": 110}, {"name": "Spring", "face": "xmax", "level": 100}
    edit(folder, conduits=[cave], waters=[{"name": "River", "face": "ground", "level": 105}, source, sink])


@dataclass(frozen=True)
class Feature:
    write: Callable[[Path, int], None]
    sizes: tuple[int, int]
    unit: str
    call: Callable[[Study], object]
    command: tuple[str, ...] = ()
    """Without one, the call is timed."""
    before: str = ""


def _solved(study: Study) -> object:
    return study.solution().run().levels


TUNING = ("tune", "--candidates=10", "--splits=2", "--method=TPE")
FEATURES = {
    "Meshing": Feature(mesh, (100_000, 1_000_000), "nodes", lambda study: new_mesh(study.context.modelled.site())),
    "Terrain": Feature(terrain, (400_000, 4_000_000), "cells", _solved, ("solve",)),
    "Boreholes": Feature(boreholes, (20, 200), "boreholes", lambda study: study.everything().run(), ("study",)),
    "Factors": Feature(factors, (4, 12), "factors", lambda study: study.everything().run(), ("study",)),
    "Sweep": Feature(runs, (81, 729), "runs", lambda study: study.sweep().run(), ("sweep",)),
    "Comparison": Feature(runs, (81, 729), "runs", lambda study: study.comparison().run(), ("compare",), "sweep"),
    "Tuning": Feature(runs, (81, 729), "runs", lambda s: s.tuning(Protocol(10, 2, ("TPE",))).run(), TUNING, "sweep"),
    "Transient": Feature(transient, (10_000, 100_000), "nodes", _solved, ("solve",)),
    "Non-Darcy": Feature(pipes, (20_000, 200_000), "nodes", _solved, ("solve",)),
    "3-D view": Feature(mesh, (50_000, 500_000), "nodes", lambda s: scene_html(scene(s.solution().run())), (), "solve"),
    "Report": Feature(
        boreholes, (20, 200), "boreholes", lambda s: s.report().run(), ("report", "-o", "report.html"), "study"
    ),
}


def seconds(feature: Feature, size: int, scratch: Path, library: bool) -> float:
    folder = scratch / f"{feature.write.__name__} {size}"
    if not folder.exists():
        feature.write(folder, size)
    cache = folder / "cache"
    if feature.before:
        seeplab(feature.before, folder, cache=cache)
    if feature.command and not library:
        name, *options = (folder / each if each.endswith(".html") else each for each in feature.command)
        return seeplab(name, folder, *options, cache=cache).seconds
    begun = time.perf_counter()
    feature.call(Study.open(folder, cache))
    return time.perf_counter() - begun


def main(names: Annotated[list[str] | None, typer.Argument()] = None, library: bool = False) -> None:
    header("Feature", "Usual", "Time", "Large", "Time", "Ratio")
    with TemporaryDirectory() as scratch:
        for name in names or FEATURES:
            feature = FEATURES[name]
            usual, large = (seconds(feature, size, Path(scratch), library) for size in feature.sizes)
            sizes = [f"{size:,} {feature.unit}" for size in feature.sizes]
            row(name, sizes[0], f"{usual:.1f} s", sizes[1], f"{large:.1f} s", f"{large / usual:.1f}×")


if __name__ == "__main__":
    typer.run(main)
