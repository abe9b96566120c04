"""Dotted addresses of the numbers in a project, such as "materials.fill.k" or "curtains.Main curtain.depth"."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from seeplab.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def _step(node: Any, path: str) -> tuple[Any, Any, str]:
    """The child that `path` enters, its key, and the rest of the path. Names may hold dots, so the longest wins."""
    children: dict[str, tuple[Any, Any]]
    if isinstance(node, BaseModel):
        children = {field: (field, value) for field, value in node}
    elif isinstance(node, dict):
        children = {name: (name, value) for name, value in node.items()}
    else:
        children = {getattr(item, "name", str(i)): (i, item) for i, item in enumerate(node)}
    name = max((name for name in children if f"{path}.".startswith(f"{name}.")), key=len)
    return children[name][1], children[name][0], path[len(name) + 1 :]


def _handle(node: Any) -> str:
    """The path to the number that moves a whole part, if it has one: the elevation of a plane's point."""
    return getattr(node, "handle", "")


def value_at(model: BaseModel, target: str) -> float:
    """The number at `target`. Three conductivities, two reaches or a falling level count as their first."""
    node: Any = model
    path = target
    try:
        while path := path or _handle(node):
            node, _, path = _step(node, path)
        while isinstance(node, tuple):
            node = node[0][-1] if isinstance(node[0], tuple) else node[0]
        return float(node)
    except (ValueError, TypeError, IndexError):
        raise InputError(f"'{target}' does not name a number of this project.") from None


def _replaced(node: Any, path: str, value: float) -> Any:
    child, key, rest = _step(node, path)
    rest = rest or _handle(child)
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


def with_value(model: Model, target: str, value: float) -> Model:
    """A copy with the SI `value` at `target`, rounded like a parsed quantity so that equal cases share their cache."""
    value_at(model, target)
    return _replaced(model, target, float(f"{value:.12g}"))


def with_unchecked_values(model: Model, values: Mapping[str, float]) -> Model:
    """`with_value` for each of `values`, without the cost of checking the result as `Project.with_values` does.

    It is for loops over values from ranges that have been checked already: a sweep, a derivative, a slider.
    """
    for target, value in values.items():
        model = with_value(model, target, value)
    return model
