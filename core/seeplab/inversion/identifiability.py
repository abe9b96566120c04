"""What the readings establish about each unknown, in words.

An interval may be narrow only because a range is. So each verdict also asks what the readings would allow, by the
derivatives at the fit, if each range gave way to a standard deviation of two decades.
"""

import numpy as np

from seeplab.arrays import Floats
from seeplab.inversion.findings import Estimate, Status, interval
from seeplab.inversion.fit import Fit
from seeplab.surrogates.metrics import Z95
from seeplab.words import listed

_FACTOR = np.log(2)
_LINEAR_SHARE = 0.25  # of its range, either way: what a factor of 2 is to an unknown that is not on a log scale
_WHOLE = 0.85  # an interval this share of its range has learnt nothing
_FELT = 2.0  # standard deviations over the whole range
_VAGUE, _VAGUE_LINEAR = np.log(100), 3.0  # the latter in ranges
_SCALING = ("conductivity", "recharge", "storage")


class Evidence:
    """`slopes` are the derivatives by u of independent residuals of unit variance, and `draws` points of the cube."""

    def __init__(self, fit: Fit, slopes: Floats, draws: Floats, rival: Floats | None) -> None:
        self.fits = np.array([fit.best.u] if rival is None else [fit.best.u, rival])
        self.fit, self.space, self.slopes, self.draws = fit, fit.problem.space, slopes, draws
        vague = np.where(self.space.logged, np.minimum(self.space.spans / _VAGUE, 1), 1 / _VAGUE_LINEAR)
        _, strength, axes = np.linalg.svd(np.vstack([slopes, np.diag(vague)]), full_matrices=False)
        self.root = axes / strength[:, None]

    def estimates(self) -> tuple[Estimate, ...]:
        fits, draws = self.space.values(self.fits), self.space.values(self.draws)
        return tuple(
            Estimate(column, float(fits[0, i]), *interval(draws[:, i], *fits[:, i]), *self._verdict(i))
            for i, column in enumerate(self.space.columns)
        )

    def scale_advice(self) -> str:
        """What to measure, if the readings stay as they are when all conductivities are multiplied by one number."""
        kinds = np.array([column.kind if column.log else "" for column in self.space.columns])
        doubling = np.isin(kinds, _SCALING) * _FACTOR / self.space.spans
        flows = any(column.kind == "flow" for column in self.fit.problem.columns)
        unnoticed = np.linalg.norm(self.slopes @ doubling) < (0.5 if self.fit.checked else 1.5)
        if flows or "conductivity" not in kinds or not unnoticed or not len(self.slopes):
            return ""
        scaled = "every conductivity and the recharge" if "recharge" in kinds else "every conductivity"
        return (
            f"Only ratios are known: doubling {scaled} leaves the levels as they are. To fix the scale, measure a flow "
            "(a spring, a drain or a tunnel's inflow), or one conductivity by a packer or pumping test."
        )

    def _holds(self, combination: Floats, within: float) -> bool:
        """Whether both the posterior and the readings alone keep a linear combination of u so close to the fit's."""
        best = float(self.fit.best.u @ combination)
        low, high = interval(self.draws @ combination, *self.fits @ combination)
        return max(best - low, high - best, Z95 * float(np.linalg.norm(self.root @ combination))) <= within

    def _pulled(self, i: int) -> bool:
        """Whether moving this unknown alone, were there no bound, would mend the fit by more than the noise."""
        slopes = self.fit.best.jacobian[:, i] / self.fit.noise
        return bool(np.linalg.norm(slopes) > _FELT and abs(slopes @ self.fit.residuals) > Z95 * np.linalg.norm(slopes))

    def _verdict(self, i: int) -> tuple[Status, str]:
        space, u = self.space, self.fit.best.u[i]
        low, high = interval(self.draws[:, i], *self.fits[:, i])
        narrowed = high - low < _WHOLE
        if not self.fit.free[i] and (self._pulled(i) or (narrowed and abs(np.median(self.draws[:, i]) - u) < 0.2)):
            end = "upper" if u > 0.5 else "lower"
            return Status.PRESSED, f"Pressed against its {end} bound: widen the range, or check the model."
        within = _FACTOR / space.spans[i] if space.logged[i] else _LINEAR_SHARE
        if narrowed and self._holds(np.eye(len(space))[i], within):
            reach = max(high - u, u - low) * space.spans[i]
            size = _factor(reach) if space.logged[i] else f"{reach:.2g} {space.columns[i].unit}".rstrip()
            return Status.DETERMINED, f"The readings hold it within {size}."
        if not narrowed and np.linalg.norm(self.slopes[:, i]) < _FELT:
            return Status.UNFELT, "Not felt by any reading: its interval is its range."
        if partners := self._partners(i):
            return Status.RATIO, f"Known only in a ratio with {listed(partners, 3)}."
        return Status.LOOSE, "Felt too weakly, or only together with others: the ranges shape its interval."

    def _partners(self, i: int) -> list[str]:
        """The unknowns whose ratio to this one is held, though they are not."""
        space, logs = self.space, np.diag(self.space.spans)
        return [
            name
            for j, name in enumerate(space.names)
            if j != i
            and space.logged[[i, j]].all()
            and np.linalg.norm(self.root @ (logs[i] - logs[j])) < np.linalg.norm(self.root @ logs[i]) / 2
            and self._holds(logs[i] - logs[j], _FACTOR)
        ]


def _factor(logarithm: float) -> str:
    share = np.expm1(logarithm)
    return f"{max(100 * share, 0.01):.2g}%" if share < 0.5 else f"a factor of {1 + share:.1f}"
