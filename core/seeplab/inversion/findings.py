"""The parts of an inversion's result. They are plain data, so that a cached result loads without the sampler."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Self

import numpy as np

from seeplab.arrays import Floats
from seeplab.columns import Column

MAX_R_HAT, MIN_EFFECTIVE_DRAWS, NEGLIGIBLE_ERROR_SHARE = 1.05, 1000, 0.25
"""What is asked of the chains' R-hat and effective size, and of the surrogate's share in the variance."""
_CLASSES = ("Extremely low", "Very low", "Low", "Moderate", "High", "Extremely high")
_CLASS_LIMITS = (1e-8, 1e-7, 1e-6, 1e-4, 1e-2)  # m/s


class Identifiability(StrEnum):
    DETERMINED = "Determined"
    RATIO = "Only in a ratio"
    WEAK = "Loosely known"
    INSENSITIVE = "Not felt"
    AT_BOUND = "At its bound"
    DOUBTFUL = "In doubt"


@dataclass(frozen=True)
class ParameterEstimate:
    """An unknown's best fit and 95% interval, in its column's unit."""

    column: Column
    value: float
    low: float
    high: float
    status: Identifiability
    meaning: str

    @property
    def identifiable(self) -> bool:
        return self.status is Identifiability.DETERMINED

    @property
    def permeability(self) -> str:
        """A conductivity's class, or all those that its interval reaches unless it is determined."""
        if self.column.kind != "conductivity" or self.column.unit != "m/s":
            return ""
        ends = (self.value,) if self.identifiable else (self.low, self.high)
        names = dict.fromkeys(_CLASSES[np.searchsorted(_CLASS_LIMITS, end, side="right")] for end in ends)
        return " to ".join(names).capitalize()


@dataclass(frozen=True)
class ChainDiagnostics:
    r_hat: float
    effective_draws: float
    error_share: float
    """The largest share of an unknown's variance that is the surrogate's remaining error."""
    runs: int
    """Of the full model, beyond those of the refinement."""

    @classmethod
    def worst(cls, several: Sequence["ChainDiagnostics"]) -> Self:
        r_hat, draws, share, runs = zip(*map(astuple, several), strict=True)
        return cls(max(r_hat), min(draws), max(share), sum(runs))


@dataclass(frozen=True)
class Diagnostic:
    name: str
    value: str
    criterion: str
    passed: bool


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The error with which the other boreholes predict each reading, and the standard deviation to expect of it."""

    errors: Floats
    """One for each fitted reading."""
    sd: Floats


@dataclass(frozen=True, eq=False)
class Consequence:
    column: Column
    stage: str
    value: float
    """By the full model at the best fit, with `correction`."""
    draws: Floats
    """One for each of the posterior's draws."""
    gradient: Floats
    """Its derivatives by u at the best fit."""
    correction: float = 0.0
    """For the mesh. It is already in the value and the draws."""
    mesh_sd: float = 0.0
    """The standard deviation of the mesh's error that the correction leaves. It is already in the draws."""

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.draws, self.value)


@dataclass(frozen=True, eq=False)
class DataWorth:
    """For each prediction or unknown, the share by which a borehole at (x, y) would narrow its interval."""

    x: Floats
    y: Floats
    gains: dict[str, Floats]
    """By y and x, and NaN where none can be drilled."""
    sd: float
    tip: float | None
    """The elevation of the piezometer, unless the borehole reads the water table."""

    def best(self, target: str) -> tuple[float, float, float]:
        """x and y, to the digits that the grid supports, and the gain."""
        gains = np.nan_to_num(self.gains[target], nan=-1)
        row, column = np.unravel_index(gains.argmax(), gains.shape)
        decimals = max(-int(np.floor(np.log10(np.ptp(self.x) / len(self.x) / 2))), 0)
        x, y = (round(float(each), decimals) for each in (self.x[column], self.y[row]))
        return x, y, max(float(gains[row, column]), 0.0)

    def summary(self, target: str) -> str:
        x, y, gain = self.best(target)
        if gain < 0.05:
            return (
                f"No further borehole, read in the natural stage, would narrow the interval of {target} by even 5%: "
                "measure a flow instead, or read levels in another stage."
            )
        kind = "borehole" if self.tip is None else f"piezometer with its tip at z = {self.tip:,.0f} m,"
        return (
            f"One more {kind} at x = {x:,.7g} m, y = {y:,.7g} m, read and modelled to {self.sd:.2g} m, "
            f"would narrow the interval of {target} by about {min(gain, 0.99):.0%}."
        )


def interval(draws: Floats, *fits: float) -> tuple[float, float]:
    """The middle 95% of the draws, reaching out to any best fit beyond them, such as one on a bound."""
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(min(low, *fits)), float(max(high, *fits))
