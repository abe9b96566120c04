"""A project's entries as Python gives them: keywords that may hold NumPy arrays and Pint quantities."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from seeplab.units import UNITS

Init = TypeVar("Init", bound=Callable[..., None])


def skipped_by_validation(init: Init) -> Init:
    """Mark an `__init__` as one for direct calls only. Pydantic would otherwise call it for each part of a file."""
    vars(init)["__pydantic_base_init__"] = True
    return init


def as_file_values(value: Any) -> Any:
    """Return `value` with its arrays as lists, and its Pint quantities as a project file would write them.

    A length becomes a number of metres, and any other quantity becomes text with its unit.
    """
    if isinstance(value, Mapping):
        return {name: as_file_values(each) for name, each in value.items()}
    if hasattr(value, "m_as"):  # a quantity of any of Pint's registries
        return [as_file_values(each) for each in value] if np.ndim(value.magnitude) else _written(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return [as_file_values(each) for each in value] if isinstance(value, list | tuple) else value


def _written(quantity: Any) -> float | str:
    for si in filter(None, UNITS):
        if quantity.is_compatible_with(si):
            number = float(f"{quantity.m_as(si):.15g}")  # without the rounding error of the conversion
            return number if si == "m" else f"{number} {si}"
    return f"{quantity:~}"  # to be refused by its field
