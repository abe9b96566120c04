"""Which rows of a long record are fitted.

An instrument's errors are shared and drift slowly, so a few dozen of its readings say nearly all that thousands do.
The others cost a column of the table each, and are only compared with the finished fit.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.observation import Probe

MOST, FEWEST = 32, 8
"""The limits on the rows kept of one record, which is one instrument's wet, or dry, readings in one stage."""
_IN_ALL = 320


def stand_ins(probes: Sequence[Probe], dry: Sequence[bool]) -> Ints:
    """For each reading, the row of a fitted reading of the same record: its own, if it is fitted."""
    records: dict[Hashable, list[int]] = {}
    for row, (probe, is_dry) in enumerate(zip(probes, dry, strict=True)):
        records.setdefault((probe.output, probe.chainage, probe.stage, is_dry), []).append(row)
    long = sum(len(rows) > FEWEST for rows in records.values())
    most, found = int(np.clip(_IN_ALL // max(long, 1), FEWEST, MOST)), np.arange(len(probes))
    for rows in map(np.array, records.values()):
        if len(rows) > most:
            kept = rows[_spread(np.array([probes[row].time or 0.0 for row in rows]), most)]
            found[rows] = kept[0]
            found[kept] = kept
    return found


def _spread(times: Floats, count: int) -> Ints:
    """The indices of `count` readings, evenly spaced along the sum of time and its logarithm.

    The logarithm keeps the first minutes of a pumping test. Readings without a time are spaced by their order.
    """
    order = np.argsort(times, kind="stable")
    times = times[order]
    place = np.linspace(0, 1e-3, len(times))
    if times[-1] > times[0]:
        for scale in (times, np.log(np.maximum(times, times[times > 0][0] / 2))):
            place += (scale - scale[0]) / np.ptp(scale)
    steps = np.arange(count)
    nearest = np.searchsorted(place, np.linspace(0, place[-1], count))
    distinct = np.minimum(np.maximum.accumulate(nearest - steps), len(times) - count) + steps
    return order[distinct]
