"""Fits run side by side with one BLAS thread each.

That is faster than threads within each small product, does not collapse on a busy machine, and gives
the same digits on any number of cores.
"""

import importlib
from contextlib import AbstractContextManager
from functools import cache

lazy from threadpoolctl import ThreadpoolController

import parabench as pb

_THREADS_BYTES = 2 << 30


def single_blas_thread(with_scipy: bool = True) -> AbstractContextManager:
    """scipy brings a BLAS of its own. Work that needs only numpy's is spared its import."""
    return _blas(with_scipy).limit(limits=1)


def threads_for(side: int) -> int:
    """Each thread may hold a square matrix of that side, in single and in double precision."""
    return max(1, min(pb.cpu_count(), _THREADS_BYTES // (12 * side**2)))


@cache
def _blas(with_scipy: bool) -> ThreadpoolController:
    if with_scipy:
        # The controller only finds libraries that are already loaded.
        importlib.import_module("scipy.linalg")
    return ThreadpoolController().select(user_api="blas")
