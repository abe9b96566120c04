"""The log posterior density, reparametrised so that a thin curved ridge becomes wide and straight.

The prior is uniform on the cube. The residuals r, whitened by the readings' noise, have the covariance S = I + v(u) C,
where v is the emulator's predictive variance and C the covariance of its error.

The unknowns are split into *constrained* ones a, which the readings fix once the rest are given, and the
*unconstrained* rest b. For each b, Gauss-Newton steps find the ridge a*(b) and its precision H(b) = L Lᵀ. The sampler
then moves (η, z), where

    b = Φ(z),    a = a*(b) + L⁻ᵀ η

This change of variables is exact whether or not the steps converge, since a* and L depend on b alone.

S is normalised only along the constrained unknowns. In any other direction its determinant would favour the
neighbourhood of the training points, where v is least, and so narrow an interval that no reading has narrowed. For the
same reason, v is inflated for the part of the residual that a cannot remove, which alone can rule out a b.
"""

import numpy as np
from scipy.linalg import qr
from scipy.special import log_ndtr, ndtr, ndtri

from seeplab.arrays import Floats
from seeplab.inversion.emulator import Emulator
from seeplab.inversion.fit import Fit
from seeplab.inversion.noise import Noise
from seeplab.inversion.problem import PRIOR_PRECISION

_CONSTRAINED = 6.0  # an unknown's range must move the readings by this many standard deviations
_MIN_SINGULAR_VALUE = 0.1
_VARIANCE_INFLATION = 25.0  # the factor on v where the emulator's error could rule out a part of the ridge
_MAX_ITERATIONS, _TOLERANCE, _MAX_STEP = 8, 1.0, 0.3


