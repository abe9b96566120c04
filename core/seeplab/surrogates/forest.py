"""The random forest: scikit-learn's trees on bootstrap samples, each tree predicting every output (Breiman, 2001).

On tables this small, RandomForestRegressor spends three quarters of its time copying and checking each tree's
arguments, and choosing Ntree and Mtry grows thousands. So the trees are grown one by one, with the checks turned off.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Any, Self

import numpy as np

from seeplab.arrays import Floats

NTREE = (50, 100, 150, 200, 250)
_MTRY_CHOICES = 5
_MAX_LEAVES = 2000  # keeps a forest on a large imported table within memory
_WEIGHTED_FROM = 200  # rows from which it is quicker to weight a row that is drawn twice than to repeat it


@dataclass(frozen=True)
class ForestSettings:
    """A random forest's hyperparameters. `ntree` is the number of trees."""

    ntree: int = 250
    mtry: int | None = None
    """The number of features that are tried at each split. None means all of them."""


DEFAULT_FOREST = ForestSettings()


def mtry_choices(features: int) -> list[int]:
    """Return up to five values of `mtry`, spread evenly from 1 to the number of features."""
    return sorted({round(value) for value in np.linspace(1, features, _MTRY_CHOICES)})


@dataclass(frozen=True, eq=False)
class Forest:
    trees: tuple[Any, ...]

    @classmethod
    def fit(cls, x: Floats, y: Floats, settings: ForestSettings, seed: int) -> Self:
        """Grow each tree fully, by least squares. `x` has the shape (records, features), and `y` (records, outputs)."""
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        random, n, x = np.random.RandomState(seed), len(x), np.asfortranarray(x, np.float32)
        leaves = _MAX_LEAVES if n > _MAX_LEAVES else None

        def grown() -> Any:
            drawn = random.randint(n, size=n)
            sample = (x[drawn], y[drawn]) if n < _WEIGHTED_FROM else (x, y, np.bincount(drawn, minlength=n))
            tree = DecisionTreeRegressor(max_features=settings.mtry, max_leaf_nodes=leaves, random_state=random)
            return tree.fit(*sample, check_input=False)

        with config_context(skip_parameter_validation=True, assume_finite=True):
            return cls(tuple(grown() for _ in range(settings.ntree)))

    def predict(self, x: Floats) -> Floats:
        return reduce(np.add, self._tree_predictions(x)) / len(self.trees)

    def staged_predict(self, x: Floats) -> list[Floats]:
        """Return the predictions of the first n trees, for each n in `NTREE`."""
        return [total / n for n, total in enumerate(accumulate(self._tree_predictions(x)), 1) if n in NTREE]

    def _tree_predictions(self, x: Floats) -> Iterator[Floats]:
        x = np.ascontiguousarray(x, np.float32)
        return (tree.predict(x, check_input=False).reshape(len(x), -1) for tree in self.trees)
