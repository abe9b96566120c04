"""What lies between the ground and the inside of a tunnel or gallery: grout rings, linings, and rock still to dig.

The mesh joins the ground to a bare wall of the widest excavation (see `seeplab.mesh.wall`). Everything else is a
resistance to radial flow, in series with each piece of that wall. For each metre of bore it is

    [ ln(a/r) / k_lining  +  ln(w/a) / k  +  ln(R/a) × (1/k_grout - 1/k) ] / 2π,

where r, a, w and R are the radii of the bore, its excavation, the widest excavation and the ring, and k is the ground's
own. A drained lining has no first term, and a grout that is no tighter than the ground no last.
"""

from dataclasses import dataclass

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.discretize.bore_ground import Facets, confinement, facets
from seeplab.geometry import TOUCH
from seeplab.mesh.lines import Line
from seeplab.mesh.wall import Wall
from seeplab.site import layout
from seeplab.site.bores import Bore, bore_of, in_spans, stretch_at
from seeplab.site.site import Site

FACE = 5.5
"""A flat face at the end of a tight tube draws this × its radius × k × the head (Hvorslev 1951)."""
_SHUT = 1e-12
"""The part of its conductance that an edge keeps until it is dug, so that its node on the wall has a head."""


def bore_at(site: Site, line: Line) -> Bore:
    """The tunnel or gallery that a line with a wall belongs to."""
    return bore_of(site, site.openings(line.kind)[line.index])


def _conductivity(site: Site, material: str) -> float:
    return float(np.cbrt(np.prod(site.materials[material].principal)))


@dataclass(frozen=True, eq=False)
class Annuli:
    """The rings and linings of a bore at some chainages, in ground of conductivity `k`. All in metres and seconds."""

    bore: Bore
    chainage: Floats
    k: Floats

    @property
    def lining_k(self) -> Floats:
        """Infinite where no sealed lining is built."""
        linings = [each.part for each in self.bore.linings]
        k = [np.inf if each.drained else _conductivity(self.bore.site, each.material) for each in linings]
        planned = np.array([*k, np.inf])[stretch_at(self.bore.linings, self.chainage)]
        return np.where(in_spans(self.bore.lined, self.chainage), planned, np.inf)

    @property
    def ring_k(self) -> Floats:
        """Grout never loosens the ground."""
        k = [_conductivity(self.bore.site, each.part.material) for each in self.bore.rings]
        return np.minimum(np.array([*k, np.inf])[stretch_at(self.bore.rings, self.chainage)], self.k)

    def out_to(self, radius: Floats | float) -> Floats:
        """In s/m: the loss of head from a radius in to the bore, for an inflow of 1 m²/s."""
        inner, excavated, grouted = self.bore.radii(self.chainage)
        lining = np.log(np.clip(radius, inner, excavated) / inner) / self.lining_k
        ring = np.log(np.clip(radius, excavated, grouted) / excavated) / self.ring_k
        return (lining + ring + np.log(np.maximum(radius, grouted) / grouted) / self.k) / (2 * np.pi)

    def excess(self, radius: Floats | float | None = None) -> Floats:
        """The same, less the loss that the mesh has in the ground round its bare wall. By default, from afar."""
        widest = self.bore.widest
        radius = np.maximum(self.bore.radii(self.chainage).grouted, widest) if radius is None else radius
        lost = self.out_to(radius) - np.log(np.maximum(radius, widest) / widest) / (2 * np.pi * self.k)
        return np.where(lost * self.k > 1e-12, lost, 0)


@dataclass(frozen=True, eq=False)
class Inlets:
    """The ways in through the dug wall and the faces of a bore. Each array has one row for each."""

    pieces: Ints
    """Which of the wall's pieces each is a part of."""
    spans: Floats
    """(n, 2) chainages in metres. Those of a face are equal."""
    lengths: Floats
    """Of the bore that each stands for, in metres."""
    conductances: Floats
    """In m²/s."""
    k: Floats
    """Of the ground, in m/s."""

    @property
    def in_face(self) -> Mask:
        return self.spans[:, 0] == self.spans[:, 1]


def _divided(spans: Floats, bore: Bore) -> tuple[Ints, Floats]:
    """The dug parts of spans, cut wherever a ring or a lining ends, and the index of the span that each comes from."""
    ends = np.r_[-np.inf, np.union1d(bore.layer_ends, [*bore.dug, *bore.lined]), np.inf]
    first, last = np.searchsorted(ends, spans[:, 0], "right") - 1, np.searchsorted(ends, spans[:, 1])
    pieces = np.repeat(np.arange(len(spans)), last - first)
    between = first[pieces] + np.arange(len(pieces)) - np.searchsorted(pieces, pieces)
    parts = np.column_stack(
        [np.maximum(spans[pieces, 0], ends[between]), np.minimum(spans[pieces, 1], ends[between + 1])]
    )
    dug = (parts[:, 1] > parts[:, 0] + 1e-9) & in_spans(bore.dug, parts.mean(1), 0.0)
    return pieces[dug], parts[dug]


