"""What a tunnel asks of the rest of its project."""

from typing import Any

import numpy as np

from seeplab.site import layout
from seeplab.site.placement import Mistakes, during, ground_points, in_metres, unknown
from seeplab.site.project import Project
from seeplab.site.structures import Tunnel


def mistakes(project: Project, tunnel: Tunnel) -> Mistakes:
    for rule in (_company, _position, _boreholes):
        yield from rule(project, tunnel)


def _company(project: Project, tunnel: Tunnel) -> Mistakes:
    others: dict[str, Any] = {
        "a dam": project.all_dams,
        **{
            kind: getattr(project, kind)
            for kind in ("curtains", "conduits", "drains", "galleries", "wells", "caverns", "pits", "springs")
        },
        "a terrain grid": not isinstance(project.domain.ground, float | tuple),
        "an outline of the domain": project.domain.outline,
        "transient flow": project.transient or any(stage.transient for stage in project.stages),
    }
    for other in filter(others.get, others):
        yield "tunnel", f"A tunnel cannot be modelled together with {other}: remove one of the two."
    for stage in project.stage_names:
        if not any(water.face == "ground" for water in project.site(stage).waters):
            yield (
                "waters",
                f"A tunnel needs a water on the ground{during(stage)}, because the ground round it is taken to be "
                'saturated: add one with face = "ground".',
            )
    grout = tunnel.grout
    if grout and grout.fault:
        faults = [fault.name for fault in project.faults]
        yield from unknown("tunnel.grout.fault", "The grout ring", grout.fault, "fault", faults)


def _position(project: Project, tunnel: Tunnel) -> Mistakes:
    domain = project.domain
    if not domain.x[0] < tunnel.face <= domain.x[1]:
        yield (
            "tunnel.face",
            f"The tunnel's face at x = {in_metres(tunnel.face)} must lie inside the domain, "
            f"x = {in_metres(*domain.x)}.",
        )
    top = ground_points(domain)[1].min()
    room = min(tunnel.y - domain.y[0], domain.y[1] - tunnel.y, tunnel.z - domain.bottom, top - tunnel.z)
    ground = f"the ground (y = {in_metres(*domain.y)}, z = {in_metres(domain.bottom, top)})"
    if tunnel.radius >= room:
        axis = f"y = {in_metres(tunnel.y)}, z = {in_metres(tunnel.z)}"
        yield "tunnel", f"The tunnel of radius {in_metres(tunnel.radius)} at {axis} does not lie inside {ground}."
    if tunnel.grout is None:
        return
    if (outer := tunnel.radius + tunnel.grout.thickness) >= room:
        yield (
            "tunnel.grout.thickness",
            f"The grout ring of outer radius {in_metres(outer)} does not lie inside {ground}.",
        )
    for fault in project.faults:
        if fault.name == tunnel.grout.fault and layout.fault_crossing(project, fault) is None:
            yield "tunnel.grout.fault", f"The tunnel never crosses the fault '{fault.name}': give the ring an x range."
    if (reach := layout.grouted_reach(project)) and reach[0] >= reach[1]:
        yield "tunnel.grout", f"The grouted reach is outside the domain, x = {in_metres(*domain.x)}."


def _boreholes(project: Project, tunnel: Tunnel) -> Mistakes:
    for i, hole in enumerate(project.boreholes):
        from_axis = np.inf if hole.z is None else np.hypot(hole.y - tunnel.y, hole.z - tunnel.z)
        if hole.x <= tunnel.face and from_axis < tunnel.radius - 1e-6:
            yield f"boreholes.{i}.z", f"The tip of borehole '{hole.name}' is inside the tunnel: move it into the rock."
