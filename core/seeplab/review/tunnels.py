"""Tunnels that a drawn water feeds without limit or that overlap, and rings and linings that do nothing."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from seeplab.review.structures import may_tighten
from seeplab.site.bores import Bore, bore_of, in_spans, stretch_at
from seeplab.site.placement import in_metres
from seeplab.site.project import Project
from seeplab.site.site import Site
from seeplab.site.structures import Grout
from seeplab.site.submerged import is_rain_fed, is_submerged, traces_the_ground


def _bores(site: Site) -> list[Bore]:
    return [bore_of(site, part) for part in site.all_tunnels]


def left_out(project: Project) -> Iterator[str]:
    """The waters that `Project.site` leaves out of every stage."""
    for water in project.waters if project.all_tunnels else ():
        if is_rain_fed(project.domain, water):
            yield (
                f"The water '{water.name}' is left out, and the recharge feeds a free water table instead. It only "
                "traces the ground's surface, and as a water it would be an unlimited lake that no tunnel can draw "
                "down. Remove it from the project; or, to keep the lake, set the recharge to zero."
            )


def _unlimited(site: Site) -> Iterator[str]:
    if not site.all_tunnels or not is_submerged(site.domain, site.waters):
        return
    for water in site.waters:
        if water.face == "ground" and (site.domain.recharge or traces_the_ground(site.domain, water)):
            yield (
                f"The water '{water.name}' is an unlimited lake on the ground, so the tunnel lowers no water table and "
                "may draw more than all the rain. If that ground is land, remove the water and give the domain its "
                "recharge."
            )


def _layers(site: Site) -> Iterator[str]:
    rocks = [part.material for kind in (site.layers, site.zones, site.faults) for part in kind]
    for bore in _bores(site):
        ends, owner = np.union1d(bore.layer_ends, bore.buried), f" of {bore.called}" * (len(site.all_tunnels) > 1)
        middles = (ends[1:] + ends[:-1]) / 2
        middles = middles[in_spans(bore.buried, middles)]
        seen = {bore.rings[i].key for i in stretch_at(bore.rings, middles) if i >= 0}
        seen |= {bore.linings[i].key for i in stretch_at(bore.linings, middles) if i >= 0}
        for noun, layers in (("grout ring", bore.tunnel.all_rings), ("lining", bore.tunnel.all_linings)):
            for number, (key, layer) in enumerate(layers.items(), 1):
                subject = f"The {noun}{f' {number}' * (len(layers) > 1)}{owner} has no effect, because"
                if key not in seen:
                    yield f"{subject} it lies outside the ground or under a later one: check its chainage."
                elif isinstance(layer, Grout) and not may_tighten(site, layer.material, rocks):
                    yield f"{subject} it is no tighter than the ground, and grout never loosens it."


def _in_the_air(site: Site) -> Iterator[str]:
    for bore in _bores(site):
        whole, buried = bore.end - bore.start, sum(last - first for first, last in bore.buried)
        if buried < whole / 2:
            yield (
                f"The axis of {bore.called} lies in the ground for {in_metres(round(buried, 1))} of its "
                f"{in_metres(round(whole, 1))}, and the rest has no effect: check its place."
            )


def _overlapping(site: Site) -> Iterator[str]:
    """An adit that meets a tunnel shares a few radii with it, which is no mistake."""
    for first, second in combinations(_bores(site), 2):
        chainage, distance = second.locate(first.at(np.linspace(first.start, first.end, 400)))
        reach = first.widest + second.widest
        shared = np.mean((distance < reach) & in_spans([(second.start, second.end)], chainage))
        if shared > 0.02 and (length := shared * (first.end - first.start)) > 8 * reach:
            yield (
                f"The walls of {first.called} and {second.called} overlap for about {in_metres(round(length))}, "
                "where their inflows mean little: move them apart, or give them as one tunnel."
            )


RULES = (_unlimited, _layers, _in_the_air, _overlapping)
