"""A what-if without a solve: a reduced model of many coarse runs, corrected by a few on the project's own mesh.

    preview(x) = coarse(x) + Σ wᵢ(x) [full(xᵢ) − coarse(xᵢ)]

The weights interpolate, so the preview is exact at every full-size run. Their kernel is fixed and the coarse model
never sees those runs, so leaving one out measures the error on a run that the preview was not built from.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist

from seeplab.arrays import Floats, Ints, Mask
from seeplab.assessment.baseline import Outcome
from seeplab.assessment.reduced import LEADING, Reduced
from seeplab.columns import Column

MOST_FEATURES = 24
TOLERATED = 0.1
"""The largest typical error of a key figure with which its preview is shown. Past it the figure waits for a solve."""


class TrainingRun(NamedTuple):
    features: Floats
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class CoarseModel:
    """The reduced model of the coarse runs. Figures that stay positive are modelled as logarithms."""

    runs: int
    nodes: int
    used: Ints
    """The features that vary."""
    logged: Mask
    parts: tuple[Reduced, Reduced, Reduced]
    """The figures, the levels and the field."""

    @classmethod
    def of(cls, runs: Sequence[TrainingRun]) -> Self:
        features = np.array([run.features for run in runs])
        used = np.flatnonzero(np.ptp(features, axis=0) > 0)[:MOST_FEATURES]
        figures = np.array([run.outcome.figures for run in runs])
        logged = figures.min(axis=0) > 1e-4 * abs(figures).max(axis=0)
        figures, levels, field = map(np.array, zip(*(_flat(run.outcome, logged) for run in runs), strict=True))
        x = features[:, used]
        few = levels.shape[1] <= LEADING
        boreholes = Reduced.of_each(x, levels, np.zeros(levels.shape[1])) if few else Reduced.of_modes(x, levels)
        parts = Reduced.of_each(x, figures, logged * 1.0), boreholes, Reduced.of_modes(x, field)
        return cls(len(runs), runs[0].outcome.nodes, used, logged, parts)


def _flat(outcome: Outcome, logged: Mask) -> tuple[Floats, Floats, Floats]:
    figures = np.where(logged, np.log(np.maximum(outcome.figures, 1e-12)), outcome.figures)
    return figures, outcome.levels, np.concatenate([outcome.table.ravel(), outcome.heads.ravel()])


@dataclass(frozen=True, eq=False, repr=False)
class Accuracy:
    """The preview's errors, one row for each run that was left out."""

    figures: Floats
    """As parts of the solved values."""
    levels: Floats
    """In each borehole, in metres."""
    heads: Floats
    """The root mean square over the grid, in metres."""

    @property
    def runs(self) -> int:
        return len(self.heads)

    @property
    def inexact(self) -> Mask:
        """For each key figure, whether its median error is over TOLERATED."""
        return ~(np.median(abs(self.figures), axis=0) <= TOLERATED)

    @property
    def is_trusted(self) -> bool:
        """Whether it has been measured, and the first key figure, which speaks for the whole field, is not inexact."""
        return bool(self.runs and not self.inexact[:1].any())

    def __repr__(self) -> str:
        return f"<Accuracy on {self.runs} runs: figures off by at most {abs(self.figures).max(initial=0):.1%}>"


def rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


@dataclass(frozen=True, eq=False, repr=False)
class Preview:
    """The key figures, levels and field of any case within the sampled ranges, from its `Baseline.features`."""

    columns: tuple[Column, ...]
    coarse: CoarseModel
    full: tuple[TrainingRun, ...]
    """The runs on the project's own mesh. The first is the baseline."""

    def __repr__(self) -> str:
        return f"<Preview from {self.coarse.runs} coarse and {len(self.full)} full-size runs>"

    def with_runs(self, runs: Sequence[TrainingRun]) -> Self:
        unique = {run.features.tobytes(): run for run in (*self.full, *runs)}
        return replace(self, full=tuple(unique.values())) if len(unique) > len(self.full) else self

    def without(self, features: Floats) -> Self:
        """As it would be had this case never been solved."""
        others = [run for run in self.full[1:] if not np.array_equal(run.features, features)]
        return replace(self, full=(self.full[0], *others)) if len(others) < len(self.full) - 1 else self

    def figures(self, features: Floats) -> Floats:
        """For many cases at once, one a row."""
        return self._unlogged(self._part(0, features))

    def outcome(self, features: Floats) -> Outcome:
        figures, levels, field = (self._part(part, features[None])[0] for part in range(3))
        like = self.full[0].outcome
        table, heads = np.split(field, [like.table.size])
        return Outcome(
            self._unlogged(figures), levels, table.reshape(like.table.shape), heads.reshape(like.heads.shape)
        )

    @cached_property
    def accuracy(self) -> Accuracy:
        """With each full-size run but the baseline left out in turn: its error is −[K⁻¹ r]ᵢ / [K⁻¹]ᵢᵢ."""
        leave_out = -(self._inverse / np.diag(self._inverse)[:, None])[1:]
        figures, levels, field = (leave_out @ residuals for residuals in self._residuals)
        solved = np.array([run.outcome.figures for run in self.full])[1:]
        flows = np.array([column.kind == "flow" for column in self.columns], bool)
        # A flow that passes through zero is judged against the largest flow beside it.
        largest = abs(solved[:, flows]).max(axis=1, keepdims=True, initial=0)
        size = np.maximum(abs(solved), np.where(flows, largest, abs(solved).max(axis=0, initial=0)) / 10 + 1e-9)
        relative = np.where(self.coarse.logged, np.expm1(figures * self.coarse.logged), figures / size)
        relative[np.isnan(solved)] = 0  # a figure that does not apply has no error
        return Accuracy(relative, levels, np.sqrt(np.square(field).mean(axis=1)))

    def _unlogged(self, figures: Floats) -> Floats:
        return np.where(self.coarse.logged, np.exp(figures * self.coarse.logged), figures)

    def _part(self, part: int, features: Floats) -> Floats:
        x = features[:, self.coarse.used]
        return self.coarse.parts[part](x) + self._likeness(x) @ self._inverse @ self._residuals[part]

    def _likeness(self, x: Floats) -> Floats:
        """To each full-size run. Most of a coarse mesh's error is shared by all cases, and the rest is rough.

        Far from the baseline the reduced model's own error comes on top, and that says little of other cases.
        """
        apart, (far, runs_far) = cdist(x, self._x), (cdist(own, self._x[:1], "sqeuclidean") for own in (x, self._x))
        return 3 + np.exp(-apart / 2) + 10 * far * runs_far.T * np.exp(-3 * apart)

    @cached_property
    def _x(self) -> Floats:
        return np.array([run.features[self.coarse.used] for run in self.full])

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.inv(self._likeness(self._x) + 1e-9 * np.eye(len(self._x)))

    @cached_property
    def _residuals(self) -> list[Floats]:
        solved = zip(*(_flat(run.outcome, self.coarse.logged) for run in self.full), strict=True)
        return [np.array(own) - model(self._x) for own, model in zip(solved, self.coarse.parts, strict=True)]
