"""A grout curtain, cutoff or pile wall: the leakage past it, and the gradient through it."""

from collections.abc import Iterator

from seeplab.results import dams
from seeplab.results.kinds.base import StructureKind
from seeplab.results.kinds.dam import EXIT_GRADIENT, LEAKAGE
from seeplab.results.output import Output
from seeplab.results.solution import Solution
from seeplab.site.structures import Curtain


def _gradient(solution: Solution) -> float:
    return max(dams.curtain_gradients(solution).values(), default=0)


GRADIENT = Output(
    "curtain_gradient",
    "Curtain gradient",
    "",
    "gradient",
    _gradient,
    rank=11,
    limits=("curtain_gradient",),
    predicted=True,
)


class CurtainKind(StructureKind[Curtain]):
    order = 10

    def outputs(self) -> Iterator[Output]:
        yield from (LEAKAGE, EXIT_GRADIENT, GRADIENT)
