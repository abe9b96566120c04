"""The order of layers that lets a model follow logs in which a material returns."""

from collections.abc import Iterable, Sequence

MOST_LAYERS = 30
"""No log adds layers beyond this many."""


def matched(beds: Sequence[str], layers: Sequence[str]) -> list[int] | None:
    """The highest layer that each bed can be, or None if the beds do not come in the layers' order."""
    remaining = iter(enumerate(layers))
    found = [next((i for i, material in remaining if material == bed), -1) for bed in beds]
    return None if -1 in found else found


def succession(layers: Sequence[str], logs: Iterable[Sequence[str]]) -> list[str]:
    """The materials of `layers`, with more above the last until each log's beds come in their order.

    The longest logs are fitted first, since they often hold the others, and the order of the logs does not count.
    """
    layers = list(layers)
    for beds in sorted(set(map(tuple, logs)), key=lambda beds: (-len(beds), beds)):
        if len(beds) <= MOST_LAYERS and matched(beds, layers) is None:
            wider = [*_holding(layers[:-1], beds[: -1 if beds[-1] == layers[-1] else None]), layers[-1]]
            layers = wider if len(wider) <= MOST_LAYERS else layers
    return layers


def _holding(layers: Sequence[str], beds: Sequence[str]) -> list[str]:
    """Their shortest common supersequence, by dynamic programming over the tails of both."""
    shortest: dict[tuple[int, int], list[str]] = {}
    for i in reversed(range(len(layers) + 1)):
        for j in reversed(range(len(beds) + 1)):
            if i == len(layers) or j == len(beds):
                shortest[i, j] = [*layers[i:], *beds[j:]]
            elif layers[i] == beds[j]:
                shortest[i, j] = [layers[i], *shortest[i + 1, j + 1]]
            else:
                shortest[i, j] = min([layers[i], *shortest[i + 1, j]], [beds[j], *shortest[i, j + 1]], key=len)
    return shortest[0, 0]
