"""A dam: the leakage past it, the exit gradient below it, and the uplift on its base."""

from collections.abc import Iterator

from seeplab.results import dams
from seeplab.results.kinds.base import StructureKind
from seeplab.results.output import Output
from seeplab.results.solution import Solution
from seeplab.site.structures import Dam


def _leakage(solution: Solution) -> float | None:
    return found.total if (found := dams.leakage(solution)) else None


def _exit_gradient(solution: Solution) -> float | None:
    return found.value if (found := dams.exit_gradient(solution)) else None


def _uplift(solution: Solution) -> float | None:
    return found.force if (found := dams.uplift(solution)) else None


LEAKAGE = Output("leakage", "Leakage", "m³/d", "flow", _leakage, rank=10, limits=("leakage",), predicted=True)
EXIT_GRADIENT = Output(
    "exit_gradient", "Exit gradient", "", "gradient", _exit_gradient, rank=12, limits=("exit_gradient",)
)
UPLIFT = Output("uplift", "Uplift", "kN/m", "force", _uplift, rank=13, limits=("uplift",))


class DamKind(StructureKind[Dam]):
    order = 20

    def outputs(self) -> Iterator[Output]:
        yield from (LEAKAGE, EXIT_GRADIENT, UPLIFT)
