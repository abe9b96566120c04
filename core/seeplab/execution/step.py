"""A step of a study: a result that has a key before it is computed, and is computed only once."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from seeplab.execution.progress import SILENT, Cancelled, Meter, Progress
from seeplab.execution.store import Store, key
from seeplab.words import describe

T = TypeVar("T")
U = TypeVar("U")
Address = tuple[Path, str]

_in_progress: dict[Address, Meter] = {}
_changed = threading.Condition()


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Step(Generic[T]):
    """A result that is computed when it is first asked for, and cached. The methods of `Study` return these.

    Results are shared between callers, so copy a data frame or an array before changing it.

    Example:
        >>> import seeplab
        >>> step = seeplab.Study(seeplab.demo_project(), cache="cache").solution()
        >>> step.ready, step.peek()
        (False, None)
        >>> solution = step.run()
        >>> step.ready
        True
    """

    title: str
    key: str
    """A digest of all that the result depends on."""
    store: Store
    compute: Callable[[Progress], T]
    """It computes the value to store, which is never None."""
    view: Callable[[Any], T] = field(default=_unchanged, repr=False)
    """It turns the stored value into the result."""
    parts: frozenset[str] = frozenset()
    """The keys of the steps that a `sequence` runs."""

    def __repr__(self) -> str:
        return describe(self, title=self.title, ready=self.ready)

    @property
    def address(self) -> Address:
        """The cache's folder and the key, which identify the step within this process."""
        return self.store.folder, self.key

    @property
    def ready(self) -> bool:
        """Whether the result is in the cache."""
        return self.key in self.store

    @property
    def meter(self) -> Meter | None:
        """The step's progress while any thread computes it, and otherwise None."""
        return _in_progress.get(self.address)

    def peek(self) -> T | None:
        """Return the result if it is in the cache, and otherwise None. It computes no step."""
        stored = self.store.get(self.key)
        return None if stored is None else self.view(stored)

    def run(self, progress: Progress = SILENT) -> T:
        """Return the result: from the cache, from a thread that is already computing it, or computed now.

        Args:
            progress: A function that is called as `progress(done, total, note)` while the work goes on.

        Raises:
            InputError: The project does not allow this step, such as an inversion without readings.
            SolveError: There is no trustworthy result, as when a solve does not converge.

        Example:
            >>> step = Step("Counting", key("count"), Store("cache"), lambda progress: 42)
            >>> step.run(lambda done, total, note: print(note))
            Counting
            42
            >>> step.run(lambda done, total, note: print(note))
            42
        """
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
        """Return a step whose result is `fn` of this one's. Only the original result is cached.

        Example:
            >>> Step("Counting", key("count"), Store("cache"), lambda progress: 42).map(str).run()
            '42'
        """
        compute: Callable[[Progress], Any] = self.compute
        return Step(self.title, self.key, self.store, compute, lambda stored: fn(self.view(stored)))

    def kept(self, *inputs: object) -> "Step[T]":
        """Return a step that also caches what `map` has made of the result.

        `inputs` must hold everything that the mapped function depends on, apart from the original result.
        """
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
    """Return several steps as one. `steps` is called again when it runs, so each may build on those before it."""

    def compute(progress: Progress) -> bool:
        for step in steps():
            if not step.ready:
                step.run(progress)
        return True

    keys = [step.key for step in steps()]
    return Step(title, key("sequence", keys), store, compute, parts=frozenset(keys))
