"""Names that a package exports, and imports only when they are first used (PEP 562)."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any


def lazy_exports(
    package: dict[str, Any], modules: Sequence[str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return `__getattr__` and `__dir__` for the package whose globals are given.

    Each name in its `__all__` is taken from the first of its `modules` that has it, so list the light ones first.
    """

    def attribute(name: str) -> Any:
        for module in modules if name in package["__all__"] else ():
            if name in (found := vars(import_module(f"{package['__name__']}.{module}"))):
                return found[name]
        raise AttributeError(f"module '{package['__name__']}' has no attribute '{name}'")

    return attribute, lambda: sorted({*package["__all__"], *(name for name in package if name.startswith("__"))})
