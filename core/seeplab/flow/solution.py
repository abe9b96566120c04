"""The state of a flow problem, with its flows and its water budget."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.flow.problem import FlowProblem, Roles

BALANCE_TOLERANCE = 1e-6
"""As a part of the throughflow."""
STORAGE = "storage"
"""The budget's name for what the ground gives up in a time step."""
RUNOFF = "runoff"
"""Its name for the rain that the ground cannot take."""


@dataclass(frozen=True, eq=False, repr=False)
class FlowSolution:
    """All that follows from a problem and its state, worked out on first use.

    Args:
        problem: with the conductances that its flow law gives at this state.
        state: (nodes,) in m, the u of `seeplab.flow.problem`.
    """

    problem: FlowProblem
    state: Floats

    def __repr__(self) -> str:
        return f"FlowSolution({self.nodes:,} nodes, throughflow {self.throughflow:.3g} m³/s)"

    @property
    def nodes(self) -> int:
        """The number of nodes."""
        return len(self.state)

    @cached_property
    def roles(self) -> Roles:
        """Which nodes are saturated, dry and seeping."""
        return self.problem.roles(self.state >= 0)

    @cached_property
    def fields(self) -> tuple[Floats, Floats]:
        """Each (nodes,): the pressure head in m, which is zero in dry ground, and the saturation."""
        return self.problem.split(self.state, self.roles)

    @cached_property
    def drops(self) -> Floats:
        """(edges,) in m: the fall in head from each edge's head to its tail."""
        return self.problem.state_drops(self.state, self.roles)

    @cached_property
    def edge_flows(self) -> Floats:
        """(edges,) in m³/s, from each edge's tail to its head."""
        return -self.problem.state_flows(self.state, self.roles)

    @cached_property
    def residual(self) -> Floats:
        """(nodes,) in m³/s: see `FlowProblem.residual`."""
        return self.problem.residual(self.state, self.roles)

    @cached_property
    def reactions(self) -> Floats:
        """(nodes,) in m³/s, inwards at fixed heads and seepage faces. Being residuals, they conserve water exactly."""
        return np.where(self.problem.boundary.fixed | self.roles.seeping, self.residual, 0)

    @cached_property
    def runoff(self) -> Floats:
        """(nodes,) in m³/s, never positive: the part of the `reactions` that is rain which never entered the ground."""
        return np.clip(self.reactions, -self.problem.boundary.rain, 0) * self.roles.seeping

    @cached_property
    def _facing(self) -> Floats:
        return self.problem.facing(self.state, self.roles)

    @cached_property
    def inflows(self) -> Floats:
        """(nodes,) in m³/s: the reactions and the flows through leaky boundaries. Given flows are not among them."""
        inflows = self.reactions.copy()
        for source in self.problem.boundary.sources:
            if source.conductance is not None:
                np.add.at(inflows, source.nodes, source.inflows(self._facing))
        return inflows

    @cached_property
    def released(self) -> Floats:
        """(nodes,) in m³/s, from storage."""
        storage = self.problem.storage
        return storage.held - self.problem.stored(*self.fields) if storage else np.zeros(self.nodes)

    def budget_of(self, nodes: Mask) -> dict[str, float]:
        """The net m³/s that each boundary, each source and the storage give to the marked `nodes`, by name."""
        boundary = self.problem.boundary
        reactions = self.reactions - self.runoff if boundary.rains else self.reactions
        sums = np.bincount(boundary.owner + 1, reactions * nodes, len(boundary.names) + 1)[1:]
        budget = dict(zip(boundary.names, sums, strict=True))
        for source in boundary.sources:
            budget[source.name] = budget.get(source.name, 0) + source.inflows(self._facing)[nodes[source.nodes]].sum()
        if boundary.rains:
            budget[RUNOFF] = self.runoff[nodes].sum()
        if self.problem.storage:
            budget[STORAGE] = self.released[nodes].sum()
        return {name: float(flow) + 0.0 for name, flow in budget.items()}

    @cached_property
    def budget(self) -> dict[str, float]:
        """The net m³/s into the whole network, by name."""
        return self.budget_of(np.ones(self.nodes, bool))

    @cached_property
    def throughflow(self) -> float:
        """All that enters, in m³/s."""
        given = [source.rate for source in self.problem.boundary.sources if source.conductance is None]
        return float(sum(np.maximum(term, 0).sum() for term in (self.inflows, self.released, *given)))

    @cached_property
    def roundoff(self) -> float:
        """The flow in m³/s that rounding the heads alone can cause."""
        size = self.problem.diagonal * (abs(self.fields[0]) + self.problem.network.height)
        return float(np.finfo(float).eps * np.linalg.norm(size + abs(self.problem.source)))

    @property
    def balanced(self) -> bool:
        """Whether water is conserved node by node, not just in the sum."""
        misfit, roundoff = self.residual[self.roles.saturated | self.roles.dry], self.roundoff
        allowed = BALANCE_TOLERANCE * self.throughflow
        return bool(np.linalg.norm(misfit) <= allowed + 10 * roundoff and abs(misfit.sum()) <= allowed + roundoff)
