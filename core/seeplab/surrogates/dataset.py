"""What a table shows before any model: how its variables are spread, correlated and clustered."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.surrogates.encoding import to_scale, values
from seeplab.table import Table


@dataclass(frozen=True, eq=False)
class Correlations:
    """Pearson's r among the variables that vary. A category counts by its code, as a trend."""

    columns: tuple[Column, ...]
    r: Floats

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.r, self.names, self.names).reset_index(names="Pearson's r", allow_duplicates=True)

    def between(self, a: Column, b: Column) -> float:
        return float(self.r[self.columns.index(a), self.columns.index(b)])

    def closest(self, output: Column, among: Iterable[Column]) -> Column | None:
        """The one that the output follows most closely, if it varies at all."""
        others = [column for column in among if column in self.columns and column != output and output in self.columns]
        return max(others, key=lambda column: abs(self.between(output, column)), default=None)

    def summary(self, output: Column) -> str:
        if (closest := self.closest(output, self.columns)) is None:
            return f"{output.name} follows no input in this table."
        r = self.between(output, closest)
        return f"{output.name} follows {closest.name} most closely, with a correlation of {r:.2f}."

    def tree(self) -> tuple[list[str], Floats, Floats]:
        """Average linkage on 1 - |r|: the names in order, and each link's four positions and four distances."""
        from scipy.cluster.hierarchy import dendrogram, linkage

        distances = np.maximum(1 - abs(self.r[np.triu_indices(len(self.r), 1)]), 0)
        drawn = dendrogram(linkage(distances, "average"), no_plot=True)
        positions = (np.array(drawn["icoord"]) - 5) / 10  # SciPy puts the leaves at 5, 15, 25, ...
        return [self.names[leaf] for leaf in drawn["leaves"]], positions, np.array(drawn["dcoord"])


def correlations(table: Table, output: Column, logs: bool = False) -> Correlations:
    """Among the inputs and one output; with `logs`, on the logarithms of those that have a log scale."""
    columns = tuple(column for column in (*table.inputs, output) if table.frame[column.name].nunique() > 1)
    x = to_scale(values(table, columns), np.array([logs and column.log for column in columns], bool))
    return Correlations(columns, np.atleast_2d(np.corrcoef(x, rowvar=False)) if columns else np.empty((0, 0)))


def observed(table: Table, column: Column) -> pd.Series:
    """A column's values, without those of a dry borehole."""
    found = table.frame[column.name]
    return found if column.dry_below is None else found[found > column.dry_below]


def statistics(table: Table) -> pd.DataFrame:
    rows = []
    for column in (*table.inputs, *table.outputs):
        if not column.categories:
            found = observed(table, column)
            figures = {"Least": found.min(), "Median": found.median(), "Mean": found.mean(), "Greatest": found.max()}
            rows.append({"Variable": column.label, **figures, "Standard deviation": found.std()})
    return pd.DataFrame(rows)


def record_axis(table: Table) -> Column | None:
    """The number that tells the records of one case apart, if there is one."""
    numbers = [column for column in table.with_role("record") if not column.categories]
    return numbers[0] if numbers and table.grouped else None
