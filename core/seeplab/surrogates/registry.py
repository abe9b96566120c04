"""Every surrogate by name, and the one way to fit and ask it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.errors import InputError, SolveError
from seeplab.surrogates import learners
from seeplab.surrogates.encoding import Features, Targets, arguments, values
from seeplab.surrogates.forest import DEFAULT_FOREST, ForestSettings

if TYPE_CHECKING:
    from seeplab.table import Table


@dataclass(frozen=True)
class Model:
    title: str
    train: Callable[[learners.TrainingData], learners.Regressor]
    published: bool = True
    """A published model sees no derived input and learns each output as it is, never its logarithm."""
    package: str = ""
    """The package that it alone needs, and without which the other models still work."""


class ModelUnavailableError(SolveError):
    """A model's package cannot be loaded on this computer."""


VERSION = 5
"""Part of every comparison key: raise it with any change to a model or to its validation."""
FOREST, GAUSSIAN_PROCESS = "RF", "GP"
MODELS = {
    FOREST: Model("Random forest (RF)", learners.random_forest),
    "CART": Model("Regression tree (CART)", learners.regression_tree),
    "BP": Model("Neural network (BP)", learners.neural_network),
    "SVR": Model("Support vector machine (SVR)", learners.support_vectors),
    "XGBoost": Model("XGBoost", learners.xgboost, package="xgboost"),
    "CatBoost": Model("CatBoost", learners.catboost, package="catboost"),
    GAUSSIAN_PROCESS: Model("Gaussian process (GP)", learners.gaussian_process, published=False),
}
NAMES = tuple(MODELS)


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A fitted model. Its `x` has one row a point and one column for each of `arguments`, in the columns' units."""

    name: str
    arguments: tuple[Column, ...]
    outputs: tuple[Column, ...]
    features: Features
    targets: Targets
    regressor: Any

    @property
    def has_sd(self) -> bool:
        return self.name == GAUSSIAN_PROCESS

    def matrix(self, frame: Any) -> Floats:
        """`x` from a data frame, or from a mapping of names to numbers and arrays."""
        return np.column_stack(np.broadcast_arrays(*(np.asarray(frame[c.name], float) for c in self.arguments)))

    def predict(self, frame: Any) -> Floats:
        """One row a point and one column an output."""
        return self.predict_array(self.matrix(frame))

    def predict_array(self, x: Floats) -> Floats:
        return self.targets.inverse_transform(self.regressor.predict(self.features(x)))

    def predict_with_sd(self, x: Floats) -> tuple[Floats, Floats]:
        """The prediction and its standard deviation, both in the outputs' units. Only for a model that `has_sd`."""
        z, sd = self.regressor.predict_with_sd(self.features(x))
        mean = self.targets.inverse_transform(z)
        return mean, self.targets.rescale(sd) * np.where(self.targets.logged, mean, 1.0)

    def interval(self, x: Floats) -> tuple[Floats, Floats]:
        """The ends of the 95% prediction interval. Only for a model that `has_sd`."""
        low, high = self.regressor.interval(self.features(x))
        return self.targets.inverse_transform(low), self.targets.inverse_transform(high)


def model_named(name: str) -> Model:
    if name not in MODELS:
        raise InputError(f"There is no surrogate called '{name}': choose from {', '.join(NAMES)}.")
    return MODELS[name]


def unavailable_reason(name: str) -> str:
    """Why the model cannot be used in this process, with the remedy, or "" if it can. This imports its package."""
    try:
        if package := MODELS[name].package:
            import_module(package)
    except Exception:  # a compiled library that fails to load raises errors of its own
        mac = "on a Mac, run `brew install libomp`; elsewhere, " if package == "xgboost" else ""
        return f"{name} cannot be loaded on this computer: {mac}install the package {package} again."
    return ""


def require(name: str) -> None:
    if reason := unavailable_reason(name):
        raise ModelUnavailableError(reason)


def encoders(table: Table, outputs: Sequence[Column], published: bool = True) -> tuple[Features, Targets]:
    logged = np.array([column.log and not published for column in outputs])
    return Features.of(table, derived=not published), Targets.of(values(table, outputs), logged)


def fit(
    name: str,
    table: Table,
    outputs: Sequence[str] | None = None,
    seed: int = 1,
    forest: ForestSettings = DEFAULT_FOREST,
) -> Surrogate:
    """The named model of the named outputs, by default the main ones, on all the rows of `table`."""
    model = model_named(name)
    require(name)
    columns = table.main_outputs if outputs is None else tuple(map(table.column, outputs))
    features, targets = encoders(table, columns, model.published)
    x, y = features(values(table, arguments(table))), targets(values(table, columns))
    data = learners.TrainingData(x, y, (targets.sd * targets.logged)[targets.varying], table.groups, seed, forest)
    regressor = model.train(data) if learners.learnable(x, y) else learners.MeanRegressor(y.shape[1])
    return Surrogate(name, arguments(table), columns, features, targets, regressor)
