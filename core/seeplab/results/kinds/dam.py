"""A dam: the leakage past it, the exit gradient below it, and the uplift on its base."""

from collections.abc import Iterator

import numpy as np

from seeplab.geometry.polylines import offset_line, points_beside
from seeplab.results import dams
from seeplab.results.kinds.base import Detail, Load, StructureKind, highest_waters
from seeplab.results.output import Output
from seeplab.results.solution import Solution
from seeplab.site import layout
from seeplab.site.flooding import waters_at
from seeplab.site.structures import Dam

_CLEAR = 0.5
"""The metres upstream of a dam at which its reservoir is looked for."""


def _leakage(solution: Solution) -> float | None:
    return found.total if (found := dams.leakage(solution)) else None


def _exit_gradient(solution: Solution) -> float | None:
    return found.value if (found := dams.exit_gradient(solution)) else None


def _uplift(solution: Solution) -> float | None:
    return found.force if (found := dams.uplift(solution)) else None


_DRAINS = "deeper or closer drains"
LEAKAGE = Output("leakage", "Leakage", "m³/d", "flow", _leakage, rank=10, limits=("leakage",), predicted=True)
EXIT_GRADIENT = Output(
    "exit_gradient", "Exit gradient", "", "gradient", _exit_gradient, rank=12, limits=("exit_gradient",), remedy=_DRAINS
)
UPLIFT = Output("uplift", "Uplift", "kN/m", "force", _uplift, rank=13, limits=("uplift",), remedy=_DRAINS)


class DamKind(StructureKind[Dam]):
    noun, order = "Dam", 20

    def outputs(self) -> Iterator[Output]:
        yield from (LEAKAGE, EXIT_GRADIENT, UPLIFT)

    def loads(self) -> Iterator[Load]:
        """The water at its heel, or else the site's highest, up to the crest."""
        site, dam = self.site, self.part
        sweep, section = layout.dam_sweep(site, dam), layout.highest_section(site, dam)
        x, y = points_beside(sweep.axis, [section.chainage], sweep.offsets[0] - _CLEAR).T
        (index,), _ = waters_at(site, x, y)
        for water in [site.waters[index]] if index >= 0 else highest_waters(site)[:1]:
            yield Load(water, highest=dam.crest_level)

    def detail(self) -> Detail:
        sweep = layout.dam_sweep(self.site, self.part)
        lines = [offset_line(sweep.axis, offset) for offset in np.unique([*sweep.offsets, *self.part.crest_offsets])]
        x, y, _ = layout.highest_section(self.site, self.part).heel
        return Detail(lines, x=[x], y=[y])
