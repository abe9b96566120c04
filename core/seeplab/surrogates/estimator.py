"""scikit-learn's interface for a regressor, without the cost of importing scikit-learn.

Inheriting from BaseEstimator would load scikit-learn, pandas and scipy.stats into every process that only asks a cached
Gaussian process for predictions, which is a large part of the time of a fit to new readings. scikit-learn's tools ask
only for the methods below, and scikit-learn is imported when one of them is needed.
"""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from seeplab.arrays import Floats
from seeplab.errors import InputError


@dataclass(eq=False, repr=False)
class SklearnRegressor:
    """The base of a dataclass whose fields are its parameters, and which defines `fit(X, y)` and `predict(X)`."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments. They take effect at the next `fit`."""
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise InputError(f"There is no parameter '{unknown[0]}': choose from {', '.join(self.get_params())}.")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        return Tags("regressor", TargetTags(required=True, multi_output=True), regressor_tags=RegressorTags())

    def _validate_training_data(self, X: Any, y: Any) -> tuple[Floats, Floats]:
        """Return X and y as arrays of finite floats, or raise scikit-learn's usual errors."""
        if _is_finite_matrix(X) and _is_finite_matrix(y) and len(X) == len(y):
            vars(self).pop("feature_names_in_", None)
            self.n_features_in_ = X.shape[1]
            return X, y
        from sklearn.utils.validation import validate_data

        X, y = validate_data(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        return X, np.asarray(y, float)

    def _validate_points(self, X: Any) -> Floats:
        """Return X as an array of finite floats, as wide as in `fit`, or raise scikit-learn's usual errors."""
        if _is_finite_matrix(X) and X.shape[1] == getattr(self, "n_features_in_", None):
            return X
        from sklearn.utils.validation import check_is_fitted, validate_data

        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)


def _is_finite_matrix(a: Any) -> bool:
    return type(a) is np.ndarray and a.dtype == float and a.ndim == 2 and a.size > 0 and bool(np.isfinite(a).all())
