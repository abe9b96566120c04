"""How far the results are from those of an infinitely fine mesh."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.execution.progress import Progress
from seeplab.execution.step import Step
from seeplab.execution.store import key
from seeplab.results.kinds import structures_of
from seeplab.results.outputs import declared, outputs
from seeplab.rounded import Rounded
from seeplab.sampling.sweep import state_key, view_key
from seeplab.site.plan import NATURAL
from seeplab.site.targets import with_value
from seeplab.steps.context import Context
from seeplab.steps.mesh_error import RATIO, extrapolate
from seeplab.steps.solving import solution
from seeplab.units import DAY
from seeplab.words import describe

if TYPE_CHECKING:
    import pandas as pd

DENSITIES = {"Coarser": 1 / RATIO, "This mesh": 1.0, "Finer": RATIO}


@dataclass(frozen=True, eq=False)
class MeshCheck:
    nodes: dict[str, int]
    values: dict[Column, tuple[float, ...]]
    """On each mesh, from coarse to fine."""
    crown: dict[str, tuple[Floats, Floats]]
    """For each mesh, a structure's `mesh_profile`: x and the pressure head in metres above a tunnel's crown."""
    predicted: frozenset[str] = frozenset()
    """The ids of the outputs that matter most, of which the summary names one."""

    def __repr__(self) -> str:
        return describe(self, nodes=self.nodes, outputs=len(self.values))

    @cached_property
    def _limits(self) -> tuple[Floats, Floats]:
        levels = np.array([column.kind == "level" for column in self.values], bool)
        return extrapolate(np.reshape(list(self.values.values()), (-1, 3)).T, levels)

    @property
    def converged(self) -> dict[Column, float]:
        """The estimate of each output on an infinitely fine mesh."""
        return dict(zip(self.values, self._limits[0].tolist(), strict=True))

    @property
    def errors(self) -> dict[Column, float]:
        """Of the project's mesh: in metres for a level, with its scatter, and otherwise as a part of the limit."""
        errors = {}
        for (column, values), limit, sd in zip(self.values.items(), *self._limits, strict=True):
            off = abs(values[1] - limit)
            errors[column] = float(np.hypot(off, sd) if column.kind == "level" else off / max(abs(limit), 1e-30))
        return errors

    @property
    def outputs(self) -> "pd.DataFrame":
        import pandas as pd

        errors, converged = self.errors, self.converged
        rows = [
            (column.label, *values, converged[column], _error_cell(column, errors[column]))
            for column, values in self.values.items()
        ]
        return pd.DataFrame(rows, columns=["Output", *DENSITIES, "Converged (estimate)", "Error of this mesh"])

    @property
    def summary(self) -> str:
        errors = self.errors
        levels = [error for column, error in errors.items() if column.kind == "level"]
        flows = [column for column in errors if column.kind == "flow"]
        parts = [f"{max(levels):.2f} m rms in the worst borehole's level"] if levels else []
        if flows:
            main = max(flows, key=lambda column: (column.id in self.predicted, abs(self.values[column][1])))
            named = main.name.lower() if main.id in self.predicted else "the largest flow"
            parts.append(f"{errors[main]:.1%} in {named}")
        nodes = self.nodes["This mesh"]
        return f"On {nodes:,} nodes the mesh's estimated error is {' and '.join(parts) or 'nil: the site is at rest'}."

    def as_json(self) -> dict[str, Any]:
        errors = self.errors
        found = {
            column.name: {"id": column.id, "unit": column.unit, "values": list(values), "error": errors[column]}
            for column, values in self.values.items()
        }
        return {"nodes": list(self.nodes.values()), "outputs": found}


def _error_cell(column: Column, error: float) -> Rounded:
    if column.kind == "level":
        return Rounded.of(f"{error:.2f} m", error, "m")
    return Rounded.of(f"{error:.1%}", 100 * error, "%")


def mesh_check(context: Context, stage: str = NATURAL) -> Step[MeshCheck]:
    project = context.modelled

    def compute(progress: Progress) -> MeshCheck:
        nodes, crown, rows = {}, {}, list[dict[Column, float]]()
        for name, density in DENSITIES.items():
            progress(len(rows), len(DENSITIES))
            solved = solution(context, stage, with_value(project, "mesh.refine", project.mesh.refine * density)).run()
            nodes[name] = solved.nodes
            rows.append(outputs(solved))
            for structure in structures_of(solved.site):
                if profile := structure.mesh_profile(solved):
                    crown[name] = profile
        values = {column: tuple(row[column] for row in rows) for column in rows[0]}
        floor = 1e-6 * solved.budget_scale * DAY
        telling = {
            column: own
            for column, own in values.items()
            if np.isfinite(own).all()
            and (column.dry_below is None or min(own) > column.dry_below)
            and (column.kind == "level" or max(map(abs, own)) > (floor if column.unit == "m³/d" else 0))
        }
        return MeshCheck(nodes, telling, crown, frozenset(each.id for each in declared(solved.site) if each.predicted))

    return Step(
        "Mesh check", key("mesh check", 4, state_key(project.site(stage)), view_key(project)), context.store, compute
    )
