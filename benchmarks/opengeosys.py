"""One tunnel record as an OpenGeoSys model, on SeepLab's own mesh with the same cells and fixed heads."""

from pathlib import Path

import numpy as np
import pyvista as pv

from seeplab.arrays import Floats
from seeplab.discretize.mixing import slot_conductivities
from seeplab.results.solution import Solution

SETTINGS = {
    "CG, diagonal": ("CG", "DIAGONAL"),
    "BiCGSTAB, diagonal": ("BiCGSTAB", "DIAGONAL"),
    "BiCGSTAB, ILUT": ("BiCGSTAB", "ILUT"),
}
_PROJECT = """<OpenGeoSysProject>
<meshes><mesh>ground.vtu</mesh><mesh>fixed.vtu</mesh></meshes>
<processes><process>
  <name>flow</name><type>STEADY_STATE_DIFFUSION</type><integration_order>2</integration_order>
  <process_variables><process_variable>head</process_variable></process_variables>
</process></processes>
<media><medium id="0"><phases/><properties>
  <property><name>diffusion</name><type>Parameter</type><parameter_name>k</parameter_name></property>
  <property><name>reference_temperature</name><type>Constant</type><value>293</value></property>
</properties></medium></media>
<time_loop>
  <processes><process ref="flow">
    <nonlinear_solver>picard</nonlinear_solver>
    <convergence_criterion><type>DeltaX</type><norm_type>NORM2</norm_type><abstol>1e9</abstol></convergence_criterion>
    <time_discretization><type>BackwardEuler</type></time_discretization>
    <time_stepping><type>SingleStep</type></time_stepping>
  </process></processes>
  <output>
    <type>VTK</type><prefix>out</prefix><suffix>_{{:timestep}}</suffix><compress_output>false</compress_output>
    <variables><variable>head</variable></variables>
  </output>
</time_loop>
<parameters>
  <parameter><name>k</name><type>MeshElement</type><field_name>k</field_name></parameter>
  <parameter><name>zero</name><type>Constant</type><value>0</value></parameter>
  <parameter><name>level</name><type>MeshNode</type><mesh>fixed</mesh><field_name>level</field_name></parameter>
</parameters>
<process_variables><process_variable>
  <name>head</name><components>1</components><order>1</order><initial_condition>zero</initial_condition>
  <boundary_conditions><boundary_condition>
    <mesh>fixed</mesh><type>Dirichlet</type><parameter>level</parameter>
  </boundary_condition></boundary_conditions>
</process_variable></process_variables>
<nonlinear_solvers><nonlinear_solver>
  <name>picard</name><type>Picard</type><max_iter>2</max_iter><linear_solver>linear</linear_solver>
</nonlinear_solver></nonlinear_solvers>
<linear_solvers><linear_solver><name>linear</name><eigen>
  <solver_type>{}</solver_type><precon_type>{}</precon_type>
  <max_iteration_step>20000</max_iteration_step><error_tolerance>1e-8</error_tolerance>
</eigen></linear_solver></linear_solvers>
</OpenGeoSysProject>
"""


def write(solution: Solution, folder: Path, setting: str) -> Path:
    """Only the problem is taken from `solution`. The result is the project file."""
    mesh, limits = solution.mesh, solution.problem.boundary
    folder.mkdir(parents=True, exist_ok=True)
    ground = pv.UnstructuredGrid({pv.CellType.HEXAHEDRON: mesh.cells}, mesh.points)
    if ground.compute_cell_sizes(length=False, area=False)["Volume"].sum() < 0:
        ground = pv.UnstructuredGrid({pv.CellType.HEXAHEDRON: np.roll(mesh.cells, 4, axis=1)}, mesh.points)
    ground.cell_data["k"] = np.exp(np.log(slot_conductivities(solution.site, mesh)[0]).mean(1))
    ground.save(folder / "ground.vtu")
    nodes = np.flatnonzero(limits.fixed)
    fixed = pv.UnstructuredGrid({pv.CellType.VERTEX: np.arange(len(nodes))}, mesh.points[nodes])
    fixed.point_data["bulk_node_ids"] = nodes.astype(np.uint64)
    fixed.point_data["level"] = (limits.pressure + mesh.points[:, 2])[nodes]
    fixed.save(folder / "fixed.vtu")
    (folder / "tunnel.prj").write_text(_PROJECT.format(*SETTINGS[setting]))
    return folder / "tunnel.prj"


def heads(project: Path) -> Floats:
    return np.asarray(pv.read(project.parent / "out_1.vtu")["head"])
