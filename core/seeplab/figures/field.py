"""What the pictures need to know of a site and its water, and the bounded grids on which they sample it."""

from dataclasses import dataclass, replace
from typing import Literal, Protocol, TypeVar

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.figures.drawing.shapes import INK, OPEN_CONDUIT, Style, overlap
from seeplab.figures.theme import material_colours
from seeplab.geometry import TOUCH
from seeplab.site import flooding, layout
from seeplab.site.base import Span
from seeplab.site.geology import Conduit
from seeplab.site.site import Site
from seeplab.site.structures import DrainRow
from seeplab.site.waters import Water

Direction = Literal["x", "y"]
Corner = tuple[float, float]
T = TypeVar("T")
SHALLOWEST = 0.01
"""A water that is no deeper than this, in metres, only keeps the ground saturated, and is not drawn."""
_MOST_NAMED = 30


class Field(Protocol):
    """A solution, or a preview of one. Both probes are vectorised and give NaN where they have no value."""

    @property
    def site(self) -> Site: ...

    def head_at(self, points: Floats, /) -> Floats: ...

    def water_table(self, x: Floats, y: Floats, /) -> Floats: ...


def parts_of(subject: Site | Field) -> tuple[Site, Field | None]:
    return (subject, None) if isinstance(subject, Site) else (subject.site, subject)


@dataclass(frozen=True)
class Cut:
    """An upright plane that runs `along` one axis, `at` a value of the other."""

    along: Direction
    at: float

    @property
    def other(self) -> Direction:
        return "y" if self.along == "x" else "x"

    def plan(self, s: Floats) -> tuple[Floats, Floats]:
        """The x and y of distances `s` along the cut."""
        at = np.full(np.shape(s), float(self.at))
        return (s, at) if self.along == "x" else (at, s)

    def split(self, x: T, y: T) -> tuple[T, T]:
        """What is given for x and y, as (along, across)."""
        return (x, y) if self.along == "x" else (y, x)


def length(span: Span) -> float:
    return span[1] - span[0]


def slab_direction(site: Site) -> Direction | None:
    """The long axis of a thin slab, which stands for a two-dimensional problem."""
    x, y = length(site.domain.x), length(site.domain.y)
    return None if site.tunnel or min(x, y) > max(x, y) / 4 else "x" if x > y else "y"


def floor(site: Site) -> float:
    """How far down the pictures go. A tunnel's model is deep only to keep its bottom from mattering."""
    if site.tunnel is None:
        return site.domain.bottom
    cover = float(layout.ground(site.domain, site.tunnel.face, site.tunnel.y)) - site.tunnel.z
    return max(site.domain.bottom, float(np.floor(site.tunnel.z - max(cover, 8 * site.tunnel.radius))))


def focus(site: Site) -> tuple[float, float]:
    """The point in plan through which cuts show the most: on the tunnel, under the dam, or at a well."""
    x, y = float(np.mean(site.domain.x)), float(np.mean(site.domain.y))
    if site.tunnel:
        x, y = site.tunnel.face - site.tunnel.radius, site.tunnel.y
    elif site.wells and not (site.dam or site.curtains):
        x, y = site.wells[0].x, site.wells[0].y
    else:
        x = float(np.mean(layout.dam_edges(site, site.dam)[:2])) if site.dam else x
        x = layout.middle_of(site, site.curtains[0])[0] if site.curtains else x
        floor = layout.lowest_ground(site, x)[0]
        decimals = 2 - int(np.log10(length(site.domain.y)))
        y = round(floor, decimals) + 0.0 if abs(floor - y) < 0.4 * length(site.domain.y) else y
    return float(np.clip(x, *site.domain.x)), float(np.clip(y, *site.domain.y))


def default_cut(site: Site, along: Direction | None = None) -> Cut:
    along = along or slab_direction(site) or "x"
    x, y = focus(site)
    return Cut(along, y if along == "x" else x)


def default_corner(site: Site) -> Corner | None:
    """A cut that lays open the tunnel, or one half of the curtain. A slab is already a section."""
    if slab_direction(site):
        return None
    x, y = focus(site)
    if site.tunnel:
        return site.domain.x[0], y
    faces = [layout.middle_of(site, curtain)[0] - curtain.thickness for curtain in site.curtains]
    upstream = min([*faces, layout.dam_edges(site, site.dam)[0] if site.dam else x])
    return upstream - 0.002 * length(site.domain.x), y


def _edges(site: Site, axis: Direction) -> list[float]:
    """Where something starts or ends along an axis."""
    spans = [getattr(part, axis) for part in (*site.zones, *site.waters)]
    if axis == "x":
        spans += [layout.curtain_box(site, c)[0] for c in site.curtains]
        spans += [layout.dam_edges(site, dam) for dam in site.all_dams]
        spans += [[x for x, _ in site.domain.ground]] if isinstance(site.domain.ground, tuple) else []
        spans += [[layout.middle_of(site, row)[0] for row in site.drains], [site.tunnel.face] if site.tunnel else []]
    return [edge for span in spans if span for edge in span][:60]


def around(centre: float, radius: float) -> Floats:
    """Stations that crowd towards a bore, where heads change fastest."""
    return centre + radius * np.outer([-1, 1], [0, 0.4, 0.7, 0.9, 1.02, 1.2, 1.45, 1.75, 2.1, 2.6, 3.3, 4.2]).ravel()


