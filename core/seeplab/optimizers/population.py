"""What all the algorithms share: a population of points in [-1, 1]^D, and an objective with an evaluation budget."""

from collections.abc import Callable, Iterator

import numpy as np

from seeplab.arrays import Floats

Objective = Callable[[Floats], Floats]
"""A function from points, of shape (points, D), to their values, of shape (points,)."""


class BudgetExhausted(Exception):
    """The last evaluation has been used. This stops an algorithm even within an iteration, so budgets are exact."""


class BudgetedObjective:
    """The objective on the cube. It records every value and the best point, and raises when its budget is used."""

    def __init__(self, function: Objective, dimensions: int, budget: int) -> None:
        self.function, self.dimensions, self.budget = function, dimensions, budget
        self.values = np.empty(budget)
        self.used = 0
        self.best: Floats = np.zeros(dimensions)
        self.best_value = np.inf

    def __call__(self, points: Floats) -> Floats:
        points = points[: self.budget - self.used]
        values = np.array(self.function(points), dtype=float)
        values[np.isnan(values)] = np.inf
        winner = values.argmin()
        if values[winner] < self.best_value or not self.used:
            self.best, self.best_value = points[winner].copy(), values[winner]
        self.values[self.used : self.used + len(values)] = values
        self.used += len(values)
        if self.used == self.budget:
            raise BudgetExhausted
        return values


class Population:
    """The members' positions `x`, of shape (size, D), and their values `f`. They start uniform on the cube."""

    def __init__(self, objective: BudgetedObjective, size: int, rng: np.random.Generator) -> None:
        self.objective, self.size, self.rng = objective, size, rng
        self.x: Floats = rng.uniform(-1, 1, (size, objective.dimensions))
        self.f = objective(self.x)

    @property
    def best(self) -> Floats:
        """The best point that has been evaluated so far, which need not be a present member."""
        return self.objective.best

    def iterations(self, evaluations: int) -> Iterator[tuple[int, int]]:
        """Yield (t, T) for t = 1..T, where T iterations of so many `evaluations` each use up the budget."""
        total = -((self.objective.used - self.objective.budget) // evaluations)
        return ((t, total) for t in range(1, total + 1))

    def uniform(self) -> Floats:
        """Draw a uniform number from 0 to 1 for each coordinate of each member."""
        return self.rng.random(self.x.shape)

    def normal(self) -> Floats:
        """Draw a standard normal number for each coordinate of each member."""
        return self.rng.standard_normal(self.x.shape)

    def one_or_two(self) -> Floats:
        """Draw 1 or 2 for each member, as an array of shape (size, 1)."""
        return self.rng.integers(1, 3, (self.size, 1)).astype(float)

    def move(self, to: Floats) -> None:
        """Move every member to its row of `to`, clipped to the cube, whether or not that is better."""
        self.x = np.clip(to, -1, 1)
        self.f = self.objective(self.x)

    def move_if_better(self, to: Floats, keep: np.ufunc = np.less, members: slice | np.ndarray = slice(None)) -> None:
        """Evaluate new positions for some `members`, and accept those for which `keep(new, old)` is true."""
        to = np.clip(to, -1, 1)
        values = self.objective(to)
        kept = keep(values, self.f[members])
        rows = np.arange(self.size)[members][kept]
        self.x[rows], self.f[rows] = to[kept], values[kept]
