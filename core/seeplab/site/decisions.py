"""The limits that a design must meet, and the scenarios that the user has saved."""

from typing import Annotated

from pydantic import Field

from seeplab.site.base import Frozen, Name, Number
from seeplab.site.units import Flow, FlowPerMetre

Positive = Annotated[Number, Field(gt=0)]


class Limits(Frozen):
    """Each limit left out takes the default of its design check."""

    leakage: Annotated[Flow, Field(gt=0)] | None = None
    curtain_gradient: Positive | None = None
    exit_gradient: Positive | None = None
    uplift: Positive | None = None
    """kN per metre of dam."""
    inflow: Annotated[FlowPerMetre, Field(gt=0)] | None = None
    ring_pressure: Positive | None = None
    """Metres of water."""


class Scenario(Frozen):
    name: Name
    values: dict[Name, Number]
    """SI values by target, as `Project.with_values` takes them."""
