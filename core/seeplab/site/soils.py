"""How a soil holds and passes water under suction: its retention and conductivity curves."""

from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from seeplab.arrays import Floats
from seeplab.site.base import Frozen, Number

MAX_SUCTION = 1e5
"""In metres of water. Soil is oven dry there."""

Alpha = Annotated[Number, Field(ge=1e-3, le=1e4)]
Suction = Annotated[Number, Field(ge=0, le=MAX_SUCTION)]
Rows = tuple[tuple[float, float, float], ...]


class VanGenuchten(Frozen):
    """Se = (1 + (alpha × suction)^n)^-m with m = 1 - 1/n, and Mualem's conductivity.

    See van Genuchten (1980), Soil Sci. Soc. Am. J. 44, 892-898.
    """

    alpha: Alpha
    """In 1/m."""
    n: Annotated[Number, Field(ge=1.01, le=20)]

    def describe(self) -> str:
        return f"Van Genuchten, α = {self.alpha:.3g} 1/m, n = {self.n:.3g}"

    def at(self, suction: Floats) -> tuple[Floats, Floats]:
        """The relative conductivity and the effective saturation at suctions in m."""
        m, x = 1 - 1 / self.n, np.maximum((self.alpha * suction) ** self.n, 1e-300)
        saturation = (1 + x) ** -m
        return np.sqrt(saturation) * np.expm1(-m * np.log1p(1 / x)) ** 2, saturation


class Gardner(Frozen):
    """The relative conductivity and the saturation are both exp(-alpha × suction): Gardner (1958), Soil Sci. 85."""

    alpha: Alpha
    """In 1/m."""

    def describe(self) -> str:
        return f"Gardner, α = {self.alpha:.3g} 1/m"

    def at(self, suction: Floats) -> tuple[Floats, Floats]:
        """The relative conductivity and the effective saturation at suctions in m."""
        return (value := np.exp(-self.alpha * suction)), value


class Tabulated(NamedTuple):
    """Between its rows the saturation and the logarithm of the conductivity are straight. Beyond, they are held."""

    rows: Rows

    def describe(self) -> str:
        return f"A table of {len(self.rows)} rows"

    def at(self, suction: Floats) -> tuple[Floats, Floats]:
        """The relative conductivity and the effective saturation at suctions in m."""
        suctions, k, saturations = np.transpose([(0, 1, 1), *self.rows])
        return np.exp(np.interp(suction, suctions, np.log(k))), np.interp(suction, suctions, saturations)


Curve = VanGenuchten | Gardner | Tabulated


def _drying(rows: Rows) -> Rows:
    if rows[0][0] == 0 and rows[0][1:] != (1, 1):
        raise ValueError("at no suction the relative conductivity and the saturation are both 1")
    for number, (wetter, drier) in enumerate(pairwise(rows), 2):
        if drier[0] <= wetter[0]:
            raise ValueError(f"row {number} has no more suction than the row before: list them from wet to dry")
        if drier[1] > wetter[1] or drier[2] > wetter[2]:
            raise ValueError(f"in row {number} the conductivity or the saturation rises, though the soil is drier")
    return rows


SuctionTable = Annotated[
    tuple[tuple[Suction, Annotated[Number, Field(gt=0, le=1)], Annotated[Number, Field(ge=0, le=1)]], ...],
    Field(min_length=2, max_length=500),
    AfterValidator(_drying),
]


class TypicalSoil(NamedTuple):
    """Water contents by volume, and van Genuchten's alpha in 1/m and n."""

    residual: float
    saturated: float
    alpha: float
    n: float


SoilClass = Literal[
    "sand",
    "loamy sand",
    "sandy loam",
    "loam",
    "silt",
    "silt loam",
    "sandy clay loam",
    "clay loam",
    "silty clay loam",
    "sandy clay",
    "silty clay",
    "clay",
]
TYPICAL_SOILS: dict[SoilClass, TypicalSoil] = {
    "sand": TypicalSoil(0.045, 0.43, 14.5, 2.68),
    "loamy sand": TypicalSoil(0.057, 0.41, 12.4, 2.28),
    "sandy loam": TypicalSoil(0.065, 0.41, 7.5, 1.89),
    "loam": TypicalSoil(0.078, 0.43, 3.6, 1.56),
    "silt": TypicalSoil(0.034, 0.46, 1.6, 1.37),
    "silt loam": TypicalSoil(0.067, 0.45, 2.0, 1.41),
    "sandy clay loam": TypicalSoil(0.100, 0.39, 5.9, 1.48),
    "clay loam": TypicalSoil(0.095, 0.41, 1.9, 1.31),
    "silty clay loam": TypicalSoil(0.089, 0.43, 1.0, 1.23),
    "sandy clay": TypicalSoil(0.100, 0.38, 2.7, 1.23),
    "silty clay": TypicalSoil(0.070, 0.36, 0.5, 1.09),
    "clay": TypicalSoil(0.068, 0.38, 0.8, 1.09),
}
"""The means of the USDA's texture classes: Carsel and Parrish (1988), Water Resour. Res. 24, 755-769."""
