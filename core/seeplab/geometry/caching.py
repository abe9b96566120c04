"""A cache for functions of arrays, which pictures call with the same values each time that a screen is drawn."""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import ParamSpec, TypeVar

import numpy as np
from cachetools import LRUCache

P = ParamSpec("P")
T = TypeVar("T")


def _key(value: object) -> Hashable:
    return (value.shape, hash(value.tobytes())) if isinstance(value, np.ndarray) else value


def cached_by_value(size: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """As `functools.lru_cache`, with arrays told apart by what they hold. The results must not be changed."""

    def decorate(work: Callable[P, T]) -> Callable[P, T]:
        recent, lock = LRUCache[Hashable, T](size), threading.Lock()

        @wraps(work)
        def recalled(*args: P.args, **kwargs: P.kwargs) -> T:
            key = (*map(_key, args), *((name, _key(value)) for name, value in kwargs.items()))
            with lock:
                if key in recent:
                    return recent[key]
            result = work(*args, **kwargs)
            with lock:
                recent[key] = result
            return result

        return recalled

    return decorate
