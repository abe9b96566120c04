"""Runs the full tuning protocol on a project, by default the tunnel example, and prints its tables as Markdown.

    python benchmarks/tuning_protocol.py [PROJECT]

It takes about 40 minutes of processor time. If it is interrupted, the same command resumes it.
"""

import sys

import pandas as pd

from seeplab.steps.tuning import tuning
from seeplab.study import Study
from seeplab.surrogates.protocol import FULL
from seeplab.surrogates.tuning import Tuning
from seeplab.workspace.library import examples


def markdown(frame: pd.DataFrame) -> str:
    rows = [list(frame.columns), ["---"] * frame.shape[1], *frame.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(f'{c:.3g}' if isinstance(c, float) else str(c) for c in row)} |" for row in rows)


def write_up(found: Tuning) -> str:
    medians = found.parameters().drop(columns="Split").groupby("Method", sort=False).median().reset_index()
    parts = [
        f"{found.summary} {found.verdict()}",
        "Scores, as mean ± standard deviation over the splits (the paper's Table 9):",
        markdown(found.performance()),
        "Paired tests against untuned CatBoost (its Table 10):",
        markdown(found.tests()),
        "The chosen settings, as medians over the splits:",
        markdown(medians),
    ]
    return "\n\n".join(parts)


if __name__ == "__main__":
    study = Study.open(sys.argv[1] if sys.argv[1:] else examples()["tunnel"])
    print(write_up(tuning(study.context, FULL).run()))
