"""The best fit: a global search on a surrogate, then refinement on the full model."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.inversion.emulator import Emulator
from seeplab.inversion.problem import Anchor, Problem
from seeplab.inversion.trend import Trend
from seeplab.optimizers.search import Search, check
from seeplab.surrogates.registry import model_named

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Method:
    surrogate: str | None = None
    """By default the best of the comparison."""
    optimizer: str = "SBOA"
    budget: int = 6000
    """Evaluations of the surrogate."""
    seed: int = 1

    def __post_init__(self) -> None:
        check(self.optimizer, self.budget, seed=self.seed)
        if self.surrogate is not None:
            model_named(self.surrogate)

    @property
    def name(self) -> str:
        return f"{self.surrogate}-{self.optimizer}"


@dataclass(frozen=True, eq=False)
class Fit:
    problem: Problem
    method: Method
    search: Search
    promised: Floats
    """The readings as the surrogate gives them for its own answer."""
    trend: Trend
    anchors: tuple[Anchor, ...]
    """The full model's runs in order, the first at the surrogate's answer. There are none without a full model."""
    best: Anchor
    settled: bool
    """Whether the refinement ended because a further step would gain less than the noise."""

    @property
    def checked(self) -> bool:
        """Whether the finite-element model stands behind it."""
        return bool(self.anchors)

    @property
    def values(self) -> dict[str, float]:
        return self.problem.space.named(self.best.u)

    @property
    def unrefined(self) -> Floats:
        """The readings for the surrogate's answer, by the full model if there is one."""
        return self.anchors[0].values if self.checked else self.promised

    @property
    def max_error(self) -> float | None:
        return self.problem.max_error(self.best.values)

    @property
    def free(self) -> Mask:
        """The unknowns that do not lie on a bound."""
        return abs(self.best.u - 0.5) < 0.5 - 1e-5

    def emulator(self, *more: Anchor) -> Emulator:
        anchors = (self.best, *reversed(self.anchors), *more) if self.checked else ()
        return Emulator.of(self.trend, self.problem.logged, anchors)

    @cached_property
    def noise(self) -> Floats:
        """Each reading's standard deviation, together with the surrogate's where nothing has corrected that."""
        return self.problem.sd if self.checked else np.hypot(self.problem.sd, self.emulator().sd(self.best.u[None])[0])

    @property
    def residuals(self) -> Floats:
        return self.problem.errors(self.best.values) / self.noise

    @property
    def summary(self) -> str:
        count, by = len(self.residuals), "finite-element model" if self.checked else "surrogate"
        subject = f"The {by} meets the {f'{count} readings' if count > 1 else 'one reading'}"
        if self.max_error is None:
            return f"{subject} within {abs(self.residuals).max():.1f} standard deviations."
        return f"{subject} with a largest level error of {metres(self.max_error)}."

    def convergence(self) -> "pd.DataFrame":
        """The misfit of the search's best point so far, wherever it fell."""
        history = self.search.history
        at = np.unique(np.r_[0, np.flatnonzero(history[1:] < history[:-1]) + 1, len(history) - 1])
        return self._course("Evaluations", at + 1, history[at])

    def refinement(self) -> "pd.DataFrame":
        misfits = np.array([self.problem.misfit(each.values) for each in self.anchors])
        return self._course("FE run", np.arange(len(misfits)) + 1, misfits)

    def _course(self, title: str, counts: Ints, misfits: Floats) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame({title: counts, "Misfit": self.rms(misfits)})

    def rms(self, misfit: Floats) -> Floats:
        """χ² as the root mean square error, in standard deviations."""
        return np.sqrt(misfit / len(self.residuals))


def metres(value: float) -> str:
    return "under 1 mm" if value < 0.001 else f"{value:.{3 if value < 0.1 else 2}f} m"
