"""An inversion: the fit, how sure it is, and what follows from it."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from seeplab.arrays import Floats
from seeplab.inversion.findings import Chains, Check, Consequence, Drilling, Estimate, LeftOut, Status
from seeplab.inversion.fit import Fit
from seeplab.words import listed


@dataclass(frozen=True, eq=False)
class Inversion:
    fit: Fit
    estimates: tuple[Estimate, ...]
    draws: Floats
    """From the posterior, as points of the unit cube."""
    covariance: Floats
    """Theirs, as the derivatives at the fit give it."""
    chains: Chains
    checks: tuple[Check, ...]
    left_out: LeftOut
    unexplained: dict[str, str]
    """The readings to blame for a misfit, each with the reason."""
    widening: float
    """The factor by which the standard deviations were raised because the readings conflict."""
    rival: dict[str, float] | None
    """Values far from the draws that fit as well, by the surrogate. The intervals reach out to them."""
    scale_advice: str
    scale_source: str = ""
    """What the conductivities scale with, where no measured flow fixes them."""
    consequences: tuple[Consequence, ...] = ()
    drilling: Drilling | None = None

    @property
    def values(self) -> dict[str, float]:
        """The best fit by factor name, in the columns' units."""
        return self.fit.values

    @property
    def samples(self) -> pd.DataFrame:
        """Draws from the posterior, by factor name and in random order."""
        space = self.fit.problem.space
        return pd.DataFrame(space.values(self.draws), columns=space.names)

    @property
    def max_error(self) -> float | None:
        return self.fit.max_error

    @property
    def summary(self) -> str:
        known = [each.column.name for each in self.estimates if each.identifiable]
        rest = [each.column.name for each in self.estimates if not each.identifiable]
        if self.widening > 1:
            finding = "The misfit is more than their noise explains."
        elif len(known) > 3 and not rest:
            finding = f"The readings determine all {len(known)} unknowns."
        elif known:
            finding = f"The readings determine {listed(known)}" + (f", but not {listed(rest)}." if rest else ".")
        elif self.scale_advice or any(each.status is Status.RATIO for each in self.estimates):
            finding = "However, only ratios are known."
        else:
            finding = "However, no unknown is determined."
        return f"{self.fit.summary} {finding}"

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before using the numbers."""
        found = []
        if not self.fit.checked:
            found.append("The fit and its intervals rest on a surrogate, and are not checked by FE.")
        for reason in dict.fromkeys(self.unexplained.values()):
            names = [name for name, why in self.unexplained.items() if why == reason]
            found.append(f"Check {listed(names, 6)}: {'for each, ' * (len(names) > 1)}{reason}.")
        if self.widening > 1:
            found.append(
                f"No values fit all the readings, so every standard deviation was multiplied by {self.widening:,.1f} "
                "for the intervals. Correct the reading, the ranges or the model before relying on them."
            )
        if self.rival:
            found.append(
                "The surrogate finds quite different values that fit as well. The intervals reach out to them, but the "
                "draws and the consequences do not: add a reading, or narrow the ranges."
            )
        if not self.fit.settled:
            found.append("The refinement was still improving the fit when it reached its limit of FE runs.")
        return [*found, *filter(None, [self.scale_advice or self.scale_source])]

    def correlations(self) -> pd.DataFrame:
        """Between the unknowns, each on its own scale."""
        names = self.fit.problem.space.names
        return pd.DataFrame(np.atleast_2d(np.corrcoef(self.draws.T)), names, names)

    def check_table(self) -> pd.DataFrame:
        rows = [(each.name, each.value, each.criterion, "Pass" if each.passed else "Fail") for each in self.checks]
        return pd.DataFrame(rows, columns=["Check", "Value", "Criterion", "Verdict"])

    def as_json(self) -> dict[str, Any]:
        fit = self.fit
        conductivities = [each for each in self.estimates if each.column.kind == "conductivity"]
        return {
            "summary": self.summary,
            "warnings": self.warnings,
            "parameters": {each.column.name: _estimate(each, "k") for each in conductivities},
            "other_parameters": {
                each.column.name: _estimate(each, "value") for each in self.estimates if each not in conductivities
            },
            "max_error": fit.max_error,
            "checked_by_fe": fit.checked,
            "method": asdict(fit.method),
            "surrogate_answer": {
                "values": fit.problem.space.named(fit.search.x),
                "max_error": fit.problem.max_error(fit.unrefined),
            },
            "refinement_runs": len(fit.anchors),
            "readings": self._readings(),
            "unexplained": self.unexplained,
            "checks": [asdict(each) for each in self.checks],
            "consequences": {each.column.name: _consequence(each) for each in self.consequences},
            "next_borehole": self._next_borehole(),
        }

    def _readings(self) -> list[dict[str, Any]]:
        problem = self.fit.problem
        rows = zip(problem.observations, problem.columns, self.fit.best.values, self.left_out.errors, strict=True)
        return [
            {
                "name": each.name,
                "unit": column.unit,
                "measured": None if each.dry else each.value,
                "sd": each.sd,
                "computed": None if column.dry_below is not None and value <= column.dry_below else float(value),
                "error_from_others": float(error),
                "synthetic": each.synthetic,
            }
            for each, column, value, error in rows
        ]

    def _next_borehole(self) -> dict[str, dict[str, float]]:
        if self.drilling is None:
            return {}
        return {
            name: dict(zip(("x", "y", "gain"), self.drilling.best(name), strict=True)) for name in self.drilling.gains
        }


def _estimate(each: Estimate, key: str) -> dict[str, Any]:
    return {
        key: each.value,
        "low": each.low,
        "high": each.high,
        "unit": each.column.unit,
        "identifiable": each.identifiable,
        "status": str(each.status),
        "meaning": each.meaning,
    }


def _consequence(each: Consequence) -> dict[str, Any]:
    low, high = each.interval
    return {"value": each.value, "low": low, "high": high, "unit": each.column.unit, "stage": each.stage}
