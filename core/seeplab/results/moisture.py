"""How much water the ground holds at a pressure head."""

import numpy as np

from seeplab.arrays import Floats
from seeplab.site import layout
from seeplab.site.site import Site


def moisture(site: Site, points: Floats, pressure: Floats) -> tuple[Floats, Floats]:
    """The effective saturation and the water content by volume, at points (..., 3) with these pressure heads in m.

    Ground without a curve is full below the water table and empty above it. A pressure of NaN gives NaN.
    """
    saturation, content = np.full(pressure.shape, np.nan), np.full(pressure.shape, np.nan)
    index, suction = layout.material_at(site, points), np.maximum(-pressure, 0) * (not site.saturated)
    for number, material in enumerate(site.materials.values()):
        own = (index == number) & np.isfinite(pressure)
        saturation[own] = material.curve.at(suction[own])[1] if material.curve else suction[own] == 0
        content[own] = material.residual + material.drainable * saturation[own]
    return saturation, content
