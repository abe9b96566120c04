"""Names in a sentence."""

from collections.abc import Sequence


def listed(names: Sequence[str], most: int = 4) -> str:
    """As in "A, B and C". Past `most` names, the rest are counted."""
    shown = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
