"""What is unknown, what was read, and the model that links the two.

Every method works on points u of the unit cube: each unknown runs from 0 to 1 over its range, on its own scale.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.columns import Column
from seeplab.errors import InputError
from seeplab.observation import Observation, Probe
from seeplab.surrogates.encoding import from_scale, to_scale

if TYPE_CHECKING:
    from seeplab.table import Table

NO_UNKNOWNS = "Nothing is unknown, so there is nothing to invert: give a conductivity a range."
NO_READINGS = "There are no readings to invert: give a borehole a measured level, or add a reading."
PRIOR_PRECISION = 12.0
"""One over the variance of a coordinate that is uniform on the cube."""
_DIFFERENCE = 0.005


class Forward(Protocol):
    """The full model. `values` holds the unknowns by name, in their columns' units."""

    def evaluate(self, values: Mapping[str, float], probes: Sequence[Probe]) -> Floats: ...

    def jacobian(self, values: Mapping[str, float], probes: Sequence[Probe], unknowns: Sequence[str]) -> Floats:
        """d probe / d ln(value), one row a probe."""


@dataclass(frozen=True)
class Space:
    columns: tuple[Column, ...]

    @classmethod
    def of(cls, table: "Table") -> Self:
        """The table's unknowns. One without bounds of its own keeps to what the table covers."""
        columns = []
        for column in table.with_role("unknown"):
            low, high = column.bounds or (table.frame[column.name].min(), table.frame[column.name].max())
            if not low < high:
                raise InputError(f"The unknown '{column.name}' has one value in every run: give it a range.")
            columns.append(replace(column, bounds=(float(low), float(high))))
        if not columns:
            raise InputError(NO_UNKNOWNS)
        return cls(tuple(columns))

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def logged(self) -> Mask:
        return np.array([column.log for column in self.columns])

    @cached_property
    def _ends(self) -> Floats:
        return np.array([column.bounds for column in self.columns], float).T

    @cached_property
    def spans(self) -> Floats:
        """Each range's length, in natural logarithms where it is on a log scale."""
        return np.ptp(to_scale(self._ends, self.logged), axis=0)

    def values(self, u: Floats) -> Floats:
        scaled = to_scale(self._ends[0], self.logged) + u * self.spans
        return np.clip(from_scale(scaled, self.logged), *self._ends)

    def named(self, u: Floats) -> dict[str, float]:
        return dict(zip(self.names, self.values(u).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Anchor:
    """A point at which the model's values, and their derivatives by u, are known."""

    u: Floats
    values: Floats
    jacobian: Floats
    exact: bool = True
    """Whether the derivatives are the model's own, and not an emulator's."""


def anchor(forward: Forward, space: Space, probes: Sequence[Probe], u: Floats) -> Anchor:
    """Unknowns that are not on a log scale may move the mesh or pass through zero, so they are differenced."""
    named = space.named(u)
    values, jacobian = forward.evaluate(named, probes), np.empty((len(probes), len(space)))
    if logs := [column.name for column in space.columns if column.log]:
        jacobian[:, space.logged] = forward.jacobian(named, probes, logs) * space.spans[space.logged]
    for i in np.flatnonzero(~space.logged).tolist():
        moved, step = nudged(u, i)
        jacobian[:, i] = (forward.evaluate(space.named(moved), probes) - values) / step
    return Anchor(u, values, jacobian)


def nudged(u: Floats, index: int) -> tuple[Floats, float]:
    """`u` a small step along one coordinate, into the cube, and that step."""
    step = float(np.copysign(_DIFFERENCE, 0.5 - u[index]))
    return u + step * np.eye(len(u))[index], step


@dataclass(frozen=True, eq=False)
class Problem:
    space: Space
    observations: tuple[Observation, ...]
    columns: tuple[Column, ...]
    """The output behind each observation."""

    @classmethod
    def of(cls, space: Space, outputs: Sequence[Column], observations: Sequence[Observation]) -> Self:
        if not observations:
            raise InputError(NO_READINGS)
        named = {column.name: column for column in outputs}
        return cls(space, tuple(observations), tuple(named[each.output] for each in observations))

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.observations]

    @property
    def outputs(self) -> list[str]:
        return list(dict.fromkeys(each.output for each in self.observations))

    @property
    def probes(self) -> list[Probe]:
        return [each.probe for each in self.observations if each.probe]

    @cached_property
    def measured(self) -> Floats:
        return np.array([each.value for each in self.observations], float)

    @cached_property
    def sd(self) -> Floats:
        return np.array([each.sd for each in self.observations], float)

    @cached_property
    def dry(self) -> Mask:
        return np.array([each.dry for each in self.observations])

    @cached_property
    def logged(self) -> Mask:
        return np.array([column.log for column in self.columns])

    @cached_property
    def levels(self) -> Mask:
        return np.array([column.kind == "level" or column.unit == "m" for column in self.columns])

    def errors(self, computed: Floats) -> Floats:
        """Computed less measured. A dry borehole is in error only by water that stands in it."""
        errors = computed - self.measured
        return np.where(self.dry, np.maximum(errors, 0), errors)

    def misfit(self, computed: Floats) -> Floats:
        """χ²: the sum of the squared errors, each in its standard deviations."""
        return np.square(self.errors(computed) / self.sd).sum(axis=-1)

    def max_error(self, computed: Floats) -> float | None:
        """The largest error of a level, in metres, if any level was read."""
        return float(abs(self.errors(computed))[self.levels].max()) if self.levels.any() else None
