"""What a kind of structure can declare. Everything has a default, so a kind states only what it has."""

from collections.abc import Iterable
from typing import Any, ClassVar, Generic, TypeVar, get_args

from seeplab.results.output import Output
from seeplab.site.site import Site, Structure

Part = TypeVar("Part")

KINDS: "dict[type, type[StructureKind[Any]]]" = {}
"""Each kind, by the class of its entry in the project file."""


class StructureKind(Generic[Part]):
    """A subclass such as `class WellKind(StructureKind[Well])` is a kind, and an instance is one structure in its site.

    `part` is the structure's entry in the project file, and `path` the start of the targets of its numbers.
    """

    order: ClassVar[int] = 100
    """Kinds with a lower number come first in tables and among the sliders."""

    def __init_subclass__(cls) -> None:
        (part,) = get_args(cls.__orig_bases__[0])  # type: ignore[attr-defined]
        KINDS[part] = cls

    def __init__(self, site: Site, structure: Structure) -> None:
        self.site, self.structure, self.name, self.path = site, structure, structure.name, structure.path
        self.part: Part = structure.part

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.path}>"

    def outputs(self) -> Iterable[Output]:
        """Its results, with their design checks. Structures that give the same id share one output."""
        return ()
