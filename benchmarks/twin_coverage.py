"""How often the inversion's 95% intervals hold a hidden truth.

    python benchmarks/twin_coverage.py [--example reservoir] [--twins 100] [--refine 0.35] [--finer 3] [--sd 0.001]

Each twin draws its truth uniformly from the ranges, reads the example's boreholes and gauges on a fine FE mesh, adds
their noise, and inverts them on a coarser one. Finished twins are kept in the cache, so the run resumes.
"""

import argparse
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd

from seeplab.inversion.findings import MAX_R_HAT
from seeplab.inversion.twins import BlindTest
from seeplab.steps import inversion
from seeplab.steps.context import Context
from seeplab.study import Study
from seeplab.workspace import library


def coarse(example: str, refine: float, sd: float | None) -> Context:
    context = Study.open(library.examples()[example]).context
    project = context.modelled
    holes = tuple(hole.model_copy(update={"sd": sd or hole.sd}) for hole in project.boreholes)
    mesh = project.mesh.model_copy(update={"refine": refine})
    return replace(context, project=project.model_copy(update={"mesh": mesh, "boreholes": holes}))


def report(tests: list[BlindTest]) -> None:
    rows = pd.DataFrame(
        {
            "Unknown": each.column.name,
            "Holds the truth (%)": 100 * test.covered[each.column.name],
            "Determined (%)": 100 * each.identifiable,
            "High over low": each.high / each.low,
        }
        for test in tests
        for each in test.inversion.estimates
    )
    means = {"Holds the truth (%)": "mean", "Determined (%)": "mean", "High over low": "median"}
    print(rows.groupby("Unknown", sort=False).agg(means).round(2).to_string())
    print(f"All {len(rows)} intervals of {len(tests)} twins: {rows['Holds the truth (%)'].mean():.1f}% hold the truth.")
    determined = rows[rows["Determined (%)"] > 0]
    print(f"The {len(determined)} called determined: {determined['Holds the truth (%)'].mean():.1f}%.")
    runs = [len(test.inversion.fit.training_points) for test in tests]
    print(f"FE runs of the refinement: median {np.median(runs):.0f}, most {max(runs)}.")
    chains = [test.inversion.chains for test in tests]
    print(f"Twins whose chains fell short of their criterion: {sum(each.r_hat > MAX_R_HAT for each in chains)}.")
    print(f"Twins in which a reading was blamed: {sum(bool(test.inversion.outliers) for test in tests)}.")
    print(f"Twins with a rival solution: {sum(bool(test.inversion.other_modes) for test in tests)}.")
    print(f"Twins whose readings were said to conflict: {sum(test.inversion.inflation > 1 for test in tests)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--example", choices=["reservoir", "tunnel"], default="reservoir")
    parser.add_argument("--twins", type=int, default=100)
    parser.add_argument("--refine", type=float, default=0.35, help="the mesh's density, where 1 is the example's own")
    parser.add_argument("--finer", type=float, default=3, help="how many times as fine the truths' mesh is")
    parser.add_argument("--sd", type=float, help="the boreholes' standard deviation in metres, if not the example's")
    options = parser.parse_args()
    context, tests = coarse(options.example, options.refine, options.sd), []
    for seed in range(options.twins):
        tests.append(inversion.blind_test(context, seed, finer=options.finer).run())
        print(f"{seed + 1} of {options.twins}", end="\r", file=sys.stderr)
    report(tests)
    print(f"Processor time of this run, without the sweep's workers: {time.process_time():.0f} s.")


if __name__ == "__main__":
    main()
