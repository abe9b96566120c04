"""Where open water stands. The boundary, the rain and the pictures all ask here, so that they agree.

A water on the ground starts from its ranges, and fills the lower ground that it touches, up to whatever holds it: a
bank, the dam, or a cutoff that reaches the surface. A reservoir ends at its dam, whatever its range. A water that
nothing holds, so that it would run into a lower one or drown the whole site, keeps to its ranges and is pointed out.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seeplab.arrays import Floats, Ints, Mask
from seeplab.geometry import TOUCH
from seeplab.geometry.surfaces import Terrain
from seeplab.site import layout
from seeplab.site.base import Span
from seeplab.site.domain import Domain
from seeplab.site.site import Site
from seeplab.site.structures import Curtain, Dam
from seeplab.site.waters import Water

FILM = 1e-4
"""Water that is no deeper than this, in metres, does not spread."""
SIDES: dict[str, Any] = {"xmin": np.s_[0, :], "xmax": np.s_[-1, :], "ymin": np.s_[:, 0], "ymax": np.s_[:, -1]}
"""The points of a `PlanGrid` along each side of the domain."""
_STATIONS = 201


@dataclass(frozen=True, eq=False)
class PlanGrid:
    """The site sampled in plan, whatever its mesh, on every edge of a feature. Arrays are indexed [x, y]."""

    x: Floats
    """A column, which broadcasts against `y`."""
    y: Floats
    surface: Floats
    """The top of the ground or the dam in metres, and NaN where the terrain has no data."""
    walls: Mask
    """The dam's crest and the middle of each cutoff, which no water crosses at any level."""
    on_walls: Mask
    """Those and the rest of each cutoff's thickness, from which no water spreads."""

    @property
    def areas(self) -> Floats:
        """The m² that each point stands for."""
        x, y = (np.convolve(np.diff(each.ravel()), [0.5, 0.5]) for each in (self.x, self.y))
        return np.outer(x, y)


@dataclass(frozen=True)
class Spill:
    """A water that nothing holds at the edge of its ranges."""

    water: int
    into: int | None
    """The lower water that it would run into, if any. Both are indices in `site.waters`."""
    x: float
    y: float
    depth: float
    """How far it stands above the ground or the water beside it at that point, in metres."""


@dataclass(frozen=True, eq=False)
class Flood:
    """The open water at each point of a grid."""

    grid: PlanGrid
    owner: Ints
    """The index in `site.waters`, or -1 on land."""
    level: Floats
    """NaN on land."""
    spread: Mask
    """Where the owner has come from beyond its ranges."""
    spills: list[Spill] = field(default_factory=list)


def level_at(water: Water, x: ArrayLike, y: ArrayLike) -> Floats:
    """The water's level in metres at points in plan, whatever its ranges."""
    x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    return layout.along(water.level, x if water.along == "x" else y)


def reservoir_of(site: Site) -> int | None:
    """The index of the water that the dam holds back: the highest level one whose range starts upstream of it.

    A water that runs on to the model's downstream end is a river, unless a lower one lies downstream of the dam.
    """
    if (dam := site.dam) is None:
        return None
    heel = layout.dam_edges(site, dam)[0]
    end, middle = site.domain.x[1], np.mean(site.domain.y)
    ranges = {i: water.x or site.domain.x for i, water in enumerate(site.waters) if water.face == "ground"}
    tailwaters = [level_at(site.waters[i], heel, middle) for i, span in ranges.items() if span[1] > heel + TOUCH]
    ranked = [
        (span[1] < end, level <= dam.crest_level, level, i)
        for i, span in ranges.items()
        if span[0] < heel and not isinstance(level := site.waters[i].level, tuple)
        if span[1] < end or level > min(tailwaters, default=np.inf)
    ]
    return max(ranked)[-1] if ranked else None


def _on_ground(site: Site) -> dict[int, Water]:
    """The waters on the ground by their index, with the reservoir's range ended at the dam."""
    waters = {i: water for i, water in enumerate(site.waters) if water.face == "ground"}
    if site.dam and (held := reservoir_of(site)) is not None:
        start, end = waters[held].x or site.domain.x
        waters[held] = waters[held].model_copy(update={"x": (start, min(end, layout.dam_edges(site, site.dam)[0]))})
    return waters


def _within_ranges(site: Site, x: Floats, y: Floats) -> tuple[Ints, Floats]:
    """The last water whose ranges hold each point, or -1, and its level, which may be below the ground."""
    owner, level = np.full(x.shape, -1), np.full(x.shape, np.nan)
    for index, water in _on_ground(site).items():
        own = layout.water_level(water, x, y)
        owner, level = np.where(np.isnan(own), owner, index), np.where(np.isnan(own), level, own)
    return owner, level


def _stations(span: Span, count: int, edges: list[float]) -> Floats:
    """Even positions, and three at each edge: on it, and a hair to either side."""
    hair = max(1e-6 * (span[1] - span[0]), 10 * TOUCH)
    return np.unique(np.clip(np.r_[np.linspace(*span, count), np.add.outer(edges, [-hair, 0, hair]).ravel()], *span))


def _shape_only(site: Site) -> tuple[Domain, Dam | None, tuple[Curtain, ...], tuple[Water, ...]]:
    """All that open water depends on, as a key that the cases of a study share."""
    domain = site.domain.model_copy(update={"recharge": 0.0, "recharge_range": None})
    return domain, site.dam, () if site.dam else site.curtains, site.waters


