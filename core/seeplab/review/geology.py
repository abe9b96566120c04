"""Layers, zones and faults that hold no ground, and settings of the ground that do nothing."""

from collections.abc import Iterator, Sequence

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.geometry import TOUCH
from seeplab.site import layout
from seeplab.site.base import Span
from seeplab.site.geology import Zone
from seeplab.site.placement import in_metres
from seeplab.site.site import Site

_STATIONS = 41
_MOST_ZONES = 30
"""With more zones than this, none is tested for lying hidden, which takes time in the square of their number."""


def _middles(span: Span, count: int, edges: Sequence[float]) -> Floats:
    """The middles of `count` even parts of a range, which the `edges` divide further."""
    ends = np.unique(np.clip(np.r_[np.linspace(*span, count + 1), edges], *span))
    return (ends[1:] + ends[:-1]) / 2


def _edges(site: Site, axis: str) -> list[float]:
    zones = site.zones if len(site.zones) <= _MOST_ZONES else ()
    return [edge for zone in zones for edge in getattr(zone, axis) or ()]


def ground_in(site: Site, x: Span | None = None, y: Span | None = None) -> tuple[Floats, Floats, Floats]:
    """The x, y and elevation of points spread over the modelled ground within two ranges. There may be none."""
    domain = site.domain
    peaks = [at + side for at, _ in domain.ground for side in (-1e-6, 1e-6)] if isinstance(domain.ground, tuple) else []
    counts = _STATIONS, _STATIONS
    along = _middles(tuple(np.clip(x or domain.x, *domain.x)), counts[0], _edges(site, "x") + peaks)
    across = _middles(tuple(np.clip(y or domain.y, *domain.y)), counts[1], _edges(site, "y"))
    u, v = np.meshgrid(along, across)
    modelled = layout.covered(domain, u, v)
    return u[modelled], v[modelled], layout.ground(domain, u[modelled], v[modelled])


def _hidden(site: Site, zones: Sequence[Zone], x: Floats, y: Floats, low: Floats, high: Floats) -> bool:
    """Whether `zones` fill all of the upright lines at `x`, `y` from `low` to `high`."""
    if len(site.zones) > _MOST_ZONES:
        return False
    for zone in sorted(zones, key=lambda zone: zone.z[0] if zone.z else -np.inf):
        foot, top = zone.z or (-np.inf, np.inf)
        joined: Mask = layout.within(x, zone.x) & layout.within(y, zone.y) & (foot <= low + TOUCH)
        low = np.where(joined, np.maximum(low, top), low)
    return bool((low >= high - TOUCH).all())


def _zones(site: Site) -> Iterator[str]:
    for index, zone in enumerate(site.zones):
        x, y, ground = ground_in(site, zone.x, zone.y)
        foot, top = zone.z or (-np.inf, np.inf)
        low, high = np.full(x.shape, max(foot, site.domain.bottom)), np.minimum(ground, top)
        subject = f"The zone of '{zone.material}' (zone {index + 1}) has no effect, because"
        if not ground.size or top <= site.domain.bottom:
            yield f"{subject} it lies outside the modelled ground: check its ranges."
        elif foot >= ground.max() - TOUCH:
            yield (
                f"{subject} it is in the air: it starts at {in_metres(foot)}, and the ground there is no higher than "
                f"{in_metres(ground.max())}. Give its z as elevations below the ground."
            )
        elif _hidden(site, site.zones[index + 1 :], x, y, low, high):
            yield f"{subject} later zones cover all of it: move it after them, since a later zone wins."


def _layers(site: Site) -> Iterator[str]:
    """A single layer is only the background, which zones may well cover."""
    if len(site.layers) == 1:
        return
    x, y, ground = ground_in(site)
    limits = np.minimum.accumulate(np.vstack([ground, layout.contacts(site, x, y).T, np.full(x.shape, -np.inf)]))
    for index, layer in enumerate(site.layers):
        low, high = np.maximum(limits[index + 1], site.domain.bottom), limits[index]
        subject = f"The layer of '{layer.material}' (layer {index + 1}) has no effect, because"
        if (high <= site.domain.bottom + TOUCH).all():
            yield (
                f"{subject} the layers above it already reach the model's bottom at {in_metres(site.domain.bottom)}: "
                "check their thickness, or lower the bottom."
            )
        elif (high <= low + TOUCH).all():
            yield f"{subject} it has no thickness anywhere."
        elif _hidden(site, site.zones, x, y, low, high):
            yield f"{subject} zones cover all of it, and a zone overrides a layer."


def _faults(site: Site) -> Iterator[str]:
    x, y, ground = ground_in(site) if site.faults else (np.empty(0),) * 3
    ends = np.stack([np.column_stack([x, y, z]) for z in (np.full(x.shape, site.domain.bottom), ground)])
    # The points lie half a station in from the domain's sides.
    slack = np.array([np.ptp(site.domain.x), np.ptp(site.domain.y), 0]) / _STATIONS / 2
    for fault in site.faults:
        offset, reach = layout.fault_offset(site, fault, ends), fault.width / 2 + abs(fault.normal(site.domain)) @ slack
        if offset.min() >= reach - TOUCH or offset.max() <= TOUCH - reach:
            yield (
                f"The fault '{fault.name}' has no effect, because it passes outside the modelled ground: "
                "check its point, strike and dip."
            )
        elif site.zones and _hidden(site, site.zones, x, y, ends[0, :, 2], ground):
            yield f"The fault '{fault.name}' has no effect, because zones, which override a fault, fill the ground."


def _settings(site: Site) -> Iterator[str]:
    for name in site.used_materials:
        material = site.materials[name]
        if (material.strike or material.dip) and len(set(material.principal)) == 1:
            yield (
                f"The strike and dip of the material '{name}' have no effect, because its conductivity is the same in "
                "every direction: give it three values."
            )
    extent = {"x": site.domain.x, "y": site.domain.y, "z": (site.domain.bottom, np.inf)}
    for axis, (low, high) in extent.items():
        span = getattr(site.mesh.focus, axis, None)
        if span and (span[0] > high or span[1] < low):
            yield f"The mesh's focus at {axis} = {in_metres(*span)} is outside the domain, so all its edges are coarse."


RULES = (_zones, _layers, _faults, _settings)
