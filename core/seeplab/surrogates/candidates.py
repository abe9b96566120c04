"""What a worker does for tuning: score one candidate inside a training set, or test the chosen one outside it."""

import time
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from seeplab.arrays import Floats
from seeplab.execution.store import key
from seeplab.surrogates.encoding import Targets, values
from seeplab.surrogates.learners import learnable
from seeplab.surrogates.metrics import metric_index, scores
from seeplab.surrogates.protocol import FOLDS, VERSION
from seeplab.surrogates.registry import encoders, require
from seeplab.surrogates.splits import Split, folds, hold_out
from seeplab.table import Table


@dataclass(frozen=True)
class TuningData:
    """One output of a table under one hold-out. Its key holds the numbers alone, so that renaming costs nothing."""

    key: str
    seed: int
    table: Table = field(compare=False)
    output: str = field(compare=False)

    @classmethod
    def of(cls, table: Table, output: str, seed: int) -> Self:
        numbers = values(table, (*table.inputs, table.column(output)))
        scales = [(column.log, len(column.categories)) for column in table.inputs]
        return cls(key("tuning", VERSION, numbers, scales, table.groups.tolist(), seed), seed, table, output)


class Candidate(NamedTuple):
    data: TuningData
    settings: dict[str, float]
    """Empty for CatBoost's own defaults."""

    def key(self, purpose: str) -> str:
        return key(purpose, self.data.key, self.settings)


@dataclass(frozen=True, eq=False)
class _Prepared:
    """A split in the form that CatBoost takes, made once for all candidates."""

    split: Split
    x: Floats
    y: Floats
    targets: Targets
    pool: Any

    @classmethod
    def of(cls, table: Table, output: str, split: Split) -> Self:
        require("CatBoost")
        from seeplab.surrogates.boosting import quantised_pool

        features, targets = encoders(table.take(split.train), [table.column(output)])
        x, y = features(values(table, table.inputs)), values(table, [table.column(output)])
        training = x[split.train], targets(y[split.train])
        return cls(split, x, y, targets, quantised_pool(*training) if learnable(*training) else None)

    def scores(self, settings: dict[str, float]) -> Floats:
        """The training scores, then the test scores."""
        from seeplab.surrogates.boosting import fit_catboost

        z = self.targets(self.y) * 0 if self.pool is None else fit_catboost(self.pool, 1, settings).predict(self.x)
        predicted = self.targets.inverse_transform(z)
        return np.array([scores(self.y[rows], predicted[rows])[:, 0] for rows in (self.split.train, self.split.test)])


@lru_cache(maxsize=10)
def _prepared_folds(data: TuningData) -> list[_Prepared]:
    training = data.table.take(hold_out(data.table, data.seed).train)
    return [_Prepared.of(training, data.output, fold) for fold in folds(training, FOLDS, data.seed)]


def cross_validate(candidate: Candidate) -> tuple[float, float]:
    """The mean R² over the folds of the training set, and the processor seconds that it took."""
    prepared = _prepared_folds(candidate.data)
    start = time.thread_time()
    r2 = np.mean([fold.scores(candidate.settings)[1, metric_index("r2")] for fold in prepared])
    return float(r2), time.thread_time() - start


def final_test(candidate: Candidate) -> tuple[Floats, float]:
    """Training and test scores of a fit to the whole training set, and the processor seconds that it took."""
    data = candidate.data
    prepared = _Prepared.of(data.table, data.output, hold_out(data.table, data.seed))
    start = time.thread_time()
    return prepared.scores(candidate.settings), time.thread_time() - start