@lru_cache(maxsize=4)
def _grid(domain: Domain, dam: Dam | None, curtains: tuple[Curtain, ...], waters: tuple[Water, ...]) -> PlanGrid:
    site = Site.model_construct(domain=domain, dam=dam)
    boxes = [layout.curtain_box(site, curtain) for curtain in curtains]
    along = [edge for water in waters for edge in water.x or ()]
    along += [edge for (x, _, _) in boxes for edge in (*x, sum(x) / 2)]
    along += layout.dam_edges(site, dam) if dam else []
    along += [x for x, _ in domain.ground] if isinstance(domain.ground, tuple) else []
    across = [edge for span in [water.y for water in waters] + [box[1] for box in boxes] for edge in span or ()]
    varies = isinstance(domain.ground, Terrain) or any(water.along == "y" for water in waters)
    x, y = _stations(domain.x, _STATIONS, along)[:, None], _stations(domain.y, _STATIONS if varies else 3, across)
    surface = np.where(layout.covered(domain, x, y), layout.surface(site, x, y), np.nan)
    walls, on_walls = np.zeros((2, *surface.shape), bool)
    if dam:
        walls |= layout.within(x, layout.dam_edges(site, dam)[:2])
    for faces, span, (_, top) in boxes:
        cutoff = layout.within(x, faces) & layout.within(y, span) & (surface <= top + TOUCH)
        walls |= cutoff & (abs(x - sum(faces) / 2) < TOUCH)
        on_walls |= cutoff
    return PlanGrid(x, y, surface, walls, walls | on_walls)


def _beside(mask: Mask) -> Mask:
    padded = np.pad(mask, 1)
    return padded[2:, 1:-1] | padded[:-2, 1:-1] | padded[1:-1, 2:] | padded[1:-1, :-2]


def _outlets(site: Site, stated: Flood) -> dict[int, tuple[Mask, Floats]]:
    """Where another water would run out through each one, and its level: its side, or else its lowest point."""
    grid, outlets = stated.grid, {}
    for index, water in enumerate(site.waters):
        outlet = np.zeros(grid.surface.shape, bool)
        if water.face in SIDES:
            outlet[SIDES[water.face]] = True
            outlets[index] = outlet, layout.water_level(water, grid.x, grid.y)
        elif (own := stated.owner == index).any():
            outlet.flat[np.flatnonzero(own & (stated.level <= stated.level[own].min()))[-1]] = True
            outlets[index] = outlet, stated.level
    return outlets


def _spread(found: Flood, index: int, level: Floats, outlets: dict[int, tuple[Mask, Floats]]) -> None:
    """Let one water fill each hollow that it touches, unless it would spill there."""
    grid = found.grid
    depth = level - np.fmax(grid.surface, found.level)
    lower = (depth > FILM) & ~grid.walls
    edge = lower & _beside((found.owner == index) & ~grid.on_walls)
    if not edge.any():
        return
    from scipy.ndimage import label

    hollows, _ = label(lower)
    drowns = not (np.isfinite(grid.surface) & (found.owner < 0) & ~lower).any() and not grid.walls.any()
    for number in np.unique(hollows[edge]):
        hollow = hollows == number
        into = next((i for i, (at, own) in outlets.items() if (hollow & at & (own < level - FILM)).any()), None)
        if into is None and not drowns:
            found.owner[hollow], found.level[hollow], found.spread[hollow] = index, level[hollow], True
        else:
            i, j = np.unravel_index(np.where(hollow & edge, depth, 0).argmax(), depth.shape)
            found.spills.append(Spill(index, into, float(grid.x[i, 0]), float(grid.y[j]), float(depth[i, j])))


@lru_cache(maxsize=4)
def _flood(domain: Domain, dam: Dam | None, curtains: tuple[Curtain, ...], waters: tuple[Water, ...]) -> Flood:
    site = Site.model_construct(domain=domain, dam=dam, waters=waters)
    grid = _grid(domain, dam, curtains, tuple(water.model_copy(update={"level": 0.0}) for water in waters))
    owner, level = _within_ranges(site, *np.broadcast_arrays(grid.x, grid.y))
    wet = level >= grid.surface - TOUCH
    stated = Flood(grid, np.where(wet, owner, -1), np.where(wet, level, np.nan), np.zeros(wet.shape, bool))
    if domain.confined:  # sealed ground beside a water is a floor or a blanket, and does not drain
        return stated
    found, outlets = Flood(grid, stated.owner.copy(), stated.level.copy(), stated.spread), _outlets(site, stated)
    for index, water in _on_ground(site).items():
        _spread(found, index, level_at(water, grid.x, grid.y), outlets)
    return found


def flood(site: Site) -> Flood:
    """The open water over the whole site. The result is shared, and must not be changed."""
    return _flood(*_shape_only(site))


def waters_at(site: Site, x: ArrayLike, y: ArrayLike) -> tuple[Ints, Floats]:
    """The index of the water that each point in plan belongs to, or -1, and its level in metres, or NaN.

    The point is under water where that level is at or above the surface. The results have the shape of `x` and `y`.
    """
    x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    owner, level = _within_ranges(site, x, y)
    ranged = any(water.x or water.y for water in _on_ground(site).values())
    if not ranged or site.saturated or not (found := flood(site)).spread.any():
        return owner, level
    i, j = (
        np.clip(np.searchsorted(stations.ravel(), values, "right") - 1, 0, stations.size - 2)
        for stations, values in ((found.grid.x, x), (found.grid.y, y))
    )
    corners = np.array([np.where(found.spread, found.owner, -1)[i + a, j + b] for a, b in np.ndindex(2, 2)])
    for index in np.unique(found.owner[found.spread]):
        own = level_at(site.waters[index], x, y)
        reached = (corners == index).any(0) & ~(level >= own)
        owner, level = np.where(reached, index, owner), np.where(reached, own, level)
    return owner, level
