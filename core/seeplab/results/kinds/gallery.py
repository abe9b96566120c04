"""A drainage gallery. Like every outlet it has its outflow, and its lining carries a pressure."""

from collections.abc import Iterator

from seeplab.results import tunnels
from seeplab.results.kinds.base import StructureKind
from seeplab.results.output import Output
from seeplab.site.waters import Gallery


class GalleryKind(StructureKind[Gallery]):
    noun, order = "Gallery", 50

    def outputs(self) -> Iterator[Output]:
        if self.part.lining:
            yield Output(
                f"lining_pressure:{self.name}",
                f"{self.name}: pressure on the lining",
                "m",
                "length",
                lambda solution: tunnels.inflow(solution, self.name).lining_pressure,
                limits=("lining_pressure",),
                remedy="a drained lining",
            )
