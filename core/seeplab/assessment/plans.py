"""Which cases a preview is built from. A question moves few variables at a time, so most of the cases do too."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from seeplab.sampling.samples import sobol
from seeplab.site.design_variables import DesignVariable

SEED = 1
RUNS_PER_VARIABLE = 16
CHECKS = 10
Case = dict[str, float]


def one_at_a_time(variables: Sequence[DesignVariable]) -> list[Case]:
    """The baseline, both ends of each range, and more of the lengths, to which a flow answers less simply."""
    moves = [
        (variable, variable.at(share))
        for variable in variables
        for share in np.linspace(0, 1, 2 if variable.log else 5)
    ]
    return [{}, *({variable.target: value} for variable, value in moves if value != variable.base)]


def together(variables: Sequence[DesignVariable]) -> list[Case]:
    """Of three variables, of half of them and of all in turn. Values crowd towards the ends, where a fit is weakest."""
    count = len(variables)
    return _spread(variables, RUNS_PER_VARIABLE * count, (3, max(count // 2, 3), count), SEED, crowded=True)


def checks(variables: Sequence[DesignVariable]) -> list[Case]:
    """The cases for the project's own mesh."""
    return _spread(variables, CHECKS, (2, 3, 1, 4, len(variables)), SEED + 1)


def _spread(
    variables: Sequence[DesignVariable], runs: int, moved: Sequence[int], seed: int, crowded: bool = False
) -> list[Case]:
    random = np.random.default_rng(seed)
    shares = sobol(len(variables), runs, seed)
    if crowded:
        shares = np.sin(np.pi / 2 * shares) ** 2
    return [
        {variables[i].target: variables[i].at(row[i]) for i in sorted(random.permutation(len(variables))[:count])}
        for row, count in zip(shares, cycle(moved))
    ]
