"""CatBoost, fitted as cheaply as it allows: tuning fits it fifty thousand times."""

from collections.abc import Mapping
from typing import Any

from catboost import CatBoostRegressor, Pool

from seeplab.arrays import Floats

SEED = 42


class _Regressor(CatBoostRegressor):
    def get_feature_importance(self, *args: Any, **kwargs: Any) -> None:
        """Nothing: `fit` asks for this unbidden, and on deep trees it costs a good part of the fit."""

    def predict(self, data: Any) -> Floats:
        return super().predict(data, thread_count=1)


def quantised_pool(x: Floats, y: Floats) -> Pool:
    """Training data in the form that CatBoost would give it at the start of every fit."""
    pool = Pool(x, y if y.shape[1] > 1 else y[:, 0], thread_count=1)
    pool.quantize()
    return pool


def fit_catboost(pool: Pool, outputs: int, parameters: Mapping[str, float] | None = None) -> Any:
    """CatBoost with its own defaults, or with `parameters`."""
    # Any other bootstrap would ignore bagging_temperature.
    chosen = {"bootstrap_type": "Bayesian", **parameters} if parameters else {}
    model = _Regressor(
        loss_function="MultiRMSE" if outputs > 1 else "RMSE",
        random_seed=SEED,
        thread_count=1,
        allow_writing_files=False,
        logging_level="Silent",
        metric_period=10_000,
        **chosen,
    )
    return model.fit(pool)
