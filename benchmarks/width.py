"""Each feature at its usual size and at ten times that, by each interface: `python benchmarks/width.py [FEATURE ...]`.

Library and Command each compute the feature, with the steps before it cached. Library is the call alone, with the
imports done and the workers started; Command is a whole `seeplab` process. The dashboard then shows that result in a
new tab of a running server: First visit and Again are from the click until all is drawn, a 3-D view included, and Sent
is what the browser received on the first. It needs Chromium and an otherwise idle machine.
"""

import os
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from browser import DRAWN, chromium, served, visit, whole_visit
from features import FEATURES, SMALL, Feature, mesh
from playwright.sync_api import BrowserContext
from timing import CORES, ONE_THREAD, header, row, seeplab

from seeplab.execution.workers import shared_workers
from seeplab.study import Study

IMPORTS = ("altair", "catboost", "optuna", "xgboost", "sklearn.ensemble", "seeplab.report.chapters")
"""Slow to load, and loaded on first use, which would fall to whichever feature came first."""
IDLE = "Projects"
"""A screen that computes nothing."""


def load_imports(_: object = None) -> None:
    for name in IMPORTS:
        import_module(name)


def computed(feature: Feature, folder: Path, shown: Path) -> list[str]:
    """The times by library and by command, each with a cache of its own. The results are added to the cache `shown`."""
    for_command, for_call = (shown.with_name(f"{folder.name} {name}") for name in ("command", "call"))
    if feature.before:
        seeplab(feature.before, folder, cache=for_command)
        shutil.copytree(for_command, for_call, dirs_exist_ok=True)
    began = time.perf_counter()
    feature.call(Study.open(folder, for_call))
    call = f"{time.perf_counter() - began:.1f} s"
    if for_call.exists():
        shutil.copytree(for_call, shown, dirs_exist_ok=True)
    if not feature.command:
        return [call, "–"]
    name, *options = (for_command / each if each.endswith(".html") else each for each in feature.command.split())
    return [call, f"{seeplab(name, folder, *options, cache=for_command).seconds:.1f} s"]


def in_browser(window: BrowserContext, address: str, folder: Path, screen: str) -> list[str]:
    with window.new_page() as page:
        page.goto(f"{address}/{IDLE.lower()}?project={folder.name}")
        page.wait_for_function(f"document.querySelector('h1') && {DRAWN}")
        first, sent = whole_visit(page, screen)
        visit(page, IDLE)
        again, _ = whole_visit(page, screen)
    return [screen, f"{first:.1f} s", f"{again:.1f} s", f"{sent:.2f} MB"]


def main(names: Annotated[list[str] | None, typer.Argument(help=", ".join(FEATURES))] = None) -> None:
    if unknown := set(names or ()) - set(FEATURES):
        raise typer.BadParameter(f"There is no feature {min(unknown)}: choose from {', '.join(FEATURES)}.")
    os.environ.update(ONE_THREAD, SEEPLAB_WORKERS=str(CORES))
    load_imports()
    list(shared_workers("").map(load_imports, range(CORES)))
    # Another process writes the projects, or this one would remember their terrains and meshes.
    writer = ProcessPoolExecutor(1, get_context("spawn"))
    with TemporaryDirectory() as scratch, writer, chromium() as window:
        home, shown = Path(scratch, "projects"), Path(scratch, "shown")
        writer.submit(mesh, home / "first", SMALL).result()
        with served(home / "first", IMPORTS, SEEPLAB_HOME=str(home), SEEPLAB_CACHE=str(shown)) as address:
            in_browser(window, address, home / "first", "Geology")
            header("Feature", "Size", "Library", "Command", "Screen", "First visit", "Again", "Sent")
            for name, feature in FEATURES.items():
                for size in feature.sizes if name in (names or FEATURES) else ():
                    folder = home / f"{feature.write.__name__}-{size}"
                    if not folder.exists():
                        writer.submit(feature.write, folder, size).result()
                    times = computed(feature, folder, shown)
                    row(name, f"{size:,} {feature.unit}", *times, *in_browser(window, address, folder, feature.screen))


if __name__ == "__main__":
    typer.run(main)
