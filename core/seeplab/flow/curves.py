"""Soils' curves as tables over one set of suctions, so that any mix of soils is looked up at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seeplab.arrays import Floats, Ints

_SMALLEST, _STEP = 1e-6, 0.005
SUCTIONS = _SMALLEST * np.expm1(_STEP * np.arange(5100))
"""In m, from none to over 100 km. Each is half a percent greater than the last."""
_WIDTHS = np.r_[np.diff(SUCTIONS), 1.0]


@dataclass(frozen=True, eq=False)
class Curves:
    """Functions of the pressure head that are 1 from zero up, and fall along straight pieces as suction grows.

    Args:
        values: (soils, suctions) at `SUCTIONS`.
        from_dry: whether their integrals count from the dry end, which keeps the digits of a tiny conductivity, or
            from zero pressure.
    """

    values: Floats
    from_dry: bool

    @cached_property
    def _slopes(self) -> Floats:
        return -np.diff(self.values, append=self.values[:, -1:]) / _WIDTHS

    @cached_property
    def _integrals(self) -> Floats:
        pieces = (self.values - self._slopes * _WIDTHS / 2) * _WIDTHS
        return pieces[:, ::-1].cumsum(1)[:, ::-1].copy() if self.from_dry else pieces - pieces.cumsum(1)

    def at(self, soils: Ints, p: Floats) -> tuple[Floats, Floats, Floats]:
        """The integral over p, the value and the slope, for each of `soils` (n,) at its pressure head `p` (n,) in m."""
        suction = np.maximum(-p, 0)
        knots = np.fmin(np.log1p(suction * (1 / _SMALLEST)) * (1 / _STEP), len(SUCTIONS) - 1).astype(int)
        beyond = suction - SUCTIONS[knots]
        knots += soils * len(SUCTIONS)
        first, slope = self.values.take(knots), self._slopes.take(knots)
        value = first - slope * beyond
        return self._integrals.take(knots) - (first + value) * (beyond / 2) + np.maximum(p, 0), value, slope * (p < 0)

    def _inverse(self, table: Floats, soils: Ints, wanted: Floats) -> Floats:
        p = np.empty(len(soils))
        for soil, row in enumerate(table):
            own = soils == soil
            p[own] = -np.interp(-wanted[own], -row, SUCTIONS)
        return p

    def with_value(self, soils: Ints, values: Floats) -> Floats:
        """The pressure heads in m at which the curves have these values, or infinity from 1 up."""
        return np.where(values < 1, self._inverse(self.values, soils, values), np.inf)

    def with_integral(self, soils: Ints, integrals: Floats) -> Floats:
        """The pressure heads in m at which the curves have these integrals."""
        return self._inverse(self._integrals, soils, integrals) + np.maximum(integrals - self._integrals[soils, 0], 0)
