"""A drainage gallery. Like every outlet it has its outflow."""

from seeplab.results.kinds.base import StructureKind
from seeplab.site.waters import Gallery


class GalleryKind(StructureKind[Gallery]):
    noun, order = "Gallery", 50
