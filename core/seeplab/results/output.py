"""The description of one number that is read from a solution."""

from collections.abc import Callable
from dataclasses import dataclass

from seeplab.columns import Column, Kind
from seeplab.results.solution import Solution


@dataclass(frozen=True, eq=False)
class Output:
    id: str
    """How code and scripts refer to it, as in "leakage", "level:ZK115" or "outflow:River". It never changes."""
    name: str
    """What people read. It can be reworded."""
    unit: str
    kind: Kind
    read: Callable[[Solution], float | None]
    """Its value in SI units, or None where it does not apply."""
    rank: int | None = None
    """Its place among the key figures of a what-if, lowest first. Without a rank it is not one of them."""
    limits: tuple[str, ...] = ()
    """The keys of `[limits]` that make it a design check. The first that is set holds it."""
    remedy: str = "a tighter grout"
    """What else may meet its limit where more grouting does not."""
    predicted: bool = False
    """Whether an inversion carries its uncertainty to it."""
    main: bool = False
    """Whether surrogates are compared on it. If no output says so, they are compared on the borehole levels."""
    applies: bool = True
    """False if it has no value in this site as it stands, like a grout ring's load before the face has reached it."""
    condition: str = ""
    """When it applies, for one that may not: "the face is in the grout ring"."""
    dry_below: float | None = None
    """For a level: the elevation in metres at or below which its borehole is dry."""

    @property
    def column(self) -> Column:
        return Column(self.name, self.unit, "output", self.kind, main=self.main, dry_below=self.dry_below, id=self.id)


def level_id(borehole: str) -> str:
    return f"level:{borehole}"


def outflow_id(outlet: str) -> str:
    """Of the flow out of the ground at an entry of the water budget, or through a conduit."""
    return f"outflow:{outlet}"
