"""What every algorithm works with: points in [-1, 1]^D, and an objective that counts its evaluations."""

from collections.abc import Callable, Iterator

import numpy as np

from seeplab.arrays import Floats

Objective = Callable[[Floats], Floats]


class Spent(Exception):
    """The budget has run out. It ends an algorithm wherever that stands, so that budgets are exact."""


class Tally:
    """The objective on the cube. It keeps every value, and the best point so far."""

    def __init__(self, objective: Objective, dimensions: int, budget: int) -> None:
        self.objective, self.dimensions, self.budget = objective, dimensions, budget
        self.values = np.empty(budget)
        self.used = 0
        self.best: Floats = np.zeros(dimensions)
        self.least = np.inf

    def __call__(self, points: Floats) -> Floats:
        points = points[: self.budget - self.used]
        values = np.array(self.objective(points), dtype=float)
        values[np.isnan(values)] = np.inf
        winner = values.argmin()
        if values[winner] < self.least or not self.used:
            self.best, self.least = points[winner].copy(), values[winner]
        self.values[self.used : self.used + len(values)] = values
        self.used += len(values)
        if self.used == self.budget:
            raise Spent
        return values


class Flock:
    """Points `x`, at first uniform on the cube, and their values `f`."""

    def __init__(self, tally: Tally, size: int, rng: np.random.Generator) -> None:
        self.tally, self.size, self.rng = tally, size, rng
        self.x: Floats = rng.uniform(-1, 1, (size, tally.dimensions))
        self.f = tally(self.x)

    @property
    def best(self) -> Floats:
        return self.tally.best

    def iterations(self, evaluations: int) -> Iterator[tuple[int, int]]:
        """(t, T) for t = 1..T: as many iterations, of so many evaluations each, as use up the budget."""
        total = -((self.tally.used - self.tally.budget) // evaluations)
        return ((t, total) for t in range(1, total + 1))

    def uniform(self) -> Floats:
        return self.rng.random(self.x.shape)

    def normal(self) -> Floats:
        return self.rng.standard_normal(self.x.shape)

    def one_or_two(self) -> Floats:
        return self.rng.integers(1, 3, (self.size, 1)).astype(float)

    def move(self, to: Floats) -> None:
        self.x = np.clip(to, -1, 1)
        self.f = self.tally(self.x)

    def attempt(self, to: Floats, keep: np.ufunc = np.less, who: slice | np.ndarray = slice(None)) -> None:
        """Move those of `who` whose new value compares with their old one as `keep` demands."""
        to = np.clip(to, -1, 1)
        values = self.tally(to)
        kept = keep(values, self.f[who])
        rows = np.arange(self.size)[who][kept]
        self.x[rows], self.f[rows] = to[kept], values[kept]
