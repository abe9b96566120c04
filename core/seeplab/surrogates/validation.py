"""Runs the comparison: every model is trained and tested on the same splits."""

import logging
import math
from collections.abc import Sequence

import numpy as np

from seeplab.arrays import Floats
from seeplab.execution.progress import SILENT, Progress
from seeplab.execution.store import Store, key
from seeplab.execution.workers import Failures, Workers, cached_map
from seeplab.surrogates.comparison import Comparison
from seeplab.surrogates.forest import DEFAULT_FOREST, NTREE, ForestSettings, mtry_choices
from seeplab.surrogates.registry import FOREST, NAMES, VERSION, ModelUnavailableError
from seeplab.surrogates.splits import FEWEST_CASES, folds, hold_out, require_cases, split_seeds, ungrouped_hold_out
from seeplab.surrogates.trials import Task, Trial, forest_errors, forest_features, run_trial
from seeplab.table import Table

FOREST_FOLDS = 10
_ENOUGH_ROWS = 600
"""The forest's cross-validation stops once it has tested this many rows."""

log = logging.getLogger(__name__)


def compare(
    table: Table, store: Store, workers: Workers, progress: Progress = SILENT, seeds: Sequence[int] = ()
) -> Comparison:
    """Score every model on a hold-out for each seed and, if cases have several records, on ungrouped splits too.

    A model whose package cannot be loaded is left out, and the result says why.
    """
    require_cases(table, FEWEST_CASES, "Comparing surrogates")
    seeds = seeds or split_seeds(table)
    splits = [hold_out(table, seed) for seed in seeds]
    forest = choose_forest(table.take(splits[0].train), store, workers, progress)
    ungrouped = [ungrouped_hold_out(table, seed) for seed in seeds] if table.grouped else []
    tasks = [
        Task(table, name, split, seed, forest if name == FOREST else DEFAULT_FOREST)
        for family in (splits, ungrouped)
        for seed, split in zip(seeds, family, strict=False)
        for name in NAMES
    ]
    digest, unavailable = key("trial", VERSION, table), {}

    def run(tasks: list[Task]) -> dict[str, list[Trial]]:
        keys = [key(digest, task[1:]) for task in tasks]
        trials = cached_map(store, workers, run_trial, tasks, keys, _noted(progress, "Fitting the surrogates"))
        names = list(dict.fromkeys(task.name for task in tasks))
        return {name: trials[i :: len(names)] for i, name in enumerate(names)}

    try:
        by_name = run(tasks)
    except Failures as failures:
        if not all(isinstance(error, ModelUnavailableError) for error in failures.errors.values()):
            raise
        unavailable = {tasks[index].name: str(error) for index, error in sorted(failures.errors.items())}
        log.warning(" ".join([*unavailable.values(), "The other models are compared."]))
        by_name = run([task for task in tasks if task.name not in unavailable])  # all from the cache
    grouped = {name: tuple(found[: len(splits)]) for name, found in by_name.items()}
    ungrouped_scores: dict[str, Floats] = {
        name: np.array([trial.scores for trial in found[len(splits) :]]) for name, found in by_name.items() if ungrouped
    }
    return Comparison(table, tuple(splits), forest, grouped, ungrouped_scores, unavailable)


def choose_forest(training: Table, store: Store, workers: Workers, progress: Progress = SILENT) -> ForestSettings:
    """Choose `ntree` and `mtry` by ten-fold cross-validation. A large table uses only the first folds."""
    choices = mtry_choices(forest_features(training).shape[1])
    every = folds(training, FOREST_FOLDS, seed=1)
    used = every[: math.ceil(len(every) * _ENOUGH_ROWS / len(training))]
    tasks, digest = [(training, mtry, fold) for mtry in choices for fold in used], key("forest", VERSION, training)
    keys = [key(digest, task[1:]) for task in tasks]
    errors = cached_map(store, workers, forest_errors, tasks, keys, _noted(progress, "Choosing the forest's settings"))
    row, column = divmod(int(np.reshape(errors, (len(choices), len(used), -1)).sum(axis=1).argmin()), len(NTREE))
    return ForestSettings(NTREE[column], choices[row])


def _noted(progress: Progress, text: str) -> Progress:
    return lambda done, total, note="": progress(done, total, text)
