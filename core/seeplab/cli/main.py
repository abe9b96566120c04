"""The commands. Bad input exits with 2 and a failed computation with 1, each with one sentence."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.command("open")
def dashboard(
    project: Annotated[Path | None, Argument()] = None,
    port: Annotated[int | None, Option(min=1, max=65535)] = None,
    browser: bool = True,
) -> None:
    from seeplab.cli.dashboard import serve

    serve(project, port, browser, None)


@app.command()
def solve() -> None: ...


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    app(["open", *sys.argv[1:]])
