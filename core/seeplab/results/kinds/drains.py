"""A row of drain holes. Like every outlet it has its outflow."""

from seeplab.results.kinds.base import StructureKind
from seeplab.site.structures import DrainRow


class DrainRowKind(StructureKind[DrainRow]):
    order = 40
