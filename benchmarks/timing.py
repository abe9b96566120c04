"""Whole processes against the clock, and a table to print them in."""

import json
import os
import platform
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORES = 2
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Timed:
    seconds: float
    gigabytes: float
    """The peak of the largest process that it waited for."""
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def timed(*command: object, cache: Path | None = None) -> Timed:
    settings = os.environ | ONE_THREAD | {"SEEPLAB_WORKERS": str(CORES), "SEEPLAB_CACHE": str(cache or "")}
    begun = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), env=settings, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed:\n{output[-2000:]}")
    return Timed(time.perf_counter() - begun, usage.ru_maxrss / 1e6, output)


def seeplab(*arguments: object, cache: Path) -> Timed:
    return timed(sys.executable, "-m", "seeplab", *arguments, cache=cache)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    print(f"\n{platform.machine()}, {CORES} of {os.cpu_count()} cores, Python {platform.python_version()}\n")
    row(*titles)
    row(*["---"] * len(titles))
