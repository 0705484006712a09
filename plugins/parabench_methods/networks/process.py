"""The settings of the whole process that training changes, and puts back."""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
import torch.utils.deterministic

from parabench_methods.encoders.devices import on_device
from parabench_methods.networks.learner import Learner

_TURN = threading.RLock()
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
"""From glibc's malloc.h."""


@contextmanager
def reproducible(learner: Learner) -> Iterator[None]:
    """Take over torch's random generators, threads and choice of kernels.

    They belong to the process, so folds on several threads of one worker take turns.
    """
    runtime, device = learner.clips.runtime, learner.device
    with _TURN, on_device(runtime), ExitStack() as stack:
        if learner.one_thread:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        if device.type == "cuda":
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            stack.enter_context(_deterministic_kernels())
        if runtime.on_gpu:
            stack.enter_context(torch.random.fork_rng([device.index or 0], device_type=device.type))
        else:
            stack.enter_context(torch.random.fork_rng([]))
            stack.enter_context(_memory_kept())
        yield


@contextmanager
def _memory_kept() -> Iterator[None]:
    """Have glibc keep freed memory. Otherwise a step spends an eighth of its time getting it back, page by page."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
    libc.mallopt(_M_TRIM_THRESHOLD, (1 << 31) - 1)
    try:
        yield
    finally:
        # The values that glibc settles on by itself in a process with large arrays.
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)


@contextmanager
def _deterministic_kernels() -> Iterator[None]:
    deterministic: Any = torch.utils.deterministic
    strict, lenient = (
        torch.are_deterministic_algorithms_enabled(),
        torch.is_deterministic_algorithms_warn_only_enabled(),
    )
    fill, search = deterministic.fill_uninitialized_memory, torch.backends.cudnn.benchmark
    torch.use_deterministic_algorithms(True)
    # Filling each new tensor costs a kernel, and a search by timing may choose differently each run.
    deterministic.fill_uninitialized_memory = torch.backends.cudnn.benchmark = False
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(strict, warn_only=lenient)
        deterministic.fill_uninitialized_memory, torch.backends.cudnn.benchmark = fill, search
