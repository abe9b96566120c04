"""A well. Like every outlet it has its outflow."""

import numpy as np

from seeplab.results.kinds.base import Detail, StructureKind
from seeplab.site.waters import Well


class WellKind(StructureKind[Well]):
    noun, order = "Well", 60

    @property
    def gives_a_flow(self) -> bool:
        return self.part.rate is not None

    def detail(self) -> Detail:
        """Rings round it, each wider than the last."""
        well, domain = self.part, self.site.domain
        angles = np.linspace(0, 2 * np.pi, 9) + np.pi / 8
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        radii = np.geomspace(well.radius, min(np.ptp(domain.x), np.ptp(domain.y)) / 40 + 2 * well.radius, 6)
        return Detail(
            points=np.vstack([[0, 0], *(radius * circle[:-1] for radius in radii)]) + np.array([well.x, well.y])
        )
