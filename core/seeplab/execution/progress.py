"""Progress reports and cancellation."""

import time
from typing import Protocol

from seeplab.errors import SeepLabError


class Cancelled(SeepLabError):
    """Raised inside work that has been cancelled, at its next report of progress."""

    def __init__(self, message: str = "The work was cancelled.") -> None:
        super().__init__(message)


class Progress(Protocol):
    def __call__(self, done: float, total: float, note: str = "") -> None:
        """Report progress. Raises Cancelled once the job has been cancelled."""


def _ignore(done: float, total: float, note: str = "") -> None:
    """Discard a report of progress."""


SILENT: Progress = _ignore


class Meter:
    """A Progress that others can read and cancel. It passes each report on to `outer`."""

    def __init__(self, title: str, outer: Progress = SILENT) -> None:
        self.title, self.outer = title, outer
        self.done, self.total, self.note = 0.0, 0.0, ""
        self.cancelled = False
        self._marks: list[tuple[float, float]] = [(time.monotonic(), 0)]

    def __call__(self, done: float, total: float, note: str = "") -> None:
        if self.cancelled:
            raise Cancelled
        now = (time.monotonic(), done)
        if total != self.total or done < self.done:  # a new phase, with its own pace
            self._marks = [now]
        elif done > self.done:
            self._marks.append(now)
        self.done, self.total, self.note = done, total, note
        self.outer(done, total, note or self.title)

    def cancel(self) -> None:
        self.cancelled = True

    @property
    def fraction(self) -> float:
        return min(max(self.done / self.total, 0.0), 1.0) if self.total else 0.0

    @property
    def time_left(self) -> float | None:
        """The estimated seconds left in this phase. The rate ignores the first quarter: cached work and start-up."""
        marks = self._marks
        if len(marks) < 4:
            return None
        (start, before), (latest, done) = marks[len(marks) // 4], marks[-1]
        return max((self.total - done) * (latest - start) / (done - before) - (time.monotonic() - latest), 0.0)

    @property
    def status(self) -> str:
        """The progress as text, such as "FE runs: 12 of 81, about 40 s left"."""
        text = self.note or self.title
        if self.total > 1:
            text += f": {self.done:,.0f} of {self.total:,.0f}"
        left = self.time_left
        return f"{text}, about {duration(left)} left" if left and self.done < self.total else text


def duration(seconds: float) -> str:
    """Format a time in seconds, minutes or hours, whichever suits it."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
