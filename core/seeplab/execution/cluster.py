"""Workers on a Dask cluster. Items and results travel over the connection, so the machines need no shared disk."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any, TypeVar

from seeplab import __version__
from seeplab.errors import InputError, SolveError
from seeplab.execution.workers import Workers, keep_freed_memory

A = TypeVar("A")
R = TypeVar("R")

_CONNECT_SECONDS = 5


class Cluster(Workers):
    """Connects on first use. The scheduler gives a dead worker's items to the others.

    `patience` is how many seconds work waits on a cluster that has no workers.
    """

    def __init__(self, address: str, patience: float = 60) -> None:
        super().__init__()
        self.address, self._patience = address, patience
        self._connection: Any = None
        self._lock = threading.Lock()

    @property
    def count(self) -> int:
        return max(self._threads(), 1)

    @property
    def description(self) -> str:
        threads = self._threads()
        return f"{threads} {'thread' if threads == 1 else 'threads'} of the Dask cluster at {self.address}"

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _window(self) -> int:
        return 2 * self.count  # one item at work and one on the wire

    def _submit(self, fn: Callable[[A], R], item: A) -> "Future[R]":
        # As a partial, so that Dask does not search the item for tasks of its own.
        future: Future[R] = self._client().get_executor(pure=False).submit(partial(_call, fn, item))
        return future

    def _wait(self, futures: list["Future[R]"]) -> Iterable["Future[R]"]:
        staffed = time.monotonic()
        while not (done := wait(futures, 1, FIRST_COMPLETED).done):
            if self._threads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > self._patience:
                raise SolveError(f"The cluster at {self.address} has no workers: start some, and run again.")
        return done

    def _error(self, future: "Future[R]") -> BaseException | None:
        from distributed import KilledWorker

        if future.cancelled():
            raise self._lost()
        if isinstance(error := future.exception(), KilledWorker):
            return SolveError("every worker that took it died, perhaps short of memory.")
        return error

    def _threads(self) -> int:
        client = self._client()
        try:
            return sum(client.nthreads().values())
        except OSError as error:
            raise self._lost() from error

    def _lost(self) -> SolveError:
        return SolveError(f"The scheduler at {self.address} went away. Finished runs are kept: run again to resume.")

    def _client(self) -> Any:
        with self._lock:
            if self._connection is None:
                self._connection = _connect(self.address)
            elif self._connection.status != "running":
                try:
                    self._connection = _connect(self.address)
                except InputError:
                    raise self._lost() from None
            return self._connection


def _call(fn: Callable[[A], R], item: A) -> R:
    keep_freed_memory()
    return fn(item)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A cluster needs Dask: in SeepLab\'s folder, run pip install ".[dask]".') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError):
        raise InputError(
            f"No Dask scheduler answers at '{address}': give the address that it prints, as in tcp://HOST:8786."
        ) from None
    versions = client.run(_installed_version, on_error="return")
    if strangers := [worker for worker, version in versions.items() if version != __version__]:
        client.close()
        raise InputError(f"The worker at {strangers[0]} does not have SeepLab {__version__}: install it there.")
    return client


def _installed_version() -> str:
    return __version__
