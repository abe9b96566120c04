"""A step of a study: a result that has a key before it is computed, and is computed only once."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from seeplab.execution.progress import SILENT, Cancelled, Meter, Progress
from seeplab.execution.store import Store, key

T = TypeVar("T")
U = TypeVar("U")
Address = tuple[Path, str]

_in_progress: dict[Address, Meter] = {}
_changed = threading.Condition()


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Step(Generic[T]):
    """`compute` gives the value to store, which is never None."""

    title: str
    key: str
    store: Store
    compute: Callable[[Progress], T]
    view: Callable[[Any], T] = field(default=_unchanged, repr=False)
    parts: frozenset[str] = frozenset()
    """The keys of the steps that a `sequence` runs."""

    @property
    def address(self) -> Address:
        return self.store.folder, self.key

    @property
    def ready(self) -> bool:
        return self.key in self.store

    @property
    def meter(self) -> Meter | None:
        """Its progress while any thread computes it, for its own sake or for a later step's."""
        return _in_progress.get(self.address)

    def peek(self) -> T | None:
        """The result, if it is in the cache."""
        stored = self.store.get(self.key)
        return None if stored is None else self.view(stored)

    def run(self, progress: Progress = SILENT) -> T:
        """The result: from the cache, from the thread that is already computing it, or computed here."""
        stored = self.store.get(self.key)
        if stored is None:
            with self._exclusive(progress) as meter:
                stored = self.store.get(self.key)
                if stored is None:
                    meter(0, 0)
                    stored = self.compute(meter)
                    self.store.put(self.key, stored)
        return self.view(stored)

    def map(self, fn: Callable[[T], U]) -> "Step[U]":
        """A view of the same stored value."""
        compute: Callable[[Progress], Any] = self.compute
        return Step(self.title, self.key, self.store, compute, lambda stored: fn(self.view(stored)))

    def kept(self, *inputs: object) -> "Step[T]":
        """With its view stored too. `inputs` are all that the view depends on, beside the stored value."""
        return Step(self.title, key(self.key, *inputs), self.store, self.run)

    @contextmanager
    def _exclusive(self, progress: Progress) -> Iterator[Meter]:
        mine = Meter(self.title, progress)
        with _changed:
            while (other := _in_progress.setdefault(self.address, mine)) is not mine:
                progress(other.done, other.total, other.note or other.title)
                _changed.wait(0.25)
                if other.cancelled:
                    raise Cancelled
        try:
            yield mine
        finally:
            with _changed:
                del _in_progress[self.address]
                _changed.notify_all()


def sequence(title: str, store: Store, steps: Callable[[], Iterable[Step[Any]]]) -> Step[bool]:
    """Several steps as one. They are drawn afresh when it runs, so a generator may build each on those before it."""

    def compute(progress: Progress) -> bool:
        for step in steps():
            if not step.ready:
                step.run(progress)
        return True

    keys = [step.key for step in steps()]
    return Step(title, key("sequence", keys), store, compute, parts=frozenset(keys))
