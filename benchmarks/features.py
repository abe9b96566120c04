"""The features that width.py times: for each a project of any size, and the way to it by each interface."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from valley import MATERIALS, edit, open_project, write_valley

from seeplab.discretize.meshing import new_mesh
from seeplab.figures.scene.view import scene, scene_html
from seeplab.results.steady import solve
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
    edit(folder, boreholes=[{"name": f"B{i}", "x": x, "y": y} for i, (x, y) in enumerate(places.tolist())])
    _measure(folder)


def _measure(folder: Path) -> None:
    """Give each borehole the level that the site has there."""
    site = open_project(folder).site()
    holes, levels = [{"name": hole.name, "x": hole.x, "y": hole.y} for hole in site.boreholes], solve(site).levels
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
    _measure(folder)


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


def _meshed(study: Study) -> object:
    return new_mesh(study.context.modelled.site())


def _solved(study: Study) -> object:
    return study.solution().run().levels


def _studied(study: Study) -> object:
    return study.everything().run()


def _tuned(study: Study) -> None:
    """The screen has no choice of methods, so this short search is kept in the place of the one that it opens with."""
    study.context.store.put(study.tuning().key, study.tuning(Protocol(10, 2, ("TPE",))).run())


def _drawn(study: Study) -> object:
    return scene_html(scene(study.solution().run()))


@dataclass(frozen=True)
class Feature:
    write: Callable[[Path, int], None]
    sizes: tuple[int, int]
    unit: str
    call: Callable[[Study], object]
    command: str
    """Empty where no command does this alone."""
    screen: str
    before: str = ""
    """A command that is run first, off the clock."""


_NODES, _BOREHOLES, _RUNS = (100_000, 1_000_000), (20, 200), (81, 729)
FEATURES = {
    "Meshing": Feature(mesh, _NODES, "nodes", _meshed, "", "Geology"),
    "Terrain": Feature(terrain, (400_000, 4_000_000), "cells", _solved, "solve", "Geology"),
    "Boreholes": Feature(boreholes, _BOREHOLES, "boreholes", _studied, "study", "Inversion"),
    "Factors": Feature(factors, (4, 12), "factors", _studied, "study", "Inversion"),
    "Sweep": Feature(runs, _RUNS, "runs", lambda study: study.table().run(), "sweep", "FE runs"),
    "Comparison": Feature(runs, _RUNS, "runs", lambda study: study.comparison().run(), "compare", "Models", "sweep"),
    "Tuning": Feature(runs, _RUNS, "runs", _tuned, "tune --candidates=10 --splits=2 --method=TPE", "Tuning", "sweep"),
    "Transient": Feature(transient, (10_000, 100_000), "nodes", _solved, "solve", "Seepage"),
    "Non-Darcy": Feature(pipes, (20_000, 200_000), "nodes", _solved, "solve", "Seepage"),
    "3-D view": Feature(mesh, _NODES, "nodes", _drawn, "", "Seepage", "solve"),
    "Report": Feature(
        boreholes, _BOREHOLES, "boreholes", lambda s: s.report().run(), "report -o report.html", "Report", "study"
    ),
}
