"""Which cases a preview is built from. A question moves few levers at a time, so most of the cases do too."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from seeplab.assessment.levers import DesignVariable
from seeplab.sampling.samples import sobol

SEED = 1
RUNS_A_LEVER = 16
CHECKS = 10
Case = dict[str, float]


def one_at_a_time(levers: Sequence[DesignVariable]) -> list[Case]:
    """The baseline, both ends of each range, and more of the lengths, to which a flow answers less simply."""
    moves = [(lever, lever.at(share)) for lever in levers for share in np.linspace(0, 1, 2 if lever.log else 5)]
    return [{}, *({lever.target: value} for lever, value in moves if value != lever.base)]


def together(levers: Sequence[DesignVariable]) -> list[Case]:
    """Of three levers, of half of them and of all in turn. Values crowd towards the ends, where a fit is weakest."""
    count = len(levers)
    return _spread(levers, RUNS_A_LEVER * count, (3, max(count // 2, 3), count), SEED, crowded=True)


def checks(levers: Sequence[DesignVariable]) -> list[Case]:
    """The cases for the project's own mesh."""
    return _spread(levers, CHECKS, (2, 3, 1, 4, len(levers)), SEED + 1)


def _spread(
    levers: Sequence[DesignVariable], runs: int, moved: Sequence[int], seed: int, crowded: bool = False
) -> list[Case]:
    random = np.random.default_rng(seed)
    shares = sobol(len(levers), runs, seed)
    if crowded:
        shares = np.sin(np.pi / 2 * shares) ** 2
    return [
        {levers[i].target: levers[i].at(row[i]) for i in sorted(random.permutation(len(levers))[:count])}
        for row, count in zip(shares, cycle(moved))
    ]
