"""A new entry of each kind, placed in the middle of the site so that it shows and is valid at once."""

from typing import Any

from seeplab.figures.field import focus, length
from seeplab.site import geometry
from seeplab.site.project import Project
from seeplab.site.targets import value_at


def template(kind: str, project: Project) -> dict[str, Any]:
    domain = project.domain
    x, y = (round(value, 1) for value in focus(project))
    top = float(geometry.ground(domain, x, y))
    dx, dy, dz = (float(f"{side / 10:.1g}") for side in (length(domain.x), length(domain.y), top - domain.bottom))
    top, deep = round(top, 1), round((top + domain.bottom) / 2, 1)
    material = {"material": next(iter(project.materials))}
    route = [[x - dx, y, deep], [x + dx, y, deep]]
    hole = project.boreholes[0] if project.boreholes else None
    entries: dict[str, dict[str, Any]] = {
        "materials": {"k": "1e-6 m/s"},
        "layers": {**material, "thickness": dz},
        "logs": {"x": x, "y": y, "thickness": {}},
        "zones": {**material, "x": [x - dx, x + dx], "z": [deep - dz, deep + dz]},
        "faults": {**material, "point": [x, y, deep], "width": dx / 5},
        "conduits": {**material, "points": route, "diameter": min(1.0, dz / 5)},
        "waters": {"face": "xmax", "level": deep},
        "boreholes": {"x": x, "y": y},
        "readings": {"of": hole.name, "level": deep} if hole else {"flow": "10 m³/d"},
        "dam": {**material, "x": x, "base": top, "crest": top + 3 * dz, "base_width": dx, "crest_width": dx / 5},
        "curtains": {**material, "x": x, "thickness": min(2.0, dx / 5), "depth": 3 * dz},
        "drains": {"x": x, "y": [y - dy, y + dy], "spacing": dy / 4, "radius": dy / 400, "bottom": deep, "level": top},
        "galleries": {"points": route, "radius": min(1.5, dz / 5)},
        "wells": {"x": x, "y": y, "radius": min(0.1, dy / 100), "level": deep},
        "tunnel": {"y": y, "z": deep, "radius": min(dz, dy) / 2, "face": x},
        "grout": {**material, "thickness": project.tunnel.radius / 2 if project.tunnel else 1.0},
        "sections": {"line": [[x, domain.y[0]], [x, domain.y[1]]]},
        "factors": _first_factor(project, dz),
        "transient": {"duration": "30 d"},
    }
    return entries.get(kind, {})


def _first_factor(project: Project, spread: float) -> dict[str, Any]:
    if not project.waters:
        return {}
    target = f"waters.{project.waters[-1].name}.level"
    level = value_at(project, target)
    return {"target": target, "range": [level - spread / 10, level]}
