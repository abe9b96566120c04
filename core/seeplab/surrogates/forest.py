"""The random forest: scikit-learn's trees on bootstrap samples, each tree predicting every output.

On tables this small, scikit-learn's own forest spends most of its time checking and copying each tree's arguments.
Choosing Ntree and Mtry grows thousands of trees, and a search asks the forest hundreds of times.
"""

from dataclasses import dataclass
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
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        random, n = np.random.RandomState(seed), len(x)
        x, y = np.asfortranarray(x, np.float32), np.ascontiguousarray(y)
        leaves = _MAX_LEAVES if n > _MAX_LEAVES else None
        tree = DecisionTreeRegressor(max_features=settings.mtry, max_leaf_nodes=leaves, random_state=random)
        counts = (np.bincount(random.randint(n, size=n), minlength=n).astype(float) for _ in range(settings.ntree))
        with config_context(skip_parameter_validation=True, assume_finite=True):
            return cls(tuple(tree.fit(x, y, sample_weight=drawn, check_input=False).tree_ for drawn in counts))

    def predict(self, x: Floats, trees: slice = slice(None)) -> Floats:
        x, voters = np.ascontiguousarray(x, np.float32), self.trees[trees]
        return np.reshape(sum(tree.predict(x) for tree in voters), (len(x), -1)) / len(voters)
