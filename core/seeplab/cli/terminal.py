"""Talking to a terminal or a script: results on standard output, and all else on standard error."""

import json
import math
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from seeplab.execution.progress import Meter, Progress

if TYPE_CHECKING:
    from seeplab.execution.step import Step

T = TypeVar("T")


def run(step: "Step[T]") -> T:
    with watched(step.title) as progress:
        return step.run(progress)


@contextmanager
def watched(title: str) -> Iterator[Progress]:
    """Progress as one line that a terminal redraws, or a line every few seconds in a log."""
    meter, live = Meter(title), sys.stderr.isatty()
    shown, width = time.monotonic(), 0

    def report(done: float, total: float, note: str = "") -> None:
        nonlocal shown, width
        meter(done, total, note)
        if time.monotonic() - shown > (0.1 if live else 3):
            line = meter.status.ljust(width if live else 0)
            print(line, end="\r" if live else "\n", file=sys.stderr, flush=True)
            shown, width = time.monotonic(), len(line)

    try:
        with redirect_stdout(sys.stderr):  # what a library prints must not end up in the JSON
            yield report
    finally:
        if live and width:
            print(" " * width, end="\r", file=sys.stderr)


class Answer(NamedTuple):
    data: Mapping[str, Any]
    """For a script."""
    summary: str
    details: Sequence[str] = ()


def tell(answer: Answer, as_json: bool) -> None:
    paragraphs = filter(None, (answer.summary, *answer.details))
    print(json.dumps(_strict(answer.data), indent=2, allow_nan=False) if as_json else "\n\n".join(paragraphs))


def grid(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table in fixed-width text; nothing if it has no rows."""
    cells = [[_cell(value) for value in row] for row in (headers, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(lines) if len(cells) > 1 else ""


def _cell(value: object) -> str:
    return ("–" if math.isnan(value) else f"{value:.5g}") if isinstance(value, float) else str(value)


def _strict(value: Any) -> Any:
    """JSON has no NaN and no NumPy types."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _strict(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
