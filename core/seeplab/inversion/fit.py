"""The best fit: a global search on a surrogate, then refinement on the full model."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.inversion.emulator import Emulator
from seeplab.inversion.misfit import Misfit
from seeplab.inversion.noise import Noise
from seeplab.inversion.problem import InverseProblem, SolveRecord, TrainingPoint
from seeplab.inversion.trend import Trend
from seeplab.optimizers.search import SearchResult, check_settings
from seeplab.surrogates.metrics import Z95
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
        check_settings(self.optimizer, self.budget, seed=self.seed)
        if self.surrogate is not None:
            model_named(self.surrogate)

    @property
    def name(self) -> str:
        return f"{self.surrogate}-{self.optimizer}"


@dataclass(frozen=True, eq=False)
class Fit:
    """The values that fit the readings best, the runs that led there, and a search on a surrogate to compare."""

    full_problem: InverseProblem
    """With every reading, and the mesh's error at each."""
    method: Method
    search: SearchResult
    unrefined: Floats | None
    """The fitted readings for the search's answer, by the full model if there is one. None if that has no solution."""
    trend: Trend
    training_points: tuple[TrainingPoint, ...]
    """The full model's runs, in order. There are none without a full model."""
    best: TrainingPoint
    converged: bool
    """Whether the refinement ended because a further step would gain less than the noise."""
    computed: Floats
    """Every reading of `full_problem` at the best fit, by the model on its own mesh."""
    solve_record: SolveRecord
    other_modes: tuple[Floats, ...] = ()
    """Distant points of the cube that fit as well. They are looked for when the posterior is sampled."""

    @property
    def problem(self) -> InverseProblem:
        """That of the fitted readings, to which the anchors' rows belong."""
        return self.full_problem.thinned

    @property
    def checked(self) -> bool:
        """Whether the finite-element model stands behind it."""
        return bool(self.training_points)

    @property
    def values(self) -> dict[str, float]:
        return self.problem.space.named(self.best.u)

    @property
    def max_error(self) -> float | None:
        """The largest error of a level in metres, once it is corrected for the mesh. Read it with `mesh_error`."""
        return self.full_problem.max_error(self.computed)

    @property
    def corrected(self) -> Floats:
        """Every reading of `full_problem` at the best fit, corrected for the mesh."""
        return self.computed + self.full_problem.correction

    @cached_property
    def computed_dry(self) -> Mask:
        """The readings whose borehole is dry at the best fit."""
        return self.corrected <= [each.dry_level for each in self.full_problem.columns]

    @property
    def mesh_error(self) -> float | None:
        """How far the mesh may leave a corrected level out, in metres, at 95%. None if that was not measured."""
        sd = self.full_problem.mesh_sd[self.full_problem.levels & ~self.full_problem.dry]
        return Z95 * float(sd.max()) if sd.any() else None

    @property
    def mesh_note(self) -> str:
        """What must stand beside `max_error`, as in "mesh: ± 0.12 m at 95%"; nothing if that is under 1 mm."""
        return f"mesh: ± {metres(self.mesh_error)} at 95%" if self.mesh_error and self.mesh_error >= 0.001 else ""

    @property
    def free(self) -> Mask:
        """The unknowns that do not lie on a bound."""
        return abs(self.best.u - 0.5) < 0.5 - 1e-5

    def emulator(self, *more: TrainingPoint) -> Emulator:
        training_points = (
            (self.best, *reversed([each for each in self.training_points if each.exact]), *more) if self.checked else ()
        )
        return Emulator.of(self.trend, self.problem.logged, training_points)

    @cached_property
    def noise(self) -> Noise:
        """That of the fitted readings, together with the surrogate's error where nothing has corrected that."""
        if self.checked:
            return self.problem.noise
        return Noise.of(self.problem.observations, self.emulator().sd(self.best.u[None])[0])

    @property
    def sd(self) -> Floats:
        """The standard deviation of every reading, with the model's error."""
        sd = np.sqrt(3) * np.hypot(self.full_problem.sd, self.full_problem.mesh_sd)
        sd[self.full_problem.fitted] = self.noise.sd
        return sd

    @property
    def errors(self) -> Floats:
        """Of the fitted readings."""
        return self.problem.errors(self.best.values)

    @cached_property
    def misfit(self) -> Misfit:
        return Misfit.of(self.errors, self.best.jacobian[:, self.free], self.noise, self.problem.dry)

    @property
    def summary(self) -> str:
        count, by = len(self.computed), "finite-element model" if self.checked else "surrogate"
        verb = "meets" if self.misfit.within_noise else "misses"
        subject = f"The {by} {verb} the {f'{count:,} readings' if count > 1 else 'one reading'}"
        if self.max_error is None:
            worst = abs(self.errors / self.noise.sd).max()
            return f"{subject} {'within' if self.misfit.within_noise else 'by up to'} {worst:.1f} standard deviations."
        mesh = f", after a correction for the mesh that is good to {metres(self.mesh_error or 0)} at 95%"
        return f"{subject} with a largest level error of {metres(self.max_error)}{mesh * bool(self.mesh_note)}."

    def convergence(self) -> "pd.DataFrame":
        """The misfit of the search's best point so far, wherever it fell."""
        history = self.search.history
        at = np.unique(np.r_[0, np.flatnonzero(history[1:] < history[:-1]) + 1, len(history) - 1])
        return self._misfit_frame("Evaluations", at + 1, history[at])

    def refinement(self) -> "pd.DataFrame":
        misfits = np.array([self.problem.misfit(each.values) for each in self.training_points])
        return self._misfit_frame("FE run", np.arange(len(misfits)) + 1, misfits)

    def _misfit_frame(self, title: str, counts: Ints, misfits: Floats) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame({title: counts, "Misfit": self.rms(misfits)})

    def rms(self, misfit: Floats) -> Floats:
        """χ² as the root mean square error, in standard deviations."""
        return np.sqrt(misfit / len(self.errors))


def metres(value: float) -> str:
    return "under 1 mm" if value < 0.001 else f"{value:.{3 if value < 0.1 else 2}f} m"
