"""Fits run side by side with one BLAS thread each.

That is faster than threads within each small product, does not collapse on a busy machine, and gives
the same digits on any number of cores.
"""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import parabench as pb

_THREADS_BYTES = 2 << 30


def single_blas_thread() -> AbstractContextManager:
    return _blas().limit(limits=1)


def threads_for(side: int) -> int:
    """Each thread may hold a square matrix of that side, in single and in double precision."""
    return max(1, min(pb.cpu_count(), _THREADS_BYTES // (12 * side**2)))


@cache
def _blas() -> Any:
    # The controller only finds libraries that are already loaded, and scipy brings its own.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