def stations(site: Site, axis: Direction, count: int, span: Span | None = None) -> Floats:
    """About `count` even positions along an axis, with a close pair astride each edge so that it stays sharp."""
    low, high = span or getattr(site.domain, axis)
    hair = max(1e-6 * (high - low), 10 * TOUCH)
    extra = [np.add.outer(_edges(site, axis), [-hair, hair]).ravel()]
    extra += [around(getattr(well, axis), (high - low) / count / 2) for well in site.wells[:3]]
    if site.tunnel:
        extra.append(around(site.tunnel.face if axis == "x" else site.tunnel.y, site.tunnel.radius))
    found = np.concatenate([np.linspace(low, high, count), *extra])
    return np.unique(found[(found >= low) & (found <= high)])


def plan_grid(site: Site, cells: int, x: Span | None = None, y: Span | None = None) -> tuple[Floats, Floats]:
    """A grid of about `cells` by `cells` roughly square cells over the domain, or over a part of it."""
    x, y = x or site.domain.x, y or site.domain.y
    ratio = float(np.clip(np.sqrt(length(x) / length(y)), 1 / 3, 3))
    across, up = stations(site, "x", round(cells * ratio), x), stations(site, "y", round(cells / ratio), y)
    grid = np.meshgrid(across, up)
    return grid[0], grid[1]


def known(site: Site, x: Floats, y: Floats, values: Floats) -> Floats:
    """`values`, with NaN where the model has no ground."""
    return np.where(layout.covered(site.domain, x, y), values, np.nan)


def rock_top(site: Site, x: Floats, y: Floats) -> Floats:
    """The top of the ground, or the underside of the dam."""
    return known(site, x, y, np.minimum(layout.ground(site.domain, x, y), layout.foundation(site, x, y)))


def on_dam(site: Site, x: Floats, y: Floats) -> Mask:
    return np.isfinite(layout.foundation(site, x, y))


def water_depth(site: Site, x: Floats, y: Floats) -> Floats:
    """The depth of open water. It runs on below zero on the bank, so that a contour finds the shore."""
    surface = known(site, x, y, layout.surface(site, x, y))
    depth = flooding.waters_at(site, x, y)[1] - surface
    for water in site.waters:
        if water.face == "ground":
            bank = water.level_at(x, y) - surface
            depth = np.fmax(depth, np.where(bank < 0, bank, np.nan))
    return depth


def wet_top(field: Field, x: Floats, y: Floats) -> Floats:
    """How far up the ground is saturated; NaN where it is dry to the bottom."""
    surface = known(field.site, x, y, layout.surface(field.site, x, y))
    return surface if field.site.saturated else np.minimum(field.water_table(x, y), surface)


def side_of(site: Site, water: Water) -> tuple[Cut, Span] | None:
    """The side of the domain at which a water is held, and the stretch of it that the water takes."""
    if water.face in ("ground", "bottom"):
        return None
    along: Direction = "y" if water.face[0] == "x" else "x"
    cut = Cut(along, getattr(site.domain, water.face[0])[water.face.endswith("max")])
    stretch = overlap(getattr(water, along), getattr(site.domain, along))
    return (cut, stretch) if stretch else None


def dam_span(site: Site) -> Span:
    """A range of y that holds the whole dam, whose downstream face may reach further than its crest."""
    low, high = layout.crest_span(site)
    spare = 0.2 * (high - low) + 1e-3
    return max(low - spare, site.domain.y[0]), min(high + spare, site.domain.y[1])


def is_crowded(site: Site) -> bool:
    """Whether it has so many boreholes that their names would hide the picture, and could not be matched to them."""
    return len(site.boreholes) > _MOST_NAMED


def drawn_holes(row: DrainRow) -> Floats:
    """The y of the row's holes, or of every few of them where they would merge on a screen."""
    holes = layout.hole_positions(row)
    return holes[:: -(-len(holes) // 40)]


def drain_ends(site: Site, row: DrainRow, y: float) -> Span:
    """A drain hole is drawn through the rock, and on into the dam only as far as it overflows."""
    rock = float(layout.ground(site.domain, layout.middle_of(site, row)[0], y))
    return row.bottom, max(row.level, rock) if row.top is None else row.top


def hole_ends(site: Site, x: float, y: float, bottom: float | None, top: float | None) -> Span:
    """The foot and head of an upright hole, which by default runs from the surface to the bottom of the model."""
    surface = float(layout.surface(site, x, y))
    return floor(site) if bottom is None else bottom, surface if top is None else min(top, surface)


def material_styles(site: Site) -> dict[str, Style]:
    return {name: Style(name, colour) for name, colour in material_colours(site).items()}


def edged(style: Style, width: float = 1.5) -> Style:
    """An area with an edge of its own colour, which keeps it visible however thin it is."""
    return replace(style, stroke=style.fill, width=width)


def dam_style(site: Site) -> Style:
    return Style("Dam", material_colours(site)[site.dam.material] if site.dam else None, INK)


def conduit_style(site: Site, conduit: Conduit) -> Style:
    if conduit.material is None:
        return Style("Open conduit", stroke=OPEN_CONDUIT, width=3)
    return Style(conduit.material, stroke=material_colours(site)[conduit.material], width=3)
