"""Where water enters and leaves a network, and under which name the budget lists it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from seeplab.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Source:
    """An inflow of `rate` - `conductance` × p at each of its nodes, where p is the node's pressure head.

    With no conductance it is a given flow, such as recharge or a pump. With one it is a leaky boundary, whose rate is
    the conductance times the pressure head outside. A dry node has p = 0, so a perched bed leaks at most that rate.

    Args:
        name: its entry in the budget.
        nodes: (n,), which may repeat.
        rate: (n,) in m³/s.
        conductance: (n,) in m²/s.
    """

    name: str
    nodes: Ints
    rate: Floats
    conductance: Floats | None = None

    def inflows(self, p: Floats) -> Floats:
        """(n,) in m³/s, for the pressure heads `p` of all the network's nodes."""
        return self.rate if self.conductance is None else self.rate - self.conductance * p[self.nodes]


@dataclass(frozen=True, eq=False, repr=False)
class Boundary:
    """The boundary conditions. Where none is given, no water crosses.

    Args:
        names: the entries of the budget, in order. A source with another name is listed after them.
        owner: (nodes,) the index in `names` to which the flow at a fixed or exposed node counts, or -1.
        fixed: (nodes,) marks those that are held at a head.
        pressure: (nodes,) their pressure heads in m, and zero elsewhere.
        exposed: (nodes,) marks the seepage faces, where water can leave at zero pressure but cannot enter.
        sources: given flows and leaky boundaries.
        spill: nodes in the air, and those that their water runs down to, where it may soak in again.
        unreached: (nodes,) marks ground that no water reaches. It is fixed at one head, which means nothing.
        rains: the names of the sources that fall on seepage faces, if the budget is to list what runs off.
    """

    names: list[str]
    owner: Ints
    fixed: Mask
    pressure: Floats
    exposed: Mask
    sources: tuple[Source, ...] = ()
    spill: tuple[Ints, Ints] = field(default_factory=lambda: (np.empty(0, int), np.empty(0, int)))
    unreached: Mask = field(default_factory=lambda: np.array(False))
    rains: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Boundary({np.count_nonzero(self.fixed):,} fixed nodes, {np.count_nonzero(self.exposed):,} exposed)"

    @cached_property
    def supply(self) -> Floats:
        """(nodes,) in m³/s: what the sources give at zero pressure."""
        supply = np.zeros(len(self.fixed))
        for source in self.sources:
            np.add.at(supply, source.nodes, source.rate)
        return supply

    @cached_property
    def rain(self) -> Floats:
        """(nodes,) in m³/s: what the `rains` give."""
        rain = np.zeros(len(self.fixed))
        for source in self.sources:
            if source.name in self.rains:
                np.add.at(rain, source.nodes, source.rate)
        return np.maximum(rain, 0)

    @cached_property
    def leakage(self) -> Floats:
        """(nodes,) in m²/s: the conductance to the waters outside leaky boundaries."""
        leakage = np.zeros(len(self.fixed))
        for source in self.sources:
            if source.conductance is not None:
                np.add.at(leakage, source.nodes, source.conductance)
        return leakage
