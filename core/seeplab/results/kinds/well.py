"""A well. Like every outlet it has its outflow."""

from seeplab.results.kinds.base import StructureKind
from seeplab.site.waters import Well


class WellKind(StructureKind[Well]):
    order = 60
