"""The five scores of a prediction, in the outputs' own units."""

import numpy as np

from seeplab.arrays import Floats
from seeplab.rounded import Rounded

Z95 = 1.959964
"""Half the width of a normal 95% interval, in standard deviations."""
METRICS = {"r2": "R²", "rmse": "RMSE", "mae": "MAE", "mse": "MSE", "mape": "MAPE"}
UNITLESS = ("r2", "mape")
PARTS = ("Training", "Test")


def scores(true: Floats, predicted: Floats) -> Floats:
    """One row for each of `METRICS`, one column an output.

    Where the true values are constant, R² is 1 for an exact prediction and otherwise 0. MAPE, in per cent, passes over
    true values of zero.
    """
    error = abs(predicted - true)
    mse, varies = np.mean(error**2, axis=0), np.ptp(true, axis=0) > 0
    missed = (error > 1e-12 * abs(true)).any(axis=0).astype(float)
    r2 = 1 - np.divide(mse, true.var(axis=0), out=missed, where=varies)
    relative = np.divide(error, abs(true), out=np.zeros_like(error), where=true != 0)
    mape = 100 * relative.sum(axis=0) / np.maximum(np.count_nonzero(true, axis=0), 1)
    return np.array([r2, np.sqrt(mse), error.mean(axis=0), mse, mape])


def metric_index(metric: str) -> int:
    return list(METRICS).index(metric)


def metric_unit(metric: str, unit: str) -> str:
    squared = f"{unit}²" if unit.isalpha() else f"({unit})²"
    return {"r2": "", "mape": "%", "mse": squared if unit else ""}.get(metric, unit)


def metric_label(metric: str, unit: str) -> str:
    shown = metric_unit(metric, unit)
    return f"{METRICS[metric]} ({shown})" if shown else METRICS[metric]


def mean_and_sd(values: Floats) -> Rounded:
    """Mean ± standard deviation, shown to the second digit of the deviation."""
    mean, sd = float(values.mean()), float(values.std(ddof=1))
    size = max(sd, abs(mean) * 1e-3)
    decimals = max(1 - int(np.floor(np.log10(size))), 0) if size else 0
    text = f"{mean:,.{decimals}f} ± {sd:,.{decimals}f}" if decimals < 7 else f"{mean:.2e} ± {sd:.1e}"
    return Rounded(text, {"mean": mean, "sd": sd})


def score_row(by_split: Floats, unit: str) -> dict[str, Rounded]:
    """`mean_and_sd` of each metric under its heading, from one row a split."""
    return {metric_label(metric, unit): mean_and_sd(column) for metric, column in zip(METRICS, by_split.T, strict=True)}
