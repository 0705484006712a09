"""Spread work that releases the GIL (decoding, libsvm, GEMMs) over the cores."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import batched, islice

_QUICK_SECONDS = 5e-4
_JOBS_A_THREAD = 64
"""After so many, it is seen again whether the items have become quick."""


def cpu_count() -> int:
    """The cores that this process may use, which under a batch system is fewer than the machine's."""
    return os.process_cpu_count() or 1


def thread_map[Item, Output](
    function: Callable[[Item], Output], items: Iterable[Item], *, threads: int | None = None, ahead: int = 2
) -> Iterator[Output]:
    """Like `map`, in order, but working on up to `ahead` items per thread before they are asked for."""
    threads = threads or cpu_count()
    pending: deque[Future[Output]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads * ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def clip_map[Item, Output](
    function: Callable[[Item], Output], items: Iterable[Item], *, threads: int | None = None, together: int = 1
) -> Iterator[Output]:
    """Like `thread_map`, but only while the items are slow. A thread then takes `together` items at once.

    Over quick ones, such as very short clips, threads mostly wait for Python's lock, and take twice as long as one.
    """
    items, threads, slow_in_a_row = iter(items), threads or cpu_count(), 0
    for item in items:
        started = time.perf_counter()
        output = function(item)
        slow_in_a_row = slow_in_a_row + 1 if time.perf_counter() - started > _QUICK_SECONDS else 0
        yield output
        # One slow item may be a hiccup, or a library being loaded.
        if slow_in_a_row > 1:
            jobs = batched(islice(items, _JOBS_A_THREAD * threads * together), together, strict=False)
            for outputs in thread_map(lambda job: [*map(function, job)], jobs, threads=threads):
                yield from outputs
