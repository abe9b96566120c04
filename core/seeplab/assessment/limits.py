"""The design checks: each limit, where its default comes from, and the verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.errors import InputError
from seeplab.flow.pipes import GRAVITY
from seeplab.site.project import Project
from seeplab.site.units import SIZE


@dataclass(frozen=True)
class Rule:
    field: str
    """Of the project's limits."""
    default: Callable[[Project], float]
    """In the unit of the output's column."""
    source: str


def _half_uplift(project: Project) -> float:
    dam = project.dam
    return float(f"{GRAVITY * (dam.crest - dam.base) * dam.base_width / 4:.3g}") if dam else np.inf


RULES = {
    "Leakage": Rule(
        "leakage", lambda _: 432.0, "Assumed: 5 L/s, a placeholder. What may be lost depends on the reservoir's inflow."
    ),
    "Curtain gradient": Rule(
        "curtain_gradient",
        lambda _: 30.0,
        "The upper end of the 10 to 30 that the published study behind the reservoir example allows.",
    ),
    "Exit gradient": Rule(
        "exit_gradient",
        lambda _: 0.5,
        "Assumed: half the gradient of about 1 that lifts a loose soil. Rock bears more.",
    ),
    "Uplift": Rule(
        "uplift",
        _half_uplift,
        "Assumed: half the uplift of a head that falls straight from the crest's level at the heel to zero at the toe.",
    ),
    "Inflow of the grouted reach": Rule(
        "inflow", lambda _: 3.0, "Assumed: 208 L/min per 100 m, a placeholder for the contract's figure."
    ),
    "Pressure on the ring": Rule(
        "ring_pressure", lambda _: 100.0, "Assumed: about 1 MPa, a placeholder for what the ring and lining can carry."
    ),
}
RULES["Inflow per metre dug"] = RULES["Inflow of the grouted reach"]
"""A tunnel without a ring has this in its place."""
OWN = "Set in this project."


@dataclass(frozen=True)
class Limit:
    column: Column
    field: str
    value: float
    """In the column's unit."""
    source: str

    @property
    def own(self) -> bool:
        return self.source == OWN

    @property
    def assumed(self) -> bool:
        return self.source.startswith("Assumed")


def limits(project: Project, columns: Sequence[Column]) -> dict[Column, Limit]:
    """For those of the columns that have one."""
    found = {}
    for column in columns:
        if rule := RULES.get(column.name):
            own = getattr(project.limits, rule.field)
            value = rule.default(project) if own is None else float(f"{own / SIZE.get(column.unit, 1.0):.10g}")
            found[column] = Limit(column, rule.field, value, rule.source if own is None else OWN)
    return found


def with_limits(project: Project, values: Mapping[Limit, float | None]) -> Project:
    """Each value is in its column's unit. None brings back the default."""
    changes = {}
    for limit, value in values.items():
        if value is not None and not 0 < value < np.inf:
            raise InputError(f"The limit on {limit.column.name.lower()} must be above zero.", f"limits.{limit.field}")
        changes[limit.field] = value and float(f"{value * SIZE.get(limit.column.unit, 1.0):.12g}")
    return project.model_copy(update={"limits": project.limits.model_copy(update=changes)})


@dataclass(frozen=True, eq=False)
class Verdict:
    limit: Limit
    value: float
    draws: Floats | None = None
    """Of the value, under the posterior of an inversion."""

    @property
    def chance(self) -> float | None:
        """Of exceeding the limit."""
        return None if self.draws is None else float(np.mean(self.draws > self.limit.value))

    @property
    def name(self) -> str:
        return self.limit.column.name

    @property
    def passed(self) -> bool:
        return self.value <= self.limit.value

    @property
    def margin(self) -> float:
        """The part of the limit that is left; negative once it is exceeded."""
        return 1 - self.value / self.limit.value
