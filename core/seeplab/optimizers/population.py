"""What every algorithm works with: points in [-1, 1]^D, and an objective that counts its evaluations."""

from collections.abc import Callable, Iterator

import numpy as np

from seeplab.arrays import Floats

Objective = Callable[[Floats], Floats]


class BudgetExhausted(Exception):
    """The budget has run out. It ends an algorithm wherever that stands, so that budgets are exact."""


class BudgetedObjective:
    """The objective on the cube. It keeps every value, and the best point so far."""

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
    """Points `x`, at first uniform on the cube, and their values `f`."""

    def __init__(self, objective: BudgetedObjective, size: int, rng: np.random.Generator) -> None:
        self.objective, self.size, self.rng = objective, size, rng
        self.x: Floats = rng.uniform(-1, 1, (size, objective.dimensions))
        self.f = objective(self.x)

    @property
    def best(self) -> Floats:
        return self.objective.best

    def iterations(self, evaluations: int) -> Iterator[tuple[int, int]]:
        """(t, T) for t = 1..T: as many iterations, of so many evaluations each, as use up the budget."""
        total = -((self.objective.used - self.objective.budget) // evaluations)
        return ((t, total) for t in range(1, total + 1))

    def uniform(self) -> Floats:
        return self.rng.random(self.x.shape)

    def normal(self) -> Floats:
        return self.rng.standard_normal(self.x.shape)

    def one_or_two(self) -> Floats:
        return self.rng.integers(1, 3, (self.size, 1)).astype(float)

    def move(self, to: Floats) -> None:
        self.x = np.clip(to, -1, 1)
        self.f = self.objective(self.x)

    def move_if_better(self, to: Floats, keep: np.ufunc = np.less, members: slice | np.ndarray = slice(None)) -> None:
        """Move those of `members` whose new value compares with their old one as `keep` demands."""
        to = np.clip(to, -1, 1)
        values = self.objective(to)
        kept = keep(values, self.f[members])
        rows = np.arange(self.size)[members][kept]
        self.x[rows], self.f[rows] = to[kept], values[kept]
