"""The random forest: scikit-learn's trees on bootstrap samples, each tree predicting every output.

On tables this small, scikit-learn's estimators spend three quarters of their time checking each tree's arguments, and
choosing Ntree and Mtry grows thousands. So its tree builders are called directly, and tested against the estimator.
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


@dataclass(frozen=True)
class ForestSettings:
    ntree: int = 250
    mtry: int | None = None
    """Features tried at each split. None is all of them."""


DEFAULT_FOREST = ForestSettings()


def mtry_choices(features: int) -> list[int]:
    return sorted({round(value) for value in np.linspace(1, features, _MTRY_CHOICES)})


@dataclass(frozen=True, eq=False)
class Forest:
    trees: tuple[Any, ...]

    @classmethod
    def fit(cls, x: Floats, y: Floats, settings: ForestSettings, seed: int) -> Self:
        random, n = np.random.RandomState(seed), len(x)
        x, y = np.asfortranarray(x, np.float32), np.ascontiguousarray(y)
        counts = (np.bincount(random.randint(n, size=n), minlength=n).astype(float) for _ in range(settings.ntree))
        return cls(tuple(_grown(x, y, drawn, settings.mtry or x.shape[1], random) for drawn in counts))

    def predict(self, x: Floats) -> Floats:
        return reduce(np.add, self._votes(x)) / len(self.trees)

    def growing(self, x: Floats) -> list[Floats]:
        """What its first trees would predict, for each number of them in `NTREE`."""
        return [total / n for n, total in enumerate(accumulate(self._votes(x)), 1) if n in NTREE]

    def _votes(self, x: Floats) -> Iterator[Floats]:
        x = np.ascontiguousarray(x, np.float32)
        return (tree.predict(x).reshape(len(x), -1) for tree in self.trees)


def _grown(x: Floats, y: Floats, weights: Floats, mtry: int, random: np.random.RandomState) -> Any:
    """A tree down to single rows, by least squares."""
    from sklearn.tree import _criterion, _splitter, _tree

    rows, outputs = y.shape
    tree = _tree.Tree(x.shape[1], np.ones(outputs, np.intp), outputs)
    limits = {"min_samples_leaf": 1, "min_weight_leaf": 0}
    splitter = _splitter.BestSplitter(
        _criterion.MSE(outputs, rows), mtry, **limits, random_state=random, monotonic_cst=None
    )
    limits |= {"min_samples_split": 2, "max_depth": rows, "min_impurity_decrease": 0}
    if rows > _MAX_LEAVES:
        _tree.BestFirstTreeBuilder(splitter, max_leaf_nodes=_MAX_LEAVES, **limits).build(tree, x, y, weights)
    else:
        _tree.DepthFirstTreeBuilder(splitter, **limits).build(tree, x, y, weights)
    return tree
