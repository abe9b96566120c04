"""Runs a tuning protocol.

The searches run side by side in threads that only wait, while the workers fit. Each candidate's score is stored as it
arrives. A search depends on nothing but its seed and those scores, so after an interruption it replays to where it was.
"""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field

import numpy as np

from seeplab.arrays import Floats
from seeplab.execution.progress import SILENT, Cancelled, Progress
from seeplab.execution.store import Store, key
from seeplab.execution.workers import Workers, cached_map
from seeplab.surrogates.candidates import Candidate, TuningData, cross_validate, final_test
from seeplab.surrogates.protocol import UNTUNED, VERSION, Protocol
from seeplab.surrogates.searches import Settings, search
from seeplab.surrogates.splits import require_cases, split_sizes
from seeplab.surrogates.tuning import Tuning, TuningRun
from seeplab.table import Table

_FEWEST_CASES = 6
Job = tuple[str, int]
"""A method, and the seed of a hold-out."""


def tune(
    table: Table,
    protocol: Protocol,
    store: Store,
    workers: Workers,
    progress: Progress = SILENT,
    output: str | None = None,
) -> Tuning:
    """Tune CatBoost for one output, by default the first main one, by each method, and also test it untuned."""
    require_cases(table, _FEWEST_CASES, "Tuning")
    output = table.output(output).name
    data_by_seed = {seed: TuningData.of(table, output, seed) for seed in protocol.seeds}
    runs = _Tuner(data_by_seed, protocol, store, workers, progress).run()
    by_method = {m: tuple(runs[m, seed] for seed in protocol.seeds) for m in (UNTUNED, *protocol.methods)}
    return Tuning(table.column(output), protocol, split_sizes(table), by_method)


@dataclass
class _Tuner:
    data_by_seed: dict[int, TuningData]
    protocol: Protocol
    store: Store
    workers: Workers
    progress: Progress
    done: dict[Job, float] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    stopped: bool = False

    def run(self) -> dict[Job, TuningRun]:
        jobs = [(method, seed) for seed in self.data_by_seed for method in (UNTUNED, *self.protocol.methods)]
        runs = {job: found for job in jobs if (found := self.store.get(self._key(job)))}
        self.done = {job: len(run.history) for job, run in runs.items()}
        threads = ThreadPoolExecutor(2 * self.workers.count - 1, thread_name_prefix="search")
        try:
            running = {threads.submit(self._run_job, job): job for job in jobs if job not in runs}
            return runs | {running[future]: future.result() for future in as_completed(running)}
        finally:
            self.stopped = True
            threads.shutdown(cancel_futures=True)

    def _key(self, job: Job) -> str:
        return key("search", VERSION, self.data_by_seed[job[1]].key, job[0], self.protocol.candidates)

    def _report(self, job: Job, tried: float) -> None:
        if self.stopped:
            raise Cancelled
        with self.lock:
            self.done[job] = tried
            self.progress(sum(self.done.values()), self.protocol.evaluations, "Candidates tried")

    def _run_job(self, job: Job) -> TuningRun:
        tried, history, seconds = ([], [], 0.0) if job[0] == UNTUNED else self._search(job)
        chosen = Candidate(self.data_by_seed[job[1]], tried[np.argmax(history)] if tried else {})
        [(scores, last)] = cached_map(self.store, self.workers, final_test, [chosen], [chosen.key("test")])
        run = TuningRun(chosen.settings, np.array(history), scores, seconds + last)
        self.store.put(self._key(job), run)
        return run

    def _search(self, job: Job) -> tuple[list[Settings], list[float], float]:
        """Return the candidates in the order tried, their scores, and the processor seconds of the distinct ones."""
        method, seed = job
        tried: list[Settings] = []
        history: list[float] = []
        seconds: dict[str, float] = {}

        def report(done: float, total: float, note: str = "") -> None:
            self._report(job, len(tried) + done)

        def score(batch: list[Settings]) -> Floats:
            candidates = [Candidate(self.data_by_seed[seed], settings) for settings in batch]
            keys = [candidate.key("folds") for candidate in candidates]
            r2, spent = zip(
                *cached_map(self.store, self.workers, cross_validate, candidates, keys, report), strict=True
            )
            tried.extend(batch)
            history.extend(r2)
            seconds.update(zip(keys, spent, strict=True))
            return np.array(r2)

        search(method, score, self.protocol, seed)
        return tried, history, sum(seconds.values())