class LogPosterior:
    """The density that the sampler evaluates, for one mode of the posterior."""

    def __init__(self, fit: Fit, emulator: Emulator, noise: Noise) -> None:
        self.fit, self.emulator, self.sd, self.dry = fit, emulator, noise.sd, fit.problem.dry
        best, whitener = fit.best, noise.whitener[~self.dry]
        errors = emulator.error_covariance(best.values)
        variances, axes = np.linalg.eigh(whitener @ errors @ whitener.T)
        self.variances, self.dry_variances = np.maximum(variances, 0), (np.diag(errors) / self.sd**2)[self.dry]
        self.rotation = whitener.T @ axes
        root = np.sqrt(self._weights(emulator.predictive_variance(best.u[None]))[0])
        self.jacobian = root[:, None] * (self.rotation.T @ best.jacobian)
        """The Jacobian of the whitened residuals at the fit, of shape (residuals, unknowns)."""
        self.covariance = np.linalg.inv(_precision(self.jacobian))
        """The covariance of u by the Laplace approximation."""
        self.target = best.values @ self.rotation + self._projected(fit.problem.target - best.values, root)
        self._partition()

    def _projected(self, residual: Floats, root: Floats) -> Floats:
        """Return the part of the residual that the unknowns can change. The rest would only favour a large v."""
        left, singular_values, _ = np.linalg.svd(self.jacobian, full_matrices=False)
        span = left[:, singular_values > _MIN_SINGULAR_VALUE]
        return span @ (span.T @ (root * (residual @ self.rotation))) / root

    def _partition(self) -> None:
        """Choose the constrained unknowns by a QR factorisation of the Jacobian with column pivoting."""
        _, upper, order = qr(self.jacobian * self.fit.free, mode="economic", pivoting=True)
        self.constrained, self.unconstrained = np.split(order, [int((abs(np.diag(upper)) > _CONSTRAINED).sum())])
        constrained = self.jacobian[:, self.constrained]
        self.ridge_slope = -np.linalg.solve(
            _precision(constrained), constrained.T @ self.jacobian[:, self.unconstrained]
        )

    def _weights(self, v: Floats) -> Floats:
        return 1 / (1 + np.outer(v, self.variances))

    def error_share(self, draws: Floats) -> float:
        """Return the largest share of any unknown's posterior variance that is due to the emulator's error."""
        root = np.sqrt(self._weights(self.emulator.predictive_variance(self.fit.best.u[None]))[0])
        gain = self.covariance @ self.jacobian.T * root
        added = np.square(gain) @ self.variances * self.emulator.predictive_variance(draws).mean()
        return float(np.minimum(added / draws.var(axis=0), 1).max())

    def jacobians_at(self, u: Floats) -> Floats:
        """Return the whitened Jacobian at each point, of shape (points, residuals, unknowns), with v inflated."""
        derivatives = self.emulator.tangent(u, np.arange(u.shape[1]))[1]
        weights = self._weights(_VARIANCE_INFLATION * self.emulator.predictive_variance(u))
        return np.sqrt(weights)[..., None] * (self.rotation.T @ derivatives)

    def coordinates(self, u: Floats, eta: Floats) -> Floats:
        """Return the sampler's coordinates (η, z) for the given `eta` and the unconstrained unknowns of `u`."""
        return np.hstack([eta, ndtri(np.clip(u[:, self.unconstrained], 1e-12, 1 - 1e-12))])

    def __call__(self, points: Floats) -> Floats:
        """Return a row for each of the sampler's points: its log density, and then its u."""
        eta, z = np.split(points, [len(self.constrained)], axis=1)
        u, jacobian = self._ridge(ndtr(z))
        factor = np.linalg.cholesky(self._constrained_precision(jacobian, self.emulator.predictive_variance(u)))
        u[:, self.constrained] += np.linalg.solve(factor.mT, eta[..., None])[..., 0]
        inside = ((u >= 0) & (u <= 1)).all(axis=1)
        u = np.clip(u, 0, 1)
        v = self.emulator.predictive_variance(u)
        volume = (
            _log_determinant(self._constrained_precision(jacobian, v)) - _log_determinant(_precision(jacobian))
        ) / 2 - np.log(np.diagonal(factor, axis1=1, axis2=2)).sum(axis=1)
        density = self._log_likelihood(u, jacobian, v) + volume - np.square(z).sum(axis=1) / 2
        return np.column_stack([np.where(inside, density, -np.inf), u])

    def _log_likelihood(self, u: Floats, jacobian: Floats, v: Floats) -> Floats:
        """Return -χ²/2 plus the log probability that the dry boreholes are dry."""
        values = self.emulator(u)
        residual = values @ self.rotation - self.target
        misfit = _split_chi_square(residual, jacobian, self._weights(v))[0]
        misfit += _split_chi_square(residual, jacobian, self._weights(_VARIANCE_INFLATION * v))[1]
        margin = ((self.fit.problem.target - values) / self.sd)[:, self.dry]
        return log_ndtr(margin / np.sqrt(1 + np.outer(v, self.dry_variances))).sum(axis=1) - misfit / 2

    def _constrained_precision(self, jacobian: Floats, v: Floats) -> Floats:
        return _precision(jacobian * np.sqrt(self._weights(v))[..., None])

    def _ridge(self, unconstrained: Floats) -> tuple[Floats, Floats]:
        """For each b, return the point u with a = a*(b), and the residuals' derivatives with respect to a there."""
        best, constrained = self.fit.best.u, self.constrained
        u = np.empty((len(unconstrained), len(best)))
        u[:, self.unconstrained] = unconstrained
        u[:, constrained] = np.clip(
            best[constrained] + (unconstrained - best[self.unconstrained]) @ self.ridge_slope.T, 0, 1
        )
        jacobian = np.zeros((len(u), len(self.target), len(constrained)))
        moving = np.arange(len(u) if len(constrained) else 0)
        for _ in range(_MAX_ITERATIONS):
            if not len(moving):
                break
            here = u[moving]
            values, derivatives = self.emulator.tangent(here, constrained)
            jacobian[moving] = self.rotation.T @ derivatives
            root = np.sqrt(self._weights(self.emulator.predictive_variance(here)))[..., None]
            weighted, residual = jacobian[moving] * root, (self.target - values @ self.rotation)[..., None] * root
            step = np.linalg.solve(_precision(weighted), weighted.mT @ residual)[..., 0]
            step /= np.maximum(abs(step).max(axis=1, keepdims=True) / _MAX_STEP, 1)
            aim = here[:, constrained] + step
            u[np.ix_(moving, constrained)] = np.clip(aim, 0, 1)
            at_bound = ((abs(aim - 0.5) > 0.5) & (abs(here[:, constrained] - 0.5) == 0.5)).any(axis=1)
            moving = moving[(np.square(weighted @ step[..., None]).sum(axis=(1, 2)) > _TOLERANCE) & ~at_bound]
        return u, jacobian


def _split_chi_square(residual: Floats, jacobian: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the part of χ² that a Gauss-Newton step with this Jacobian would remove, and the rest."""
    root = np.sqrt(weights)[..., None]
    weighted, residual = jacobian * root, residual[..., None] * root
    gradient = weighted.mT @ residual
    removable = (gradient * np.linalg.solve(_precision(weighted), gradient)).sum(axis=(1, 2))
    return removable, np.square(residual).sum(axis=(1, 2)) - removable


def _precision(jacobian: Floats) -> Floats:
    return jacobian.mT @ jacobian + PRIOR_PRECISION * np.eye(jacobian.shape[-1])


def _log_determinant(matrices: Floats) -> Floats:
    return np.linalg.slogdet(matrices)[1]
