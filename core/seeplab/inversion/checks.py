"""Whether a fit deserves trust."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import chdtri, ndtri

from seeplab.arrays import Floats, Mask
from seeplab.inversion.emulator import Emulator
from seeplab.inversion.findings import (
    ENOUGH_DRAWS,
    MIXED,
    Chains,
    Check,
    Estimate,
    LeftOut,
    Status,
)
from seeplab.inversion.fit import Fit, metres
from seeplab.inversion.fitting import MAX_RUNS, optimum
from seeplab.inversion.problem import PRIOR_PRECISION
from seeplab.words import listed

_CHANCE = 0.002  # of failing a check by the noise alone
_SUSPECTS, _AS_LIKELY = 12, 4.0
_LARGE_SHARE = 0.5
_STARTS, _APART = 6, 0.1


def misfit(fit: Fit) -> tuple[float, float, int]:
    """χ², the most that noise explains, and the number of readings that the fit has not used up."""
    wet = ~fit.problem.dry
    strength = np.linalg.svd((fit.best.jacobian / fit.noise[:, None])[np.ix_(wet, fit.free)], compute_uv=False)
    spare = max(int(wet.sum() - (strength**2 > PRIOR_PRECISION).sum()), 1)
    return float(np.square(fit.residuals).sum()), float(chdtri(spare, _CHANCE)), spare


def widening(fit: Fit) -> float:
    """The factor on every standard deviation that makes the misfit ordinary. It is 1 unless the readings conflict."""
    value, limit, spare = misfit(fit)
    return float(np.sqrt(value / spare)) if value > limit else 1.0


def unexplained(fit: Fit, emulator: Emulator) -> dict[str, str]:
    """The readings to blame for a misfit, each with the reason."""
    if widening(fit) == 1:
        return {}
    names = fit.problem.names
    if (beyond := _out_of_reach(fit, emulator)).any():
        return {names[i]: "no values within the ranges give it" for i in np.flatnonzero(beyond)}
    candidates = np.argsort(-abs(fit.residuals))[:_SUSPECTS]
    left = np.array([_misfit_without(fit, emulator, np.arange(len(names)) == i) for i in candidates])
    value, limit, _ = misfit(fit)
    blamed = candidates[(left <= left.min() + _AS_LIKELY) & (left <= max(limit, value / 2))]
    return {names[i]: "it conflicts with the other readings" for i in sorted(blamed)}


def _out_of_reach(fit: Fit, emulator: Emulator) -> Mask:
    u = np.vstack([np.random.default_rng(0).beta(0.1, 0.1, (2000, len(fit.best.u))), fit.best.u])
    values, measured = emulator(u), fit.problem.measured
    slack = 3 * fit.noise + emulator.sd(u)
    return ((values - slack).min(axis=0) > measured) | (((values + slack).max(axis=0) < measured) & ~fit.problem.dry)


def _refit(fit: Fit, emulator: Emulator, without: Mask) -> Floats:
    return optimum(fit.problem, emulator, fit.best.u, ~without / fit.noise)


def _misfit_without(fit: Fit, emulator: Emulator, without: Mask) -> float:
    errors = fit.problem.errors(emulator(_refit(fit, emulator, without)[None])[0])
    return float(np.square(errors / fit.noise)[~without].sum())


def rival(fit: Fit, emulator: Emulator, draws: Floats, sd: Floats) -> Floats | None:
    """A point far from every draw that fits the readings as well: a second valley, which the sampler cannot reach."""
    problem, (low, high) = fit.problem, np.quantile(draws, [0, 1], axis=0)

    def misfits(u: Floats) -> Floats:
        return np.square(problem.errors(emulator(u)) / sd).sum(axis=1)

    def apart(u: Floats) -> Floats:
        return np.maximum(low - u, u - high).max(axis=1)

    u = np.random.default_rng(0).random((1000, len(low)))
    u = u[apart(u) > _APART]
    starts = u[np.argsort(misfits(u))[: 10 * _STARTS : 10]]
    ends = np.reshape([optimum(problem, emulator, start, 1 / sd) for start in starts], starts.shape)
    as_good = misfits(ends) <= misfits(fit.best.u[None]) + _AS_LIKELY
    return next(iter(ends[as_good & (apart(ends) > _APART)]), None)


def left_out(fit: Fit, emulator: Emulator) -> LeftOut:
    """Each borehole or gauge, predicted by a fit to the others. Where there is only one, each of its readings."""
    problem = fit.problem
    places = np.array([each.probe.output if each.probe else each.output for each in problem.observations])
    groups = places if len(set(places)) > 1 else np.arange(len(places))
    errors, sd = np.empty((2, len(groups)))
    for group in np.unique(groups):
        own = groups == group
        at = emulator.anchor(_refit(fit, emulator, own))
        others = (at.jacobian / fit.noise[:, None])[~own & ~problem.dry]
        covariance = np.linalg.inv(others.T @ others + PRIOR_PRECISION * np.eye(len(at.u)))
        variance = ((at.jacobian @ covariance) * at.jacobian).sum(axis=1) + emulator.sd(at.u[None])[0] ** 2
        errors[own], sd[own] = problem.errors(at.values)[own], np.sqrt(variance + problem.sd**2)[own]
    return LeftOut(errors, sd)


def checks(fit: Fit, estimates: Sequence[Estimate], predicted: LeftOut, chains: Chains) -> tuple[Check, ...]:
    return (*_of_the_fit(fit, predicted), *_of_the_unknowns(estimates), *_of_the_method(fit, chains))


def _of_the_fit(fit: Fit, predicted: LeftOut) -> Iterator[Check]:
    value, limit, _ = misfit(fit)
    yield Check("Misfit (χ²)", f"{value:,.1f}", f"at most {limit:.1f}, which noise explains", value <= limit)
    allowed = -float(ndtri(_CHANCE / 2 / len(fit.noise)))
    for name, errors, sd in (
        ("Worst reading", fit.problem.errors(fit.best.values), fit.noise),
        ("Worst reading, predicted from the others", predicted.errors, predicted.sd),
    ):
        i = int(abs(errors / sd).argmax())
        size, unit = abs(float(errors[i])), fit.problem.columns[i].unit
        text = f"{fit.problem.names[i]}: {metres(size) if unit == 'm' else f'{size:.2g} {unit}'.rstrip()}"
        criterion = f"at most {allowed * sd[i]:.2g} {unit}".rstrip() + f" ({allowed:.1f} standard deviations)"
        yield Check(name, text, criterion, bool(size <= allowed * sd[i]))


def _of_the_unknowns(estimates: Sequence[Estimate]) -> Iterator[Check]:
    pressed = [each.column.name for each in estimates if each.status is Status.PRESSED]
    yield Check("Unknowns pressed against a bound", listed(pressed) or "none", "none", not pressed)
    known = sum(each.identifiable for each in estimates)
    yield Check("Unknowns determined", f"{known} of {len(estimates)}", "all", known == len(estimates))


def _of_the_method(fit: Fit, chains: Chains) -> Iterator[Check]:
    runs = f"{len(fit.anchors)} FE run{'s' * (len(fit.anchors) != 1)}" if fit.checked else "not checked by FE"
    yield Check("Refinement reached the noise", runs, f"within {MAX_RUNS} FE runs", fit.checked and fit.settled)
    share, draws = chains.error_share, chains.effective_draws
    yield Check(
        "Surrogate's share of the variance", f"{share:.0%}", f"at most {_LARGE_SHARE:.0%}", share <= _LARGE_SHARE
    )
    yield Check("Sampler's chains agree (R-hat)", f"{chains.r_hat:.3f}", f"at most {MIXED}", chains.r_hat <= MIXED)
    yield Check("Independent draws", f"{draws:,.0f}", f"at least {ENOUGH_DRAWS:,}", draws >= ENOUGH_DRAWS)
