"""The least grouting that meets the limits: chosen on a preview, and solved until the FE model agrees."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.assessment.baseline import Baseline, Changes, Outcome
from seeplab.assessment.levers import Lever
from seeplab.assessment.limits import Verdict
from seeplab.assessment.preview import Preview, Run
from seeplab.site import geometry
from seeplab.site.site import Site

MOST_SOLVES = 6
WORTHWHILE = 0.02
"""A smaller saving of grout is not worth another solve."""


def volume(site: Site) -> float:
    """Of the ground that is grouted, in m³. The grout that it takes is a small part of this."""
    total = 0.0
    for curtain in site.curtains:
        _, across, (tip, top) = geometry.curtain_box(site, curtain)
        right, left = np.clip(across, *site.domain.y)
        y = np.linspace(right, left, 201)
        rock = np.minimum(geometry.ground(site.domain, curtain.x, y), geometry.foundation(site, curtain.x, y))
        height = np.maximum(np.minimum(rock, top) - max(tip, site.domain.bottom), 0)
        total += curtain.thickness * float(np.trapezoid(height * geometry.covered(site.domain, curtain.x, y), y))
    if (tunnel := site.tunnel) and tunnel.grout and (reach := geometry.grouted_reach(site)):
        total += np.pi * ((tunnel.radius + tunnel.grout.thickness) ** 2 - tunnel.radius**2) * (reach[1] - reach[0])
    return total


@dataclass(frozen=True, eq=False)
class Scheme:
    """A size of curtain or ring, solved on the project's own mesh."""

    changes: dict[str, float]
    volume: float
    verdicts: list[Verdict]
    unlimited: dict[str, float]
    """The key figures that no limit holds."""

    @property
    def passed(self) -> bool:
        return all(each.passed for each in self.verdicts)

    @property
    def margin(self) -> float:
        return min(each.margin for each in self.verdicts)


@dataclass(frozen=True, eq=False)
class Search:
    levers: tuple[Lever, ...]
    solved: tuple[Scheme, ...]
    """The present scheme, and then each that was tried."""
    candidates: list[dict[str, float]]
    volumes: Floats
    figures: Floats
    """Previewed, one row a candidate."""
    margins: Floats
    """The smallest of each candidate."""
    settled: bool
    """False if the solves ran out while the preview still promised something better."""

    @property
    def present(self) -> Scheme:
        return self.solved[0]

    @property
    def best(self) -> Scheme:
        return _best(self.solved)

    @property
    def front(self) -> Ints:
        """The candidates that let less water through than any with less grout."""
        order = np.lexsort((self.figures[:, 0], self.volumes))
        flow = self.figures[order, 0]
        return order[flow <= np.minimum.accumulate(flow)]


def _best(schemes: tuple[Scheme, ...]) -> Scheme:
    """The smallest that passes, or else the one that comes closest."""
    passing = [scheme for scheme in schemes if scheme.passed]
    return min(passing, key=lambda each: each.volume) if passing else max(schemes, key=lambda each: each.margin)


def _candidates(baseline: Baseline) -> list[dict[str, float]]:
    """Every stop of the first lever, by about twenty of the second."""
    stops = [[stop for stop in lever.stops if lever.covers(stop)] for lever in baseline.levers]
    thinned = [stops[0], *(sorted({*own[:: max(len(own) // 20, 1)], own[-1]}) for own in stops[1:])]
    targets = [lever.target for lever in baseline.levers]
    return [baseline.changed(dict(zip(targets, values, strict=True))) for values in product(*thinned)]


def _next(best: Scheme, volumes: Floats, margins: Floats) -> int | None:
    """The candidate that promises to beat the best so far, if there is one."""
    promising = (margins >= 0) & (volumes < (1 - WORTHWHILE) * best.volume if best.passed else True)
    if promising.any():
        return int(np.where(promising, volumes, np.inf).argmin())
    return int(margins.argmax()) if not best.passed and margins.max() > best.margin + WORTHWHILE else None


def least_grouting(baseline: Baseline, preview: Preview, solve: Callable[[Changes], Outcome]) -> Search:
    """`baseline` has only the levers that size the grout. Each solve corrects the preview for the next choice."""
    own, columns = baseline.limits, baseline.columns
    allowed = np.array([own[column].value if column in own else np.inf for column in columns])
    candidates = _candidates(baseline)
    features = np.array([baseline.features(each) for each in candidates])
    volumes = np.array([volume(baseline.site(each)) for each in candidates])

    def scheme(changes: dict[str, float], outcome: Outcome) -> Scheme:
        unlimited = {each.name: value for each, value in zip(columns, outcome.figures, strict=True) if each not in own}
        return Scheme(changes, volume(baseline.site(changes)), baseline.verdicts(outcome), unlimited)

    solved: tuple[Scheme, ...] = (scheme({}, preview.full[0].outcome),)
    while True:
        figures = preview.figures(features)
        margins = (1 - figures / allowed).min(axis=1)
        tried = np.array([any(each == done.changes for done in solved) for each in candidates])
        chosen = _next(_best(solved), volumes, np.where(tried, -np.inf, margins))
        if chosen is None or len(solved) > MOST_SOLVES:
            return Search(baseline.levers, solved, candidates, volumes, figures, margins, chosen is None)
        outcome = solve(candidates[chosen])
        solved += (scheme(candidates[chosen], outcome),)
        preview = preview.with_runs([Run(features[chosen], outcome)])
