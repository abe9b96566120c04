"""Rows of straight, parallel holes."""

from dataclasses import dataclass

import numpy as np

from seeplab.arrays import Floats
from seeplab.geometry.polylines import chainages, headings, points_at, rightwards


@dataclass(frozen=True, eq=False)
class HoleRow:
    """Holes from their `feet` (n, 3) up to their `heads` (n, 3). Each stands one `pitch` (3,) on from the last."""

    feet: Floats
    heads: Floats
    pitch: Floats


def hole_rows(line: Floats, spacing: float, bottom: float, top: float, datum: float, lean: float) -> list[HoleRow]:
    """A row for each segment of a line in plan that has a hole: one in the middle of each `spacing` of the line.

    The spacing is adjusted so that a whole number of them fills the line. The holes pass through the line at the
    elevation `datum`, and move `lean` to its left for each metre down.
    """
    ends = chainages(line)
    count = max(round(ends[-1] / spacing), 1)
    places = (np.arange(count) + 0.5) * ends[-1] / count
    segments, rows = np.searchsorted(ends, places) - 1, []
    for segment in np.unique(segments):
        on_line, right = points_at(line, places[segments == segment]), rightwards(line)[segment]
        feet, heads = (np.insert(on_line + lean * (z - datum) * right, 2, z, axis=1) for z in (bottom, top))
        rows.append(HoleRow(feet, heads, np.r_[headings(line)[segment] * ends[-1] / count, 0]))
    return rows
