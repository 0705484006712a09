"""Spread work that releases the GIL (decoding, libsvm, GEMMs) over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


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
