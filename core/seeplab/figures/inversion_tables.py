"""An inversion's tables, for people. A number has only the digits that the readings support."""

import math

import numpy as np
import pandas as pd

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.figures.theme import DEFAULT_UNITS, DisplayUnits, level, number
from seeplab.inversion.findings import Consequence, Estimate
from seeplab.inversion.result import Inversion
from seeplab.inversion.twins import BlindTest


def digits(low: float, high: float) -> int:
    """Enough to tell the ends of an interval apart."""
    width = (high - low) / max(abs(low), abs(high), 1e-300)
    return min(max(math.ceil(-math.log10(width)) + 1, 2), 6) if width > 0 else 3


def interval_text(low: float, high: float, unit: str, units: DisplayUnits = DEFAULT_UNITS) -> str:
    shown = digits(low, high)
    return f"{number(units.convert(low, unit), digits=shown)} to {units.text(high, unit, shown)}"


def value_text(estimate: Estimate, value: float, units: DisplayUnits = DEFAULT_UNITS) -> str:
    """A value of an unknown: to three digits or more if that is determined, and otherwise as a round number."""
    unit, shown = estimate.column.unit, digits(estimate.low, estimate.high)
    if estimate.identifiable:
        return units.text(value, unit, max(shown, 3))
    if estimate.column.log:
        low, high, exact = units.convert(np.array([estimate.low, estimate.high, value]), unit)
        shown = 1 if max(low, 0.75 * exact) <= float(f"{exact:.1g}") <= min(high, 1.25 * exact) else 2
    return f"about {number(float(f'{units.convert(value, unit):.{shown}g}'), units.unit_for(unit), shown)}"


def consequence_text(each: Consequence, units: DisplayUnits = DEFAULT_UNITS) -> str:
    return interval_text(*each.interval, each.column.unit, units)


def parameter_table(result: Inversion, units: DisplayUnits = DEFAULT_UNITS) -> pd.DataFrame:
    rows = [
        {
            "Unknown": each.column.name,
            "Best fit": value_text(each, each.value, units),
            "95% interval": interval_text(each.low, each.high, each.column.unit, units),
            "Permeability": each.permeability or None,
            "What the readings say": each.meaning,
        }
        for each in result.estimates
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def answer_table(result: Inversion, units: DisplayUnits = DEFAULT_UNITS) -> pd.DataFrame:
    """The surrogate's answer beside the refined one."""
    fit, problem = result.fit, result.fit.problem
    refined = "Refined on the FE model" if fit.checked else "Refined on the Gaussian process"
    frame = {"Quantity": [*problem.space.names, "Misfit (standard deviations)", "Largest level error"]}
    answers = (
        (f"Surrogate's answer ({fit.method.name})", fit.search.x, fit.unrefined),
        (refined, fit.best.u, fit.best.values),
    )
    for header, u, computed in answers:
        values, error = problem.space.values(u), problem.max_error(computed)
        frame[header] = [
            *(value_text(each, value, units) for each, value in zip(result.estimates, values, strict=True)),
            f"{fit.rms(problem.misfit(computed)):,.2f}",
            "" if error is None else level(error, 3),
        ]
    return pd.DataFrame(frame).iloc[: None if problem.levels.any() else -1]


def reading_table(result: Inversion, units: DisplayUnits = DEFAULT_UNITS) -> pd.DataFrame:
    fit, problem = result.fit, result.fit.problem
    errors, rows = problem.errors(fit.best.values), []
    for i, (each, column) in enumerate(zip(problem.observations, problem.columns, strict=True)):
        value, measured = fit.best.values[i], abs(each.value)
        amounts = {"Standard deviation": each.sd, "Error": errors[i], "Error if left out": result.left_out.errors[i]}
        row = {
            "Reading": each.name + " (synthetic)" * each.synthetic,
            "Measured": "dry" if each.dry else _reading(each.value, column, each.sd, units),
            "Computed": "dry" if _is_dry(value, column) else _reading(value, column, each.sd, units),
        }
        row |= {header: _reading(amount, column, each.sd, units) for header, amount in amounts.items()}
        share = round(100 * abs(errors[i]) / measured, 3) if measured and not each.dry else np.nan
        rows.append(row | {"Error (%)": share})
    return pd.DataFrame(rows)


def _is_dry(value: float, column: Column) -> bool:
    return column.dry_below is not None and value <= column.dry_below


def _reading(value: float, column: Column, sd: float, units: DisplayUnits) -> str:
    """To a tenth of the reading's standard deviation."""
    decimals = max(1 - math.floor(math.log10(units.convert(sd, column.unit)) + 1e-9), 0)
    if decimals > 6:
        return units.text(value, column.unit)
    shown = round(units.convert(value, column.unit), decimals) + 0.0
    return f"{shown:,.{decimals}f} {units.unit_for(column.unit)}".rstrip().replace("-", "−")


def consequence_table(result: Inversion, units: DisplayUnits = DEFAULT_UNITS) -> pd.DataFrame:
    rows = [
        (
            each.column.name,
            each.stage,
            units.text(each.value, each.column.unit, digits(*each.interval)),
            consequence_text(each, units),
        )
        for each in result.consequences
    ]
    return pd.DataFrame(rows, columns=["Prediction", "Stage", "At the best fit", "95% interval"])


def drilling_table(result: Inversion) -> pd.DataFrame:
    found = result.drilling
    rows = [(name, *found.best(name)) for name in found.gains] if found else []
    frame = pd.DataFrame(rows, columns=["To narrow", "x (m)", "y (m)", "Narrower by (%)"])
    frame["Narrower by (%)"] *= 100
    return frame


def draws_table(result: Inversion) -> pd.DataFrame:
    """The posterior's draws, with the predictions that follow from each."""
    columns = [*result.fit.problem.space.columns, *(each.column for each in result.consequences)]
    values: Floats = np.column_stack([result.samples, *(each.draws for each in result.consequences)])
    return pd.DataFrame(values, columns=[column.label for column in columns])


def blind_table(test: BlindTest, units: DisplayUnits = DEFAULT_UNITS) -> pd.DataFrame:
    frame, estimates = parameter_table(test.inversion, units), test.inversion.estimates
    shown = [max(digits(each.low, each.high), 3) for each in estimates]
    truths = [units.text(test.truth[e.column.name], e.column.unit, n) for e, n in zip(estimates, shown, strict=True)]
    frame.insert(1, "Hidden truth", truths)
    frame.insert(4, "Inside", ["Yes" if held else "No" for held in test.held.values()])
    return frame.drop(columns="Permeability", errors="ignore")
