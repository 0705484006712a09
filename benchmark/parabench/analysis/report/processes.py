"""Spread many quick jobs over the cores. They spend their time in Python, where threads would take turns."""

import pickle
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

lazy from joblib.externals.loky import ProcessPoolExecutor

from parabench.compute.executors import pack
from parabench.util.errors import ParabenchError
from parabench.util.threads import cpu_count

_WORTH_IT_SECONDS = 8.0
"""Less work than this is done before the processes have started."""
_SLOWEST_JOB_SECONDS = 1.0
"""A slower job is large enough to use the cores or the GPU by itself, and too large to hold once per core."""
_MOST_PROCESSES = 8
_BATCH_SECONDS = 0.5


def spread(job: Callable[[int], float], count: int, advance: Callable[[float], None]) -> list[float]:
    """`job(0)` to `job(count - 1)`, in order. The first two run here: one to import and load, and one to be timed."""
    done: list[float] = []
    seconds = 0.0
    for number in range(min(2, count)):
        started = time.perf_counter()
        done.append(job(number))
        seconds = time.perf_counter() - started
        advance(1)
    packed = b""
    if cpu_count() > 1 and seconds < _SLOWEST_JOB_SECONDS and seconds * count > _WORTH_IT_SECONDS:
        # A job that cannot be sent still runs here.
        with suppress(ParabenchError):
            packed = pack(job)
    if packed:
        size = max(1, round(_BATCH_SECONDS / seconds))
        batches = [range(first, min(first + size, count)) for first in range(len(done), count, size)]
        one_core = {"PYTHON_CPU_COUNT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        # Unlike multiprocessing, loky does not run the user's script again in each process.
        pool = ProcessPoolExecutor(min(cpu_count(), _MOST_PROCESSES), env=one_core)
        try:
            for values in pool.map(partial(_run_batch, packed), batches):
                done += values
                advance(len(values))
        finally:
            pool.shutdown(kill_workers=True)
    for number in range(len(done), count):
        done.append(job(number))
        advance(1)
    return done


def _run_batch(packed: bytes, numbers: range) -> list[float]:
    job = _unpacked(packed)
    return [job(number) for number in numbers]


@cache
def _unpacked(packed: bytes) -> Callable[[int], float]:
    """Once per process, so that its features stay in memory."""
    return pickle.loads(packed)
