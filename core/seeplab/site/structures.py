"""What is built on the site."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from seeplab.site.base import Distance, Feature, Frozen, Length, Metres, Name, Number, Span


class Dam(Feature):
    """A concrete gravity dam across the x axis, with an upright upstream face at `x` and the reservoir at lower x."""

    name: Name = "Dam"
    material: Name
    x: Metres
    base: Metres
    crest: Metres
    base_width: Length
    crest_width: Length
    embedment: Distance = 0.0
    """How deep the concrete is let into the ground, though never below `base`."""

    @model_validator(mode="after")
    def _stands(self) -> Self:
        if self.crest <= self.base:
            raise ValueError(f"the crest at {self.crest:g} m must be above the base at {self.base:g} m")
        if self.crest_width > self.base_width:
            raise ValueError("the crest cannot be wider than the base")
        return self


class Curtain(Feature):
    """A grout curtain or cutoff: an upright sheet centred on `x`. Looking downstream, the left bank is at higher y."""

    material: Name
    x: Metres
    thickness: Length
    depth: Length
    """Below the dam's base; without a dam, below `top`, or else below the lowest ground on its line."""
    reach: Distance | tuple[Distance, Distance] = 0.0
    """How far it runs on past `y` into both banks, or [right, left]."""
    y: Span | None = None
    """By default the dam's crest, or without a dam the whole domain."""
    top: Metres | None = None
    riverbed: Span | None = None
    """The part that the leakage table calls the riverbed. By default, the lowest fifth of the valley's depth."""


class Grout(Frozen):
    """A ring round the tunnel: over `x`, from `advance` before a `fault` to as far behind it, or throughout."""

    material: Name
    thickness: Length
    x: Span | None = None
    fault: Name | None = None
    advance: Distance | None = None

    @model_validator(mode="after")
    def _one_reach(self) -> Self:
        if (self.fault is None) != (self.advance is None) or (self.fault and self.x):
            raise ValueError("give the grouted reach either as x, or as a fault and an advance")
        return self


class Tunnel(Frozen):
    """A circular bore along x, dug from xmin up to the face. Wall and face are at zero pressure."""

    y: Metres
    z: Metres
    radius: Length
    face: Metres
    grout: Grout | None = None
    step: Annotated[Number, Field(ge=0.1)] | None = None
    """Gives each case of the sample one record for every `step` of the face through the grouted reach."""