def _through_wall(bore: Bore, wall: Wall, ground: Facets, rows: Ints) -> Inlets:
    """`rows` has the edge of the mesh that each of the wall's pieces adds to."""
    own, spans = _divided(ground.spans, bore)
    shares = ground.shares[own] * np.ptp(spans, axis=1) / np.ptp(ground.spans, axis=1)[own]
    pieces, k, whole = ground.pieces[own], ground.k[own], np.maximum(ground.lengths / ground.shares, 1e-30)
    lengths = whole[own]
    bare, added = 1 / np.maximum(wall.shapes[pieces] * k, 1e-100), Annuli(bore, spans.mean(1), k).excess() / lengths
    # A node on the wall is tied so fast that a sliver of bare wall would drain all that is undug, lined or grouted
    # beside it. So an inlet that is more open than the rest of its edge has the resistance of a part of a cell.
    potential = np.minimum(wall.cells[pieces] / bore.widest, 1) / 2 + confinement(bore, spans.mean(1))
    least = potential / (2 * np.pi * k * lengths)
    openness = least / (least + added)
    in_all = np.bincount(rows[ground.pieces], ground.shares * whole * ground.k)
    mean = np.bincount(rows[pieces], shares * lengths * k * openness, len(in_all)) / in_all
    bare += np.clip(1 - 1e-9 - mean[rows[pieces]] / np.maximum(openness, 1e-100), 0, 1) * np.maximum(least - bare, 0)
    return Inlets(pieces, spans, shares * lengths, shares / (bare + added), k)


def _faces(bore: Bore, wall: Wall) -> list[tuple[float, int]]:
    """The chainage of each end of a dug span that has ground ahead, and whether that lies up or down the chainage."""
    found = []
    for face, way in ((end, way) for span in bore.dug for end, way in zip(span, (-1, 1), strict=True)):
        tip, behind = bore.at([face, face - way * 0.01])
        if wall.spans.min() - TOUCH <= face <= wall.spans.max() + TOUCH and layout.is_buried(
            bore.site, 2 * tip - behind
        ):
            found.append((face, way))
    return found


def _grouted_ahead(bore: Bore, face: float, way: int) -> float:
    """The length of ring round the rock ahead of a face."""
    spans = [(way * (each.start - face), way * (each.end - face))[::way] for each in bore.rings]
    length = 0.0
    for first, last in sorted(spans):
        length = max(length, last) if first <= length + TOUCH else length
    return length


def _through_face(bore: Bore, wall: Wall, ground: Facets, face: float, way: int) -> Inlets:
    """It draws on the ground within half a radius. The mesh has the resistance to about a cell, and this the rest."""
    covered = np.ptp(np.clip(ground.spans - face, -bore.widest / 2, bore.widest / 2), axis=1)
    weights = ground.lengths * covered / np.ptp(ground.spans, axis=1)
    own = np.flatnonzero(weights)
    pieces, weights, k = ground.pieces[own], weights[own] / weights.sum(), ground.k[own]
    behind, ahead = (Annuli(bore, np.full(len(k), face + side * way * 0.01), k) for side in (-1, 1))
    inner, radius, _ = bore.radii(behind.chainage)
    resolved = np.hypot(0.75 * radius, 0.5 * wall.cells[pieces])
    tightness = np.exp(confinement(bore, ahead.chainage))  # a face draws as the root of k along the bore
    resistance = (tightness / (FACE * radius) - 1 / (4 * np.pi * resolved)) / k
    if not bore.start + 0.01 < face < bore.end - 0.01:  # a finished end is lined like the wall beside it
        resistance += (radius - inner) / (behind.lining_k * np.pi * inner * radius)
    # Inside a ring the water comes along the core of rock ahead, which the ring's leakage feeds: a cooling fin.
    core = np.pi * radius**2 * k
    grouted = np.log(bore.radii(ahead.chainage).grouted / bore.radii(ahead.chainage).excavated)
    decay = np.maximum(np.sqrt(core * grouted * (1 / ahead.ring_k - 1 / k) / (2 * np.pi)), 1e-12)
    resistance += decay * np.tanh(_grouted_ahead(bore, face, way) / decay) / core
    return Inlets(pieces, np.full((len(pieces), 2), face), np.zeros(len(k)), weights / resistance, k)


def inlets(bore: Bore, line: Line, bare: Floats) -> Inlets:
    """Of a bore as it is dug and lined. `bare` (pieces,) is the conductance in m²/s of each piece of the bare wall."""
    assert line.wall is not None
    wall, ground = line.wall, facets(bore, line.wall, bare)
    parts = [_through_wall(bore, wall, ground, line.exchange.rows)]
    parts += [_through_face(bore, wall, ground, *face) for face in _faces(bore, wall) if bore.part is bore.tunnel]
    return Inlets(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))


def wall_conductances(site: Site, line: Line, bare: Floats) -> Floats:
    """In m²/s, of the edges between the ground and a line's wall. `bare` is as for `inlets`."""
    found, rows, count = inlets(bore_at(site, line), line, bare), line.exchange.rows, len(line.exchange.edges)
    return np.bincount(rows[found.pieces], found.conductances, count) + _SHUT * np.bincount(rows, bare, count)
