"""The quantities of a site that a what-if can move, each with a slider's stops and the range that a preview covers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from seeplab.geometry.polylines import chainages
from seeplab.site import layout
from seeplab.site.base import Span
from seeplab.site.factors import factors
from seeplab.site.project import Project
from seeplab.site.site import Site
from seeplab.site.targets import value_at, with_value
from seeplab.site.waters import Water

STRUCTURE, WATER, DRAINS, GROUND = "Design", "Water", "Drains", "Ground"
MULTIPLES = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 20, 50, 100)
MOST_SAMPLED = 12
"""With more levers than this a preview would need too many runs, so the last ones are always solved."""
MOST_MATERIALS = 20


@dataclass(frozen=True)
class DesignVariable:
    """All values are in SI units, and are shown in `unit`."""

    name: str
    target: str
    group: str
    unit: str
    base: float
    stops: tuple[float, ...]
    sampled: Span
    log: bool = False
    sizes_grout: bool = False
    """Whether the volume of grout grows with it."""

    @property
    def is_sampled(self) -> bool:
        return self.sampled[0] < self.sampled[1]

    def covers(self, value: float) -> bool:
        return self.sampled[0] <= value <= self.sampled[1]

    def share(self, value: float) -> float:
        """From 0 to 1 over the sampled range."""
        low, high, own = map(math.log if self.log else float, (*self.sampled, value))
        return (own - low) / (high - low)

    def at(self, share: float) -> float:
        low, high = self.sampled
        value = low * (high / low) ** share if self.log else low + (high - low) * share
        return min(max(_round(value), low), high)


def levers(project: Project, stage: str) -> tuple[DesignVariable, ...]:
    """Of one stage, the most asked-for first."""
    site = project.site(stage)
    found = [
        *_curtains(site),
        *_tunnel(project, site),
        *_waters(project, stage, site),
        *_drains(site),
        *_ground(project, site),
    ]
    unique = list({lever.target: lever for lever in found if len(lever.stops) > 1}.values())
    return (*unique[:MOST_SAMPLED], *(replace(each, sampled=(each.base,) * 2) for each in unique[MOST_SAMPLED:]))


def _round(value: float) -> float:
    return float(f"{value:.10g}")


def _rate(name: str, target: str, group: str, unit: str, base: float, sampled: Span = (0.3, 3)) -> DesignVariable:
    stops = tuple(base if times == 1 else _round(base * times) for times in MULTIPLES)
    return DesignVariable(
        name, target, group, unit, base, stops, (_round(base * sampled[0]), _round(base * sampled[1])), True
    )


def _length(
    name: str, target: str, group: str, base: float, track: Span, sampled: Span | None = None
) -> DesignVariable:
    """Round stops along the `track`, of which those within `sampled` are previewed. The baseline is always one."""
    low, high = sampled or track
    step = 10.0 ** math.floor(math.log10(max(high - low, (track[1] - track[0]) / 10, 1e-3) / 20))
    counted = range(math.ceil(track[0] / step - 1e-9), math.floor(track[1] / step + 1e-9) + 1)
    stops = sorted({base, *(_round(n * step) for n in counted)})
    inside = [base, *(stop for stop in stops if low - 1e-9 <= stop <= high + 1e-9)]
    return DesignVariable(name, target, group, "m", base, tuple(stops), (min(inside), max(inside)))


def _grout(site: Site, material: str) -> DesignVariable:
    k = site.materials[material].principal[0]
    return _rate(f"{material} conductivity", f"materials.{material}.k", STRUCTURE, "m/s", k, (0.1, 10))


def _curtains(site: Site) -> Iterator[DesignVariable]:
    for index, curtain in enumerate(site.curtains[:3]):
        name, path = "Curtain" if len(site.curtains) == 1 else f"{curtain.name}:", f"curtains.{curtain.name}"
        _, across, (tip, _) = layout.curtain_box(site, curtain)
        if (depth := curtain.depth) is None:
            continue
        deepest = depth + tip - site.domain.bottom
        track, sampled = (depth / 10, min(3 * depth, deepest)), (depth / 5, min(2 * depth, deepest))
        sizes = [_length(f"{name} depth", f"{path}.depth", STRUCTURE, depth, track, sampled)]
        reach = value_at(curtain, "reach")
        room = reach + max(across[0] - site.domain.y[0], site.domain.y[1] - across[1])
        if room > reach:
            usual = 2 * reach or (across[1] - across[0]) / 2
            track, sampled = (0, min(1.5 * usual, room)), (0, min(usual, room))
            sizes.append(_length(f"{name} reach into the banks", f"{path}.reach", STRUCTURE, reach, track, sampled))
        yield from (replace(lever, sizes_grout=index == 0) for lever in sizes)
        yield _grout(site, curtain.material)


def _tunnel(project: Project, site: Site) -> Iterator[DesignVariable]:
    if (tunnel := site.tunnel) is None:
        return
    (start, end), (right, left) = site.domain.x, site.domain.y
    declared = {factor.target: factor.column.bounds for factor in factors(project)}
    shortest = site
    if grout := tunnel.grout:
        top = layout.ground(site.domain, np.linspace(start, end, 201), tunnel.y).min()
        room = min(tunnel.y - right, left - tunnel.y, tunnel.z - site.domain.bottom, top - tunnel.z) - tunnel.radius
        sizes = {"thickness": ("Ring thickness", grout.thickness, 0.2 * grout.thickness, 0.9 * room)}
        if grout.advance is not None:
            sizes["advance"] = ("Advance grouting length", grout.advance, 0, end - start)
        for field, (name, base, least, most) in sizes.items():
            target, usual = f"tunnel.grout.{field}", base or 4 * tunnel.radius
            low, high = declared.get(target) or (0.4 * base, min(2 * usual, most))
            shortest = with_value(shortest, target, low)
            track = min(least, low), max(min(2.4 * usual, most), high)
            yield replace(_length(name, target, STRUCTURE, base, track, (low, high)), sizes_grout=True)
        yield _grout(site, grout.material)
    rim = (end - start) / 20
    low, high = layout.grouted_reach(shortest) or (start + 4 * rim, end - 4 * rim)
    # The inflow jumps as the face enters or leaves the ring, so the preview keeps well inside the shortest one.
    low, high = low + 2 * tunnel.radius, high - tunnel.radius
    yield _length("Face position", "tunnel.face", STRUCTURE, tunnel.face, (start + rim, end - rim), (low, high))


def _waters(project: Project, stage: str, site: Site) -> Iterator[DesignVariable]:
    """The reservoir, the water over a tunnel, or else the three highest waters."""

    def level(water: Water) -> float:
        return value_at(water, "level")

    domain, waters = site.domain, sorted(site.waters, key=level, reverse=True)
    top = float(layout.ground(domain, *np.meshgrid(np.linspace(*domain.x, 101), np.linspace(*domain.y, 41))).max())
    restaged = next((each.levels for each in project.stages if each.name == stage), {})
    for water in waters[: 1 if site.dam or site.curtains or site.tunnel else 3]:
        base = level(water)
        if site.tunnel:  # the model is saturated, so its water has to stay over the ground
            head = base - site.tunnel.z
            lowest, highest = min(base, top), np.inf
        else:
            head = level(waters[0]) - level(waters[-1]) or (top - domain.bottom) / 4
            lowest = domain.bottom
            highest = site.dam.crest_level if site.dam else top if base <= top and not domain.confined else np.inf
        track = max(base - 0.6 * head, lowest), min(base + 0.5 * head, highest)
        sampled = max(base - 0.3 * head, lowest), min(base + 0.25 * head, highest)
        own = f"stages.{stage}.levels.{water.name}"
        target = own if water.name in restaged else f"waters.{water.name}.level"
        yield _length(f"{water.name} level", target, WATER, base, track, sampled)
    if domain.recharge:
        yield _rate("Recharge", "domain.recharge", WATER, "mm/year", domain.recharge, (0.5, 2))


def _drains(site: Site) -> Iterator[DesignVariable]:
    for row in site.drains[:2]:
        name, path = "Drain" if len(site.drains) == 1 else f"{row.name}:", f"drains.{row.name}"
        closest, widest = max(row.spacing / 2, 7 * row.radius), float(chainages(layout.drawn_line(site, row))[-1])
        track, sampled = (closest, min(5 * row.spacing, widest)), (closest, min(2.5 * row.spacing, widest))
        yield _length(f"{name} spacing", f"{path}.spacing", DRAINS, row.spacing, track, sampled)
        if drop := row.level - row.bottom:
            track = max(row.level - 3 * drop, site.domain.bottom), row.level - drop / 5
            sampled = max(row.level - 2 * drop, site.domain.bottom), row.level - drop / 2.5
            yield _length(f"{name} bottom level", f"{path}.bottom", DRAINS, row.bottom, track, sampled)


def _ground(project: Project, site: Site) -> Iterator[DesignVariable]:
    """The unknown conductivities first. A dam's concrete counts only if it is one."""
    unknown = {factor.target for factor in factors(project)}
    grouts = {material for material, _ in layout.grout_bodies(site, np.zeros((1, 3)))}
    targets = {f"materials.{name}.k": name for name in site.used_materials if name not in grouts}
    for target in sorted(targets, key=lambda target: target not in unknown)[:MOST_MATERIALS]:
        if target in unknown or not (site.dam and site.dam.material == targets[target]):
            yield _rate(f"{targets[target]} conductivity", target, GROUND, "m/s", value_at(site, target))
