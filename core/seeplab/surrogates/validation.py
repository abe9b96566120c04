"""Puts every model through the same splits."""

from collections.abc import Sequence

import numpy as np

from seeplab.arrays import Floats
from seeplab.execution.progress import SILENT, Progress
from seeplab.execution.store import Store, key
from seeplab.execution.workers import Workers, cached_map
from seeplab.surrogates.comparison import Comparison
from seeplab.surrogates.encoding import Features
from seeplab.surrogates.forest import DEFAULT_FOREST, NTREE, ForestSettings, mtry_choices
from seeplab.surrogates.registry import FOREST, NAMES, VERSION
from seeplab.surrogates.splits import FEWEST_CASES, SEEDS, hold_out, leaky_hold_out, require_cases
from seeplab.surrogates.trials import Task, forest_errors, run_trial
from seeplab.table import Table


def compare(
    table: Table, store: Store, workers: Workers, progress: Progress = SILENT, seeds: Sequence[int] = SEEDS
) -> Comparison:
    """Every model on a hold-out for each seed; and, where cases have several records, on an ungrouped split too."""
    require_cases(table, FEWEST_CASES, "Comparing surrogates")
    splits = [hold_out(table, seed) for seed in seeds]
    forest = choose_forest(table.take(splits[0].train), store, workers, progress)
    leaky = [leaky_hold_out(table, seed) for seed in seeds] if table.grouped else []
    tasks = [
        Task(table, name, split, seed, forest if name == FOREST else DEFAULT_FOREST)
        for family in (splits, leaky)
        for seed, split in zip(seeds, family, strict=False)
        for name in NAMES
    ]
    digest = key("trial", VERSION, table)
    keys = [key(digest, task[1:]) for task in tasks]
    trials = cached_map(store, workers, run_trial, tasks, keys, _noted(progress, "Fitting the surrogates"))
    by_name = {name: trials[i :: len(NAMES)] for i, name in enumerate(NAMES)}
    honest = {name: tuple(found[: len(splits)]) for name, found in by_name.items()}
    flattered: dict[str, Floats] = {
        name: np.array([trial.scores for trial in found[len(splits) :]]) for name, found in by_name.items() if leaky
    }
    return Comparison(table, tuple(splits), forest, honest, flattered)


def choose_forest(training: Table, store: Store, workers: Workers, progress: Progress = SILENT) -> ForestSettings:
    """Ntree and Mtry with the least error in ten-fold cross-validation."""
    choices = mtry_choices(len(Features.of(training, derived=False).source))
    tasks = [(training, mtry) for mtry in choices]
    keys = [key("forest", VERSION, task) for task in tasks]
    errors = cached_map(store, workers, forest_errors, tasks, keys, _noted(progress, "Choosing the forest's settings"))
    row, column = divmod(int(np.argmin(errors)), len(NTREE))
    return ForestSettings(NTREE[column], choices[row])


def _noted(progress: Progress, text: str) -> Progress:
    return lambda done, total, note="": progress(done, total, text)
