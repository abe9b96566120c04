"""Where a Dask cluster pays: `python benchmarks/cluster.py [PROJECT]`, by default the reservoir example.

It sweeps the project on one Dask worker on loopback, and estimates from the measured costs what more would take.
"""

import math
import sys
import time
from itertools import pairwise
from statistics import mean
from tempfile import TemporaryDirectory

from distributed import LocalCluster

from seeplab.study import Study
from seeplab.workspace.library import examples

SIZES = (2, 8, 32, 128)
TRIPS = 200


def main(project: str) -> None:
    stamps: list[float] = []

    def stamp(done: float, total: float, note: str = "") -> None:
        if total:
            stamps.append(time.perf_counter())

    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with TemporaryDirectory() as cache, LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        study = Study.open(project, cache, cluster.scheduler_address)
        study.sweep().run(stamp)
        runs, each = len(stamps) - 1, mean(b - a for a, b in pairwise(stamps[1:]))
        start = max(stamps[1] - stamps[0] - each, 0)

        # A trip carries the site out and one run's share of the cache back, and computes nothing.
        result = study.context.store.size // runs
        begun = time.perf_counter()
        list(study.context.workers.map(lambda _: bytes(result), [study.project] * TRIPS))
        trip = (time.perf_counter() - begun) / TRIPS
        study.context.workers.close()

    print(f"n = {runs} runs, t = {each:.2f} s, s = {start:.1f} s, d = {1000 * trip:.0f} ms for {result / 1e6:.2f} MB")
    for size in SIZES:
        print(f"{size:4} cores: about {start + max(math.ceil(runs / size) * each, runs * trip):.1f} s")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else str(examples()["reservoir"]))
