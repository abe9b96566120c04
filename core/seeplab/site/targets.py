"""Dotted addresses of the numbers in a project, such as "materials.fill.k" or "curtains.Main curtain.depth"."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from seeplab.errors import InputError
from seeplab.site.waters import Section

Model = TypeVar("Model", bound=BaseModel)


def _step(node: Any, path: str) -> tuple[Any, Any, str]:
    """The child that `path` enters, its key, and the rest of the path. Names may hold dots, so the longest wins."""
    children: dict[str, tuple[Any, Any]]
    if isinstance(node, BaseModel):
        children = {field: (field, value) for field, value in node}
    elif isinstance(node, dict):
        children = {name: (name, value) for name, value in node.items()}
    else:
        children = {getattr(item, "name", None) or str(i): (i, item) for i, item in enumerate(node)}
    name = max((name for name in children if f"{path}.".startswith(f"{name}.")), key=len)
    return children[name][1], children[name][0], path[len(name) + 1 :]


def _handle(node: Any) -> str:
    """The path to the number that moves a whole part, if it has one: the elevation of a plane's point."""
    return getattr(node, "handle", "")


def _is_in_plan(part: Any, key: Any) -> bool:
    """Whether the key holds a line or a polygon in plan. A section's line is only two points, like any others."""
    return key in ("line", "axis", "outline") and isinstance(part, BaseModel) and not isinstance(part, Section)


def _coordinate(path: str) -> tuple[int | None, int]:
    """The point and the coordinate that a path into a line names: "2.0" or "2.x", or "x" for the whole line."""
    point, _, axis = path.rpartition(".")
    if (point and not point.isdecimal()) or (axis in "01" and not point):
        raise ValueError(path)
    return int(point) if point else None, ("x", "y", "0", "1").index(axis) % 2


def _moved_in_plan(line: Any, point: int | None, axis: int, value: float) -> Any:
    """One point moves, with its twin if the line is closed. The whole line moves as its first point does."""
    ends = {0, len(line) - 1} if line[0] == line[-1] else set()
    moving = set(range(len(line))) if point is None else ends if point in ends else {point}
    start = line[point or 0][axis]
    return tuple(
        (*each[:axis], value + (each[axis] - start), *each[axis + 1 :]) if i in moving else each
        for i, each in enumerate(line)
    )


def value_at(model: BaseModel, target: str) -> float:
    """The number at `target`. Three conductivities, two reaches or a falling level count as their first."""
    node: Any = model
    path = target
    try:
        while path := path or _handle(node):
            parent, (node, key, path) = node, _step(node, path)
            if _is_in_plan(parent, key):
                point, axis = _coordinate(path)
                return float(node[point or 0][axis])
        while isinstance(node, tuple):
            node = node[0][-1] if isinstance(node[0], tuple) else node[0]
        return float(node)
    except (ValueError, TypeError, IndexError):
        raise InputError(f"'{target}' does not name a number of this project.") from None


def _replaced(node: Any, path: str, value: float) -> Any:
    child, key, rest = _step(node, path)
    rest = rest or _handle(child)
    if _is_in_plan(node, key):
        new = _moved_in_plan(child, *_coordinate(rest), value)
    else:
        new = _replaced(child, rest, value) if rest else _moved(child, value, key)
    if isinstance(node, BaseModel):
        return node.model_copy(update={key: new})
    return {**node, key: new} if isinstance(node, dict) else (*node[:key], new, *node[key + 1 :])


def _moved(old: Any, value: float, key: str | int) -> Any:
    """`value` in place of `old`. The other entries of a tuple keep their ratio to the first, or their difference."""
    if not isinstance(old, tuple):
        return value
    if isinstance(old[0], tuple):
        return tuple((*plan, z + (value - old[0][-1])) for *plan, z in old)
    moved = (v / old[0] * value if key == "k" else v + (value - old[0]) for v in old)
    return tuple(max(v, 0.0) if key == "reach" else v for v in moved)


def _is_face_of_finished_tunnel(model: BaseModel, target: str) -> bool:
    """It is left out, and so is no number, but it can be given one."""
    structures = getattr(model, "structures", ()) if target.endswith(".face") else ()
    return any(target == f"{each.path}.face" and getattr(each.part, "face", 0) is None for each in structures)


def with_value(model: Model, target: str, value: float) -> Model:
    """A copy with the SI `value` at `target`, rounded like a parsed quantity so that equal cases share their cache."""
    if not _is_face_of_finished_tunnel(model, target):
        value_at(model, target)
    return _replaced(model, target, float(f"{value:.12g}"))


def with_unchecked_values(model: Model, values: Mapping[str, float]) -> Model:
    """`with_value` for each of `values`, without the cost of checking the result as `Project.with_values` does.

    It is for loops over values from ranges that have been checked already: a sweep, a derivative, a slider.
    """
    for target, value in values.items():
        model = with_value(model, target, value)
    return model
