"""Which rows train a model and which test it. The records of one case always stay together."""

import math
from dataclasses import dataclass

import numpy as np

from seeplab.arrays import Ints, Mask
from seeplab.errors import InputError
from seeplab.table import Table

SEEDS = tuple(range(1, 11))
FEWEST_CASES = 4
LARGE = 2000
"""Past this many records a test set is so large that its scores hardly differ between splits."""


@dataclass(frozen=True, eq=False)
class Split:
    tested: Mask

    @property
    def train(self) -> Ints:
        return np.flatnonzero(~self.tested)

    @property
    def test(self) -> Ints:
        return np.flatnonzero(self.tested)


def case_count(table: Table) -> int:
    return len(np.unique(table.groups))


def split_seeds(table: Table) -> tuple[int, ...]:
    """Ten, or for a `LARGE` table five."""
    return SEEDS if len(table) <= LARGE else SEEDS[:5]


def require_cases(table: Table, fewest: int, purpose: str) -> None:
    if (count := case_count(table)) < fewest:
        raise InputError(f"{purpose} needs at least {fewest} cases, and the table has {count}: enlarge the sample.")


def split_sizes(table: Table) -> tuple[int, int]:
    """The cases that train and those that test: 65 and 16 of 81 single records, 18 and 7 of 25 groups."""
    count = case_count(table)
    tested = max(math.ceil(count / 4) if table.grouped else round(count / 5), 2)
    return count - tested, tested


def _shuffled_cases(table: Table, seed: int) -> Ints:
    return np.random.default_rng(seed).permutation(np.unique(table.groups))


def hold_out(table: Table, seed: int) -> Split:
    return Split(np.isin(table.groups, _shuffled_cases(table, seed)[: split_sizes(table)[1]]))


def ungrouped_hold_out(table: Table, seed: int) -> Split:
    """As many test rows as `hold_out`, drawn without regard to their case: only to show how that flatters a model."""
    return Split(np.random.default_rng(seed).permutation(hold_out(table, seed).tested))


def folds(table: Table, count: int, seed: int) -> list[Split]:
    """Cross-validation by case; with fewer folds on a table so small that one would hold a single row."""
    cases = _shuffled_cases(table, seed)
    count = max(min(count, len(cases), len(table) // 2), 2)
    return [Split(np.isin(table.groups, part)) for part in np.array_split(cases, count)]
