"""Threads that live for one call.

Work is cut into chunks that do not depend on the number of threads, so neither do the results.
No pool outlives its call, which keeps forks and concurrent calls safe.
"""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

from otsampling import _checks

T = TypeVar("T")
R = TypeVar("R")


def available_cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """Cut ``range(count)`` into (start, stop) pairs of the given size."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


class Workers:
    """Runs chunks on ``count`` threads inside a ``with`` block, and on the caller's outside it."""

    def __init__(self, count: int | None = None) -> None:
        self.count = available_cores() if count is None else _checks.integer("workers", count, 1)
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        if self.count > 1:
            self._pool = ThreadPoolExecutor(self.count - 1, "otsampling")
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None

    def __reduce__(self) -> tuple[type[Self], tuple[int]]:
        return type(self), (self.count,)

    def map(
        self, function: Callable[[T], R], chunks: Sequence[T], parallel: bool = True
    ) -> list[R]:
        """``[function(chunk) for chunk in chunks]``, in parallel."""
        if self._pool is None or len(chunks) < 2 or not parallel:
            return [function(chunk) for chunk in chunks]
        results: list[Any] = [None] * len(chunks)
        waiting = deque(range(len(chunks)))

        def drain() -> None:
            while True:
                try:
                    index = waiting.popleft()
                except IndexError:
                    return
                results[index] = function(chunks[index])

        helpers = [self._pool.submit(drain) for _ in range(min(self.count, len(chunks)) - 1)]
        try:
            drain()  # the calling thread works too, and sees Ctrl-C between chunks
        finally:
            waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return results
